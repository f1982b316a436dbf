"""Values, memory and expressions."""

import pytest

from tests.helpers.dap import RefusalError, Session, values
from tests.helpers.tools import compile_c, irls

MEMORY = """\
%Pair = type { i32, ptr }
@text = constant [6 x i8] c"hello\\00"
@pair = global %Pair { i32 7, ptr @text }
@unused = global [2 x double] [double 1.5, double 2.5]
@vast = global [100000000 x i32] zeroinitializer
@outside = external global i32
declare ptr @malloc(i64)
declare ptr @calloc(i64, i64)
declare void @free(ptr)

define i32 @main() {
  %local = alloca %Pair
  store i32 5, ptr %local
  %node = call ptr @malloc(i64 16)
  %link = getelementptr %Pair, ptr %node, i32 0, i32 1
  store ptr @pair, ptr %link
  %raw = call ptr @calloc(i64 3, i64 1)
  %many = call ptr @calloc(i64 2000000, i64 4)
  %far = getelementptr i32, ptr %many, i32 1500000
  store i32 42, ptr %far
  %freed = call ptr @malloc(i64 4)
  call void @free(ptr %freed)
  %past = getelementptr i8, ptr %local, i32 64
  %none = inttoptr i64 0 to ptr
  %wrapped = add nsw i8 127, 1
  %spread = add i8 %wrapped, 1
  %blank = load i32, ptr %node
  %half = and i32 %blank, 15
  %byte = add i8 0, 255
  %tenth = fadd float 0x3FB99999A0000000, 0.0
  %lanes = add <2 x i8> <i8 1, i8 poison>, <i8 1, i8 1>
  ret i32 0
}
"""


@pytest.fixture(scope="module")
def stopped(tmp_path_factory):
    with Session(tmp_path_factory.mktemp("looking")) as session:
        session.run_to(MEMORY, "ret i32 0")
        yield session


def test_values_have_their_names_types_and_origins(stopped):
    found = stopped.scope()
    assert list(found)[:3] == ["%local", "%node", "%link"]
    assert (found["%byte"]["type"], found["%byte"]["value"]) == ("i8", "-1")
    overflow = f"poison (line {stopped.line('%wrapped =')}: `add nsw` of 127 and 1 overflows)"
    assert found["%spread"]["value"] == overflow
    assert found["%blank"]["value"].startswith(f"uninitialized (line {stopped.line('%node =')}: ")
    assert found["%half"]["value"].startswith("0x0 with the bits 0xf uninitialized")
    assert found["%lanes"]["value"] == "<2, poison>"
    assert stopped.expand(found["%lanes"])["[1]"]["value"].startswith("poison (line")


def test_memory_is_shown_by_its_type(stopped):
    found = stopped.scope()
    assert found["%local"]["value"] == "%local → { 5, uninitialized }"
    link = stopped.expand(found["%node"])["[1]"]
    assert (link["type"], link["value"]) == ("ptr", "@pair → { 7, @text }")
    assert stopped.expand(link)["[1]"]["value"] == '@text → c"hello\\00"'
    assert {each["type"] for each in stopped.expand(found["%raw"]).values()} == {"i8"}
    assert found["%raw"]["indexedVariables"] == 3


def test_memory_that_is_not_there_is_shown_as_that(stopped):
    found = stopped.scope()
    assert found["%freed"]["value"].endswith(
        f"was freed on line {stopped.line('call void @free')}>"
    )
    assert found["%past"]["value"] == "%local + 64 <out of bounds: %local has 16 bytes>"
    assert found["%none"]["value"] == "null"
    assert not any(found[name]["variablesReference"] for name in ("%freed", "%past", "%none"))


def test_a_long_array_comes_in_pages(stopped):
    many = stopped.scope()["%many"]
    assert many["indexedVariables"] == 2_000_000
    page = stopped.expand(many, filter="indexed", start=1_499_999, count=2)
    assert values(page) == {"[1499999]": "0", "[1500000]": "42"}
    assert stopped.expand(many, filter="named") == {}
    # A client that asks for all of it gets ranges.
    millions = stopped.expand(many)
    thousands = stopped.expand(millions["[1000000..1999999]"])
    assert stopped.expand(thousands["[1500000..1500999]"])["[1500000]"]["value"] == "42"


