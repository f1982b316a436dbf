"""Our Markdown, for an editor that shows only plain text."""

from collections.abc import Iterator
from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_BETWEEN_BLOCKS = {"list_item_open": "- ", "hr": "\n", "bullet_list_close": "\n"}


@lru_cache(maxsize=512)  # Each completion list repeats the glossary.
def plain_text(markdown: str) -> str:
    parts: list[str] = []
    for block in _parser().parse(markdown):
        if block.type == "inline":
            parts += _inline(block)
        elif block.type in ("fence", "code_block"):
            parts.append(f"{block.content}\n")
        elif block.type in ("paragraph_close", "heading_close"):
            parts.append("\n" if block.hidden else "\n\n")
        else:
            parts.append(_BETWEEN_BLOCKS.get(block.type, ""))
    return "".join(parts).strip("\n")


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt()


def _inline(block: "Token") -> Iterator[str]:
    target: object = None
    for part in block.children or ():
        if part.type == "link_open":
            target = part.attrs["href"]
        elif part.type == "link_close":
            yield f": {target}"
        else:
            yield "\n" if part.type.endswith("break") else part.content
