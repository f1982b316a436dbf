"""Random C types, and the code that goes through all of a value."""

from collections.abc import Callable
from random import Random
from typing import NamedTuple


class Array(NamedTuple):
    element: "Type"
    length: int


class Struct(NamedTuple):
    fields: dict[str, "Type"]
    is_packed: bool


#: A scalar is its name.
Type = str | Array | Struct

INTEGERS = ("signed char", "unsigned char", "short", "unsigned short", "int", "unsigned", "u64")
FLOATS = ("float", "double")


class Place(NamedTuple):
    """An lvalue."""

    text: str
    type: Type

    def store(self, value: str) -> str:
        # A small float that is not negative can be converted back.
        exact = f"({value} & 0xffff) / 4.0" if self.type in FLOATS else value
        return f"{self.text} = {exact};\n"


def random_type(chance: Random, depth: int) -> Type:
    roll = chance.random()
    if depth == 0 or roll < 0.6:
        return chance.choice(INTEGERS + FLOATS)
    return random_array(chance, depth) if roll < 0.85 else random_struct(chance, depth)


def random_array(chance: Random, depth: int) -> Array:
    return Array(random_type(chance, depth - 1), chance.choice([1, 2, 3, 4, 4, 5, 8, 20]))


def random_struct(chance: Random, depth: int) -> Struct:
    fields = {f"f{at}": random_type(chance, depth - 1) for at in range(chance.randint(2, 4))}
    return Struct(fields, is_packed=chance.random() < 0.1)


def declaration(type: Type, name: str) -> str:
    match type:
        case Array(element, length):
            return declaration(element, f"{name}[{length}]")
        case Struct(fields, is_packed):
            members = "".join(f"{declaration(each, field)};\n" for field, each in fields.items())
            attribute = "__attribute__((packed)) " if is_packed else ""
            return f"struct {attribute}{{\n{members}}} {name}"
    return f"{type} {name}"


def initializer(chance: Random, type: Type) -> str:
    """It may leave the last members out, for which clang makes up a type of its own."""
    if isinstance(type, str):
        return str(chance.randrange(128))
    members = [type.element] * type.length if isinstance(type, Array) else [*type.fields.values()]
    given = members[: chance.choice([len(members), chance.randint(1, len(members))])]
    return "{" + ", ".join(initializer(chance, each) for each in given) + "}"


def for_each_scalar(place: Place, act: Callable[[Place], str], unroll: int = 0) -> str:
    """An array of up to `unroll` elements is gone through without a loop."""
    match place.type:
        case Array(element, length) if length <= unroll:
            members = [Place(f"{place.text}[{at}]", element) for at in range(length)]
        case Array(element, length):
            at = f"e{place.text.count('[')}"
            body = for_each_scalar(Place(f"{place.text}[{at}]", element), act, unroll)
            return f"for (int {at} = 0; {at} < {length}; {at}++) {{\n{body}}}\n"
        case Struct(fields):
            members = [Place(f"{place.text}.{name}", each) for name, each in fields.items()]
        case _:
            return act(place)
    return "".join(for_each_scalar(each, act, unroll) for each in members)


def mix(place: Place) -> str:
    return f"MIX(sum, {place.text});\n"
