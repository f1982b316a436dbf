"""A fix is preferred only if it is the one reading of the text, and cures on a copy."""

import random
import re
from collections import Counter

import pytest

from irls.ide.fixes import only_reading, quick_fixes
from irls.ide.fixes.base import Fix
from irls.ide.fixes.trial import cures
from irls.ir.module import Module
from irls.syntax.text import Edit, apply_edits
from irls.verify.diagnose import diagnose
from tests.helpers.damage import DAMAGE, damaged
from tests.helpers.fixes import fixes, preferred
from tests.helpers.ir import embedded_llvm, query
from tests.helpers.slips import RET, SLIPS, function
from tests.helpers.tools import clang_ir, corpus, need, read, run

READINGS = (
    *("value", "label", "sigil", "no sigil", "opcode", "opcode without result", "keyword"),
    *("opcode after a call", "type from C", "comma", "label keyword", "label's colon", "brace"),
    *("function", "variadic function", "wrong entry", "numbering", "entry block's number"),
    *("string length", "string in a struct", "array length", "double 2", "float 0.1", "ptr 0"),
    *("float 0.1 in an array", "add of floats", "variadic call"),
)


def body(*lines, **parts):
    return function("", *lines, **parts).before


@pytest.mark.parametrize("name", [each for each in SLIPS if each != "all at once"])
def test_a_guess_is_offered_and_a_reading_is_preferred(name):
    slip = SLIPS[name]
    assert preferred(slip.before) == ([slip.title] if name in READINGS else [])


@pytest.mark.parametrize(
    ("other", "call", "declared"),
    [
        ("ptr @malloc(i64)", "ptr @calloc(i64 1, i64 8)", "ptr @calloc(i64, i64)"),
        ("double @sin(double)", "double @sinh(double 1.0)", "double @sinh(double)"),
        ("void @push_a()", "void @push_b()", None),
    ],
)
def test_a_call_never_goes_to_another_function(other, call, declared):
    text = body(f"call {call}", RET, above=f"declare {other}\n")
    assert preferred(text) == ([f"Add 'declare {declared}'"] if declared else [])


@pytest.mark.parametrize(
    "text",
    [
        body("%add = add i32 %count, 1", "ret i32 %add1"),
        body("%left.lhs = add i32 %count, 1", "ret i32 %left.rhs"),
        body("%x = ad i32 %count, 1", RET),
        body("%x = icmp se i32 %count, 1", RET),
        body("%1 = add i32 1, 2", "%1 = add i32 3, 4", "%3 = add i32 %1, 5", "ret i32 %3"),
        body("%x = add i32 %wide, %count", RET),
        body("call void @g(i32 1)", "call void @g(i64 1)", RET),
        body("call void @lvm.trap()", RET),
        "!0 = !{!1}\n",
    ],
)
def test_what_can_be_read_in_two_ways_has_no_preferred_fix(text):
    assert fixes(text)
    assert preferred(text) == []


@pytest.mark.parametrize("llvm", [True, False])
def test_a_name_is_offered_only_if_its_definition_dominates_the_use(llvm):
    late = "%total = add i32 1, 2"
    assert preferred(body(late, "%x = add i32 %totla, 1", RET), llvm) == ["Change to %total"]
    text = body("%x = add i32 %totla, 1", late, RET)
    assert fixes(text) == {}


@pytest.mark.parametrize("llvm", [True, False])
def test_other_errors_may_stay(llvm):
    text = body("%x = add i32 %count 1", "ret i32 %nothing") + "@g = global ptr @h\n"
    assert preferred(text, llvm) == ["Insert the missing comma"]


def test_llvm_has_its_say_in_the_trial():
    assert preferred(body("%x = load i32 ptr %p, align 4", RET)) == ["Insert the missing comma"]
    assert preferred(body("%x = load i32 ptr %p, align 3", RET)) == []


@pytest.mark.parametrize("llvm", [True, False])
def test_a_fix_that_leaves_its_error_fails_the_trial(llvm):
    asked = query(body("ret i32 %a"))
    (fault,) = known = asked.diagnostics
    span, verifier = asked.module.source.span_of(fault.place), embedded_llvm() if llvm else None
    for name, expected in (("%b", False), ("%wide", False), ("%count", True)):
        assert cures(Fix("", [Edit(*span, name)]), fault, known, asked.module, verifier) == expected


def real_files():
    for program in ("aggregates.c", "counters.c", "idioms.c"):
        for flags in ("-O0", "-O0 -fno-discard-value-names", "-O2 -g -fno-discard-value-names"):
            yield clang_ir(program, *flags.split())
    small = [path for path in corpus("valid") if 2000 < path.stat().st_size < 30_000]
    yield from map(read, random.Random(0).sample(small, 40))


def program_of(text):
    """Without local names, and without declarations, whose attributes no call spells."""
    printed = run(need("opt-22"), "-S", "-passes=strip", stdin=text).stdout
    return re.sub(r"(?m)^(?:declare|attributes|;|!).*| #\d+|!\d+", "", printed).split()


@pytest.mark.slow
@pytest.mark.parametrize("kind", DAMAGE)
def test_in_damaged_files_a_preferred_fix_restores_the_program(kind):
    """With `-s` it prints the counts."""
    chance, verifier, counts = random.Random(kind), embedded_llvm(), Counter()
    for original in (each for each in real_files() if verifier.verify(each).accepts):
        for text in filter(None, (damaged(original, kind, chance) for _ in range(3))):
            module = Module.of(text)
            known = diagnose(module, verifier)
            if not (errors := [each for each in known if each.is_error]):
                continue
            counts["damaged"] += 1
            focus = module.source.span_of(errors[0].place)
            counts["with a fix"] += bool(quick_fixes(focus, known, module))
            for trial, tried_by in (("with LLVM", verifier), ("without", None)):
                if fix := only_reading(errors[0], known, module, tried_by):
                    counts[f"preferred {trial}"] += 1
                    after = apply_edits(text, fix.edits)
                    left = [each for each in diagnose(Module.of(after), verifier) if each.is_error]
                    assert len(left) < len(errors), fix
                    assert {each.message for each in left} <= {each.message for each in errors}, fix
                    if not left:
                        assert program_of(after) == program_of(original), fix
                        counts[f"restored {trial}"] += 1
    print(kind, dict(counts))
    assert counts["damaged"] >= 10
    if kind in ("misspelt opcode", "wrong length", "lost comma", "lost declaration"):
        assert counts["restored with LLVM"] > counts["damaged"] / 2
