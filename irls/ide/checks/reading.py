"""A file's checks, read once for each version."""

import re
from collections.abc import Iterator

from irls.ir.module import Module, per_module
from irls.syntax.check_subjects import subjects_of
from irls.syntax.filecheck import (
    SUFFIX,
    Directive,
    LitTest,
    all_directives,
    read_lit_test,
)
from irls.syntax.lit_keywords import LIT_KEYWORDS
from irls.syntax.outline import Entity

_KEYWORD = re.compile(rf";[ \t]*+([A-Z][-A-Z0-9_]*?)({SUFFIX})?:")


@per_module
def lit_test_of(module: Module) -> LitTest:
    return read_lit_test(module.source)


@per_module
def checks_of(module: Module) -> list[Directive]:
    """Those that FileCheck obeys."""
    return all_directives(module.source, lit_test_of(module))


@per_module
def subjects(module: Module) -> dict[Directive, Entity | None]:
    """With the function that each is about. Prefixes that no RUN line names count too.

    A substitution may enable those, and so may the author, tomorrow.
    """
    test = lit_test_of(module)
    if not (test.commands or checks_of(module)):
        return {}
    wider = test._replace(commands=("",), prefixes=test.prefixes | set(_likely_prefixes(module)))
    return subjects_of(all_directives(module.source, wider), module.source)


def _likely_prefixes(module: Module) -> Iterator[str]:
    for entity in module.entities:
        for prefix, suffix in set(_KEYWORD.findall(entity.text)):
            if suffix or prefix.startswith("CHECK") or not lit_test_of(module).knows_all_prefixes:
                yield from {prefix}.difference(LIT_KEYWORDS, ["COM", "NOTE", "TODO", "FIXME"])
