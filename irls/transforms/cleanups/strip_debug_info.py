"""Remove debug info, and keep all other metadata.

It removes `!dbg` and the other debug attachments, debug records, calls and declarations of the
`llvm.dbg` intrinsics, the source locations in `!llvm.loop`, the list of compile units, the module
flags about debug info, and each node that only these kept alive. `!tbaa`, `!prof`, loop hints and
the like stay, with their numbers. A debug node that other metadata refers to stays too. The debug
info may be broken, or too old for today's LLVM.

Before:

    define i32 @get(ptr %p) !dbg !4 {
        #dbg_value(ptr %p, !5, !DIExpression(), !6)
      %x = load i32, ptr %p, !dbg !6, !range !7
      ret i32 %x, !dbg !6
    }

    !llvm.dbg.cu = !{!0}
    !llvm.module.flags = !{!2, !3}
    !0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1)
    !1 = !DIFile(filename: "get.c", directory: "/")
    !2 = !{i32 2, !"Debug Info Version", i32 3}
    !3 = !{i32 1, !"wchar_size", i32 4}
    !4 = distinct !DISubprogram(name: "get", spFlags: DISPFlagDefinition, unit: !0)
    !5 = !DILocalVariable(name: "p", scope: !4)
    !6 = !DILocation(line: 1, scope: !4)
    !7 = !{i32 0, i32 10}

After:

    define i32 @get(ptr %p) {
      %x = load i32, ptr %p, !range !7
      ret i32 %x
    }

    !llvm.module.flags = !{!3}
    !3 = !{i32 1, !"wchar_size", i32 4}
    !7 = !{i32 0, i32 10}
"""

import re
from collections.abc import Iterator
from functools import partial

from irls.analysis.refusal import refuse
from irls.ir.parts import parts_of
from irls.rewrite.rewriter import Rewriter
from irls.syntax.outline import Place
from irls.syntax.tokens import find_in_code
from irls.transforms.base import Candidate, Query, Transformation
from irls.transforms.cleanups.stripping.walk import DEBUG_INFO, find_cuts

_DEBUG_INFO = "|".join(
    [
        r"!dbg\b(?!\.)|#dbg_|!llvm\.dbg\.cu|!DIAssignID|!heapallocsite",
        *map(re.escape, DEBUG_INFO.intrinsics),
    ]
)


class Stripping:
    def apply(self, rewriter: Rewriter) -> None:
        for place in find_cuts(rewriter.module, DEBUG_INFO):
            rewriter.replace_text(place, "")


def find(query: Query) -> Iterator[Candidate]:
    for entity in query.module.entities:
        if "dbg" in entity.text and (match := next(find_in_code(_DEBUG_INFO, entity.text), None)):
            place = Place(entity, *match.span())
            yield Candidate(place, "Strip the debug info", partial(_plan, query, place))
            return


def _plan(query: Query, place: Place) -> Stripping:
    if parts_of(query.module):
        refuse(place, "split-file cuts this file into several modules")
    return Stripping()


TRANSFORMATION = Transformation(
    "strip-debug-info",
    __doc__,
    find,
    category="source",
    takes_errors=True,
    reads_old_ir=True,
    is_local=True,
)
