"""The text that the screens see: without comments, and laid out as LLVM prints it.

Their patterns take a line for a statement. A compiler's output is passed on as it is, and only what
someone has laid out otherwise is printed anew.
"""

from irls.support.patterns import regex
from irls.syntax.names import NAME
from irls.syntax.outline import Entity, Kind
from irls.syntax.statements import parse_statements
from irls.syntax.tree import Statement
from irls.verify.lints.prefilter import LOCAL, per_entity

# LLVM's own comments are left in: they mislead no screen, and one screen reads them.
_COMMENT = regex(r";(?! preds = | No predecessors!| Function Attrs: )[^\r\n]*+")
_STRING_OR_COMMENT = regex(rf'("[^"]*+")|{_COMMENT.pattern}')
_INDENTATION = regex(r"\n[ \t]*+(?=[^\s:]*+[ \t]|unreachable)")
#: The start of a line that may go on with the statement before it.
_ODD_LINE = regex(
    rf"\n(?!  (?:{LOCAL} = [a-z]|store |call |br |tail |ret |switch |invoke |resume )"
    rf"|[ \t]*+(?:[\r\n;}}\]]|\Z|#dbg_|{NAME}: *+[\r\n;]|unreachable[,\r\n]|to label|catch|cleanup"
    r"|i[0-9]++ \S++ label|filter |fence |(?:must|no)tail |indirectbr |callbr ))"
)
_MAY_SHARE_A_LINE = (" store ", " br ", " ret ", " unreachable")
_NO_SPACE_BEFORE, _NO_SPACE_AFTER = frozenset(",()]>*"), frozenset("([<!")


@per_entity
def screened_text(entity: Entity) -> str:
    text = entity.text
    if _COMMENT.search(text):
        text = _STRING_OR_COMMENT.sub(r"\1", text)
    if _is_plain(text, entity.kind):
        return text
    text = _INDENTATION.sub("\n  ", text)
    return text if _is_plain(text, entity.kind) else _printed(entity)


def _is_plain(text: str, kind: Kind) -> bool:
    if ("/" in text and "/*" in text) or "\t" in text or _ODD_LINE.search(text):
        return False
    if kind is not Kind.DEFINE:
        return True
    header, count = text[: text.find("\n")], text.count
    labels = count("; preds = ")
    if not header.rstrip().endswith("{") or count(" = ") != count("\n  %") + labels:
        return False
    # The rest would cost a tenth of the lints' time on what a compiler has written.
    if labels or " #" in header:
        return True
    unassigned = count(" call void ") - count("tail call void ")
    return unassigned == count("\n  call void ") and all(
        count(word) == count(f"\n {word}") for word in _MAY_SHARE_A_LINE
    )


def _printed(entity: Entity) -> str:
    return "".join(_line(statement) for _, statement in parse_statements(entity.text))


def _line(statement: Statement) -> str:
    pieces = ["  " if statement.rule in ("instruction", "record") else ""]
    before = "("
    for token in statement.tokens:
        is_tight = token in _NO_SPACE_BEFORE or before in _NO_SPACE_AFTER
        pieces.append(token if is_tight else f" {token}")
        before = token
    return "".join([*pieces, "\n"])
