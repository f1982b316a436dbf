"""The one allocation: how many structs it is for, and the allocations that take its place."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce
from math import gcd

from irls.ir.attributes import Attributes
from irls.ir.function import Function, Instruction
from irls.ir.gep import signed
from irls.ir.module import Module
from irls.ir.operation import Operand
from irls.ir.types import PTR, VOID, IntegerType
from irls.rewrite.draft import FunctionDraft
from irls.transforms.base import Refusal
from irls.transforms.memory.splitting.addresses import emit

_ARGUMENT_COUNTS = {"@malloc": 1, "@calloc": 2}
_MAX_DEPTH = 6


def is_library_call(call: Instruction, name: str, module: Module) -> bool:
    """Whether it calls the C library's function, and not one that the module defines."""
    function = module.function(name)
    is_external = function is not None and not function.is_definition
    return call.opcode == "call" and call.op.callee_name == name and is_external


def is_allocation(call: Instruction, module: Module) -> bool:
    name = call.op.callee_name or ""
    if name not in _ARGUMENT_COUNTS or not is_library_call(call, name, module):
        return False
    types = [argument.type for argument in call.op.arguments]
    is_sized = len(set(types)) == 1 and isinstance(types[0], IntegerType)
    return is_sized and len(types) == _ARGUMENT_COUNTS[name] and call.type == PTR


def is_free(call: Instruction, module: Module) -> bool:
    is_call = is_library_call(call, "@free", module)
    return is_call and len(call.op.arguments) == 1 and call.type == VOID


def free_head(allocation: Instruction, module: Module) -> str:
    """How a call or a declaration of `free` goes on after its first word."""
    free = module.function("@free")
    attributes = free.attributes if free else allocation.op.leading_attributes
    return f"{_convention(attributes)}void @free"


def call_like(model: Instruction, head: str, arguments: str) -> str:
    """A call that can stand where another does, which may be in a funclet."""
    op = model.op
    bundles = "".join(f" {op.statement.text_of(node)}" for node in op.node.each("bundles"))
    return f"call {head}({arguments}){bundles}"


def _convention(attributes: Attributes) -> str:
    """A call with another convention than its callee's is undefined, and is optimised away."""
    convention = attributes.calling_convention
    return "" if convention == "ccc" else f"{convention} "


@dataclass(frozen=True)
class Allocation:
    call: Instruction
    struct_size: int
    #: The number of structs, or if `in_bytes` their size.
    amount: str
    in_bytes: bool = False
    #: How many structs each of a `calloc`'s elements is.
    group: int = 1

    def emit(
        self, draft: FunctionDraft, sizes: Mapping[int, int], names: Mapping[int, str], free: str
    ) -> None:
        """Allocate an array for each field, given its size, and define `names`: all or none."""
        call, op = self.call, self.call.op
        anchor, size_type = draft.line(call), op.arguments[0].type
        head = f"{_convention(op.leading_attributes)}{op.stated_type} {op.callee_name}"

        def add(suffix: str, text: str) -> str:
            return emit(draft, anchor, draft.fresh(call.name, suffix), text)

        count = self.amount
        if self.in_bytes:
            # The size may have wrapped around, and then ends with a part of a struct.
            whole = add(".whole", f"udiv {size_type} {count}, {self.struct_size}")
            rest = add(".rest", f"urem {size_type} {count}, {self.struct_size}")
            has_rest = add(".has_rest", f"icmp ne {size_type} {rest}, 0")
            extra = add(".extra", f"zext i1 {has_rest} to {size_type}")
            count = add(".count", f"add {size_type} {whole}, {extra}")
        raw = {}
        for field, size in sizes.items():
            if op.callee_name == "@calloc":
                amounts = [count, str(self.group * size)]
            elif count.isdigit():
                amounts = [str(int(count) * size)]
            else:
                amounts = [add(f".{field}.size", f"mul {size_type} {count}, {size}")]
            arguments = ", ".join(f"{size_type} {amount}" for amount in amounts)
            raw[field] = add(f".{field}.raw", call_like(call, head, arguments))

        tests = [add(f".{field}.null", f"icmp eq ptr {raw[field]}, null") for field in sizes]
        failed = reduce(lambda one, other: add(".failed", f"or i1 {one}, {other}"), tests)
        # No block is split, since freeing null does nothing. What is freed did not exist when the
        # function was called, so `nofree` and `memory` stay true.
        for field, pointer in raw.items():
            spare = add(f".{field}.spare", f"select i1 {failed}, ptr {pointer}, ptr null")
            emit(draft, anchor, None, call_like(call, free, f"ptr {spare}"))
            emit(draft, anchor, names[field], f"select i1 {failed}, ptr null, ptr {pointer}")


