"""What LLVM reads into a module that its text does not say.

A triple implies a data layout, and an intrinsic has LLVM's attributes whatever it is declared with.
LLVM's answers do not change, so they are kept for the process.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from irls.ir.attributes import Attributes
from irls.ir.authority import Authority, authorities
from irls.ir.types import FunctionType
from irls.support.process import NoAnswerError


class IntrinsicAttributes(NamedTuple):
    function: Attributes
    parameters: Sequence[Attributes] = ()


_layouts: dict[str, str | None] = {}
_intrinsics: dict[tuple[str, FunctionType], IntrinsicAttributes | None] = {}
#: Without LLVM, these get the one attribute that it is not safe to overlook.
_MAY_CONVERGE = tuple(
    f"@llvm.{family}." for family in ("amdgcn", "r600", "nvvm", "spv", "dx", "experimental")
)


def layout_of(triple: str) -> str | None:
    """None if LLVM does not know the target, or cannot be asked."""
    for authority in authorities[-1:]:
        with suppress(NoAnswerError):
            if triple not in _layouts:
                _layouts[triple] = authority.data_layout(triple)
            return _layouts[triple]
    return None


def intrinsic_attributes(name: str, type_: FunctionType) -> IntrinsicAttributes | None:
    """None if only its declaration can tell."""
    for authority in authorities[-1:]:
        with suppress(NoAnswerError):
            if (name, type_) not in _intrinsics:
                _intrinsics[name, type_] = _ask(authority, name, type_)
            return _intrinsics[name, type_]
    is_unsure = name.startswith(_MAY_CONVERGE) and ".noalias." not in name
    return IntrinsicAttributes(Attributes.of("convergent")) if is_unsure else None


def _ask(authority: Authority, name: str, type_: FunctionType) -> IntrinsicAttributes | None:
    listed = ", ".join([*map(str, type_.parameters), *(["..."] if type_.vararg else [])])
    (found,) = authority.intrinsics([f"declare {type_.result} {name}({listed})"])
    if found is None:
        return None
    function, *parameters = (
        Attributes.of(" ".join(each)) for each in (found.function, *found.parameters)
    )
    is_upgraded = len(parameters) != len(type_.parameters)
    return IntrinsicAttributes(function, () if is_upgraded else parameters)
