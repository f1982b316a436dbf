"""Warnings about what LLVM accepts in silence.

Parsing a large file in Python takes far longer than LLVM takes to verify it. So each lint first
screens an entity's text with regular expressions, and parses only what it cannot clear. A screen
may suspect too much; every warning comes from parsed code.
"""

from collections.abc import Iterable, Iterator, Sequence

from irls.ir.module import Module
from irls.verify.diagnostic import Diagnostic

# These reason from what a function lacks, and a faulty statement may have been meant to supply it.
_FROM_ABSENCE = ("unreachable-block", "uninitialized-load")
# These speak of what a function does when it runs, which one with an error cannot.
_FROM_RUNNING = (
    *("invalid-pointer", "out-of-bounds", "misaligned", "constant-write", "overlapping-copy"),
    *("dangling-alloca", "division", "undefined-result", "undefined-branch"),
)


def lint(module: Module) -> list[Diagnostic]:
    """The lints that need no help from LLVM. Their patterns take long to compile."""
    from irls.verify.lints.allocas import lint_allocas
    from irls.verify.lints.blocks import lint_blocks
    from irls.verify.lints.calls import lint_calls
    from irls.verify.lints.literals import lint_attribute_groups, lint_integers
    from irls.verify.lints.undefined import lint_undefined
    from irls.verify.silencing import unknown_codes

    in_text = lint_attribute_groups, lint_integers
    in_code = lint_calls, lint_blocks, lint_allocas, lint_undefined
    found = [each for find in (*in_text, *in_code) for each in find(module)]
    return [*found, *unknown_codes(module.source)]


def unexplained_by(
    found: Sequence[Diagnostic], lints: Iterable[Diagnostic]
) -> Iterator[Diagnostic]:
    """The lints that do not merely follow from an error."""
    places = {each.place for each in found if each.is_error}
    faulty = {place.entity for place in places}
    for each in lints:
        if each.place not in places and not (
            each.code in _FROM_ABSENCE + _FROM_RUNNING and each.place.entity in faulty
        ):
            yield each
