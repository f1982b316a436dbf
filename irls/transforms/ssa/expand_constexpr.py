"""Turn the constant expressions in an instruction's operands into instructions.

The innermost comes first. Each keeps its flags and a GEP its source element type; `inrange` is
dropped. An aggregate that holds expressions is built with `insertvalue` or `insertelement`. For a
phi the instructions go before the predecessor's terminator, once for each predecessor.

What must be constant stays: case values, struct indices, shuffle masks, the sizes of static
allocas, the operands of exception pads and bundles, `immarg` arguments, those that an intrinsic
inspects, immediate assembly operands and metadata. Initializers and aliases are not sites.

Before:

    @table = global [4 x i32] zeroinitializer

    define i64 @address() {
      ret i64 ptrtoint (ptr getelementptr inbounds (i32, ptr @table, i64 2) to i64)
    }

After:

    @table = global [4 x i32] zeroinitializer

    define i64 @address() {
      %gep = getelementptr inbounds i32, ptr @table, i64 2
      %ptrtoint = ptrtoint ptr %gep to i64
      ret i64 %ptrtoint
    }
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from irls.ir.assembly import argument_constraints
from irls.ir.function import Block, Instruction
from irls.ir.gep import steps
from irls.ir.module import Module
from irls.ir.opcodes import Family
from irls.ir.operation import Operand, Operation
from irls.ir.types import I32, TypeTable, VectorType, with_scalar
from irls.rewrite.draft import FunctionDraft, Line
from irls.rewrite.rewriter import Rewriter
from irls.syntax.text import Edit, apply_edits
from irls.syntax.tree import Statement
from irls.transforms.base import Candidate, Query, Refusal, Transformation

#: Says whether a constant holds an expression that is to go.
Filter = Callable[[Operand], bool]

# The compiler reads their arguments, and does not just pass them on.
_INSPECTING_INTRINSICS = tuple(
    f"@llvm.{name}"
    for name in (
        *("annotation", "call.preallocated", "coro.", "dbg.", "eh.", "experimental.gc."),
        *("experimental.patchpoint", "experimental.stackmap", "gcroot", "icall.branch.funnel"),
        *("instrprof.", "is.constant", "lifetime.", "local", "ptr.annotation", "ptrauth."),
        *("threadlocal.address", "var.annotation", "wasm.", "amdgcn.cs.chain", "init.trampoline"),
    )
)
_RUN_TIME_CONSTRAINT = re.compile(r"[=*&%]*(?:[rm]+|[0-9]+|\{.*\})")
_DIVISIONS = frozenset({"udiv", "sdiv", "urem", "srem"})


def find(query: Query) -> Iterator[Candidate]:
    for function in query.definitions():
        for instruction in (
            each for block in query.blocks(function) for each in block.instructions
        ):
            if instruction.op.node.descendants("expression") and not instruction.is_debug:
                title = f"Expand the constant expressions of {instruction.description}"
                yield Candidate(instruction.place, title, partial(_plan, instruction, query.module))


def has_expression(operand: Operand) -> bool:
    return bool(operand.node.descendants("expression"))


def _plan(instruction: Instruction, module: Module) -> "Expand":
    operands = instruction.operands
    reasons = {
        index: why_constant(instruction, index, module)
        for index, operand in enumerate(operands)
        if has_expression(operand)
    }
    free = [index for index, reason in reasons.items() if reason is None]
    if not free:
        index, reason = next(iter(reasons.items()))
        raise Refusal(str(reason), instruction.at(operands[index].span))
    return Expand(instruction, free, has_expression)


def why_constant(instruction: Instruction, index: int, module: Module) -> str | None:
    """Why an operand cannot become the result of an instruction."""
    op, function = instruction.op, instruction.function
    if op.operands[index].kind == "metadata_operand":
        return "metadata must stay constant"
    if op.operands[index].kind == "wrapper":
        return "the operands of a ptrauth constant must be constants"
    if op.family is Family.PAD:
        return f"the operands of a {op.opcode} must be constants"
    if op.opcode == "switch" and index:
        return "a case value must be a constant"
    if op.opcode == "alloca" and instruction.block is function.blocks[0]:
        return "the alloca would no longer be static"
    if op.opcode == "phi":
        return _why_not_on_edge(instruction, index)
    if op.is_call:
        return _why_constant_in_call(op, index, module)
    return _why_constant_in(op, index, module.types)


def _why_constant_in(op: Operation, index: int, types: TypeTable) -> str | None:
    if op.opcode == "shufflevector" and index == 2:
        return "a shuffle mask must be a constant"
    if op.opcode == "getelementptr" and index:
        path = steps(op, types)  # It ends at a struct index that is an expression.
        if index > len(path) or path[index - 1].is_field:
            return "a struct index must be a constant"
    return None


def _why_not_on_edge(phi: Instruction, index: int) -> str | None:
    source = phi.function.block(phi.op.targets[index])
    if source is None or source.terminator is None:
        return "the phi names no block with a terminator"
    if source.terminator.opcode == "catchswitch":
        return f"no instruction can go before the catchswitch of {source.name}"
    node = phi.operands[index].node
    divides = any(
        phi.statement.token(each) in _DIVISIONS for each in node.descendants("expression")
    )
    if divides and len(source.terminator.op.targets) > 1:
        return f"the division could trap on the other ways out of {source.name}"
    return None


def _why_constant_in_call(call: Operation, index: int, module: Module) -> str | None:
    operand, name = call.operands[index], call.callee_name or ""
    if any(each.startswith("@llvm.") for each in operand.globals):
        return "the address of an intrinsic cannot be a value"
    if index == 0:
        return None
    if index > len(call.arguments):
        return "the operands of a bundle stay as they are"
    if call.callee.kind == "asm":
        constraints = argument_constraints(call)[index - 1 : index]
        if not all(map(_RUN_TIME_CONSTRAINT.fullmatch, constraints)):
            return f"the assembly constraint '{constraints[0]}' may need an immediate"
    callee = module.function(name)
    parameters = callee.parameters[index - 1 : index] if callee else []
    if "immarg" in operand.attributes or any("immarg" in each.attributes for each in parameters):
        return "the argument is immarg"
    if name.startswith(_INSPECTING_INTRINSICS):
        return f"{name} inspects its arguments"
    # LLVM folds such an expression to a number, and a declaration need not say `immarg`.
    is_plain = name.startswith("@llvm.mem") and index <= 3
    if name.startswith("@llvm.") and not is_plain and not operand.globals:
        return f"{name} may need a plain number here"
    return None


@dataclass(frozen=True)
class Expand:
    instruction: Instruction
    #: Which of its operands.
    indices: Sequence[int]
    is_wanted: Filter

    def apply(self, rewriter: Rewriter) -> None:
        self.apply_to(rewriter.edit(self.instruction.function))

    def apply_to(self, draft: FunctionDraft) -> None:
        instruction = self.instruction
        line = draft.line(instruction)
        operands = line.op.operands
        known: dict[object, str] = {}
        on_edges: dict[Block, str] = {}
        edits = []
        for index in self.indices:
            operand = operands[index]
            if instruction.opcode == "phi":
                source = instruction.function.block(instruction.op.targets[index])
                assert source
                if source not in on_edges:
                    expansion = _Expansion(
                        draft, draft.block(source).terminator, self.is_wanted, {}
                    )
                    on_edges[source] = expansion.value_of(operand)
            else:
                value = _Expansion(draft, line, self.is_wanted, known).value_of(operand)
                edits.append(_replacement(operand, value))
        if on_edges:  # All entries for a block must agree, even one that is spelt as a number.
            edits += [
                _replacement(operand, on_edges[source])
                for operand, target in line.op.incoming
                if (source := instruction.function.block(target)) and source in on_edges
            ]
        line.edit(edits)


def _replacement(operand: Operand, value: str) -> Edit:
    comments = comments_between(operand.statement, operand.node.first, operand.node.last)
    return Edit(*operand.span, comments.lstrip(" ") + value)


def comments_between(statement: Statement, first: int, last: int) -> str:
    """The gaps between these tokens that hold a comment."""
    if ";" not in statement.text and "/*" not in statement.text:
        return ""
    gaps = (
        statement.text[statement.token_span(index).end : statement.starts[index + 1]]
        for index in range(first, last)
    )
    return "".join(gap for gap in gaps if gap.strip())


@dataclass(frozen=True)
class _Expansion:
    draft: FunctionDraft
    #: The new instructions go before it.
    anchor: Line
    is_wanted: Filter
    #: What has been computed there already.
    values: dict[object, str]

    def value_of(self, operand: Operand) -> str:
        if not self.is_wanted(operand) or operand.kind == "wrapper":
            return operand.text
        key = operand.type, operand.key
        if key not in self.values:
            if expression := operand.expression:
                self.values[key] = self._compute(expression)
            else:
                self.values[key] = self._build(operand)
        return self.values[key]

    def _compute(self, op: Operation) -> str:
        types = self.draft.function.types
        values = [
            operand.text if _why_constant_in(op, index, types) else self.value_of(operand)
            for index, operand in enumerate(op.operands)
        ]
        parts = [f"{each.type} {value}" for each, value in zip(op.operands, values, strict=True)]
        if op.family in (Family.INTEGER_BINARY, Family.FLOAT_BINARY, Family.COMPARE):
            parts[1:] = values[1:]
        elif op.family is Family.CAST:
            parts[0] += f" to {op.stated_type}"
        elif op.opcode == "getelementptr":
            parts.insert(0, str(op.stated_type))
        return self._emit(op.opcode, *op.flags, ", ".join([*parts, *map(str, op.indices)]))

    def _build(self, aggregate: Operand) -> str:
        type_ = self.draft.function.types.resolve(aggregate.type)
        wanted = [pair for pair in enumerate(aggregate.elements) if self.is_wanted(pair[1])]
        start = aggregate.span.start
        holes = (Edit(*element.span.shifted(-start), "poison") for _, element in wanted)
        value = "poison" if aggregate.kind == "splat" else apply_edits(aggregate.text, holes)
        for index, element in wanted:
            operands = f"{aggregate.type} {value}, {element.type} {self.value_of(element)}"
            if isinstance(type_, VectorType):
                value = self._emit("insertelement", f"{operands}, i32 {index}")
            else:
                value = self._emit("insertvalue", f"{operands}, {index}")
        if aggregate.kind == "splat":
            mask = f"{with_scalar(type_, I32)} zeroinitializer"
            value = self._emit("shufflevector", f"{type_} {value}, {type_} poison, {mask}")
        return value

    def _emit(self, opcode: str, *rest: str) -> str:
        name = self.draft.fresh("%gep" if opcode == "getelementptr" else f"%{opcode}")
        assert self.anchor.block
        line = self.anchor.block.insert_before(self.anchor, " ".join([name, "=", opcode, *rest]))
        if location := self.anchor.op.attachments.get("!dbg"):
            line.attach("!dbg", location.value)
        return name


TRANSFORMATION = Transformation("expand-constexpr", __doc__, find)
