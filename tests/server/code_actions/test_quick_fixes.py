"""Mending what was just typed, over the protocol: casts, declarations, numbers and duplicates."""

import re

import pytest

from tests.helpers.client import Client, edited, find
from tests.helpers.ir import diagnostics
from tests.helpers.slips import function

HEADER = "void @f(i32 %v, i64 %x, ptr %p, ptr %q, double %d, <2 x ptr> %ps)"


@pytest.fixture(scope="module")
def client():
    with Client() as client:
        yield client


def body(*lines, header=HEADER, above=""):
    return function("", *lines, "ret void", header=header, above=above).before


def offered(client, text, needle):
    """The text after each quick fix at a place, by its title."""
    client.open(text)
    client.diagnostics()
    actions = client.actions(find(text, needle), only=["quickfix"])
    results = {each["title"]: edited(text, each["edit"]) for each in actions}
    return {title: after for title, after in results.items() if "irls-ignore" not in after}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (
            "%r = add ptr %p, 8",
            [
                ["%r = getelementptr i8, ptr %p, i64 8"],
                ["%p.ptrtoint = ptrtoint ptr %p to i64", "%r = add i64 %p.ptrtoint, 8"],
            ],
        ),
        (
            "%r = sub i64 %p, %x",
            [
                ["%x.neg = sub i64 0, %x", "%r = getelementptr i8, ptr %p, i64 %x.neg"],
                ["%p.ptrtoint = ptrtoint ptr %p to i64", "%r = sub i64 %p.ptrtoint, %x"],
            ],
        ),
        (
            "%r = sub ptr %p, %q",
            [
                [
                    "%p.ptrtoint = ptrtoint ptr %p to i64",
                    "%q.ptrtoint = ptrtoint ptr %q to i64",
                    "%r = sub i64 %p.ptrtoint, %q.ptrtoint",
                ]
            ],
        ),
        *[
            (line, [["%x.inttoptr = inttoptr i64 %x to ptr", "store i32 %v, ptr %x.inttoptr"]])
            for line in ("store i32 %v, i32 %x", "store i32 %v, ptr %x")
        ],
        ("store i32 %v, i32 %p", [["store i32 %v, ptr %p"]]),
        (
            "%r = zext ptr %p to i64",
            [["%r = ptrtoint ptr %p to i64"]],
        ),
        (
            "%r = xor <2 x i64> %ps, zeroinitializer",
            [
                [
                    "%ps.ptrtoint = ptrtoint <2 x ptr> %ps to <2 x i64>",
                    "%r = xor <2 x i64> %ps.ptrtoint, zeroinitializer",
                ]
            ],
        ),
        (
            "%r = icmp eq i64 %p, 0",
            [
                ["%p.ptrtoint = ptrtoint ptr %p to i64", "%r = icmp eq i64 %p.ptrtoint, 0"],
                ["%r = icmp eq ptr %p, null"],
            ],
        ),
        ("%r = add i32 @missing, 1", []),
        ("%r = call nnan float @f()", []),
        (
            "%r = add <2 x ptr> %ps, <i32 1, i32 2>",
            [
                [
                    "%ps.ptrtoint = ptrtoint <2 x ptr> %ps to <2 x i64>",
                    "%r = add <2 x i64> %ps.ptrtoint, <i64 1, i64 2>",
                ]
            ],
        ),
        ("%r = div double %d, %d", [["%r = fdiv double %d, %d"]]),
    ],
)
def test_the_fixes_of_a_line(client, line, expected):
    results = list(offered(client, body(line), line).values())
    assert results == [body(*lines) for lines in expected]
    assert not any(map(diagnostics, results))


@pytest.mark.parametrize(
    ("line", "title", "lines"),
    [
        ("store ptr %p, i32 %v", "Swap the value and the address", ["store i32 %v, ptr %p"]),
        ("%r = add nsw i32 %d, 1", "Change to fadd double", ["%r = fadd double %d, 1.0"]),
        ("%r = icmp slt double %d, 0", "Change to fcmp olt", ["%r = fcmp olt double %d, 0.0"]),
        (
            "%r = mul i32 @g, 2",
            "Load the value at @g",
            ["%g.load = load i32, ptr @g", "%r = mul i32 %g.load, 2"],
        ),
    ],
)
def test_what_was_meant_is_among_the_fixes(client, line, title, lines):
    above = "@g = global i32 0\n"
    assert offered(client, body(line, above=above), line)[title] == body(*lines, above=above)


