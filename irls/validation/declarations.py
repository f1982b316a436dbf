"""Attributes that a pass gives to a declaration. There is no body to prove them from."""

import re

from irls.analysis.library import is_known_to_llvm
from irls.explore.printed import Parts, as_module, own_text
from irls.ir.effects import Access
from irls.ir.module import Module

_GROUP = re.compile(r" (#[0-9]+)")
_WORD = re.compile(r'"[^"]*"(?:="[^"]*")?|\w+(?:\([^)]*\)|=\w+)?')


def accepted(source: Parts, target: Parts) -> dict[str, bool]:
    """The declarations whose change is accepted, and for each whether that is an assumption.

    It is none if the old attributes imply the new. What LLVM knows of the C library is assumed.
    """
    found = {}
    for name, was in source.items():
        now = target.get(name, "")
        if not (was.startswith("declare ") and now.startswith("declare ")) or " !" in was + now:
            continue
        if _GROUP.sub("", was) == _GROUP.sub("", now):
            old, new = _words(was, source), _words(now, target)
            if old == new:
                continue
            if old <= new <= old | _implied(name, source):
                found[name] = False
                continue
        if is_known_to_llvm(name[1:]) and _interface(name, source) == _interface(name, target):
            found[name] = True
    return found


def set_apart(names: list[str], parts: Parts) -> tuple[Parts, Parts]:
    """The parts without those declarations, and the declarations. Each has its own groups."""

    def with_groups(codes: Parts) -> Parts:
        used = (group for code in codes.values() for group in _GROUP.findall(code))
        return codes | {each: parts[each] for each in used if each in parts}

    rest = {name: code for name, code in parts.items() if name[0] != "#" and name not in names}
    return with_groups(rest), with_groups({name: parts[name] for name in names})


def _words(declaration: str, parts: Parts) -> set[str]:
    groups = (parts.get(each, "").partition("{")[2] for each in _GROUP.findall(declaration))
    return {word for each in groups for word in _WORD.findall(each)}


def _implied(name: str, parts: Parts) -> set[str]:
    module = Module.of(own_text(name, parts))
    function = module.function(name)
    assert function
    stated = module.expand(function.attributes)
    follows = {
        "mustprogress": "willreturn" in stated,
        "nofree": not any(Access.WRITE in each for each in stated.memory),
        "nosync": not any(stated.memory) and "convergent" not in stated,
    }
    return {word for word, does in follows.items() if does}


def _interface(name: str, parts: Parts) -> object:
    function = Module.of(as_module({name: _GROUP.sub("", parts[name])})).function(name)
    assert function
    return function.function_type, function.linkage, function.attributes.calling_convention
