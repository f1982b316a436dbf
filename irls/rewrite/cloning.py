"""What a copy of a function must lose or change to stand beside its original."""

import re

from irls.ir.attributes import LINKAGES, read_attributes
from irls.rewrite.draft import FunctionDraft
from irls.syntax.text import Edit

_ONLY_FOR_EXTERNAL = frozenset(
    {"default", "hidden", "protected", "dllimport", "dllexport", "comdat", "partition"}
    | {"dso_local", "dso_preemptable"}
)
_FILECHECK_LINE = re.compile(r"(?:\r\n?|\n)[ \t]*;+[ \t]*[A-Z][-A-Z0-9_]*:[^\r\n]*")


def make_internal_clone(draft: FunctionDraft, name: str) -> None:
    header = draft.header
    attributes = read_attributes(header.statement, header.statement.tree.children)
    header.remove(each for key, each in attributes.items() if key in LINKAGES | _ONLY_FOR_EXTERNAL)
    node = header.statement.tree.child("GLOBAL")
    assert node
    keyword_end = header.statement.token_span(0).end
    header.edit_text(
        [Edit(keyword_end, keyword_end, " internal"), Edit(*header.statement.span(node), name)]
    )
    # A second copy of a lit test's expectations would be checked too.
    for line in (*draft.lines, *(block.label for block in draft.blocks if block.label)):
        line.lead = _FILECHECK_LINE.sub("", line.lead)
    draft.tail = f"{draft.newline}{draft.margin}}}"
