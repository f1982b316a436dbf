"""Quick fixes, in this process."""

from irls.ide.fixes import quick_fixes
from irls.syntax.text import apply_edits
from tests.helpers.ir import embedded_llvm, query


def fixes(text):
    """The text after each fix that is offered at the cursor, or at the first diagnostic."""
    asked = query(text)
    source = asked.module.source
    assert asked.diagnostics, "nothing is wrong"
    focus = asked.focus or source.span_of(asked.diagnostics[0].place)
    offers = quick_fixes(focus, asked.diagnostics, asked.module)
    return {fix.title: apply_edits(source.text, fix.edits) for fix, _, _ in offers}


def preferred(text, llvm=True):
    """The titles of the preferred fixes at the first diagnostic."""
    asked = query(text)
    focus = asked.module.source.span_of(asked.diagnostics[0].place)
    offers = quick_fixes(focus, asked.diagnostics, asked.module, embedded_llvm() if llvm else None)
    return [offer.fix.title for offer in offers if offer.is_preferred]
