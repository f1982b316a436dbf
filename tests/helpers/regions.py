"""Applying `extract-region`, which has no sites without a selection."""

from dataclasses import replace

from irls.syntax.text import Span
from irls.transforms.engine import apply_sites, find_sites
from irls.transforms.registry import TRANSFORMATIONS
from tests.helpers.ir import embedded_llvm, query


def extract_random_regions(text, random, **options):
    """One region of each function, where a few random selections find one."""
    asked, chosen = query(text, **options), []
    source = asked.module.source
    for function in asked.module.definitions:
        for _ in range(8):
            blocks = function.blocks[random.randrange(len(function.blocks)) :]
            first, last = blocks[0], blocks[: random.randint(1, 7)][-1]
            focus = Span(
                source.span_of(first.place).start, source.span_of(last.items[-1].place).end
            )
            selection = replace(asked, focus=focus, is_selection=True)
            (site,) = find_sites([TRANSFORMATIONS["extract-region"]], selection)
            if site.plan:
                chosen.append(site)
                break
    result = apply_sites(chosen, asked, embedded_llvm()).module if chosen else asked.module
    return result.source.text, len(chosen)
