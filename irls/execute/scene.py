"""The surroundings of one call: its arguments, what memory holds, and what callees answer.

A counterexample is written as `@f given {...}`, with this in JSON. Values are spelt as in IR,
except that a pointer is `ptr null`, `ptr 0x10`, `ptr object1` or `ptr object1 + 8`.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from irls.execute.memory.objects import Allocation, Site, Storage
from irls.ir.layout import DataLayout, UnsizedError
from irls.ir.symbol import Variable

#: Scalars by their offsets. Every other byte is zero.
Contents = Mapping[int, str]
#: The most bytes of an object, and the most objects. Their addresses fit in 30 bits.
LARGEST_OBJECT, MOST_OBJECTS = 1 << 17, 2000
_FIRST_ADDRESS, _UNKNOWN_SIZE = 0x1000_0000, 8192
#: A variable of a scene is aligned as much as either side of a proof may claim.
VARIABLE_ALIGNMENT = 4096


class Write(NamedTuple):
    #: The index of the argument that points there, or the name of a global.
    to: int | str
    size: int
    contents: Contents


class Answer(NamedTuple):
    """What one call does. With none of these, the library's model runs."""

    #: The scalars of its result.
    result: Sequence[str] | None = None
    writes: Sequence[Write] = ()
    #: The index of the argument that it returns.
    returned: int | None = None
    halts: bool = False


class Scene(NamedTuple):
    #: The scalars of all arguments.
    arguments: Sequence[str]
    #: The sizes of `object1`, `object2` and so on.
    objects: Sequence[int]
    #: By the name of an object or a global variable.
    memory: Mapping[str, Contents]
    #: By the name of a function or of an object that is called, in the order of the calls.
    answers: Mapping[str, Sequence[Answer]]


def object_name(index: int) -> str:
    return f"object{index + 1}"


def object_address(index: int) -> int:
    return _FIRST_ADDRESS + 2 * LARGEST_OBJECT * index


class _AnyFamily:
    """Nothing says which allocator an input has come from, so each may free it."""

    def __eq__(self, other: object) -> bool:
        return True


def new_object(index: int, size: int) -> Allocation:
    """It has no contents yet."""
    site = Site(Storage.HEAP, object_name(index), None, 16, _AnyFamily())
    return Allocation(site, object_address(index), size)


def object_index(address: int) -> int:
    """The index that an object at this address would have. It may be out of range."""
    return (address - _FIRST_ADDRESS) // (2 * LARGEST_OBJECT)


def variable_size(variable: Variable, layout: DataLayout) -> int:
    """A declaration need not say how large the variable is."""
    assert variable.stated_type
    try:
        return layout.size(variable.stated_type) or _UNKNOWN_SIZE
    except UnsizedError:
        return _UNKNOWN_SIZE


def spell_call(function: str, scene: Scene) -> str:
    answers = {name: [*map(_fields, each)] for name, each in scene.answers.items()}
    return f"{function} given {json.dumps(_fields(scene._replace(answers=answers)))}"  # type: ignore[arg-type]


def _fields(record: Answer | Scene) -> dict[str, object]:
    absent = (None, False, ()) if isinstance(record, Answer) else ()
    return {k: v for k, v in record._asdict().items() if not any(v is each for each in absent)}


def read_scene(text: str) -> Scene:
    """Raises ValueError."""
    try:
        given = json.loads(text)
        scene = Scene(
            _strings(given["arguments"]),
            [int(each) for each in given.get("objects", ())],
            {name: _contents(each) for name, each in given.get("memory", {}).items()},
            {name: [*map(_answer, each)] for name, each in given.get("answers", {}).items()},
        )
    except (AttributeError, KeyError, OverflowError, RecursionError, TypeError):
        raise ValueError("it has the wrong fields") from None
    if len(scene.objects) > MOST_OBJECTS or any(
        not 0 <= each <= LARGEST_OBJECT for each in scene.objects
    ):
        raise ValueError("its objects are too many or too large")
    return scene


def _strings(given: Any) -> list[str]:
    return [str(each) for each in given]


def _contents(given: Any) -> Contents:
    return {int(offset): str(value) for offset, value in given.items()}


def _answer(given: Any) -> Answer:
    writes = [
        Write(to if isinstance(to, str) else int(to), int(size), _contents(contents))
        for to, size, contents in given.get("writes", ())
    ]
    result = _strings(given["result"]) if "result" in given else None
    returned = int(given["returned"]) if "returned" in given else None
    return Answer(result, writes, returned, bool(given.get("halts")))
