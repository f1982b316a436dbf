"""A new function that is made of another's code: its header, its lines, and the call of it."""

from collections.abc import Iterable, Mapping

from irls.analysis.funclets import funclet_of
from irls.ir.function import Block, Function, Instruction, Parameter, Value
from irls.ir.layout import layout_of
from irls.ir.module import Module
from irls.ir.types import (
    METADATA,
    TOKEN,
    ArrayType,
    PointerType,
    SimpleType,
    StructType,
    TargetType,
    Type,
    TypeTable,
    VectorType,
)
from irls.ir.uses import local_uses
from irls.rewrite.cloning import drop_debug_info
from irls.rewrite.draft import BlockDraft, FunctionDraft, Line
from irls.rewrite.promises import attribute_group
from irls.rewrite.rewriter import Rewriter
from irls.syntax.names import bare_name, is_numbered

#: What says how to compile a function's code, and so holds for any part of it.
_INHERITED = frozenset(
    {"nounwind", "uwtable", "mustprogress", "strictfp", "denormal_fpenv", "vscale_range"}
    | {"optnone", "noinline", "optsize", "minsize", "optdebug", "noprofile", "skipprofile"}
    | {"null_pointer_is_valid", "noredzone", "noimplicitfloat", "fn_ret_thunk_extern"}
    | {"ssp", "sspstrong", "sspreq", "safestack", "shadowcallstack"}
    | {"speculative_load_hardening", "disable_sanitizer_instrumentation"}
)
#: String attributes are inherited, but for those about a function's role or its entry.
_OF_THE_WHOLE = (
    *('"alloc-', '"coroutine.', '"thunk"', '"interrupt', '"signal"', '"cmse_', '"dontcall-'),
    *('"instrument-function-', '"fentry-call"', '"patchable-function', '"wasm-', '"hlsl.'),
    *('"modular-format"', '"nvvm.', '"kernel"'),
)
_PROMISES_IN_CONTEXT = ("!alias.scope", "!noalias", "!llvm.access.group", "!llvm.loop")


def is_passable(type_: Type, types: TypeTable) -> bool:
    """Whether an ordinary function may have such a parameter."""
    return types.resolve(type_) not in (TOKEN, METADATA, SimpleType("x86_amx"))


def is_storable(type_: Type, types: TypeTable, in_struct: bool = False) -> bool:
    """Whether it can have a stack slot to itself, or be a field beside any other."""
    match types.resolve(type_):
        case VectorType(scalable=True):
            return not in_struct
        case TargetType(arguments):
            return not in_struct and str(arguments[0]).startswith(('"aarch64.', '"riscv.'))
        case StructType(fields):
            return all(is_storable(field, types, in_struct) for field in fields)
        case ArrayType(_, element):
            return is_storable(element, types, in_struct)
    return is_passable(type_, types)


def is_swifterror(value: Value | None) -> bool:
    if isinstance(value, Parameter):
        return "swifterror" in value.attributes
    return isinstance(value, Instruction) and "swifterror" in value.op.flags


def stack_pointer(module: Module) -> PointerType:
    """The type of an alloca. AMD GPUs have theirs even in a file that states no layout."""
    if (module.triple or "").startswith(("amdgcn", "r600")):
        return PointerType(5)
    return PointerType(layout_of(module).address_spaces["A"])


def names_in(lines: Iterable[Line]) -> Iterable[str]:
    """The values that they define and use."""
    for line in lines:
        yield line.name or ""
        yield from (name for name, _, is_label in local_uses(line.statement) if not is_label)


def name_after(block: Block, fallback: str) -> str:
    """A suffix for a function's name that tells which of its blocks is meant."""
    return "." + (fallback if is_numbered(block.name) else bare_name(block.name))


