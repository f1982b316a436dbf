"""Tags on pointers, which say what a pointer is based on.

A tagged pointer is still a tuple of an object and an offset, so all other code takes it for a plain
one, and it keeps its tags through memory, phis and calls. Only `getelementptr` and the conversions
to and from integers must look after tags, and they do so only while `Memory.guard` is set.
"""

from irls.execute.memory.objects import Pointer
from irls.execute.values.datum import Datum


class Tag:
    """Marks the pointers that are based on one argument of one call."""

    __slots__ = ("exposed", "is_live")

    def __init__(self) -> None:
        #: False once nothing looks for it.
        self.is_live = True
        #: The addresses of such pointers that the program has converted to integers.
        self.exposed: set[int] = set()


#: Marks a pointer that was made from an integer, and so may be based on any exposed pointer.
FROM_INTEGER = Tag()


class Tagged(Pointer):
    tags: tuple[Tag, ...]


def tags_of(pointer: Datum) -> tuple[Tag, ...]:
    return pointer.tags if type(pointer) is Tagged else ()


def with_tags(pointer: Pointer, *tags: Tag) -> Pointer:
    tagged = Tagged(pointer)
    tagged.tags = (*tags, *[each for each in tags_of(pointer) if each.is_live and each not in tags])
    return tagged


def without_tag(value: Datum, tag: Tag) -> Datum:
    """Remove a tag from a pointer, or from each pointer in an aggregate."""
    if type(value) is Tagged:
        return with_tags((value[0], value[1]), *(each for each in value.tags if each is not tag))
    return tuple(without_tag(each, tag) for each in value) if type(value) is tuple else value


def derived(base: Datum, pointer: Pointer) -> Pointer:
    """Give a pointer the tags of the one that it was computed from."""
    if type(base) is not Tagged:
        return pointer
    if type(pointer) is Tagged:
        return with_tags(pointer, *base.tags)
    tagged = Tagged(pointer)
    tagged.tags = base.tags
    return tagged