@pytest.mark.parametrize(
    ("calls", "declared", "mended"),
    [
        (
            ["%n = call i32 @printf(ptr %p, i32 %v)", "call i32 @printf(ptr %p)"],
            "i32 @printf(ptr, ...)",
            [
                "%n = call i32 (ptr, ...) @printf(ptr %p, i32 %v)",
                "call i32 (ptr, ...) @printf(ptr %p)",
            ],
        ),
        (
            ["call void @printf(ptr %p)", "%1 = add i32 1, 2"],
            "i32 @printf(ptr, ...)",
            ["%printf.result = call i32 (ptr, ...) @printf(ptr %p)", "%1 = add i32 1, 2"],
        ),
        (
            ["%n = call i32 @snprintf(ptr %p, i32 8, ptr %q, double %d)"],
            "i32 @snprintf(ptr, i64, ptr, ...)",
            ["%n = call i32 (ptr, i64, ptr, ...) @snprintf(ptr %p, i64 8, ptr %q, double %d)"],
        ),
        (
            ["%a = call ptr @malloc(i32 %v)", "%b = call ptr @malloc(i32 %v)"],
            "ptr @malloc(i64)",
            [
                *("%v.sext = sext i32 %v to i64", "%a = call ptr @malloc(i64 %v.sext)"),
                *("%v.sext.1 = sext i32 %v to i64", "%b = call ptr @malloc(i64 %v.sext.1)"),
            ],
        ),
        (
            ["%n = call i32 @strlen(ptr %p)"],
            "i64 @strlen(ptr)",
            ["%strlen.result = call i64 @strlen(ptr %p)", "%n = trunc i64 %strlen.result to i32"],
        ),
        (["%n = call i32 @exit(i32 1)"], "void @exit(i32)", ["call void @exit(i32 1)"]),
        (
            ["%r = call double @sqrt(i32 2)"],
            "double @sqrt(double)",
            ["%r = call double @sqrt(double 2.0)"],
        ),
        (["%r = call double @sqrt(i32 2)"], "double @sqrt(i32)", None),
        (["store ptr @printf, ptr %p"], "i32 @printf(ptr, ...)", None),
        (["call void @remove(i32 %v)"], "void @remove(i32)", None),
    ],
)
def test_a_library_function_gets_its_real_declaration(client, calls, declared, mended):
    name = re.search(r"@\w+", calls[0])[0]
    after = offered(client, body(*calls), name)[f"Add 'declare {declared}'"]
    assert after == body(*(mended or calls), above=f"declare {declared}\n\n")
    assert diagnostics(after) == []


def test_the_target_decides_the_width_of_a_size(client):
    text = body("%a = call ptr @malloc(i32 %v)", above='target datalayout = "p:32:32"\n')
    assert list(offered(client, text, "@malloc")) == ["Add 'declare ptr @malloc(i32)'"]


def test_declaring_everything_at_once_mends_the_calls_too(client):
    text = body("call i32 @printf(ptr @text, i32 %v) #0")
    after = offered(client, text, "@printf")["Declare or drop all 3 names that are missing"]
    assert "  call i32 (ptr, ...) @printf(ptr @text, i32 %v)\n" in after
    assert diagnostics(after) == []


@pytest.mark.parametrize(
    ("inserted", "count"),
    [
        (["%2 = mul i32 %1, 3"], 1),
        (["%1 = mul i32 %1, 3"], 1),
        (["%9 = mul i32 %1, 3"], 1),
        (["call i32 %p()"], 1),
        (["%2 = mul i32 %1, 3", "%3 = mul i32 %2, 3"], 2),
    ],
)
def test_renumbering_is_offered_on_each_inserted_line(client, inserted, count):
    text = body("%1 = add i32 %v, 1", *inserted, "store i32 0, ptr %p", "%2 = add i32 %v, 2")
    for line in inserted:
        after = offered(client, text, line)["Renumber @f"]
        assert f"%{2 + count} = add i32 %v, 2" in after
        assert diagnostics(after) == []
    assert offered(client, text, "store") == {}


