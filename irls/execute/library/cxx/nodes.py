"""The links of `std::map` and `std::set`, which are red-black trees, and of `std::list`."""

from irls.execute.library.cxx.records import Field, Record
from irls.execute.machine import Machine
from irls.execute.memory.objects import NULL, Pointer
from irls.execute.models import model
from irls.ir.types import I32, PTR

_NODE = "_Rb_tree_node_base"
_RED, _BLACK = 0, 1
LEFT, RIGHT = False, True
_COLOUR, _PARENT = Field[int](I32, 0), Field[Pointer](PTR, 8)
_CHILDREN = Field[Pointer](PTR, 16), Field[Pointer](PTR, 24)


class Node(Record):
    """A tree node. `node[side]` is a child. The header's children are the first and last nodes."""

    colour = _COLOUR

    def __getitem__(self, side: bool) -> "Node":
        return Node(self.machine, _CHILDREN[side].__get__(self))

    def __setitem__(self, side: bool, child: "Node") -> None:
        _CHILDREN[side].__set__(self, child.at)

    def __bool__(self) -> bool:
        return self.at != NULL

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Node) and self.at == other.at

    @property
    def parent(self) -> "Node":
        """The header is the root's parent, and the root is the header's."""
        return Node(self.machine, _PARENT.__get__(self))

    @parent.setter
    def parent(self, node: "Node") -> None:
        _PARENT.__set__(self, node.at)

    @property
    def is_red(self) -> bool:
        return bool(self) and self.colour == _RED

    def outermost(self, side: bool) -> "Node":
        node = self
        while child := node[side]:
            node = child
        return node

    def adopt(self, side: bool, child: "Node") -> None:
        self[side] = child
        if child:
            child.parent = self


def _neighbour(node: Node, side: bool) -> Node:
    if child := node[side]:
        return child.outermost(not side)
    parent = node.parent
    while node == parent[side]:
        node, parent = parent, parent.parent
    # From the last node, a climb past the root has gone through the header.
    return node if side == RIGHT and node[side] == parent else parent


@model(f"_Rb_tree_increment({_NODE}*)")
def increment(machine: Machine, node: Node) -> Node:
    return _neighbour(node, RIGHT)


@model(f"_Rb_tree_decrement({_NODE}*)")
def decrement(machine: Machine, node: Node) -> Node:
    is_header = node.is_red and node.parent.parent == node
    return node[RIGHT] if is_header else _neighbour(node, LEFT)


def _replace(header: Node, old: Node, new: Node) -> None:
    parent = old.parent
    if parent == header:
        header.parent = new
    else:
        parent[parent[RIGHT] == old] = new
    if new:
        new.parent = parent


def _rotate(header: Node, node: Node, side: bool) -> None:
    """Rotate so that `node` becomes the child on `side` of its former child on the other side."""
    risen = node[not side]
    node.adopt(not side, risen[side])
    _replace(header, node, risen)
    risen.adopt(side, node)


@model(f"_Rb_tree_insert_and_rebalance(bool, {_NODE}*, {_NODE}*, {_NODE}&)")
def insert(machine: Machine, is_left: bool, node: Node, parent: Node, header: Node) -> None:
    node[LEFT] = node[RIGHT] = Node(machine, NULL)
    node.colour, side = _RED, not is_left
    if parent == header:
        header.parent = header[RIGHT] = node
    elif parent == header[side]:
        header[side] = node
    parent.adopt(side, node)
    while node != header.parent and (parent := node.parent).is_red:
        above = parent.parent
        side = above[RIGHT] == parent
        above.colour = _RED
        if (uncle := above[not side]).is_red:
            parent.colour = uncle.colour = _BLACK
            node = above
            continue
        if node == parent[not side]:
            _rotate(header, parent, side)
            node, parent = parent, node
        parent.colour = _BLACK
        _rotate(header, above, not side)
    header.parent.colour = _BLACK


@model(f"_Rb_tree_rebalance_for_erase({_NODE}*, {_NODE}&)")
def erase(machine: Machine, node: Node, header: Node) -> Node:
    if node[LEFT] and node[RIGHT]:
        heir = node[RIGHT].outermost(LEFT)
        child, parent = heir[RIGHT], heir
        if heir != node[RIGHT]:
            parent = heir.parent
            parent.adopt(LEFT, child)
            heir.adopt(RIGHT, node[RIGHT])
        heir.adopt(LEFT, node[LEFT])
        _replace(header, node, heir)
        heir.colour, node.colour = node.colour, heir.colour
    else:
        child, parent = node[LEFT] or node[RIGHT], node.parent
        _replace(header, node, child)
        for side in (LEFT, RIGHT):
            if header[side] == node:
                header[side] = child.outermost(side) if child else parent
    if not node.is_red:
        _restore_black(header, child, parent)
    return node


def _restore_black(header: Node, node: Node, parent: Node) -> None:
    """Rebalance after an erasure left the paths through `node` (maybe null) one black short."""
    while node != header.parent and not node.is_red:
        side = node != parent[LEFT]
        if (sibling := parent[not side]).is_red:
            sibling.colour, parent.colour = _BLACK, _RED
            _rotate(header, parent, side)
            sibling = parent[not side]
        if not (sibling[LEFT].is_red or sibling[RIGHT].is_red):
            sibling.colour = _RED
            node, parent = parent, parent.parent
            continue
        if not sibling[not side].is_red:
            sibling[side].colour, sibling.colour = _BLACK, _RED
            _rotate(header, sibling, not side)
            sibling = parent[not side]
        sibling.colour, parent.colour = parent.colour, _BLACK
        sibling[not side].colour = _BLACK
        _rotate(header, parent, side)
        break
    if node:
        node.colour = _BLACK


@model(f"_Rb_tree_black_count({_NODE}*, {_NODE}*)")
def black_count(machine: Machine, node: Node, root: Node) -> int:
    if not node:
        return 0
    return (not node.is_red) + (0 if node == root else black_count(machine, node.parent, root))


# Lists

_LINK = "__detail::_List_node_base"


class Link(Record):
    next = Field[Pointer](PTR, 0)
    previous = Field[Pointer](PTR, 8)


def _join(machine: Machine, first: Pointer, second: Pointer) -> None:
    Link(machine, first).next, Link(machine, second).previous = second, first


@model(f"{_LINK}::_M_hook({_LINK}*)")
def hook(machine: Machine, this: Link, before: Link) -> None:
    _join(machine, before.previous, this.at)
    _join(machine, this.at, before.at)


@model(f"{_LINK}::_M_unhook()")
def unhook(machine: Machine, this: Link) -> None:
    _join(machine, this.previous, this.next)


@model(f"{_LINK}::_M_transfer({_LINK}*, {_LINK}*)")
def transfer(machine: Machine, this: Link, first: Link, end: Link) -> None:
    if this.at != end.at and first.at != end.at:
        last = end.previous
        _join(machine, first.previous, end.at)
        _join(machine, this.previous, first.at)
        _join(machine, last, this.at)


@model(f"{_LINK}::_M_reverse()")
def reverse(machine: Machine, this: Link) -> None:
    link = this
    while True:
        link.next, link.previous = link.previous, link.next
        if (link := Link(machine, link.previous)).at == this.at:
            return


@model(f"{_LINK}::swap({_LINK}&, {_LINK}&)")
def swap(machine: Machine, one: Link, other: Link) -> None:
    moves = [(to.at, old.at, old.next, old.previous) for to, old in ((one, other), (other, one))]
    for head, old_head, first, last in moves:
        _join(machine, head, head if first == old_head else first)
        _join(machine, head if first == old_head else last, head)
