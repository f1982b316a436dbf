"""Type-based aliasing: what two `!tbaa` tags say of each other."""

from irls.ir.constants import Constant, Metadata
from irls.ir.metadata import MetadataNode
from irls.ir.module import Module, per_module


def may_share_type(one: Metadata, other: Metadata, module: Module) -> bool:
    """False only for two scalar types of one hierarchy, neither an ancestor of the other."""
    ours, theirs = _lineage(module, one), _lineage(module, other)
    if not ours or not theirs or ours[-1] != theirs[-1]:
        return True
    return ours[0] in theirs or theirs[0] in ours


@per_module
def _lineage(module: Module, tag: Metadata) -> list[str]:
    """The type accessed and its ancestors up to the root. Empty for any form that we do not know.

    Types are told by their names: LLVM makes one node of two that are spelt alike.
    """
    match module.node(tag):
        case MetadataNode(elements=[MetadataNode(), MetadataNode() as node, Constant(), *_]):
            lineage: list[str] = []
        case _:
            return []
    seen = set()
    while node not in seen:
        seen.add(node)
        match node.elements:
            case [str(name)]:
                return [*lineage, name]
            case [str(name), MetadataNode() as node] | [
                str(name),
                MetadataNode() as node,
                Constant(),
            ]:
                lineage.append(name)
            case _:
                break
    return []
