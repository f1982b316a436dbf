import random

import pytest

from irls.analysis.index_ranges import range_at
from irls.ir.module import Module
from tests.helpers.ir import ir
from tests.helpers.tools import behaviour


def bounds(body):
    """Of the value that the function's last `call` passes."""
    module = Module.of(f"define void @f(i8 %x, i1 %c) {{\n{ir(body)}\n}}")
    function = module.function("@f")
    *_, call = (each for each in function.instructions if each.opcode == "call")
    return tuple(range_at(call.arguments[0], call, module))


@pytest.mark.parametrize(
    ("definition", "expected"),
    [
        ("and i8 %x, 7", (0, 7)),
        ("and i8 %x, -2", (-128, 127)),
        ("urem i8 %x, 5", (0, 4)),
        ("srem i8 %x, 5", (-4, 4)),
        ("lshr i8 %x, 6", (0, 3)),
        ("ashr i8 %x, 6", (-2, 1)),
        ("udiv i8 %x, 64", (0, 3)),
        ("zext i1 %c to i8", (0, 1)),
        ("select i1 %c, i8 2, i8 -1", (-1, 2)),
        ("add i8 %x, 1", (-128, 127)),
        ("call i8 @llvm.umin.i8(i8 %x, i8 9)", (0, 9)),
        ("freeze i8 3", (-128, 127)),
    ],
)
def test_a_definition_bounds_its_value(definition, expected):
    assert bounds(f"%i = {definition}\ncall void @use(i8 %i)\nret void") == expected


@pytest.mark.parametrize(
    ("step", "test", "expected"),
    [
        ("add i8 %i, 2", "ne i8 %next, 8", (0, 6)),
        ("add i8 %i, 3", "ne i8 %next, 8", (-128, 127)),
        ("add i8 %i, 1", "ult i8 %next, 8", (0, 7)),
        ("add nsw i8 %i, 1", "slt i8 %next, 8", (0, 7)),
        ("add i8 %i, -1", "slt i8 %next, 8", (-128, 7)),
        ("add nsw i8 %i, 1", "slt i8 %next, %x", (0, 127)),
    ],
)
def test_a_loop_bounds_its_counter(step, test, expected):
    body = f"""
        entry:
          br label %loop
        loop:
          %i = phi i8 [ 0, %entry ], [ %next, %loop ]
          call void @use(i8 %i)
          %next = {step}
          %more = icmp {test}
          br i1 %more, label %loop, label %exit
        exit:
          ret void
    """
    assert bounds(body) == expected


@pytest.mark.parametrize(
    ("condition", "if_true", "if_false"),
    [
        ("icmp ult i8 %shifted, -8", (-128, 127), (1, 8)),
        ("and i1 %small, %c", (0, 3), (-128, 127)),
        ("or i1 %c, %large", (-128, 127), (0, 7)),
        ("select i1 %c, i1 %small, i1 false", (0, 3), (-128, 127)),
        ("select i1 %large, i1 true, i1 %c", (-128, 127), (0, 7)),
        ("select i1 %c, i1 %small, i1 true", (-128, 127), (-128, 127)),
    ],
)
def test_a_compound_condition_bounds_its_parts(condition, if_true, if_false):
    for targets, expected in (("%use, label %skip", if_true), ("%skip, label %use", if_false)):
        body = f"""
              %shifted = add i8 %x, -9
              %small = icmp ult i8 %x, 4
              %large = icmp ugt i8 %x, 7
              %test = {condition}
              br i1 %test, label {targets}
            use:
              call void @use(i8 %x)
              ret void
            skip:
              ret void
        """
        assert bounds(body) == expected


def random_function(name, rng):
    """Arithmetic on `%v0` behind a guard, with `CHECK` where its last value is used."""
    lines, constants = [], [0, 1, 2, 3, 5, 7, 64, 100, 127, -1, -5, -128]
    for n in range(1, 4):
        by_small = ["urem", "srem", "udiv", "sdiv", "lshr", "ashr", "shl"]
        opcode = rng.choice([*by_small, "and", "or", "xor", "add", "add", "sub", "mul"])
        if opcode in by_small:
            other = rng.randint(1, 7)
        else:
            other = rng.choice([*constants, f"%v{rng.randrange(n)}"])
        lines.append(f"%v{n} = {opcode} i8 %v{n - 1}, {other}")
    for compare in ("%a", "%b"):
        predicate = rng.choice(["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"])
        sides = rng.sample([f"%v{rng.randrange(4)}", str(rng.choice(constants))], 2)
        lines.append(f"{compare} = icmp {predicate} i8 {', '.join(sides)}")
    arms = rng.sample(["i1 %b", rng.choice(["i1 true", "i1 false"])], 2)
    both = rng.choice(["and i1 %a, %b", "or i1 %a, %b", f"select i1 %a, {', '.join(arms)}"])
    targets = rng.sample(["label %use", "label %skip"], 2)
    lines += [f"%c = {both}", f"br i1 {rng.choice(['%a', '%c'])}, {', '.join(targets)}"]
    lines += ["use:", "call void @check(i8 %v3, BOUNDS)", "ret void", "skip:", "ret void"]
    return "\n".join([f"define void {name}(i8 %v0) {{", *lines, "}\n"])


def test_no_run_leaves_the_bounds():
    rng, text, calls, narrow = random.Random(1), "", "", 0
    for n in range(600):
        function = random_function(f"@f{n}", rng)
        module = Module.of(function.replace("BOUNDS", "i8 0, i8 0"))
        parsed = module.function(f"@f{n}")
        call = next(each for each in parsed.instructions if each.opcode == "call")
        low, high = range_at(call.arguments[0], call, module)
        narrow += high - low < 255
        text += function.replace("BOUNDS", f"i8 {low}, i8 {high}")
        calls += f"call void @f{n}(i8 %x)\n"
    text += ir(f"""
        declare void @exit(i32)
        define void @check(i8 %v, i8 %low, i8 %high) {{
          %under = icmp slt i8 %v, %low
          %over = icmp sgt i8 %v, %high
          %outside = or i1 %under, %over
          br i1 %outside, label %fail, label %pass
        fail:
          call void @exit(i32 1)
          unreachable
        pass:
          ret void
        }}
        define i32 @main() {{
        entry:
          br label %loop
        loop:
          %x = phi i8 [ 0, %entry ], [ %next, %loop ]
          {calls}
          %next = add i8 %x, 1
          %done = icmp eq i8 %next, 0
          br i1 %done, label %exit, label %loop
        exit:
          ret i32 0
        }}
    """)
    assert narrow > 300
    assert behaviour(text) == (0, "")
