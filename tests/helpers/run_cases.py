"""Pairs of programs: one that a run must stop, and a look-alike that must run on.

A case is a code, the body of `@main`, and perhaps more definitions. ` / ` ends a line, `{bad|good}`
is where the two differ, `; stop` marks the line of the report, and `; note` one that it must name.
"""

import re

from irls.execute.faults import Code
from tests.helpers.running import interpret_valid

ABOVE = """
declare ptr @malloc(i64)
declare ptr @realloc(ptr, i64)
declare void @free(ptr)
declare i32 @printf(ptr, ...)
declare i32 @puts(ptr)
declare i32 @setjmp(ptr) returns_twice
declare void @longjmp(ptr, i32)
@fixed = constant i32 1
@open = global i32 1
@percent = constant [3 x i8] c"%d\\00"
"""
BRANCH = "br i1 %c, label %n, label %n ; stop / n:"
TESTED = f"%c = icmp eq i32 %v, 0 / {BRANCH}"
HEAP = "%h = call ptr @malloc(i64 8)"


def program(case, side):
    _, body, *more = case
    main = f"define i32 @main() personality ptr @main {{ / {body} / ret i32 0 / }}"
    text = " / ".join([ABOVE, main, *more]).replace(" / ", "\n")
    return re.sub(r"\{([^{}|\n]*)\|([^{}|\n]*)\}", lambda match: match[side], text)


def check_case(case, max_steps):
    text = program(case, 1)
    ran = interpret_valid(text, max_steps=max_steps)
    assert ran.report
    (line,) = (each.removesuffix(" ; stop") for each in text.splitlines() if "; stop" in each)
    assert (ran.report.code, ran.report.place.text) == (case[0], line)
    assert ran.status == Code(case[0]).verdict
    noted = {_line_of(each.place) for each in ran.report.notes}
    assert noted >= {each for each in text.splitlines() if "; note" in each}
    ran = interpret_valid(program(case, 2), max_steps=max_steps)
    assert (ran.status, ran.report) == (0, None)


def _line_of(place):
    text = place.entity.text
    return text[text.rfind("\n", 0, place.start) + 1 :].partition("\n")[0]
