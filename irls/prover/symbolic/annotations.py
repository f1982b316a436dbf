"""Sorts attributes and metadata into harmless, modelled and unmodelled ones.

The prover cannot check that an unmodelled annotation is true. The target may keep or drop one that
the source has. If it adds one, the verdict is `unknown`.
"""

from collections.abc import Iterable

from irls.ir.attributes import ABI_ATTRIBUTES, Attributes
from irls.ir.effects import Access, Effects
from irls.ir.instructions import Instruction
from irls.ir.metadata import MetadataNode
from irls.ir.module import Module

#: These do not change what a body computes, or are checked elsewhere: fast-math flags by the rules,
#: and ABI attributes by `abi_of`. String attributes are assumed to be harmless too.
_HARMLESS = """private internal available_externally linkonce linkonce_odr weak weak_odr external
    dso_local dso_preemptable hidden protected default unnamed_addr local_unnamed_addr comdat
    section partition addrspace zeroext signext noext inreg immarg alignstack alwaysinline cold hot
    inlinehint minsize nobuiltin builtin noinline nomerge nonlazybind noredzone noimplicitfloat
    optdebug optnone optsize ssp sspreq sspstrong uwtable nocf_check noprofile ccc
    fastcc coldcc cc tailcc null_pointer_is_valid
    fast nnan ninf nsz arcp contract afn reassoc"""
_MODELLED = """noundef nonnull range nofpclass align dereferenceable dereferenceable_or_null
    noreturn nounwind willreturn memory readnone readonly writeonly argmemonly inaccessiblememonly
    inaccessiblemem_or_argmemonly"""
_UNDERSTOOD = frozenset(_HARMLESS.split() + _MODELLED.split())
_UNDERSTOOD_METADATA = frozenset(
    """!dbg !DIAssignID !prof !unpredictable !annotation !srcloc !nosanitize !pcsections
    !llvm.loop !irr_loop !make.implicit !heapallocsite !range !nonnull !noundef !align !nofpclass
    !nontemporal !dereferenceable !dereferenceable_or_null""".split()  # noqa: SIM905
)
#: These cannot justify a rewrite of the function's body, so a counterexample stands even though
#: the prover has not checked that it obeys them.
IRRELEVANT_TO_BODY = frozenset(
    ["norecurse", "nosync", "mustprogress", "speculatable", "nocallback", "nocreateundeforpoison"]
)


def unmodelled(attributes: Attributes, but: Iterable[str] = ()) -> set[str]:
    """Spell out the attributes that are neither harmless nor modelled, except those in `but`."""
    return {
        str(each)
        for name, each in attributes.items()
        if name not in _UNDERSTOOD and name not in but and not name.startswith(("sanitize_", '"'))
    }


def excluded_effects(effects: Effects) -> set[str]:
    """Describe each kind of access that `effects` forbids, so that two sets can be compared."""
    return {
        f"{place} memory is not {verb}"
        for place, allowed in effects._asdict().items()
        for verb, access in (("read", Access.READ), ("written", Access.WRITE))
        if access not in allowed
    }


def unchecked_on_arguments(argument_attributes: Iterable[Attributes]) -> set[str]:
    """Describe the argument attributes that restrict the callee, which the prover cannot check.

    `readonly` and its kin are modelled on a function, but not on an argument.
    """
    return {
        f"{name} on argument {number}"
        for number, each in enumerate(argument_attributes, 1)
        for name in unmodelled(each) | ({"readonly", "readnone", "writeonly"} & {*each})
    }


def abi_of(attributes: Attributes) -> str:
    """Spell out the ABI attributes. Callers depend on them, so the target may not change any."""
    is_in_memory = "byval" in attributes or "byref" in attributes
    names = (*ABI_ATTRIBUTES, "align") if is_in_memory else ABI_ATTRIBUTES
    return " ".join(str(attributes[name]) for name in names if name in attributes) or "plain"


def float_environment(attributes: Attributes) -> str | None:
    """Return any attribute that selects a non-default floating-point environment."""
    for name, each in attributes.items():
        is_denormal = name.startswith('"denormal-fp-math') and each.string not in (
            "ieee",
            "ieee,ieee",
        )
        if is_denormal or name == "strictfp":
            return str(each)
    return None


def unmodelled_metadata(instruction: Instruction, module: Module) -> set[tuple[str, str]]:
    attached = instruction.attachments.items()
    return {
        (kind, describe_node(module.node(node)))
        for kind, node in attached
        if kind not in _UNDERSTOOD_METADATA
    }


def describe_node(node: MetadataNode | None, seen: dict[MetadataNode, int] | None = None) -> str:
    """Describe a node by its content, so that it can be compared with one in another module.

    A specialized node, such as a `DILocation`, is described only by its kind.
    """
    seen = {} if seen is None else seen
    if node is None or node in seen:
        return "null" if node is None else f"^{seen[node]}"
    seen[node] = len(seen)
    if node.kind:
        return node.kind
    parts = (
        describe_node(e, seen) if e is None or isinstance(e, MetadataNode) else repr(e)
        for e in node.elements
    )
    # A node that refers to itself, such as an alias scope, is distinct from others with the same
    # content. Its number tells them apart, which assumes that both modules number it alike.
    name = str(node.reference) if node in node.elements else ""
    return f"{name}{{{', '.join(parts)}}}"
