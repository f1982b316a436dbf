"""What `!tbaa` and alias scopes say about two accesses, of which at least one is a write.

If they exclude each other and yet overlap, the behaviour is undefined. Tags are plain data, so
those of two modules can be compared.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from irls.ir.constants import Integer
from irls.ir.instructions import Instruction
from irls.ir.metadata import Element, MetadataNode
from irls.ir.module import Module, per_module
from irls.semantics.accesses import Scopes, is_from_versioning


class TypeNode(NamedTuple):
    name: str
    #: Each with its offset. A scalar's only field is its parent.
    fields: "tuple[tuple[int, TypeNode], ...]"

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return self.name

    def path(self, offset: int) -> "Iterator[tuple[TypeNode, int]]":
        """The ever smaller types that hold the byte at `offset`, and then their ancestors."""
        yield self, offset
        if reached := [each for each in self.fields if each[0] <= offset]:
            start, inner = reached[-1]
            yield from inner.path(offset - start)

    @property
    def ancestors(self) -> "list[TypeNode]":
        return [each for each, _ in self.path(0)]


class TypeTag(NamedTuple):
    """An access of type `access`, at `offset` in an object of type `base`."""

    base: TypeNode
    access: TypeNode
    offset: int


class Tags(NamedTuple):
    type: TypeTag | None = None
    #: The scopes that it is in, with one set for each domain.
    scopes: frozenset[frozenset[str]] = frozenset()
    excluded: frozenset[str] = frozenset()

    def exclude(self, other: "Tags") -> bool:
        if self.type and other.type and not _may_alias(self.type, other.type):
            return True
        pairs = (self, other), (other, self)
        return any(each <= b.excluded for a, b in pairs for each in a.scopes)

    def imply(self, other: "Tags") -> bool:
        """Whether `other` excludes nothing that these do not."""
        own, its = self.type, other.type
        is_generic = own and its and its.base == its.access and its.access in own.access.ancestors
        has_scopes = all(any(mine <= each for mine in self.scopes) for each in other.scopes)
        return (
            bool(its in (None, own) or is_generic)
            and has_scopes
            and other.excluded <= self.excluded
        )

    def without_scopes(self) -> "Tags":
        return Tags(self.type)


def tags_of(op: Instruction, module: Module, name: Callable[[MetadataNode], str]) -> Tags:
    """`name` tells scopes apart. Tags in a form without a model are left out."""
    own, excluded = Scopes.of(op, module) if has_plain_scopes(op, module) else ((), ())
    domains = ({name(e) for e in own if e.elements[1] is each.elements[1]} for each in own)
    return Tags(
        type_tag(op, module), frozenset(map(frozenset, domains)), frozenset(map(name, excluded))
    )


def has_plain_scopes(op: Instruction, module: Module) -> bool:
    """Whether an instance of each of its scopes lasts until the next declaration."""
    scopes = frozenset.union(*Scopes.of(op, module))
    return all(len(each.elements) > 1 and not is_from_versioning(each) for each in scopes)


def type_tag(op: Instruction, module: Module) -> TypeTag | None:
    return read_type_tag(module.node(op.attachments.get("!tbaa")), module)


def read_type_tag(node: MetadataNode | None, module: Module) -> TypeTag | None:
    """None also for a tag in another format, or one that marks the memory as constant."""
    match node.elements if node else ():
        case [base, access, Integer(unsigned=offset)]:
            outer, inner = _type_node(module, base), _type_node(module, access)
            return TypeTag(outer, inner, offset) if outer and inner else None
    return None


@per_module
def _type_node(module: Module, node: Element) -> TypeNode | None:
    if not isinstance(node, MetadataNode) or node.is_distinct or not node.elements:
        return None
    name, *rest = node.elements
    offsets = [each.unsigned if isinstance(each, Integer) else 0 for each in (*rest[1::2], None)]
    types = [None if each is node else _type_node(module, each) for each in rest[::2]]
    fields = tuple((at, each) for at, each in zip(offsets, types, strict=False) if each)
    return TypeNode(name, fields) if isinstance(name, str) and len(fields) == len(types) else None


@lru_cache(4096)
def _may_alias(one: TypeTag, other: TypeTag) -> bool:
    """The struct-path rule of LLVM's type-based alias analysis."""
    common = next((each for each in one.access.ancestors if each in other.access.ancestors), None)
    if common is None:
        return True
    for outer, inner in ((one, other), (other, one)):
        if outer.base == outer.access == common:
            return True
        for type_, offset in outer.base.path(outer.offset):
            if type_ == inner.base:
                return offset == inner.offset or type_ in (outer.access, inner.access)
    return False
