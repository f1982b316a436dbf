"""What LLVM reads into a module that its text does not say.

A triple implies a data layout, and an intrinsic has LLVM's attributes whatever it is declared with.
The embedded LLVM is asked, whichever verifier is in use. Its answers do not change, so each is
cached. A failure to answer is not.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from irls.ir.attributes import Attributes
from irls.ir.types import FunctionType
from irls.llvm.lookup import data_layout, describe_intrinsics
from irls.llvm.worker import has_embedded_llvm
from irls.support.process import NoAnswerError


class IntrinsicAttributes(NamedTuple):
    function: Attributes
    parameters: Sequence[Attributes] = ()


#: Without LLVM, these get the one attribute that it is not safe to overlook.
_MAY_CONVERGE = tuple(
    f"@llvm.{family}." for family in ("amdgcn", "r600", "nvvm", "spv", "dx", "experimental")
)


def layout_of(triple: str) -> str | None:
    """None if LLVM does not know the target, or cannot be asked."""
    try:
        return _layout_of(triple)
    except NoAnswerError:
        return None


@cache
def _layout_of(triple: str) -> str | None:
    return data_layout(triple) if has_embedded_llvm() else None


def intrinsic_attributes(name: str, type_: FunctionType) -> IntrinsicAttributes | None:
    """None if only its declaration can tell."""
    try:
        return _intrinsic_attributes(name, type_)
    except NoAnswerError:
        return _without_llvm(name)


def _without_llvm(name: str) -> IntrinsicAttributes | None:
    is_unsure = name.startswith(_MAY_CONVERGE) and ".noalias." not in name
    return IntrinsicAttributes(Attributes.of("convergent")) if is_unsure else None


@cache
def _intrinsic_attributes(name: str, type_: FunctionType) -> IntrinsicAttributes | None:
    if not has_embedded_llvm():
        return _without_llvm(name)
    listed = ", ".join([*map(str, type_.parameters), *(["..."] if type_.vararg else [])])
    (found,) = describe_intrinsics([f"declare {type_.result} {name}({listed})"])
    if found is None:
        return None
    function, *parameters = (
        Attributes.of(" ".join(each)) for each in (found.function, *found.parameters)
    )
    is_upgraded = len(parameters) != len(type_.parameters)
    return IntrinsicAttributes(function, () if is_upgraded else parameters)
