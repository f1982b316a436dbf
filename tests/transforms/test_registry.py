"""What holds for every transformation."""

import re
from textwrap import dedent

import pytest

from irls.analysis.refusal import Refusal
from irls.transforms.engine import apply_sites, find_sites
from irls.transforms.registry import TRANSFORMATIONS
from tests.helpers.ir import apply, embedded_llvm, query
from tests.helpers.tools import SAMPLES, corpus, read

each_transformation = pytest.mark.parametrize("name", TRANSFORMATIONS)


def example(name):
    parts = re.split(r"^(?:Before|After):\n\n", TRANSFORMATIONS[name].documentation, flags=re.M)
    return [dedent(part).rstrip() + "\n" for part in parts[1:]]


@each_transformation
def test_the_documented_example_is_true(name):
    before, after = example(name)
    assert apply(name, before) == after


@each_transformation
def test_line_ends_are_kept(name):
    before, after = (text.replace("\n", "\r\n") for text in example(name))
    assert apply(name, before) == after


@each_transformation
def test_it_has_a_sample_that_it_changes(name):
    sample = read(SAMPLES / f"{name}.ll")
    assert apply(name, sample) != sample


@pytest.mark.parametrize("share", range(8))
def test_nothing_in_the_corpus_trips_the_gate(share):
    applied = 0
    for path in corpus("valid", "bad-debug-info")[share::8]:
        asked = query(read(path))
        for transformation in TRANSFORMATIONS.values():
            try:
                eligible = [site for site in find_sites([transformation], asked) if site.plan]
                if chosen := transformation.choose(eligible):
                    applied += bool(apply_sites(chosen, asked, embedded_llvm()).edits)
            except Refusal:
                assert transformation.mends
            except Exception as error:
                error.add_note(f"{transformation.name} on {path}")
                raise
    assert applied
