"""The same IR, laid out as LLVM would not print it."""

import re

from irls.syntax.tokens import scan

_PUNCTUATION = set(",=()[]{}<>*")


def _between_tokens(gap):
    """`gap` gives the space between two tokens of a line, from them and the present space."""

    def change(text):
        pieces, end, before = [], 0, ""
        for start, token in scan(text):
            space = text[end:start]
            is_inside = before and "\n" not in space
            pieces += [gap(before, space, token) if is_inside else space, token]
            end, before = start + len(token), token
        return "".join(pieces) + text[end:]

    return change


def _tight(before, space, after):
    return "" if {before, after} & _PUNCTUATION else space


def _tight_brackets(before, space, after):
    return space if "=" in (before, after) else _tight(before, space, after)


def _commented(text):
    inside = _between_tokens(lambda _, space, __: space and " /* i8 0 */ ")
    return re.sub(r"(?m)^(?: |define|declare).*", lambda line: inside(line[0]), text)


def _joined(text):
    """Statements share a line, wherever no comment ends it."""
    return re.sub(r"(?m)^( [^;\n]*)\n(?= )", r"\1", text)


LAYOUTS = {
    "tabs": _between_tokens(lambda _, space, __: space and "\t"),
    "two spaces": _between_tokens(lambda _, space, __: space * 2),
    "spaces everywhere": _between_tokens(lambda *_: " "),
    "no spaces": _between_tokens(_tight),
    "no spaces but around =": _between_tokens(_tight_brackets),
    "spaces in brackets": _between_tokens(lambda b, s, a: " " if {b, a} & set("()[]<>") else s),
    "no space after commas": _between_tokens(lambda b, space, _: "" if b == "," else space),
    "breaks after commas": _between_tokens(lambda b, space, _: "\n    " if b == "," else space),
    "breaks after =": _between_tokens(lambda b, space, _: "\n  " if b == "=" else space),
    "breaks everywhere": _between_tokens(lambda _, space, __: space and "\n"),
    "comments inside": _commented,
    "comments after": lambda text: re.sub(r"(?m)^( [^;\n]*)$", r"\1 ; store, (ptr %p", text),
    "no indentation": lambda text: re.sub(r"(?m)^ +", "", text),
    "tab indentation": lambda text: re.sub(r"(?m)^ +", "\t", text),
    "joined lines": _joined,
    "crlf": lambda text: text.replace("\n", "\r\n"),
}