class Outline:
    """Values keep their names in the new function, so its lines need no renaming."""

    def __init__(self, rewriter: Rewriter, source: Function, name: str) -> None:
        self.name = name
        self.caller = rewriter.edit(source)
        self.callee = rewriter.add_function(f"define internal void {name}() {{", source)
        self._rewriter = rewriter
        self._source = source
        self._attributes = rewriter.module.expand(source.attributes)

    def reserve(self, names: Iterable[str]) -> None:
        self.callee.reserve_names_of(self.caller, names)

    def copy(self, instruction: Instruction, into: BlockDraft) -> Line:
        """A copy of an instruction as it was, without what tied it to its surroundings."""
        line = into.append(instruction.statement.text)
        line.name = instruction.name
        line.detach(*_PROMISES_IN_CONTEXT)
        if instruction.op.is_call and (bundles := line.op.node.child("bundles")):
            line.remove([bundles])
        return line

    def finish(
        self,
        result: str,
        parameters: Iterable[str],
        convergent: bool = False,
        unwinds: bool = False,
    ) -> None:
        """Write the header. `unwinds` asks for the source's personality."""
        kept = [each.text for each in self._attributes.values() if _is_inherited(each.name)]
        kept += ["convergent"] * convergent
        if kept and any(name[0] == "#" for name in self._source.attributes):
            kept = [attribute_group(kept, self._rewriter)]
        if unwinds and (personality := self._source.data.get("personality")):
            kept.append(f"personality {personality.typed_text}")
        signature = f"define internal {result} {self.name}({', '.join(parameters)})"
        self.callee.header.replace(" ".join([signature, *kept, "{"]))
        drop_debug_info(self.callee, self._rewriter.module)

    # In the caller

    def slot(self, name: str, type_: Type) -> str:
        """Stack memory in the caller's entry block, as a typed operand."""
        pointer = stack_pointer(self._rewriter.module)
        space = f", addrspace({pointer.address_space})" if pointer.address_space else ""
        entry = self.caller.block(self._source.blocks[0])
        entry.insert_first(f"{name} = alloca {type_}{space}")
        return f"{pointer} {name}"

    def call_ending(self, near: Iterable[Instruction], block: Block) -> str:
        """What follows the arguments of a new call that runs in the same funclet as `block`."""
        ending = " strictfp" if "strictfp" in self._attributes else ""
        if pad := funclet_of(block):
            ending += f' [ "funclet"(token {pad.name}) ]'
        if subprogram := self._source.attachments.get("!dbg"):
            located = (each.op.attachments.get("!dbg") for each in near)
            location = next((each.value for each in located if each), None)
            unknown = f"!DILocation(line: 0, scope: {subprogram.value})"
            ending += f", !dbg {location or self._rewriter.add_metadata(unknown)}"
        return ending


def _is_inherited(name: str) -> bool:
    if name[0] == '"':
        return not name.startswith(_OF_THE_WHOLE)
    return name in _INHERITED or name.startswith(("sanitize_", "nosanitize_"))


class Record:
    """A struct that carries values from one function to another. Fields are known by name."""

    def __init__(self, fields: Mapping[str, Type]) -> None:
        self.type = StructType(tuple(fields.values()))
        self.indices = {name: index for index, name in enumerate(fields)}

    def address(self, field: str, base: str, draft: FunctionDraft) -> tuple[str, str]:
        """The line that finds a field behind a typed pointer, and the typed pointer to it."""
        name, index = draft.fresh(field, ".field"), self.indices[field]
        line = f"{name} = getelementptr inbounds {self.type}, {base}, i32 0, i32 {index}"
        return line, f"{base[: base.index('%')]}{name}"

    def store(self, field: str, base: str, draft: FunctionDraft) -> tuple[str, str]:
        line, address = self.address(field, base, draft)
        return line, f"store {self.type.fields[self.indices[field]]} {field}, {address}"

    def load(self, field: str, base: str, draft: FunctionDraft) -> tuple[str, str]:
        line, address = self.address(field, base, draft)
        return line, f"{field} = load {self.type.fields[self.indices[field]]}, {address}"
