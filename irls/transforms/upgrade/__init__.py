"""Rewrite old IR in today's syntax, in place, and leave its comments and strings alone.

From before LLVM 3.7: `load`, `getelementptr`, calls and aliases get their explicit types, a
personality moves from its `landingpad` to the function, and `metadata` prefixes go. From before
LLVM 15: pointers become `ptr`, `byval`, `sret` and `inalloca` get their type, indirect assembly
operands get `elementtype`, and the names of intrinsics lose their pointee. Constant expressions
that LLVM has removed become instructions, and `inrange` on an index is dropped. Debug info
from LLVM 3.7 to 6 gets today's fields and links, and the `i8:32` of DXIL's layout becomes `i8:8`.

It succeeds only if the result is valid. It refuses a removed constant expression where a constant
is needed, debug metadata from before 3.7, and the `malloc`, `free` and `unwind` instructions.

Before:

    %pair = type { i32, i8* }

    ; Reads p->first. Not an i32* in sight, but for this one.
    define i32 @first(%pair* byval %p) {
      %field = getelementptr inbounds %pair* %p, i32 0, i32 0
      %value = load i32* %field
      ret i32 %value
    }

After:

    %pair = type { i32, ptr }

    ; Reads p->first. Not an i32* in sight, but for this one.
    define i32 @first(ptr byval(%pair) %p) {
      %field = getelementptr inbounds %pair, ptr %p, i32 0, i32 0
      %value = load i32, ptr %field
      ret i32 %value
    }
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial

from irls.analysis.refusal import Refusal, refuse
from irls.ir.module import Module, per_module
from irls.rewrite.rewriter import Rewriter
from irls.syntax.outline import Entity, Place
from irls.transforms.base import Candidate, Query, Transformation
from irls.transforms.upgrade.entities import upgraded_texts
from irls.verify.old_ir import old_statements, typed_pointer


def find(query: Query) -> Iterator[Candidate]:
    if place := _first_sign_of_age(query):
        yield Candidate(place, "Upgrade the file to today's IR", partial(_plan, query.module))


def _first_sign_of_age(query: Query) -> Place | None:
    explained = (
        each.place
        for each in query.diagnostics
        if each.code == "old-syntax" or each.place.text.startswith("!MD")
    )
    if place := next(explained, None) or typed_pointer(query.module, query.diagnostics):
        return place
    return next((each.place for each in old_statements(query.module, query.diagnostics)), None)


def _plan(module: Module) -> "Upgrade":
    outcome = _attempt(module)
    if isinstance(outcome, Refusal):
        refuse(outcome.place, outcome.reason)
    return outcome


@per_module
def _attempt(module: Module) -> "Upgrade | Refusal":
    """Kept, because an editor asks for the file's actions each time that the cursor moves."""
    try:
        return Upgrade(upgraded_texts(module))
    except Refusal as refusal:
        return refusal


@dataclass(frozen=True)
class Upgrade:
    texts: Mapping[Entity, str]

    def apply(self, rewriter: Rewriter) -> None:
        for entity, text in self.texts.items():
            rewriter.replace_text(Place(entity, 0, len(entity.text)), text)


TRANSFORMATION = Transformation(
    "upgrade", __doc__, find, category="source", mends=True, mends_all=True, reads_old_ir=True
)
