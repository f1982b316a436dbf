"""The types of heap memory, which the debugger must guess."""

import re

import pytest

from tests.helpers.dap import values
from tests.helpers.tools import compile_c

LEVELS = pytest.mark.parametrize("level", ["-O0", "-O2"])
PRELUDE = """
    #include <stdlib.h>
    #include <string.h>
    #define APART __attribute__((noinline))
    void *volatile seen;
    APART void *get(size_t size) { return seen = calloc(1, size); }
    APART void look(void *it) { seen = it; }
"""


def looked_at(dap, source, level):
    """The argument of `look`, whose own code tells nothing of its type."""
    dap.launch(compile_c(PRELUDE + source, level))
    dap.request("setFunctionBreakpoints", breakpoints=[{"name": "look"}])
    assert dap.start()["reason"] == "function breakpoint"
    return dap.scope()["%0"]


def contents(variable):
    return re.sub(r"heap#\w+", "heap", variable["value"])


@LEVELS
def test_a_field_that_points_to_integers_shows_integers(dap, level):
    source = """
        struct vector { int length; int *items; };
        int main(int count, char **words) {
            struct vector *v = get(sizeof *v);
            v->length = 3, v->items = get(3 * sizeof(int));
            for (int i = 0; i < 3; i++) v->items[i] = 1000 * count + i;
            look(v);
        }
    """
    length, items = dap.expand(looked_at(dap, source, level)).values()
    assert length["value"] == "3"
    assert contents(items) == "heap → (guessed [3 x i32]) [1000, 1001, 1002]"
    assert values(dap.expand(items)) == {"[0]": "1000", "[1]": "1001", "[2]": "1002"}


def test_memory_that_is_not_written_yet_goes_by_the_uses_of_its_field(dap):
    source = """
        struct vector { int length; double *items; };
        double first(struct vector *v) { return v->items[0]; }
        int main(void) {
            struct vector v = {2, get(2 * sizeof(double))};
            look(&v);
        }
    """
    _, items = dap.expand(looked_at(dap, source, "-O0")).values()
    assert contents(items) == "heap → (guessed [2 x double]) [0.0, 0.0]"


@LEVELS
def test_an_array_of_structs_is_recognized_by_its_contents(dap, level):
    source = """
        struct item { char tag; int count; double weight; };
        int main(int count, char **words) {
            struct item *all = get(2 * sizeof *all);
            for (int i = 0; i < 2; i++)
                all[i].tag = count, all[i].count = 7, all[i].weight = i + .5;
            look(all);
        }
    """
    assert contents(looked_at(dap, source, level)) == (
        "heap → (guessed [2 x { i8, i32, double }]) [{ 1, 7, 0.5 }, { 1, 7, 1.5 }]"
    )


def test_a_guess_that_the_contents_contradict_is_dropped(dap):
    text = """\
declare ptr @malloc(i64)
define void @fill(i64 %address) {
  %it = inttoptr i64 %address to ptr
  %weight = getelementptr i8, ptr %it, i64 8
  store double 2.5, ptr %weight
  ret void
}
define i32 @main() {
  %pair = call ptr @malloc(i64 16)
  store i32 7, ptr %pair
  %address = ptrtoint ptr %pair to i64
  call void @fill(i64 %address)
  %raw = call ptr @malloc(i64 2)
  %local = alloca [2 x i8]
  ret i32 0
}
"""
    dap.run_to(text, "ret i32 0")
    found = dap.scope()
    assert contents(found["%pair"]) == "heap → (guessed { i32, double }) { 7, 2.5 }"
    assert dap.value("*%pair") == "(guessed { i32, double }) { 7, 2.5 }"
    assert contents(found["%raw"]) == "heap → (guessed [2 x i8]) [uninitialized, uninitialized]"
    assert dap.value("%raw[1]").startswith("(guessed i8) uninitialized")
    # The program has stored a double there, the user names a type, and an `alloca` states one.
    assert dap.value("(*%pair)[1]") == "2.5"
    assert dap.value("load i16, ptr %pair") == "7"
    assert found["%local"]["value"] == "%local → [uninitialized, uninitialized]"
