"""Attributes that a pass gives to a declaration. There is no body to prove them from."""

import re

from irls.analysis.library import is_known_to_llvm
from irls.explore.printed import PROPERTIES, Parts, as_module, own_text
from irls.ir.effects import Access
from irls.ir.module import Module
from irls.prover.pairs import Subject
from irls.prover.preparing.declarations import with_library_attributes

_GROUP = re.compile(r" (#[0-9]+)")
_WORD = re.compile(r'"[^"]*"(?:="[^"]*")?|\w+(?:\([^)]*\)|=\w+)?')


def accepted(source: Parts, target: Parts) -> dict[str, bool]:
    """The declarations whose change is accepted, and for each whether that is an assumption.

    It is none if the old attributes imply the new. What the embedded LLVM knows of the C
    library is assumed, but not what the pass alone says of it.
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
        if is_known_to_llvm(name[1:]) and _means_the_same(name, source, target):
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


def _means_the_same(name: str, source: Parts, target: Parts) -> bool:
    """Whether the two agree once the embedded LLVM has added to each all that it knows."""
    old, new = (_caller_of(name, each) for each in (source, target))
    was, now = with_library_attributes(old, new), with_library_attributes(new, old)
    one, other = (each.module.entity(name) for each in (was, now))
    assert one
    assert other
    return was is not old and now is not new and one.text == other.text


def _caller_of(name: str, parts: Parts) -> Subject:
    own = set_apart([name], parts)[1] | {PROPERTIES: parts[PROPERTIES]}
    caller = f'define void @"a caller"() {{\n  call void {name}()\n  ret void\n}}\n'
    module = Module.of(as_module(own) + caller)
    return Subject(next(iter(module.definitions)), module)
