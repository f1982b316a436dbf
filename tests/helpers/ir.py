"""Checking and transforming text, in this process."""

from functools import cache
from textwrap import dedent

from irls.ir.module import Module
from irls.llvm.verifier import EmbeddedLLVM
from irls.settings.options import Options
from irls.syntax.text import Span
from irls.transforms.base import Query
from irls.transforms.engine import apply_sites, find_sites
from irls.transforms.registry import TRANSFORMATIONS
from irls.verify.diagnose import diagnose

CURSOR = "<|>"


@cache
def embedded_llvm():
    return EmbeddedLLVM(is_shared=True)


def ir(text):
    """An indented literal as the file that it stands for."""
    return dedent(text).lstrip("\n")


def diagnostics(text, llvm=True):
    return diagnose(Module.of(text), embedded_llvm() if llvm else None)


def query(text, **options):
    """One `<|>` in the text is the cursor, and two are a selection."""
    marks = text.count(CURSOR)
    focus = (
        Span(text.find(CURSOR), text.rfind(CURSOR) - len(CURSOR) * (marks - 1)) if marks else None
    )
    module = Module.of(text.replace(CURSOR, ""))
    return Query(module, diagnose(module, embedded_llvm()), Options(**options), focus, marks == 2)


def sites(name, text, **options):
    return list(find_sites([TRANSFORMATIONS[name]], query(text, **options)))


def apply_counting(name, text, **options):
    """The text after `--apply`, which has passed the gate, and the number of sites."""
    asked, transformation = query(text, **options), TRANSFORMATIONS[name]
    chosen = transformation.choose([s for s in find_sites([transformation], asked) if s.plan])
    result = apply_sites(chosen, asked, embedded_llvm()).module if chosen else asked.module
    return result.source.text, len(chosen)


def apply(name, text, **options):
    """Fails unless some site is eligible."""
    result, count = apply_counting(name, text, **options)
    assert count, [site.refusal.reason for site in sites(name, text, **options)] or "no site"
    return result


def refusal(name, text, **options):
    """The reason for which the one site of valid IR is refused, and the text that blocks it."""
    assert not [each.message for each in query(text).diagnostics if each.is_error]
    (site,) = sites(name, text, **options)
    assert site.refusal, f"'{site.title}' is eligible"
    return site.refusal.reason, site.refusal.place.text
