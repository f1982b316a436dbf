"""Warnings about code that LLVM accepts but that is probably wrong.

Parsing a large file in Python takes far longer than LLVM takes to verify it. So each lint has a
prefilter: regular expressions that look at an entity's text and decide whether to parse it. A
prefilter may let correct code through, but must not hold back code that would draw a warning.
The warnings themselves come from the parsed code, and do not depend on comments.
"""

from collections.abc import Iterable, Iterator, Sequence

from irls.ir.module import Module
from irls.verify.diagnostic import Diagnostic

# These lints report that something is missing, and a statement with an error may be that thing.
_FROM_ABSENCE = ("unreachable-block", "uninitialized-load")
# These lints describe what a function does when it runs, and a function with an error cannot run.
_FROM_RUNNING = (
    *("invalid-pointer", "out-of-bounds", "misaligned", "constant-write", "overlapping-copy"),
    *("dangling-alloca", "division", "undefined-result", "undefined-branch"),
)


def lint(module: Module, *, prefilter: bool = True) -> list[Diagnostic]:
    """Run the lints that need no help from LLVM.

    Without `prefilter`, every entity is parsed. That is slower, and gives the same warnings.
    """
    # These are imported here, so that they load while LLVM is already verifying the module.
    from irls.verify.lints.allocas import lint_allocas
    from irls.verify.lints.blocks import lint_blocks
    from irls.verify.lints.calls import lint_calls
    from irls.verify.lints.literals import lint_attribute_groups, lint_integers
    from irls.verify.lints.undefined import lint_undefined
    from irls.verify.silencing import unknown_codes

    in_text = lint_attribute_groups, lint_integers
    in_code = lint_calls, lint_blocks, lint_allocas, lint_undefined
    found = [each for find in (*in_text, *in_code) for each in find(module, prefilter)]
    return [*found, *unknown_codes(module.source)]


def unexplained_by(
    found: Sequence[Diagnostic], lints: Iterable[Diagnostic]
) -> Iterator[Diagnostic]:
    """Leave out the warnings that may only be consequences of an error in `found`."""
    places = {each.place for each in found if each.is_error}
    faulty = {place.entity for place in places}
    for each in lints:
        if each.place not in places and not (
            each.code in _FROM_ABSENCE + _FROM_RUNNING and each.place.entity in faulty
        ):
            yield each