def test_renumbering_is_offered_on_a_new_parameter(client):
    text = body("%2 = add i32 %0, 1", header="void @f(i32 %0, i32 %1)")
    assert "%3 = add i32 %0, 1" in offered(client, text, "define")["Renumber @f"]


#: `A` and `B` stand for one name. Each marks a definition and the uses that belong to it.
DUPLICATES = {
    "values": body("%A = add i32 %v, 1", "%B = mul i32 %A, 2", "store i32 %B, ptr %p"),
    "of two types": body(
        *(
            "%A = add i32 %v, 1",
            "%B = add i64 %x, 1",
            "store i32 %A, ptr %p",
            "store i64 %B, ptr %p",
        )
    ),
    "on two paths": body(
        *("br i1 true, label %l, label %r", "l:", "%A = add i32 %v, 1", "br label %j"),
        *("r:", "%B = add i32 %v, 2", "br label %j", "j:", "%m = phi i32 [ %A, %l ], [ %B, %r ]"),
    ),
    "not dominating": body(
        *("%A = add i32 %v, 1", "br i1 true, label %l, label %r", "l:", "%B = add i32 %A, 1"),
        *("store i32 %B, ptr %p", "br label %r", "r:", "store i32 %A, ptr %p"),
    ),
    "in a loop": body(
        *("e:", "br label %l", "l:", "%A = phi i32 [ 0, %e ], [ %B, %l ]", "%B = add i32 %A, 1"),
        *("br i1 true, label %l, label %r", "r:", "store i32 %B, ptr %p"),
    ),
    "parameter and value": body(
        "%B = add i32 %A, 1", "store i32 %B, ptr null", header="void @f(i32 %A)"
    ),
    "parameters": body("%r = zext i8 %B to i32", "add i32 %A, 1", header="void @f(i32 %A, i8 %B)"),
    "value and label": body("%A = add i32 %v, 1", "br label %B", "B:", "store i32 %A, ptr %p"),
    "labels": body(
        *("br label %A", "A:", "br label %m", "m: ; preds = %A", "br label %B"),
        *("B:", "br label %z", "z: ; preds = %B", "%r = phi i32 [ 1, %B ]"),
    ),
    "loops": body(
        *("br label %A", "A:", "br i1 true, label %A, label %m", "m:", "br label %B"),
        *("B:", "br i1 true, label %B, label %z", "z:"),
    ),
    "globals": "@A = global i8 1\n@u = global ptr @A\n@B = global i8 2\n@w = global ptr @B\n",
    "functions": body(
        "call void @A()",
        "call void @B(i8 1)",
        above="define void @A() {\n  ret void\n}\ndefine void @B(i8 %n) {\n  ret void\n}\n",
    ),
    "types": "%A = type {i8}\n@u = global %A {i8 1}\n%B = type {i1}\n@w = global %B {i1 0}\n",
}


@pytest.mark.parametrize("chosen", "AB")
@pytest.mark.parametrize("marked", DUPLICATES.values(), ids=DUPLICATES)
def test_rename_changes_one_of_two_definitions_from_any_of_its_occurrences(client, marked, chosen):
    text = re.sub("[AB]", "a", marked)
    expected = re.sub("[AB]", "a", marked.replace(chosen, "new"))
    client.open(text)
    for number, line in enumerate(marked.split("\n")):
        for match in re.finditer(chosen, line.partition(";")[0]):
            edit = client.ask("rename", (number, match.start()), newName="new")
            assert edited(text, edit) == expected
    assert [each for each in diagnostics(expected) if each.is_error] == []


def test_a_repeated_number_can_be_renamed(client):
    text = body("%1 = add i32 %v, 1", "%1 = mul i32 %1, 2", "store i32 %1, ptr %p")
    client.open(text)
    after = edited(text, client.ask("rename", find(text, "1 = mul"), newName="new"))
    assert after == body("%1 = add i32 %v, 1", "%new = mul i32 %1, 2", "store i32 %new, ptr %p")


def test_a_repeated_label_has_a_quick_fix(client):
    marked = DUPLICATES["loops"]
    text = re.sub("[AB]", "a", marked)
    after = offered(client, text, "a:\n  br i1 true, label %a, label %z")
    assert after["Rename this %a and its uses to %a.1"] == marked.replace("A", "a").replace(
        "B", "a.1"
    )
