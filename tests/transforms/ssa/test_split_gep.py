import random

import pytest

from tests.helpers.ir import apply, apply_counting, ir, refusal, sites
from tests.helpers.tools import behaviour

LAYOUT = 'target datalayout = "e-p1:32:32-i64:64"\n'


def function(body, layout=LAYOUT):
    header = "define void @f(ptr %a, i64 %i, i64 %j, i32 %n, ptr addrspace(1) %far) {"
    return f"{layout}{header}\n{ir(body).strip()}\nret void\n}}\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            """
            %x = sub i64 9, %i
            %y = or disjoint i64 %j, 1
            %p = getelementptr inbounds nuw { i8, [4 x i32] }, ptr %a, i64 %x, i32 1, i64 %y
            """,
            """
            %x.rest = sub i64 0, %i
            %p.base = getelementptr { i8, [4 x i32] }, ptr %a, i64 %x.rest, i32 1, i64 %j
            %p = getelementptr i8, ptr %p.base, i64 184
            """,
        ),
        (
            """
            %x = add nuw i32 %n, -1
            %y = zext i32 %x to i64
            %z = add nsw i64 %i, %y
            %p = getelementptr i8, ptr %a, i64 %z
            store i32 %x, ptr %p
            """,
            """
            %x = add nuw i32 %n, -1
            %n.wide = zext i32 %n to i64
            %z.rest = add i64 %i, %n.wide
            %p.base = getelementptr i8, ptr %a, i64 %z.rest
            %p = getelementptr i8, ptr %p.base, i64 4294967295
            store i32 %x, ptr %p
            """,
        ),
        (
            """
            %x = add i32 %n, 2
            %p = getelementptr i16, ptr addrspace(1) %far, i32 %x
            """,
            """
            %p.base = getelementptr i16, ptr addrspace(1) %far, i32 %n
            %p = getelementptr i8, ptr addrspace(1) %p.base, i32 4
            """,
        ),
    ],
)
def test_constants_move_out(before, after):
    assert apply("split-gep", function(before)) == function(after)


def test_without_a_layout_no_size_is_written():
    before = """
        %x = add i64 %i, 1
        %y = add i64 %j, -2
        %p = getelementptr [4 x ptr], ptr %a, i64 %x, i64 %y
    """
    after = """
        %p.base = getelementptr [4 x ptr], ptr %a, i64 %i, i64 %j
        %p.base1 = getelementptr [4 x ptr], ptr %p.base, i64 1
        %p = getelementptr ptr, ptr %p.base1, i64 -2
    """
    assert apply("split-gep", function(before, "")) == function(after, "")


@pytest.mark.parametrize(
    ("index", "gep", "reason"),
    [
        ("%x = add nuw i32 %n, 1", "i8, ptr %a, i32 %x", "sign-extended and lacks nsw"),
        ("%s = add nsw i32 %n, 1\n%x = zext i32 %s to i64", "i8, ptr %a, i64 %x", "lacks nuw"),
        ("%x = or i64 %i, 1", "i8, ptr %a, i64 %x", "not disjoint"),
        ("%x = add i64 %i, 1", "i8, <2 x ptr> poison, i64 %x", "vector of pointers"),
        ("%x = add i64 %i, 1", "<vscale x 2 x i8>, ptr %a, i64 %x", "no fixed size"),
    ],
)
def test_refusals(index, gep, reason):
    assert reason in refusal("split-gep", function(f"{index}\n%p = getelementptr {gep}"))[0]


def test_an_index_without_a_constant_is_no_site():
    body = "%x = add i64 %i, %j\n%p = getelementptr i8, ptr %a, i64 %x"
    assert not sites("split-gep", function(body))


def test_shared_sums_do_not_blow_up():
    sums = "".join(f"%x{n + 1} = add i64 %x{n}, %x{n}\n" for n in range(200))
    body = (
        f"%x0 = add i64 %i, 1\n{sums}%y = add i64 %x200, 1\n%p = getelementptr i8, ptr %a, i64 %y"
    )
    assert "i8, ptr %p.base, i64 1\n" in apply("split-gep", function(body))


def random_index(rng, lines):
    """A value that is not poison, though any operation without a flag may wrap."""

    def define(text):
        lines.append(f"%v{len(lines)} = {text}")
        return f"%v{len(lines) - 1}"

    def tree(bits, depth):
        whole = 1 << bits
        if depth == 0 or rng.random() < 0.15:
            value = rng.choice([0, 1, 6, whole // 2 - 1, whole // 2, whole - 1, whole - 8])
            return (str(value) if rng.random() < 0.5 else define(f"freeze i{bits} {value}")), value
        if bits > 8 and rng.random() < 0.4:
            narrow = rng.choice([width for width in (8, 16, 32) if width < bits])
            (name, value), cast = tree(narrow, depth - 1), rng.choice(["sext", "zext"])
            value = signed(value, narrow) % whole if cast == "sext" else value
            return define(f"{cast} i{narrow} {name} to i{bits}"), value
        (one, a), (other, b) = tree(bits, depth - 1), tree(bits, depth - 1)
        opcode = rng.choice(["add", "sub", "or"])
        if opcode == "or":
            return define(f"or {'' if a & b else 'disjoint'} i{bits} {one}, {other}"), a | b
        sign = 1 if opcode == "add" else -1
        exact, value = signed(a, bits) + sign * signed(b, bits), (a + sign * b) % whole
        flags = "nuw " if value == a + sign * b else ""
        flags += "nsw " if exact == signed(value, bits) else ""
        return define(f"{opcode} {flags}i{bits} {one}, {other}"), value

    bits = rng.choice([8, 32, 64, 128])
    return f"i{bits} {tree(bits, 3)[0]}"


def signed(value, bits):
    return value - (value >> bits - 1 << bits)


@pytest.mark.parametrize("layout", [LAYOUT, ""])
def test_random_indices_give_the_same_addresses(layout):
    rng, lines = random.Random(5), []
    for n in range(300):
        first, second = random_index(rng, lines), random_index(rng, lines)
        lines.append(f"%p{n} = getelementptr [3 x i16], ptr null, {first}, {second}")
        lines.append(f"call i32 (ptr, ...) @printf(ptr @format, ptr %p{n})")
    before = f'{layout}@format = constant [4 x i8] c"%p\\0A\\00"\ndeclare i32 @printf(ptr, ...)\n'
    before += "\n".join(["define i32 @main() {", *lines, "ret i32 0\n}\n"])
    after, count = apply_counting("split-gep", before)
    assert count > 150
    assert behaviour(after) == behaviour(before)


def test_a_vector_pads_no_element():
    body = "%x = add i64 %i, 1\n%p = getelementptr <4 x i24>, ptr %a, i64 0, i64 %x"
    assert "%p = getelementptr i8, ptr %p.base, i64 3\n" in apply("split-gep", function(body))


def test_a_vector_is_refused_under_any_name():
    body = "%y = add i64 %i, 1\n%p = getelementptr [2 x i8], ptr %a, %V zeroinitializer, i64 %y"
    reason, _ = refusal("split-gep", function(body, "%V = type <2 x i64>\n"))
    assert reason == "it computes a vector of pointers"