def test_globals(stopped):
    assert values(stopped.scope("Globals")) == {
        "@text": 'c"hello\\00"',
        "@pair": "{ 7, @text }",
        "@unused": "[1.5, 2.5]",
        "@vast": "<the program has not used @vast yet>",
        "@outside": "<@outside is only declared>",
    }


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("%byte == 255 && %byte == -1 && %byte < 0", "true"),
        ("%tenth == 0.1", "true"),
        ("!%none || %blank", "true"),
        ("-7 / 2 + -7 % 2 * 0x10", "-19"),
        ("%byte & 2 == 2", "true"),
        ("%byte / 2.0", "-0.5"),
        ("*%far", "42"),
        ("%many[1500000]", "42"),
        ("%many[-1]", "<out of bounds: the heap object has 8,000,000 bytes>"),
        ("(*%node)[1] == @pair", "true"),
        ("@text[1]", "101"),
        ("%lanes[0]", "2"),
        ("*%none", "<no data is at this address>"),
        ("icmp ugt i8 %byte, 200", "true"),
        ("load [2 x i16], ptr %far", "[42, 0]"),
        ("load %Pair, ptr @pair", "{ 7, @text }"),
        ("getelementptr i8, ptr @text, i64 2", '@text + 2 → c"llo\\00"'),
        ("add nsw i8 %byte, -128", "poison (`add nsw` of -1 and -128 overflows)"),
    ],
)
def test_expressions(stopped, expression, expected):
    assert stopped.value(expression) == expected


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("%spread > 0", "`%spread` is poison"),
        ("*%freed == 1", "was freed"),
        ("*%byte", "is not a pointer"),
        ("%lanes == 1", "Pick a part"),
        ("%lanes[2]", "has no part 2"),
        ("1 / 0", "is zero"),
        ("@nothing", "the module has no @nothing"),
        ("udiv i8 %byte, 0", "divides by zero"),
        ("getelementptr %Pair, ptr %node, i32 0, i32 7", "%Pair has no field 7"),
        ("add i8 1, 2 add i8 1, 2", "just one instruction"),
        ("call ptr @malloc(i64 1)", "cannot be evaluated"),
        ("", "expected a value"),
    ],
)
def test_bad_expressions(stopped, expression, message):
    with pytest.raises(RefusalError, match=message) as refusal:
        stopped.value(expression)
    assert "bug" not in str(refusal.value)


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_list_from_clang_can_be_followed(dap, level):
    source = """
        #include <stdlib.h>
        struct node { int number; struct node *next; };
        __attribute__((noinline)) struct node *push(struct node *next, int number) {
            struct node *made = malloc(sizeof *made);
            made->number = number, made->next = next;
            return made;
        }
        __attribute__((noinline)) int head(struct node *list) { return list->next->next->number; }
        int main(int count, char **words) { return head(push(push(push(0, count), 20), 30)); }
    """
    dap.run_to(compile_c(source, level), "call i32 @head", args=["a"])
    dap.go("stepIn")
    node, numbers = dap.scope()["%0"], []
    while node["variablesReference"]:
        number, node = dap.expand(node).values()
        numbers.append(number["value"])
    assert (numbers, node["value"]) == (["30", "20", "2"], "null")
    assert dap.value("%1[1]", depth=1).endswith('c"a\\00"')


def test_looking_does_not_change_the_run(dap):
    """Neither where a later global lies, nor what `inttoptr` can find."""
    text = """\
@first = global [100 x i8] zeroinitializer
@later = global i32 0
@format = constant [4 x i8] c"%p\\0A\\00"
declare i32 @printf(ptr, ...)
define void @print() {
  call i32 (ptr, ...) @printf(ptr @format, ptr @later)
  ret void
}
define i32 @main() {
  %hidden = alloca i32
  %holder = alloca ptr
  store i32 1, ptr %hidden
  store ptr %hidden, ptr %holder
  call void @print()
  %address = ptrtoaddr ptr %hidden to i64
  %forged = inttoptr i64 %address to ptr
  %result = load i32, ptr %forged
  ret i32 %result
}
"""
    dap.run_to(text, "call void @print")
    assert len(dap.scope("Globals")) == 3
    assert dap.value("load i64, ptr %holder") == dap.value("ptrtoint ptr %hidden to i64")
    assert dap.value("load [8 x i8], ptr %holder")
    assert dap.go()["description"] == "invalid-pointer"
    alone = irls("--run", dap.path)
    assert (dap.output("stdout"), dap.output("stderr")) == (alone.stdout, alone.stderr)
