"""The part that each token plays in its statement. Statements of one shape share the answer."""

from collections.abc import Callable
from enum import Enum, auto
from functools import lru_cache
from typing import TypeVar

from irls.syntax.tree import Node

T = TypeVar("T")


class Role(Enum):
    # Names
    VALUE = auto()
    RESULT = auto()
    PARAMETER = auto()
    BLOCK = auto()
    LABEL = auto()
    FOREIGN_BLOCK = auto()  # In a `blockaddress`.
    NAMED_TYPE = auto()
    UNSURE = auto()  # A `%name` in a statement that does not parse.
    GLOBAL = auto()
    COMDAT = auto()
    GROUP = auto()
    METADATA = auto()
    SUMMARY = auto()
    # Words
    KEYWORD = auto()
    TYPE = auto()
    FLAG = auto()
    ATTRIBUTE = auto()
    ATTACHMENT = auto()
    NODE_KIND = auto()
    FIELD = auto()
    CONSTANT = auto()
    NUMBER = auto()
    STRING = auto()
    PUNCTUATION = auto()


_BY_KIND = {
    "LOCAL": Role.UNSURE,
    "RESULT": Role.RESULT,
    "GLOBAL": Role.GLOBAL,
    "COMDAT_NAME": Role.COMDAT,
    "GROUP": Role.GROUP,
    "META_ID": Role.METADATA,
    "META_NAME": Role.ATTACHMENT,
    "SUMMARY_ID": Role.SUMMARY,
    "NODE_KIND": Role.NODE_KIND,
    "LABEL": Role.FIELD,
    "WORD": Role.ATTRIBUTE,
    "CONSTANT": Role.CONSTANT,
    **dict.fromkeys(("TYPE", "PTR", "VOID", "X", "VSCALE", "OPAQUE"), Role.TYPE),
    **dict.fromkeys(("INTEGER", "FLOAT"), Role.NUMBER),
    **dict.fromkeys(("STRING", "BYTES", "BANG"), Role.STRING),
    **dict.fromkeys(
        (
            *("LPAR", "RPAR", "LSQB", "RSQB", "LBRACE", "RBRACE", "LESSTHAN", "MORETHAN"),
            *("COMMA", "ATTACH", "EQUAL", "STAR", "VBAR", "COLON", "ELLIPSIS", "UNKNOWN"),
        ),
        Role.PUNCTUATION,
    ),
}

# By the rule that holds the token, and the role that its kind alone would give.
_BY_RULE = {
    ("local", Role.UNSURE): Role.VALUE,
    ("parameter", Role.UNSURE): Role.PARAMETER,
    ("block", Role.UNSURE): Role.BLOCK,
    ("foreign_block", Role.UNSURE): Role.FOREIGN_BLOCK,
    ("named_type", Role.UNSURE): Role.NAMED_TYPE,
    ("type_definition", Role.RESULT): Role.NAMED_TYPE,
    ("label", Role.FIELD): Role.LABEL,
    ("metadata_definition", Role.ATTACHMENT): Role.METADATA,
    ("module_property", Role.ATTRIBUTE): Role.KEYWORD,
    ("field", Role.ATTRIBUTE): Role.CONSTANT,
    ("simple_type", Role.KEYWORD): Role.TYPE,
    ("target_type", Role.KEYWORD): Role.TYPE,
    ("attribute", Role.KEYWORD): Role.ATTRIBUTE,
    ("align", Role.KEYWORD): Role.ATTRIBUTE,
    ("tuple", Role.STRING): Role.PUNCTUATION,
}


def per_shape(compute: Callable[[Node], T]) -> Callable[[Node], T]:
    """Keep the results for many ordinary trees, and for only a few of a long initializer's size."""
    short, long = lru_cache(maxsize=1 << 13)(compute), lru_cache(maxsize=4)(compute)
    return lambda tree: short(tree) if tree.last < 400 else long(tree)


@per_shape
def roles(tree: Node) -> tuple[Role, ...]:
    """One for each token."""
    found = [Role.PUNCTUATION] * (tree.last + 1)
    stack = [tree]
    while stack:
        parent = stack.pop()
        for node in parent.children:
            if node.children:
                stack.append(node)
            elif parent.rule == "flag":
                found[node.first] = Role.FLAG
            else:
                role = _BY_KIND.get(node.rule, Role.KEYWORD)
                found[node.first] = _BY_RULE.get((parent.rule, role), role)
    return tuple(found)
