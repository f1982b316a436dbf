"""Inlay hints and code lenses."""

import pytest

from irls.ide.annotations.inlay_hints import inlay_hints
from irls.ide.annotations.lenses import focus_on, lens
from irls.ir.module import Module
from irls.syntax.text import Span
from irls.transforms.base import Query
from tests.helpers.tools import SAMPLES, read


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("%x = add i32 1, 2", []),
        ("%x = load i32, ptr %p", []),
        ("add i32 1, 2", ["0 ="]),
        ("%x = alloca i32, addrspace(5)", [": ptr addrspace(5)"]),
        ("%x = fcmp olt <2 x float> poison, poison", [": <2 x i1>"]),
        ("%x = extractvalue { i8, double } poison, 1", [": double"]),
        ("%x = cmpxchg ptr %p, i8 0, i8 1 acquire acquire", [": { i8, i1 }"]),
        ("%x = getelementptr i8, ptr %p, <2 x i64> poison", [": <2 x ptr>"]),
        ("%x = getelementptr { i8, i32 }, ptr %p, i32 -1, i32 1", ["-4 bytes"]),
        ("%x = getelementptr [4 x i16], ptr %p, i64 0, i64 %i", ["+ 2 * %i bytes"]),
        ("%x = getelementptr { i8 }, ptr %p, i32 0, i32 7", []),
    ],
)
def test_hints(line, expected):
    text = f"define void @f(ptr %p, i64 %i) {{\nentry:\n  {line}\n  ret void\n}}\n"
    hints = inlay_hints(Module.of(text), Span(0, len(text)))
    assert [hint.text.removeprefix("%") for hint in hints] == expected


@pytest.mark.parametrize(
    ("sample", "noun"),
    [
        ("fold-phi", "foldable phi"),
        ("specialize", "specializable call"),
        ("duplicate-loop-checks", "check loop"),
        ("pool-allocate", "poolable structure"),
    ],
)
def test_a_lens_leads_to_the_sites_of_each_sample(sample, noun):
    module = Module.of(read(SAMPLES / f"{sample}.ll"))
    lenses = {
        function.entity: found
        for function in module.definitions
        if (found := lens(Query(module, focus=focus_on(function.entity, module.source))))
    }
    assert any(noun in each.title for each in lenses.values())
    assert all(place.entity is entity for entity, each in lenses.items() for place in each.places)
