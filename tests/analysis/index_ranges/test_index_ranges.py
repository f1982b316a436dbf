import random

import pytest

from irls.analysis.index_ranges import Fact, Question, Range, Ranges, demand
from irls.ir.module import Module
from tests.helpers.ir import ir
from tests.helpers.marks import slow
from tests.helpers.small_integers import DECLARATIONS, Generator, used_values
from tests.helpers.tools import behaviour, optimized


def argument_ranges(calls, module, facts=()):
    questions = [Question(call, call.arguments[0]) for call in calls]
    ranges = Ranges(questions, module, facts)
    return [ranges.at(*question) for question in questions]


def bounds(body, top=""):
    """Of the value that the function's last `call` passes."""
    header = "define void @f(i8 %x, i1 %c, i8 range(i8 -1, 5) %few, ptr %p)"
    module = Module.of(f"{top}\n{header} {{\n{ir(body)}\n}}")
    function = module.function("@f")
    *_, call = (each for each in function.instructions if each.opcode == "call")
    return argument_ranges([call], module)[0]


@pytest.mark.parametrize(
    ("definition", "expected"),
    [
        ("and i8 %x, 7", (0, 7)),
        ("and i8 %x, -2", (-128, 126)),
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
        ("add i8 %few, 1", (0, 5)),
        ("freeze i8 %few", (-128, 127)),
        ("call range(i8 2, 6) i8 @other()", (2, 5)),
        ("call range(i8 6, 2) i8 @other()", (-128, 127)),
        ("call i8 @digit()", (0, 9)),
        ("call i8 @other(), !range !{i8 0, i8 3}", (0, 2)),
        ("load i8, ptr %p, !range !{i8 -3, i8 0, i8 4, i8 7}", (-3, 6)),
    ],
)
def test_a_definition_bounds_its_value(definition, expected):
    top = "declare range(i8 0, 10) i8 @digit()"
    assert bounds(f"%i = {definition}\ncall void @use(i8 %i)\nret void", top) == expected


@pytest.mark.parametrize(
    ("step", "test", "expected"),
    [
        ("add i8 %i, 2", "ne i8 %next, 8", (0, 6)),
        ("add i8 %i, 3", "ne i8 %next, 8", (-128, 127)),
        ("add i8 %i, 1", "ult i8 %next, 8", (0, 7)),
        ("add nsw i8 %i, 1", "slt i8 %next, 8", (0, 7)),
        ("add i8 %i, -1", "slt i8 %next, 8", (-128, 0)),
        ("add nsw i8 %i, 1", "slt i8 %next, %x", (0, 126)),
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


@pytest.mark.parametrize(
    ("first", "test", "expected"),
    [(1, "ne", (0, 6)), (0, "ne", (-128, 127)), (0, "ult", (0, 6)), (1, "sle", (0, 7))],
)
def test_an_outer_counter_bounds_an_inner_one(first, test, expected):
    body = f"""
        entry:
          br label %outer
        outer:
          %i = phi i8 [ {first}, %entry ], [ %i.next, %latch ]
          br label %inner
        inner:
          %j = phi i8 [ 0, %outer ], [ %j.next, %inner ]
          call void @use(i8 %j)
          %j.next = add i8 %j, 1
          %more = icmp {test} i8 %j.next, %i
          br i1 %more, label %inner, label %latch
        latch:
          %i.next = add i8 %i, 1
          %done = icmp eq i8 %i.next, 8
          br i1 %done, label %exit, label %outer
        exit:
          ret void
    """
    assert bounds(body) == expected


@pytest.mark.parametrize(
    ("switch", "expected"),
    [
        ("%x, label %skip [ i8 5, label %use i8 2, label %use i8 9, label %skip ]", (2, 5)),
        ("%x, label %use [ i8 5, label %use ]", (-128, 127)),
        ("%few, label %use [ i8 -1, label %skip i8 4, label %skip i8 0, label %use ]", (0, 3)),
    ],
)
def test_a_switch_bounds_its_condition(switch, expected):
    use = f"call void @use(i8 {switch.split(',')[0]})"
    assert bounds(f"switch i8 {switch}\nuse:\n{use}\nret void\nskip:\nret void") == expected


@pytest.mark.parametrize(
    ("between", "expected"),
    [
        ("", (0, 3)),
        ("call void @other(ptr %p)", (0, 3)),
        ("store i8 9, ptr %slot", (9, 9)),
        ("store i8 9, ptr %slot\n%poison = load i8, ptr %slot, !range !{i8 0, i8 2}", (9, 9)),
        ("call void @other(ptr %slot)", (-128, 127)),
        ("store i1 true, ptr %slot", (-128, 127)),
        ("load volatile i8, ptr %slot", (-128, 127)),
        ("call void @llvm.lifetime.start.p0(ptr %slot)", (-128, 127)),
        ("call i32 @_setjmp(ptr %p)", (-128, 127)),
    ],
)
def test_an_alloca_keeps_what_was_tested_of_it(between, expected):
    body = f"""
          %slot = alloca i8
          store i8 %x, ptr %slot
          %tested = load i8, ptr %slot
          %fits = icmp ult i8 %tested, 4
          br i1 %fits, label %use, label %skip
        use:
          {between}
          %again = load i8, ptr %slot
          call void @use(i8 %again)
          ret void
        skip:
          ret void
    """
    assert bounds(body) == expected


def test_a_fact_holds_only_after_its_instruction():
    module = Module.of(
        "define void @f(i8 %x) {\ncall void @a(i8 %x)\ncall void @b(i8 %x)\nret void\n}"
    )
    first, second = module.function("@f").calls
    facts = [Fact(first, first.arguments[0], Range(1, 2))]
    assert argument_ranges([first, second], module, facts) == [(-128, 127), (1, 2)]


@pytest.mark.parametrize("seed", [0, *slow(*range(1, 9))])
@pytest.mark.parametrize("passes", [None, "mem2reg"])
def test_no_input_of_four_bits_leaves_the_bounds(seed, passes, monkeypatch):
    generator = Generator(random.Random(seed))
    text = DECLARATIONS + "".join(generator.function(f"@f{n}") for n in range(10))
    module, narrow = Module.of(optimized(text, passes) if passes else text), 0
    for function in module.definitions:
        seen = used_values(function)
        for room in (3, 24):  # With little room, variables are lost at every step.
            monkeypatch.setattr(demand, "_MAX_VARIABLES", room)
            for call, (low, high) in zip(seen, argument_ranges(seen, module), strict=True):
                assert low <= min(seen[call]) <= max(seen[call]) <= high, (function.name, call)
                narrow += high - low < 15
    assert narrow > 10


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
        ((low, high),) = argument_ranges([call], module)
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
