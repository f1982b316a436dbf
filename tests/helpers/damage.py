"""One slip at a random place of a valid file."""

import re


def _typo(match, chance):
    word = match[0]
    at = chance.randrange(1, len(word) - 1)
    dropped, doubled = word[:at] + word[at + 1 :], word[: at + 1] + word[at:]
    return chance.choice([dropped, doubled, word[:at] + word[at + 1] + word[at] + word[at + 2 :]])


def _other_number(match, chance):
    return str(max(int(match[0]) + chance.choice([-2, -1, 1]), 0))


def _other_type(match, chance):
    return chance.choice([each for each in ("i8", "i32", "i64", "double") if each != match[0]])


def _nothing(*_):
    return ""


#: What each slip is made in, and what takes its place.
DAMAGE = {
    "misspelt value": (r"(?<=[^ ] )%[a-z][\w.]{2,}(?=[,)\n])", _typo),
    "misspelt global": (r"(?<= )@[a-z]\w{2,}(?=.*[^{]$)", _typo),
    "misspelt opcode": (r"(?:(?<=^  )|(?<= = ))[a-z]{3,}(?= )", _typo),
    "wrong type": (r"(?<=[ (])i(?:8|32|64)(?= %)", _other_type),
    "wrong length": (r'(?<=\[)\d+(?= x i8\] c")', _other_number),
    "wrong number": (r"(?<=^  %)\d+(?= =)", _other_number),
    "lost comma": (r",(?= (?:[%\d]|ptr|label|align))", _nothing),
    "lost instruction": (r"^  %.*\n", _nothing),
    "lost terminator": (r"^  (?:br|ret) .*\n", _nothing),
    "lost label": (r"^[\w.]+:.*\n", _nothing),
    "lost declaration": (r"^declare [^@]*@(?!llvm).*\n", _nothing),
    "lost metadata": (r"^!\d+ = .*\n", _nothing),
}


def damaged(text, kind, chance):
    """None if the text has no place for that slip."""
    pattern, slip = DAMAGE[kind]
    if not (places := list(re.finditer(pattern, text, re.MULTILINE))):
        return None
    match = chance.choice(places)
    return text[: match.start()] + slip(match, chance) + text[match.end() :]
