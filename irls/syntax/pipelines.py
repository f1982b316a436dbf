"""The pipelines that RUN lines give to `opt` and `llc`."""

from collections.abc import Iterator
from typing import NamedTuple

from irls.support.patterns import regex
from irls.syntax.filecheck import command_texts
from irls.syntax.outline import Place
from irls.syntax.source import Source

_PIPELINE = regex(
    r"""(?<![^\s"'])(?:--?passes(?:=|\s+)|-p[=\s]\s*)((?:'[^']*+'?|"[^"]*+"?|[^\s'"|])*+)"""
)
_PART = regex(r"(?P<name>[^\s,()<>'\"\\]++)|[<>]")
_TOOL = regex(r"(?<![-\w.])(?:opt|llc)(?![\w.])")


class PassName(NamedTuple):
    place: Place
    #: The pass in whose angle brackets it stands, such as `require`.
    inside: str | None


def pipelines(source: Source) -> Iterator[tuple[Place, str]]:
    """Each with its command up to there. One may be empty, or lack its closing quote."""
    earlier = ""
    for line in command_texts(source):
        entity, start, end = line
        for match in _PIPELINE.finditer(entity.text, start, end):
            command = (earlier + entity.text[start : match.start()]).rpartition("|")[2]
            if _TOOL.search(command) or match[0].lstrip("-").startswith("passes="):
                yield Place(entity, *match.span(1)), command
        earlier = earlier + line.text if line.text.rstrip().endswith("\\") else ""


def names_in(pipeline: Place) -> Iterator[PassName]:
    open_: list[str] = []
    last = ""
    for match in _PART.finditer(pipeline.entity.text, pipeline.start, pipeline.end):
        if match["name"]:
            last = match["name"]
            yield PassName(Place(pipeline.entity, *match.span()), open_[-1] if open_ else None)
        elif match[0] == "<":
            open_.append(last)
        else:
            del open_[-1:]
