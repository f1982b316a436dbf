"""Structs and arrays, as internal globals and on the heap behind one.

Some are used in a way that forbids splitting them, so that a missing guard shows too.
"""

from random import Random

from tools.differential.generator.code import Scope, linkage
from tools.differential.generator.types import (
    Array,
    Place,
    declaration,
    for_each_scalar,
    initializer,
    mix,
    random_array,
    random_struct,
)


def global_aggregates(chance: Random) -> str:
    text, dump = "", ""
    places, writable = [], []
    for at in range(chance.randint(1, 3)):
        type = random_struct(chance, 2) if chance.random() < 0.7 else random_array(chance, 2)
        place = Place(f"@g{at}", type)
        kind = chance.choice(["", "", "", "_Thread_local ", "_Alignas(32) "])
        is_constant = at > 0 and chance.random() < 0.2
        value = f" = {initializer(chance, type)}" if is_constant or chance.random() < 0.7 else ""
        qualifier = "const " if is_constant else ""
        text += f"static {kind}{qualifier}{declaration(type, place.text)}{value};\n\n"
        dump += for_each_scalar(place, mix, unroll=chance.choice([0, 5, 5]))
        places.append(place)
        writable += [] if is_constant else [place]
    specials = (_clear, _copy, _poke) if chance.random() < 0.4 else ()
    scope = Scope(chance, tuple(places), tuple(writable), specials)
    return f"""{text}{scope.function("@first")}{scope.function("@second")}\
        static u64 @run(u64 x) {{
            u64 sum = @first(x) + 1;
            MIX(sum, @second(sum));
            MIX(sum, @first(sum));
            {dump}return sum;
        }}
    """.rstrip(" ")


def _some_part(scope: Scope) -> Place:
    place = scope.member_of(scope.chance.choice(scope.writable))
    return scope.member_of(place) if scope.chance.random() < 0.6 else place


def _clear(scope: Scope) -> str:
    part = _some_part(scope).text
    return f"memset(&{part}, 0, sizeof {part});\n"


def _copy(scope: Scope) -> str:
    """Out to a local variable, and back after a change."""
    part = _some_part(scope)
    change = scope.scalar_in(Place("copy", part.type)).store(scope.value(1))
    return (
        f"{{\n__typeof__({part.text}) copy;\nmemcpy(&copy, &{part.text}, sizeof copy);\n"
        f"{change}memcpy(&{part.text}, &copy, sizeof copy);\n}}\n"
    )


def _poke(scope: Scope) -> str:
    """A byte that may lie in any field. A zero there leaves a float small and not negative."""
    part = _some_part(scope).text
    return f"((unsigned char *)&{part})[{scope.value(1)} % sizeof {part}] = 0;\n"


def heap_array(chance: Random) -> str:
    item = random_struct(chance, chance.choice([1, 2]))
    unroll = chance.choice([0, 5, 5])
    least = chance.randint(3, 12)
    items = (Place("@items", Array(item, least)),)
    scope = Scope(chance, items, items, (_clear, _copy) if chance.random() < 0.15 else ())
    each = Place("@items[at]", item)
    fill = for_each_scalar(each, lambda to: to.store(f"(x + at * {chance.randint(1, 99)})"), unroll)
    filled = f"for (int at = 0; at < count; at++) {{\n{fill}}}\n"
    allocation, filling = chance.choice(
        [
            ("malloc(count * sizeof(@item))", filled),
            (f"malloc({least + 3} * sizeof(@item))", filled),
            ("calloc(count, sizeof(@item))", filled),
            ("calloc(count, sizeof(@item))", ""),
        ]
    )
    head, element = chance.choice(
        [("int at = 0; at < count; at++", each)] * 9
        + [("@item *p = @items; p != @items + count; p++", Place("(*p)", item))]
    )
    again = chance.choice(
        [
            *[""] * 6,
            "free(@items);\n@items = 0;\nif (!@create(sum, count)) return 2;\n",
            "free(@items);\nif (!@create(sum, count)) return 2;\n",
            "@items = realloc(@items, (count + 40) * sizeof(@item));\n",
        ]
    )
    return f"""typedef {declaration(item, "@item")};
        static @item *@items;

        {linkage(chance)}int @create(u64 x, int count) {{
            @items = {allocation};
            if (!@items) return 0;
            {filling}return 1;
        }}

        {scope.function("@first")}{scope.function("@second")}\
        static u64 @run(u64 x) {{
            int count = {least} + x % 4;
            if (!@create(x, count)) return 1;
            u64 sum = @first(x);
            {again}MIX(sum, @second(sum));
            for ({head}) {{
                {for_each_scalar(element, mix, unroll)}\
            }}
            free(@items);
            {chance.choice(["@items = 0;", ""])}
            return sum;
        }}
    """.rstrip(" ")
