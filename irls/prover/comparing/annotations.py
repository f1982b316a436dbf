"""How the prover treats each attribute, header field and kind of metadata.

One that no list here names must be the same on both sides, or the verdict is `unknown`. So one that
a later LLVM or a target adds cannot lead to a false proof.
"""

from collections.abc import Iterable, Mapping, Set
from enum import Enum, auto
from typing import NamedTuple

from irls.ir.attributes import ABI_ATTRIBUTES, LINKAGES, Attribute, Attributes
from irls.ir.constants import Metadata
from irls.ir.effects import Access, Effects
from irls.ir.module import Module
from irls.prover.comparing.content import Content


class Treatment(Enum):
    #: It cannot change what a function does, so it is ignored.
    HARMLESS = auto()
    #: The symbolic execution gives it its meaning.
    MODELLED = auto()
    #: It only tells LLVM a fact, which the prover cannot check. The target may not add one.
    DROPPABLE = auto()
    #: The target may neither add, change nor drop it.
    FIXED = auto()


#: The harmless ones, under the reason why they are.
HARMLESS = {
    "it only steers the optimizer": """
        alwaysinline inlinehint noinline cold hot minsize optsize optdebug optnone optforfuzzing
        nomerge !prof !unpredictable !irr_loop !nontemporal !make.implicit !section_prefix !memprof
        !callsite "profile-sample-accurate" "use-sample-profile"
    """,
    "it picks among machine code that computes the same": """
        nonlazybind noredzone noimplicitfloat ssp sspreq sspstrong uwtable dso_local
        dso_preemptable "frame-pointer" "tune-cpu" "no-jump-tables" "stack-protector-buffer-size"
    """,
    "it is read only by debuggers, profilers and diagnostics": """
        !dbg !DIAssignID !annotation !srcloc !heapallocsite !pcsections noprofile skipprofile
        "no-inline-line-tables" "warn-stack-size"
    """,
    "it spells out the default": "ccc default external noext",
    "it restricts only what the IR may say, which the verifier checks": "immarg",
    "LLVM merges nothing whose address another module may compare": "local_unnamed_addr",
    "it means nothing without a loop's `llvm.loop.parallel_accesses`": "!llvm.access.group",
}
_MODELLED = """
    noundef nonnull range nofpclass align dereferenceable dereferenceable_or_null noreturn nounwind
    willreturn memory readnone readonly writeonly argmemonly inaccessiblememonly
    inaccessiblemem_or_argmemonly null_pointer_is_valid cc fastcc coldcc nnan ninf nsz
    !range !nonnull !noundef !align !nofpclass !dereferenceable !dereferenceable_or_null !llvm.loop
"""
#: With these, LLVM may take every floating-point operation to have fast-math flags.
FAST_MATH_ATTRIBUTES = (
    '"no-nans-fp-math"',
    '"no-infs-fp-math"',
    '"no-signed-zeros-fp-math"',
    '"unsafe-fp-math"',
    '"approx-func-fp-math"',
    '"less-precise-fpmad"',
)
#: These cannot justify a rewrite of the function's body, so a counterexample stands even though
#: the prover has not checked that it obeys them.
IRRELEVANT_TO_BODY = frozenset(
    """norecurse nosync mustprogress speculatable nocallback nocreateundeforpoison builtin
    "no-trapping-math" """.split()  # noqa: SIM905
)
_DROPPABLE = """
    noalias captures nocapture returned nofree writable initializes dead_on_unwind dead_on_return
    allocalign allocptr allockind allocsize "alloc-family" vscale_range nodivergencesource
    fast reassoc arcp contract afn
    !tbaa !tbaa.struct !alias.scope !noalias !noalias.addrspace !invariant.load !invariant.group
    !fpmath !callees !nofree !captures !llvm.mem.parallel_loop_access
"""
#: These are fixed, and LLVM may rely on them in ways that the model does not.
_ASSUMED = frozenset({"sret", "byref", "inalloca", "preallocated", "swifterror"})
#: These describe a symbol to the linker, and say nothing about what a call of it does.
LINKER_PROPERTIES = LINKAGES | frozenset(
    "hidden protected dllimport dllexport unnamed_addr comdat section partition".split()  # noqa: SIM905
)

_TREATMENTS = {
    name: kind
    for kind, names in (
        (Treatment.HARMLESS, " ".join(HARMLESS.values()).split()),
        (Treatment.MODELLED, _MODELLED.split()),
        (Treatment.DROPPABLE, [*_DROPPABLE.split(), *IRRELEVANT_TO_BODY, *FAST_MATH_ATTRIBUTES]),
    )
    for name in names
}


