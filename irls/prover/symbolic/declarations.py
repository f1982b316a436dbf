"""The attributes that are true of each library function with a model.

A module's own declaration may say more, and a call that relies on that is a claim.
"""

from typing import NamedTuple

from irls.analysis.libc.entry import Behaviour, CType, Trait
from irls.analysis.libc.table import TABLE
from irls.ir.attributes import Attributes

_HEAP = 'memory(inaccessiblemem: readwrite) nofree noalias "alloc-family"="malloc"'
_OF_THE_HEAP = {
    "malloc": [f'{_HEAP} allockind("alloc,uninitialized") allocsize(0)'],
    "calloc": [f'{_HEAP} allockind("alloc,zeroed") allocsize(0,1)'],
    "free": [
        'memory(argmem: readwrite, inaccessiblemem: readwrite) allockind("free")'
        ' "alloc-family"="malloc"',
        "allocptr captures(none) nocapture",
    ],
}
_READ = "readonly captures(none) nocapture"


class Declaration(NamedTuple):
    #: Those of the function and of its result.
    function: Attributes
    parameters: list[Attributes]


def true_declaration(name: str) -> Declaration:
    function, *parameters = map(Attributes.of, _OF_THE_HEAP.get(name) or _spelt(name))
    return Declaration(function, parameters)


def _spelt(name: str) -> list[str]:
    entry = TABLE.get(name)
    if not entry or not entry.signature or CType.POINTER not in entry.signature.parameters:
        return ["nofree memory(none)"]
    returned = "returned" if name[:3] in ("mem", "str") and name != "mempcpy" else ""
    if entry.behaviour is Behaviour.FILLS:
        return ["nofree memory(argmem: write)", f"writeonly {returned}"]
    if name in ("memcpy", "mempcpy", "memmove") or Trait.COPIES_STRING in entry.traits:
        apart = "" if name == "memmove" else "noalias"
        return [
            "nofree memory(argmem: readwrite)",
            f"{apart} writeonly {returned}",
            f"{apart} {_READ}",
        ]
    read = "readonly" if entry.behaviour is Behaviour.SEARCHES else _READ
    return ["nofree memory(argmem: read)", read, read]
