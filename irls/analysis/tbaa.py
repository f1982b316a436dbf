"""Type-based aliasing: what two `!tbaa` tags say of each other."""

from irls.ir.module import Module, per_module
from irls.ir.operation import Operand


def may_share_type(one: str, other: str, module: Module) -> bool:
    """False only for two scalar types of one hierarchy, neither an ancestor of the other."""
    ours, theirs = _lineage(one, module), _lineage(other, module)
    if not ours or not theirs or ours[-1] != theirs[-1]:
        return True
    return ours[0] in theirs or theirs[0] in ours


@per_module
def _lineages(_: Module) -> dict[str, list[str]]:
    return {}


def _lineage(tag: str, module: Module) -> list[str]:
    if tag not in (known := _lineages(module)):
        known[tag] = _read_lineage(tag, module)
    return known[tag]


def _read_lineage(tag: str, module: Module) -> list[str]:
    """The type accessed and its ancestors up to the root. Empty for any form that we do not know.

    Types are told by their names: LLVM makes one node of two that are spelt alike.
    """
    match _elements(tag, module):
        case [str(base), str(node), Operand(), *_] if not base.startswith('!"'):
            lineage: list[str] = []
        case _:
            return []
    seen = set()
    while node not in seen:
        seen.add(node)
        match _elements(node, module):
            case [str(name)] if name.startswith('!"'):
                return [*lineage, name]
            case [str(name), str(node)] | [str(name), str(node), Operand()] if name[1] == '"':
                lineage.append(name)
            case _:
                break
    return []


def _elements(name: str, module: Module) -> list[str | Operand]:
    node = module.metadata(name) if name[1:].isdigit() else None
    return node.elements if node else []
