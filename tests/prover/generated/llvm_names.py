"""Reads from LLVM's headers the names of its attributes, kinds of metadata and keywords."""

import re
from functools import cache
from pathlib import Path

from tests.helpers.tools import need_header


def _header(name):
    path = f"llvm-22/llvm/{name}"
    need_header(path, "llvm-22-dev")
    return Path("/usr/include", path).read_text()


@cache
def attributes():
    """Each attribute, with the kinds of place that take it: `Fn`, `Param` and `Ret`."""
    found = {}
    pattern = r'^def \w+\s*:\s*(\w+)Attr<"([^"]+)"(.*?)>;'
    for kind, name, rest in re.findall(pattern, _header("IR/Attributes.td"), re.M | re.S):
        found[f'"{name}"' if "Str" in kind else name] = re.findall(r"(\w+)Attr", rest) or ["Fn"]
    return found


def metadata_kinds():
    pattern = r'^LLVM_FIXED_MD_KIND\(\w+,\s*"([^"]+)"'
    return [f"!{e}" for e in re.findall(pattern, _header("IR/FixedMetadataKinds.def"), re.M)]


def _keywords(first, last):
    """The parser lists its keywords by topic."""
    words = re.findall(r"^\s*kw_(\w+),", _header("AsmParser/LLToken.h"), re.M)
    return words[words.index(first) : words.index(last) + 1 if last else None]


def header_keywords():
    """The words of headers and of the module's own lines. Some of instructions lie among them."""
    return [*_keywords("declare", "prologue"), *_keywords("no_sanitize_address", None)]


@cache
def calling_conventions():
    return _keywords("cc", "attributes")[:-1]
