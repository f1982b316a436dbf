"""Normalizes an entity's text for the prefilters, so that it is laid out as LLVM prints it.

The prefilters' patterns assume one statement on each line. Compiler output already has that layout
and is returned unchanged. Other text loses its comments, and is printed anew if that is not enough.
"""

from irls.support.patterns import regex
from irls.syntax.names import NAME
from irls.syntax.outline import Entity, Kind
from irls.syntax.statements import parse_statements
from irls.syntax.tree import Statement
from irls.verify.lints.prefilter import LOCAL, per_entity

_STRING_OR_COMMENT = regex(r'("[^"]*+")|;[^\r\n]*+')
_LABEL_COMMENT = regex(
    r': ++; (?:preds = (?:%(?:[-\w$.]++|"[^"\n]*+")(?:, )?)++|No predecessors!)[\r\n]'
)
_INDENTATION = regex(r"\n[ \t]*+(?=[^\s:]*+[ \t]|unreachable)")
#: Matches the start of a line that may continue the statement before it.
_ODD_LINE = regex(
    rf"\n(?!  (?:{LOCAL} = [a-z]|  #dbg_|store |call |br |tail |ret |switch |invoke |resume )"
    rf"|[ \t]*+(?:[\r\n;}}\]]|\Z|#dbg_|{NAME}: *+[\r\n;]|unreachable[,\r\n]|to label|catch|cleanup"
    r"|i[0-9]++ \S++ label|filter |fence |(?:must|no)tail |indirectbr |callbr ))"
)
#: Each matches an instruction without a result that does not start its line.
_SHARES_A_LINE = [
    *(
        regex(rf"{word}(?<= {word})(?<!\n  {word})")
        for word in ("store ", "br ", "ret ", "unreachable")
    ),
    regex(r"call void (?<= call void )(?<!\n  call void )(?<!tail call void )"),
]
_NO_SPACE_BEFORE, _NO_SPACE_AFTER = frozenset(",()]>*"), frozenset("([<!")


@per_entity
def normalized_text(entity: Entity) -> str:
    text = entity.text
    if _has_other_comments(text):
        text = _STRING_OR_COMMENT.sub(r"\1", text)
    if _is_plain(text, entity.kind):
        return text
    text = _INDENTATION.sub("\n  ", text)
    return text if _is_plain(text, entity.kind) else _printed(entity)


def _has_other_comments(text: str) -> bool:
    """Whether it may have a comment other than those that LLVM prints, where LLVM prints them.

    The prefilters are written to pass over LLVM's comments, because removing them would mean
    copying the text of every function in a compiler's output.
    """
    if not (count := text.count(";")):
        return False
    # The comment above a function belongs to the end of the entity before it.
    last = text[text.rfind(";") :].rstrip()
    if last.startswith("; Function Attrs: ") and "\n" not in last:
        count -= 1
    return count > 0 and count != len(_LABEL_COMMENT.findall(text))


def _is_plain(text: str, kind: Kind) -> bool:
    """Whether each statement has a line of its own, with the indentation that LLVM gives it."""
    if ("/" in text and "/*" in text) or "\t" in text or _ODD_LINE.search(text):
        return False
    if kind is not Kind.DEFINE:
        return True
    header, count = text[: text.find("\n")], text.count
    comments = count("; preds = ")
    if not header.rstrip().endswith("{") or count(" = ") != count("\n  %") + comments:
        return False
    return not any(each.search(text) for each in _SHARES_A_LINE)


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
