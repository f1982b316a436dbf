"""The prefilter for constants that cause undefined behaviour, such as a null address or divisor.

Most patterns start with a literal, because `re` searches for those many times faster.
"""

import re

from irls.support.patterns import regex
from irls.syntax.outline import Entity
from irls.verify.lints.layout import normalized_text
from irls.verify.lints.prefilter import LOCAL, per_entity

#: How many instructions back a load looks for the store that it reads.
LOOK_BACK = 8

_SPECIAL_CONSTANTS = {
    "undef": regex(r"undef\b(?<!\wundef)"),
    "poison": regex(r"poison\b"),
    "null": regex(r"null\b(?<!\wnull)"),
}
#: Matches a line in which those constants are harmless. `memory_prefilter` checks addresses.
_HARMLESS = regex(
    rf"""\s*+(?:{LOCAL}\s*+=\s*+)?(?:[#;\[]|(?:ret|store|phi|select|insertvalue|shufflevector)\b
    |catch\b|getelementptr\b
    |insertelement\b(?=[^\n]*,\s*+i[0-9]++\s++[%0-9])|icmp\b(?![^\n]*(?:undef|poison))
    |(?:\w*tail\s++)?(?:call|invoke)\b
     (?![^\n]*(?:(?:null|undef|poison)\s*+\(|@llvm\.(?:va_|stackrestore))))""",
    re.VERBOSE,
)
#: Matches an instruction that needs a closer look. Groups 1 and 2 are the opcode and operands of
#: one whose last operand has a limited range. Groups 3 and 4 are those of one with only constant
#: operands. The other branches match one that yields a constant or a copy, such as `xor %a, %a`.
_COMPUTATION = regex(
    r"""=\s*+(?!load|alloca|call|getelementptr)(?:
    ([su]div|[su]rem|shl|[la]shr|extractelement|insertelement)\b([^\n]*+)
    |bitcast\s++(?:ptr|[^\n]*\*\s++@)
    |(?!invoke|tail|landingpad|phi|c)([a-z]++)\s([^%\n]*+)(?:\n|$)
    |(?:and|mul)\s[^\n,]*+(?:(?<=\s0)|,\s*+(?:0|zeroinitializer)\b)
    |(?:sub|xor)\s[^%\n]*+(%[^\s,]++)\s*+,\s*+\5(?![-\w$.])
    |phi\s[^\[\n]*+\[\s*+([^%,\n]++),[^\]\n]*+\](?:\s*+,\s*+\[\s*+\6,[^\]\n]*+\])*+(?!\s*+,\s*+\[))""",
    re.VERBOSE,
)
_SCALAR_OPERANDS = regex(
    rf"(?:\s*+[a-z]++\s)*?\s*+i([0-9]{{1,7}})\s++[^,]++,\s*+(?:(-?[0-9]{{1,20}})\b|{LOCAL})"
)
_LANE = regex(r"\s*+<\s*+([0-9]{1,9})\s.*,\s*+i[0-9]++\s++(?:([0-9]{1,9})\b|%)")
_LAST_LOCAL = regex(r",\s*+(?:i[0-9]++\s++)?%[^,]*+(?:,\s*+!.*)?$")
_MAY_BE_POISON = regex(r"\b(?:ns?uw|nsw|exact|disjoint|nneg|samesign|nnan|ninf|fast)\b")
_MAKE_POINTERS_OR_POISON = ("inttoptr", "fptosi", "fptoui", "select", "insertvalue")
_VECTOR_OPERANDS = regex(r"[^<]*+<[^>]*?i([0-9]{1,7})\s*+>\s*+(?:<[^>]*+>|[^,]++)\s*+,(.*)")
_LANE_VALUE = regex(r"i[0-9]++\s++(-?[0-9]{1,20})\b")
_FROM_INTEGER = regex(r"inttoptr\s*+\(\s*+i[0-9]++\s++(?:0|-?1)\s")
_STATE_IN_GLOBAL = regex(r"(?:va_(?:arg|start|end|copy)|stackrestore)[^\n]*?@")
_TO_SLOT = r"\s*+,\s*+ptr\s++([%@][^\s,]++)"
_STORED_POINTER = regex(rf"store\s++(?:ptr|i1)\s++[nup@][^\s,]*+{_TO_SLOT}")
_STORED_CONSTANT = regex(rf"store\s++\w++\s++[-\w@]++{_TO_SLOT}")
_LOADED = regex(rf"load\s++\w++{_TO_SLOT}")
#: Matches the rest of a store's line, and the following lines that are within `LOOK_BACK` of it.
_SOON = regex(
    rf"""[^\n]*+(?:\s++(?:\#dbg[^\n]*+\s++|[^\n%]*@llvm\.dbg[^\n]*+\s++)*+
    (?:store|{LOCAL}\s*+=\s*+(?!\w*tail\b|call|invoke))[^\n]*+){{0,{LOOK_BACK}}}""",
    re.VERBOSE,
)


@per_entity
def may_misuse_constant(entity: Entity) -> bool:
    """Whether a constant may reach an operand where it causes undefined behaviour."""
    text = normalized_text(entity)
    if "blockaddress" in text or "indirectbr" in text:
        return True
    for word, pattern in _SPECIAL_CONSTANTS.items():
        if word in text and _may_do_harm(pattern, text):
            return True
    if "inttoptr" in text and _FROM_INTEGER.search(text):
        return True
    if ("va_" in text or "stackrestore" in text) and _STATE_IN_GLOBAL.search(text):
        return True
    # A computed constant only matters if it may be poison, or may become a divisor, count or lane.
    has_constant = needs_constant = False
    for limited, operands, opcode, constants, _, _ in _COMPUTATION.findall(text):
        if limited:
            if _may_be_out_of_range(limited, operands):
                return True
            needs_constant |= bool(_LAST_LOCAL.search(operands))
        elif not opcode or opcode in _MAKE_POINTERS_OR_POISON or _MAY_BE_POISON.search(constants):
            return True
        else:
            has_constant = True
    if has_constant and (needs_constant or _MAY_BE_POISON.search(text)):
        return True
    return _reloads_constant(text, needs_constant)


def _may_do_harm(word: re.Pattern[str], text: str) -> bool:
    return any(
        not _HARMLESS.match(text, text.rfind("\n", 0, each.start()) + 1)
        for each in word.finditer(text)
    )


def _may_be_out_of_range(opcode: str, operands: str) -> bool:
    if "%" not in operands and opcode != "insertelement":
        return True
    if opcode.endswith("element"):
        lane = _LANE.match(operands)
        return lane is None or int(lane[2] or 0) >= int(lane[1])
    if scalar := _SCALAR_OPERANDS.match(operands):
        width, numbers = int(scalar[1]), [scalar[2]] if scalar[2] else []
    elif vector := _VECTOR_OPERANDS.match(operands):
        width, numbers = int(vector[1]), _LANE_VALUE.findall(vector[2])
        if "zeroinitializer" in vector[2]:
            numbers = ["0"]
    else:
        return True
    if opcode.endswith(("div", "rem")):
        return any(int(each) % (1 << min(width, 128)) == 0 for each in numbers)
    return not all(0 <= int(each) < width for each in numbers)


def _reloads_constant(text: str, takes_numbers: bool) -> bool:
    """Whether a constant is stored and loaded again soon enough for `Known` to follow it."""
    for store in (_STORED_CONSTANT if takes_numbers else _STORED_POINTER).finditer(text):
        soon = _SOON.match(text, store.end())
        if soon and store[1] in _LOADED.findall(soon[0]):
            return True
    return False
