"""The words that lit and FileCheck obey anywhere in a line, even in a string or a name of IR."""

from irls.support.patterns import regex

#: The keywords of lit itself.
LIT_KEYWORDS = ("RUN", "DEFINE", "REDEFINE", "REQUIRES", "UNSUPPORTED", "XFAIL", "ALLOW_RETRIES")

#: One of those, or a directive with FileCheck's default prefix, with its colon.
KEYWORD = regex(rf"(?:{'|'.join(LIT_KEYWORDS)}|CHECK(?:-[-A-Z0-9]*)?(?:\{{[A-Z,\s]*\}})?):")


def escape_keywords(string: str) -> str:
    """Write the colon of each keyword as an escape, which LLVM reads as the same string."""
    return KEYWORD.sub(lambda match: rf"{match[0][:-1]}\3A", string) if ":" in string else string
