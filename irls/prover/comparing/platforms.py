"""Compares what two modules say of their platform, as far as two functions depend on it."""

from collections.abc import Iterator

from irls.ir.instructions import Instruction
from irls.ir.layout import DataLayout
from irls.ir.metadata import MetadataNode
from irls.ir.module import Module, per_module
from irls.ir.symbol import Symbol
from irls.ir.types import (
    PTR,
    TYPE_RULES,
    ArrayType,
    FloatType,
    IntegerType,
    PointerType,
    StructType,
    Type,
    VectorType,
    read_type,
)
from irls.prover.comparing.content import Content
from irls.prover.comparing.globals import reached_by
from irls.prover.pairs import Subject
from irls.support.patterns import regex

#: These module flags concern debug info, profiles, linking, or how addresses are relocated.
_HARMLESS_FLAGS = (
    "Debug Info Version",
    "Dwarf Version",
    "DWARF64",
    "CodeView",
    "debug-info-assignment-tracking",
    "CG Profile",
    "ProfileSummary",
    "EnableSplitLTOUnit",
    "ThinLTO",
    "UnifiedLTO",
    "SDK Version",
    "PIC Level",
    "PIE Level",
    "Code Model",
    "Large Data Threshold",
    "SmallDataLimit",
    "direct-access-external-data",
    "RtLibUseGOT",
    "uwtable",
    "frame-pointer",
)
#: The items of a layout that are compared by rules of their own, and the native widths, which no
#: proof rests on.
_NOT_FOR_ALL_CODE = regex(r"[ifvp]\d*:.*|n\d.*|F.*|e|")
_FOR_FUNCTIONS = regex(r"F[in]\d+")
_ARCHITECTURES = {"amd64": "x86_64", "arm64": "aarch64", "ppc64le": "powerpc64le"}
_NO_VENDOR = "pc", "unknown", ""


def differing_property(source: Subject, target: Subject) -> str | None:
    """Name something that holds throughout only one of the modules, and may bear on the pair."""
    if source.module is target.module:
        return None
    old, new = _properties(source.module), _properties(target.module)
    for name in (name for name in old | new if old.get(name) != new.get(name)):
        # LLVM reads this flag only to fold the library's functions on wide strings.
        if '"wchar_size"' not in name or any(map(_may_use_wide_strings, (source, target))):
            return name
    layouts = source.module.layout, target.module.layout
    if layouts[0].description != layouts[1].description:
        for type_ in {PTR, *_plain_types(source), *_plain_types(target)}:
            if _measures(type_, layouts[0]) != _measures(type_, layouts[1]):
                return f"data layouts for {type_}"
        # The target may say how functions are aligned, where the source leaves that open.
        was, now = ({*_FOR_FUNCTIONS.findall(each.description)} for each in layouts)
        if was - now:
            return "data layouts for the alignment of functions"
    return None


@per_module
def _properties(module: Module) -> dict[str, object]:
    items = module.layout.description.split("-")
    architecture, *rest = (module.triple or "").split("-")
    found: dict[str, object] = {
        "data layouts": [each for each in items if not _NOT_FOR_ALL_CODE.fullmatch(each)],
        "triples": [
            _ARCHITECTURES.get(architecture, architecture),
            *(each for each in rest if each not in _NO_VENDOR),
        ],
        "module-level assembly": [code for code, _ in module.assembly],
    }
    flags = module.metadata("!llvm.module.flags")
    for flag in flags.elements if flags else ():
        match flag:
            case MetadataNode(elements=[_, str(key), value]) if key not in _HARMLESS_FLAGS:
                found[f'values of the flag "{key}"'] = Content(module).node(value)
    return found


def _may_use_wide_strings(subject: Subject) -> bool:
    """Each function of the library for those has a `w` in its name."""
    names = (each.callee_name or "w" for each in subject.function.calls if not each.intrinsic)
    return any("w" in each for each in names)


def _plain_types(subject: Subject) -> Iterator[Type]:
    """The scalars and vectors in the types that a function and the globals that it reaches name."""
    named: list[Instruction | Symbol] = [
        *subject.function.instructions,
        *reached_by(subject).values(),
    ]
    pending = [each.type for each in named]
    for statement in (each.statement for each in named):
        nodes = (node for rule in TYPE_RULES for node in statement.tree.descendants(rule))
        pending += (read_type(statement, node) for node in nodes)
    seen = set()
    for type_ in pending:
        if type_ not in seen:
            seen.add(type_)
            match resolved := subject.module.types.resolve(type_):
                case StructType(fields):
                    pending += fields
                case ArrayType(_, element):
                    pending.append(element)
                case VectorType(length, element):
                    pending.append(element := subject.module.types.resolve(element))
                    yield VectorType(length, element)
                case IntegerType() | FloatType() | PointerType():
                    yield resolved


def _measures(type_: Type, layout: DataLayout) -> tuple[int, ...]:
    measures = layout.bits(type_), layout.alignment(type_), layout.alignment(type_, True)
    if isinstance(type_, PointerType):
        return *measures, layout.index_bits(type_), layout.address_space(type_)
    return measures
