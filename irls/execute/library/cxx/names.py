"""Turns a mangled name into the key of its model, such as `string::append(char*, ulong)`.

A key has no `const` and no `std::`, and a name from outside `std` starts with `::`. A template over
`char` has its usual short name. Only as much of the grammar is read as the library's symbols use.

The `demangle` package, which the editor features use, cannot give these keys. It returns the same
text and the same tree for the complete, base and deleting variants of a destructor (`D1`, `D2`,
`D0`), and likewise for constructors. Those variants need different models.
"""

import re
from functools import cache

FUNDAMENTAL = dict(
    zip(
        "vwbcahstijlmxynofdegz",
        "void wchar bool char schar uchar short ushort int uint long ulong llong ullong int128"  # noqa: SIM905
        " uint128 float double ldouble float128 ...".split(),
        strict=True,
    )
)
_ABBREVIATED = {
    "Sa": "allocator",
    "Sb": "old_basic_string",
    "Ss": "old_string",
    "Si": "istream",
    "So": "ostream",
    "Sd": "iostream",
}
_OPERATORS = {
    "nw": " new",
    "na": " new[]",
    "dl": " delete",
    "da": " delete[]",
    "aS": "=",
    "pL": "+=",
    "pl": "+",
    "ix": "[]",
    "ls": "<<",
    "rs": ">>",
    "nt": "!",
    "eq": "==",
    "ne": "!=",
}
_SUFFIXES = {"P": "*", "R": "&", "O": "&&", "K": "", "V": ""}
_OVER_CHAR = re.compile(r"basic_(\w+)<char, char_traits<char>(?:, allocator<char>)?>")
#: These keep their template arguments, because all their instances have the same parameters.
_KEEPING_ARGUMENTS = ("use_facet", "has_facet")


@cache
def signature(symbol: str) -> str | None:
    """Return the key, or None if the symbol is not a mangled function that this parser can read."""
    try:
        return _Reader(symbol).function()
    except (LookupError, RecursionError):
        return None


@cache
def type_name(mangled: str) -> str:
    """Spell a mangled type for a message, with the same short names as a key."""
    try:
        return re.sub(r"(?<![\w>])::", "", _Reader(mangled).type())
    except (LookupError, RecursionError):
        return mangled


class _Reader:
    def __init__(self, text: str) -> None:
        self._rest = text
        self._seen: list[str] = []
        self._arguments: list[str] = []

    def _take(self, pattern: str) -> str:
        match = re.match(pattern, self._rest)
        self._rest = self._rest[match.end() :] if match else self._rest
        return match[0] if match else ""

    def _expect(self, pattern: str) -> str:
        if not (found := self._take(pattern)):
            raise LookupError(pattern)
        return found

    def _remember(self, name: str) -> str:
        self._seen.append(name)
        return name

    def function(self) -> str:
        self._expect("_Z")
        qualifier = " &&" if re.match("NK?O", self._rest) else ""
        name, bare, self._arguments = self._name()
        owner, _, member = bare.rpartition("::")
        if self._arguments and member.partition("[")[0] != _last_part(owner):
            self.type()  # The result of a template.
        parameters = [self.type()]
        while self._rest:
            parameters.append(self.type())
        listed = ", ".join(each for each in parameters if each != "void")
        return f"{name if bare in _KEEPING_ARGUMENTS else bare}({listed}){qualifier}"

    def type(self) -> str:
        if code := self._take("[a-z]"):
            return FUNDAMENTAL[code]
        if self._take("Dn"):
            return "nullptr_t"
        if code := self._take("[PROKV]"):
            return self._remember(self.type() + _SUFFIXES[code])
        if self._take("F"):
            result, *parameters = self._list()
            return self._remember(f"{result}({', '.join(parameters)})")
        if code := self._take(r"T\d*_"):
            return self._remember(self._arguments[int(code[1:-1] or -1) + 1])
        if re.match(r"S(?:[\dA-Z]*_|[absiod])(?!I)", self._rest):
            return self._substitute()
        return self._remember(self._name()[0])

    def _list(self) -> list[str]:
        found = []
        while not self._take("E"):
            found.append(self.type())
        return found

    def _substitute(self) -> str:
        code = self._take(r"S(?:[\dA-Z]*_|[absiod])")
        if not code.endswith("_"):
            return _ABBREVIATED.get(code, "")
        return self._seen[int(code[1:-1] or "-1", 36) + 1]

    def _name(self) -> tuple[str, str, list[str]]:
        """Read a name.

        Return it with and without its last template arguments, and those arguments.
        """
        is_nested = self._take("NK?[RO]?")
        is_standard = self._take("St")
        name = "" if is_standard else self._substitute()
        if not name:
            name, is_new = ("" if is_standard else "::") + self._part(""), True
        else:
            is_new = False
        bare, arguments = name, list[str]()
        while not self._take("E") if is_nested else self._rest[:1] == "I" and not arguments:
            if is_new:
                self._remember(name)
            if self._take("I"):
                arguments = self._list()
                name = _instance(name, arguments)
            else:
                scope = "" if name == "__cxx11" else f"{name}::"
                name = bare = scope + self._part(_last_part(name))
                arguments = []
            is_new = True
        return name, bare, arguments

    def _part(self, owner: str) -> str:
        if code := self._take("C[12]|D[012]"):
            # Only with a virtual base do the two constructors differ, and the two destructors.
            is_base = code[1] == "2" and owner.endswith("stream")
            return (
                ("~" if code[0] == "D" else "")
                + owner
                + ("[base]" if is_base else "")
                + ("[delete]" if code == "D0" else "")
            )
        if self._take("cv"):
            return f"operator {self.type()}"
        if code := self._take("[a-z][a-zA-Z]"):
            return f"operator{_OPERATORS[code]}"
        length = int(self._expect(r"\d{1,4}"))
        name = self._expect(f".{{{length}}}")
        self._take("B5cxx11")
        return name


def _last_part(name: str) -> str:
    return name.partition("<")[0].rpartition("::")[2]


def _instance(template: str, arguments: list[str]) -> str:
    name = f"{template}<{', '.join(arguments)}>"
    if name == "::__gnu_cxx::__normal_iterator<char*, string>":
        return "iterator"
    match = _OVER_CHAR.fullmatch(name)
    return match[1] if match else name
