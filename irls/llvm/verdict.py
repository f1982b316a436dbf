"""What LLVM said about a text, cut into messages."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from irls.support.serving import RequestError

# These are compiled on first use, since the check of a valid file would wait for it twice.
_PARSE_ERROR = r":(\d+):(\d+): error: (.*)"
_ANY_ERROR = r"error: (.*)"
# The verifier follows each message with the values that it is about, one to a line.
_SUBJECT = r"""(?x)
    \s|!\d+\b|![\w.]+(?:\ =|\()|![{"]|<0x|\#dbg_|[@$;\[<{%]|-?\d+$|declare\ |define\ |\}$
    |(?:ptr|label|token|metadata|half|bfloat|float|double|i\d+)(?:\ addrspace\(\d+\))?
     (?:$|\ (?:[-%@!\d]|(?:null|none|undef|poison|true|false|zeroinitializer)$
             |\w+(?:\ \w+)*\ ?\())"""
# It prints a type with a space before it and no line break after it.
_TYPE_THEN_MESSAGE = (
    r" (?:i\d+|ptr|void|half|bfloat|float|double|token|label|[<\[{%].*?[>\]}])(?=[A-Za-z']\w+ \w)"
)


class LLVMError(RequestError):
    """LLVM turned the request down. The message is its own."""


class ParseError(NamedTuple):
    line: int  # From 1, or 0 if LLVM gave no place.
    column: int  # From 1, in bytes.
    message: str


class Complaint(NamedTuple):
    """One message of the verifier."""

    message: str
    subjects: list[str]


class Verdict(NamedTuple):
    parse_error: ParseError | None = None
    errors: Sequence[Complaint] = ()
    #: Complaints about debug info, for which LLVM only drops the debug info.
    warnings: Sequence[Complaint] = ()
    #: Why LLVM gave no answer, if it gave none.
    failure: str | None = None
    #: Whether that is because it ran out of time.
    is_late: bool = False

    @property
    def has_crashed(self) -> bool:
        """Whether it died by itself, as it will each time that it is given this text."""
        cause = self.failure or ""
        return cause.startswith("crashed") and not re.search("SIGKILL|SIGTERM|exit status", cause)

    @property
    def accepts(self) -> bool:
        return not (self.parse_error or self.errors or self.failure)


def read_parse_error(output: str) -> ParseError:
    if match := re.search(_PARSE_ERROR, output):
        return ParseError(int(match[1]), int(match[2]), match[3].strip())
    match = re.search(_ANY_ERROR, output)
    return ParseError(0, 0, match[1] if match else output.strip())


def read_complaints(output: str) -> list[Complaint]:
    complaints: list[Complaint] = []
    for line in output.split("\n"):
        while typed := re.match(_TYPE_THEN_MESSAGE, line):
            line = line[typed.end() :]
        if not line.strip():
            continue
        if not complaints or not re.match(_SUBJECT, line):
            complaints.append(Complaint(line.strip(), []))
        elif line.startswith("    ") and complaints[-1].subjects and "#dbg_" not in line:
            complaints[-1].subjects[-1] += line  # An instruction of several lines.
        else:
            complaints[-1].subjects.append(line)
    return complaints
