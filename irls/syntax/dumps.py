"""Pass dumps: the log that `-print-after-all` and its kin write, with a banner above each dump."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from irls.syntax.source import Source
from irls.syntax.text import Span

#: `opt` starts most banners with `;`, and `llc` starts those of machine IR with `#`.
_BANNER = re.compile(
    r"^[ \t]*+(?P<comment>;?)[ \t#]*+\*\*\* IR (?:Dump|Pass|Deleted) [^\r\n]*\*\*\*[^\r\n]*",
    re.MULTILINE,
)
_MODULE_START = re.compile(r"\s*+(?:; ModuleID = |source_filename = |target datalayout = )")
_DEFINITION = re.compile(r"\ndefine ")


class Dump(NamedTuple):
    banner: Span
    #: From the end of the banner to the start of the next one.
    body: Span
    #: Whether it is a whole module, as with `-print-module-scope`.
    is_module: bool
    #: Whether it has a whole function. The dump of a loop and a dump of machine IR have none.
    has_function: bool


def first_banner(source: Source) -> Span | None:
    """None unless the file is a pass dump. This reads only what precedes the first definition.

    A commented banner counts only on the first line. Even there it does not count in a lit test, or
    above a single module, since those are valid IR that someone has cut out of a dump.
    """
    preamble = source.entities[0].text
    if "*** IR " not in preamble or not (banner := _BANNER.search(preamble)):
        return None
    if banner["comment"]:
        if preamble[: banner.start()].strip() or "RUN:" in preamble:
            return None
        is_module = _MODULE_START.match(source.text, banner.end())
        if is_module and source.text.find("*** IR Dump", banner.end()) < 0:
            return None
    return Span(*banner.span())


def is_pass_dump(source: Source) -> bool:
    return first_banner(source) is not None


def dumps_in(source: Source) -> Iterator[Dump]:
    text = source.text
    banners = list(_BANNER.finditer(text))
    ends = [*(each.start() for each in banners[1:]), len(text)]
    for banner, end in zip(banners, ends, strict=False):
        yield Dump(
            Span(*banner.span()),
            Span(banner.end(), end),
            is_module=bool(_MODULE_START.match(text, banner.end(), end)),
            has_function=bool(_DEFINITION.search(text, banner.end(), end)),
        )
