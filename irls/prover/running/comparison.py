"""Compares what the target passes, returns and has in memory with a view of the source."""

from irls.execute.faults import cannot_run
from irls.execute.memory.objects import Allocation, Pointer, Storage, address_of, describe, located
from irls.execute.values.datum import Datum, UndefOrPoison, joined, narrowed
from irls.execute.values.shapes import FloatShape, PointerShape, Scalar, Shape, scalars_in
from irls.ir.function import Function
from irls.ir.symbol import Variable
from irls.prover.running.images import Image, View, image_of, open_objects
from irls.prover.running.stage import Stage
from irls.prover.running.world import Token

#: In a description, these stand for the names of the two functions.
SOURCE, TARGET = "\0source", "\0target"


class Difference(Exception):
    def __init__(self, description: str) -> None:
        self.description, self.is_about_poison = description, "poison" in description


class Comparison:
    """Objects that a side has allocated are matched by their contents, since LLVM merges some."""

    def __init__(self, source: Stage, target: Stage, view: View) -> None:
        self._source, self._target, self._view = source, target, view
        self._pairs: list[tuple[Allocation, Allocation]] = []
        self._paired: set[tuple[Allocation, Allocation]] = set()

    def refines(self, old: tuple[Shape, Datum], new: tuple[Shape, Datum]) -> bool:
        olds, news = list(scalars_in(*old)), list(scalars_in(*new))
        return len(olds) == len(news) and all(map(self._scalar_refines, olds, news))

    def _scalar_refines(self, old: tuple[Scalar, Datum], new: tuple[Scalar, Datum]) -> bool:
        (shape, one), (other_shape, other) = old, new
        if type(shape) is not type(other_shape) or shape.width != other_shape.width:
            raise cannot_run("a call with arguments of other types")
        if type(one) is UndefOrPoison:
            return True
        if type(other) is UndefOrPoison:
            return False
        if isinstance(shape, PointerShape):
            return self._pointer_refines(one, other)
        if isinstance(shape, FloatShape) and one != one:
            return bool(other != other)
        return shape.encode(one) == shape.encode(other)

    def _pointer_refines(self, old: Pointer, new: Pointer) -> bool:
        (home, offset), (other, other_offset) = located(old), located(new)
        storage, other_storage = home.site.storage, other.site.storage
        if storage is Storage.NONE or self._source.memory.is_shared(home):
            return address_of(old) == address_of(new)
        if storage not in (Storage.STACK, Storage.HEAP):
            return self._global_refines(home, offset, other, other_offset)
        if home not in self._view.images:  # It is dead, so its address could be any.
            return True
        if other_storage is Storage.NONE:
            return False
        is_own = other_storage is storage and not self._target.memory.is_shared(other)
        if storage is Storage.STACK and not (is_own and home.size == other.size):
            # LLVM may pass the place that a temporary is copied to, or from.
            raise cannot_run("a call with another object in place of a temporary")
        if not is_own:
            return isinstance(other.site.at, Variable) and other.site.at.is_internal
        if offset != other_offset or other.size < home.size:
            return False
        self._pair(home, other)
        return True

    def _global_refines(
        self, home: Allocation, offset: int, other: Allocation, other_offset: int
    ) -> bool:
        symbol, name = home.site.at, home.site.name
        if name == other.site.name and offset == other_offset:
            return True
        if other.site.storage is Storage.NONE:
            return False
        if not isinstance(symbol, Variable | Function) or not self._target.module.symbol(name):
            return True
        if not (symbol.is_internal or "unnamed_addr" in symbol.attributes):
            return False
        if home.site.storage is not Storage.CONSTANT or other.site.storage is not Storage.CONSTANT:
            return name != other.site.name and home.site.storage is other.site.storage
        # Equal constants may be merged, and a compiler numbers them.
        size = min(home.size - offset, other.size - other_offset)
        if min(offset, other_offset, size) < 0:
            return True
        one, two = image_of(home, self._source.memory), image_of(other, self._target.memory)
        pairs = zip(one.items[offset:], two.items[other_offset:], strict=False)
        return bool(one.pointers) or all(a == b for a, b in pairs if type(a) is type(b) is int)

    def _pair(self, old: Allocation, new: Allocation) -> None:
        if (old, new) not in self._paired:
            self._paired.add((old, new))
            self._pairs.append((old, new))

    def memory_difference(self, is_end: bool) -> str | None:
        """Call it after the values have been compared, since those lead to objects."""
        view, source, target = self._view, self._source, self._target
        for name in sorted(view.freed ^ {*target.memory.freed}):
            if is_end or (view.is_wide and name not in view.freed):
                first, second = (SOURCE, TARGET) if name in view.freed else (TARGET, SOURCE)
                return f"{first} has freed {name}, and {second} has not"
        for old in view.images:
            if new := target.twin_of(old, source):
                self._pair(old, new)
        images = view.images
        for new in open_objects(target.memory, is_end) if view.is_wide else ():
            untouched = source.twin_of(new, target)
            if untouched and not images.get(untouched) and new.site.name not in view.freed:
                images = images | {untouched: Image(0, [], {}, {})}
                self._pair(untouched, new)
        for old, new in self._pairs:
            if not (image := images.get(old)):
                continue
            if new.end:
                if is_end or old.site.storage is Storage.HEAP:
                    return f"{TARGET} has freed {self._name(old)}, and {SOURCE} has not"
            elif difference := self._contents(old, image, image_of(new, target.memory)):
                return difference
        return None

    def _contents(self, home: Allocation, old: Image, new: Image) -> str | None:
        images = [each for each in (old, new) if each.items] or [old]
        start = min(each.start for each in images)
        end = min(max(each.start + len(each.items) for each in images), home.size)
        ones, others = (self._items(home, each, start, end) for each in (old, new))
        word = self._source.word
        for offset, pointer in old.pointers.items():
            span = slice(offset - start, offset - start + word)
            other = new.pointers.get(offset) or self._pointer_in(others[span], offset)
            if type(other) is UndefOrPoison or not self._pointer_refines(pointer, other):
                shown = other if type(other) is UndefOrPoison else describe(other)
                return _at(self._name(home), offset, "ptr", describe(pointer), shown)
            ones[span] = others[span] = [0] * word
        try:
            if ones == others:
                return None
        except TypeError:  # One of them is undef or poison.
            pass
        for offset, (one, other) in enumerate(zip(ones, others, strict=True), start):
            if one is not other and type(one) is not UndefOrPoison:
                one, other = self._byte(one, offset), self._byte(other, offset)
                if type(other) is UndefOrPoison or one != other:
                    at, size = _scalar_around(offset, old.sizes | new.sizes, start, end)
                    was, now = (
                        narrowed(self._joined(each[at - start : at - start + size], at), 8 * size)
                        for each in (ones, others)
                    )
                    return _at(self._name(home), at, f"i{8 * size}", was, now)
        return None

    def _items(self, home: Allocation, image: Image, start: int, end: int) -> list[Datum]:
        """The image's bytes, among those with which the object started."""
        if image.start == start and len(image.items) >= end - start:
            return image.items[: end - start]
        items: list[Datum] = [self._source.region_of(home).token(0)] * (end - start)
        if image.items:
            items[image.start - start : image.start - start + len(image.items)] = image.items
        return items

    def _byte(self, item: Datum, offset: int) -> Datum:
        return self._source.memory.cells.byte(item, offset) if type(item) is Token else item

    def _joined(self, items: list[Datum], offset: int) -> int | UndefOrPoison:
        data = [self._byte(each, at) for at, each in enumerate(items, offset)]
        return joined(data[:: -1 if self._source.layout.big_endian else 1], 8)

    def _pointer_in(self, items: list[Datum], offset: int) -> Datum:
        """The target may have copied a pointer as an integer, or may have left it in place."""
        return self._target.pointer_shape.from_bits(self._joined(items, offset))

    def _name(self, home: Allocation) -> str:
        is_allocated = home.site.storage is Storage.HEAP and not self._source.memory.is_shared(home)
        return "an allocated object" if is_allocated else home.site.name


def _scalar_around(offset: int, sizes: dict[int, int], start: int, end: int) -> tuple[int, int]:
    fitting = (e for e in sizes.items() if start <= e[0] <= offset < e[0] + e[1] <= end)
    return next(fitting, (offset, 1))


def _at(name: str, offset: int, type_: str, old: object, new: object) -> str:
    place = f"{name} + {offset}" if offset else name
    return f"the {type_} at {place} is {new} in {TARGET}, and {old} in {SOURCE}"