def treatment(name: str) -> Treatment:
    """`name` is an attribute's keyword, its string with the quotes, or a kind such as `!tbaa`."""
    return _TREATMENTS.get(name, Treatment.FIXED)


class Unchecked(NamedTuple):
    """An annotation that is compared between source and target, for want of a model."""

    #: As messages show it, such as `nofree on parameter 2`.
    name: str
    #: What else must be equal, such as the content of a metadata node.
    detail: str = ""
    is_fixed: bool = False
    #: Whether LLVM may rely on it, so that a counterexample which ignores it may be impossible.
    is_assumed: bool = True


def objection(source: Set[Unchecked], target: Set[Unchecked]) -> str | None:
    """Say what the target adds or drops that it may not. It completes "whether the target may"."""
    if added := target - source:
        return f"promise {min(added).name}"
    if dropped := [each for each in source - target if each.is_fixed]:
        return f"drop {min(dropped).name}"
    return None


def unchecked_attributes(
    attributes: Attributes, content: Content, where: str = "", but: Iterable[str] = ()
) -> set[Unchecked]:
    """Those that are neither harmless, modelled nor in `but`. `where` is added to their names."""
    skipped = {*but, *LINKER_PROPERTIES}
    return {
        unchecked_attribute(each, content, where)
        for name, each in attributes.items()
        if treatment(name) in (Treatment.DROPPABLE, Treatment.FIXED) and name not in skipped
        if name not in FAST_MATH_ATTRIBUTES or each.string == "true"
    }


def unchecked_attribute(attribute: Attribute, content: Content, where: str = "") -> Unchecked:
    name = attribute.name
    is_fixed = treatment(name) is Treatment.FIXED
    # A counterexample keeps to the source's `vscale_range`.
    is_obeyed = name in IRRELEVANT_TO_BODY or name == "vscale_range"
    is_assumed = name in _ASSUMED if is_fixed else not is_obeyed
    return Unchecked(f"{content.attribute(attribute)}{where}", "", is_fixed, is_assumed)


def unchecked_on_arguments(arguments: Iterable[Attributes], content: Content) -> set[Unchecked]:
    """`readonly` and its kin are modelled on a function's parameter, but not on an argument."""
    found = set()
    for number, attributes in enumerate(arguments, 1):
        where = f" on argument {number}"
        found |= unchecked_attributes(attributes, content, where)
        limits = ("readonly", "readnone", "writeonly")
        found |= {Unchecked(f"{each}{where}") for each in limits if each in attributes}
    return found


def unchecked_metadata(
    attachments: Mapping[str, Metadata], module: Module, content: Content, of_global: bool = False
) -> set[Unchecked]:
    """LLVM may drop any metadata from an instruction, so only a global's is fixed."""
    return {
        Unchecked(
            kind, content.node(module.node(node)), of_global and treatment(kind) is Treatment.FIXED
        )
        for kind, node in attachments.items()
        if treatment(kind) in (Treatment.DROPPABLE, Treatment.FIXED)
    }


def excluded_effects(effects: Effects) -> set[Unchecked]:
    """Each kind of access that `effects` forbids."""
    return {
        Unchecked(f"that {place} memory is not {verb}")
        for place, allowed in effects._asdict().items()
        for verb, access in (("read", Access.READ), ("written", Access.WRITE))
        if access not in allowed
    }


def finer_effects(
    attributes: Attributes, content: Content, has_calls: bool = True
) -> set[Unchecked]:
    """A `memory(...)` that names a location, such as `errnomem`, which `Effects` lumps together.

    Only a call can reach a location such as `target_mem0`, which is state of the processor.
    """
    stated = attributes.get("memory")
    places = {
        each.rpartition(":")[0] for each in "".join(stated.words if stated else ()).split(",")
    }
    places = {each for each in places if has_calls or not each.startswith("target_mem")}
    is_finer = stated and places - {"", "argmem", "inaccessiblemem"}
    return {unchecked_attribute(stated, content)} if stated and is_finer else set()


def abi_of(attributes: Attributes, content: Content) -> str:
    """Spell out the ABI attributes. Callers depend on them, so the target may not change any."""
    is_in_memory = attributes.first_of(("byval", "byref", "preallocated"))
    names = (*ABI_ATTRIBUTES, "align") if is_in_memory else ABI_ATTRIBUTES
    return " ".join(content.attribute(attributes[each]) for each in names if each in attributes)


def float_environment(attributes: Attributes) -> str | None:
    """Return any attribute that selects a non-default floating-point environment."""
    for name, each in attributes.items():
        is_default = each.string in ("ieee", "ieee,ieee")
        if name == "strictfp" or (name.startswith('"denormal-fp-math') and not is_default):
            return str(each)
    return None