def read_allocation(call: Instruction, struct_size: int) -> Allocation:
    """Refuses unless the size is a multiple of the struct's."""
    function, factors = call.function, call.op.arguments
    constants = [_unsigned(each) for each in factors]
    if all(constant is not None for constant in constants):
        total = reduce(lambda one, other: one * (other or 0), constants, 1)
        if total % struct_size == 0 and total >> _bits(factors[0]) == 0:
            return Allocation(call, struct_size, str(total // struct_size))
    elif (each := next(filter(None, constants), None)) and each % struct_size == 0:
        amount = factors[constants.index(None)].text
        return Allocation(call, struct_size, amount, group=each // struct_size)
    elif len(factors) == 1 or 1 in constants:
        size = factors[constants.index(None)]
        if count := _exact_count(size, struct_size, function):
            return Allocation(call, struct_size, count.text)
        if _known_factor(size, function, _MAX_DEPTH) % struct_size == 0:
            return Allocation(call, struct_size, size.text, in_bytes=True)
    reason = f"nothing proves that the size is a multiple of the struct's {struct_size} bytes"
    raise Refusal(reason, call.at(factors[0].span))


def _bits(operand: Operand) -> int:
    return operand.type.bits if isinstance(operand.type, IntegerType) else 64


def _unsigned(operand: Operand) -> int | None:
    return None if operand.integer is None else operand.integer % (1 << _bits(operand))


def _exact_count(size: Operand, struct_size: int, function: Function) -> Operand | None:
    """The `n` of `n * struct_size`, if that cannot wrap around to a size that could be had."""
    product = function.instruction(size)
    if product is None or product.opcode not in ("mul", "shl"):
        return None
    count, factor = product.operands
    if product.opcode == "mul" and count.integer is not None:
        count, factor = factor, count
    by = factor.integer or 0
    if (1 << by % _bits(size) if product.opcode == "shl" else by) != struct_size:
        return None
    widened = function.instruction(count)
    if widened and widened.opcode in ("sext", "zext"):
        is_small = _bits(widened.operands[0]) + struct_size.bit_length() < _bits(size)
    else:
        is_small = False
    return count if is_small or {"nuw", "nsw"} & set(product.op.flags) else None


def _known_factor(value: Operand, function: Function, depth: int) -> int:
    """A number that divides the value, as long as nothing wraps."""
    if value.integer is not None:
        return abs(signed(value.integer, _bits(value)))
    definition = function.instruction(value)
    if definition is None or depth == 0 or definition.opcode not in _KEEP_FACTORS:
        return 1
    factors = [_known_factor(each, function, depth - 1) for each in definition.operands]
    shift = (definition.operands[-1].integer or 0) % _bits(value)
    match definition.opcode:
        case "mul":
            return factors[0] * factors[1]
        case "shl":
            return factors[0] << shift
        case "ashr" | "lshr" if definition.operands[1].integer is not None:
            return factors[0] >> shift if factors[0] % (1 << shift) == 0 else 1
        case "add" | "sub" | "select":
            return gcd(*factors[-2:])
        case "and":
            return max(each & -each for each in factors)
        case "sext" | "zext":
            return factors[0]
    return 1


_KEEP_FACTORS = ("mul", "shl", "ashr", "lshr", "add", "sub", "select", "and", "sext", "zext")
