"""The values of options that are more than text. A reader raises ValueError for the user."""

import re
from typing import NamedTuple


class At(NamedTuple):
    """Lines and columns count from 1."""

    line: int
    column: int | None
    last_line: int | None


def read_at(text: str) -> At:
    match = re.fullmatch(r"([1-9]\d*)(?::([1-9]\d*)|-([1-9]\d*))?", text)
    if match is None or int(match[3] or match[1]) < int(match[1]):
        raise ValueError(f"{text!r} is not LINE, LINE:COLUMN or LINE-LINE")
    return At(int(match[1]), *(int(each) if each else None for each in match.groups()[1:]))


def read_positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ValueError(f"{text!r} is not a positive number")
    return int(text)


def read_seconds(text: str) -> float:
    if not re.fullmatch(r"\d{0,6}\.?\d{1,6}", text) or not float(text):
        raise ValueError(f"{text!r} is not a positive number of seconds")
    return float(text)
