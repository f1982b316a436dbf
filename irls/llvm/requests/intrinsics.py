"""The attributes that LLVM gives an intrinsic, whatever its declaration says."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from irls.llvm.verdict import LLVMError

if TYPE_CHECKING:
    from irls.llvm.library import Library

_ATTRIBUTE = r'"[^"]*"(?:="[^"]*")?|align \d+|\w+(?:\((?:[^()]|\([^()]*\))*\))?'
#: No intrinsic has this attribute.
_MARK = "naked"


class Intrinsic(NamedTuple):
    """Each attribute is spelt as LLVM prints it: `nounwind`, `align 4`, `memory(argmem: read)`."""

    #: Without its sigil. An old intrinsic is upgraded, which may change its name and parameters.
    name: str
    function: tuple[str, ...]
    result: tuple[str, ...]
    parameters: tuple[tuple[str, ...], ...]


class DescribeIntrinsics(NamedTuple):
    """Replies once for each declaration, which may come with the types that it names.

    The reply is None if LLVM cannot read it, has no intrinsic of that name and signature, or
    upgrades its calls to something else, as it does for `llvm.dbg.value`.
    """

    declarations: tuple[str, ...]

    def serve(self, llvm: "Library") -> Iterator[Intrinsic | None]:
        for declaration in self.declarations:
            intrinsic = None
            with suppress(LLVMError, UnicodeEncodeError), llvm.context() as context:
                intrinsic = _describe(llvm, declaration, context)
            yield intrinsic


def _describe(llvm: "Library", declaration: str, context: Any) -> Intrinsic | None:
    # LLVM replaces the attributes of an intrinsic that it knows, and keeps those of anything else.
    # So a mark that survives printing and parsing shows that they are only what was written.
    with llvm.parse(declaration, context) as module:
        for function in module.functions:
            function.add_function_attribute(_MARK)
        marked = str(module)
    with llvm.parse(marked, context) as module:
        match list(module.functions):
            case [function] if _MARK not in _sets(function)[0]:
                return _read(function)
        return None


def _read(function: Any) -> Intrinsic:
    function.add_function_attribute(_MARK)  # So that its own set is not empty.
    own, result, *_ = _sets(function)
    return Intrinsic(
        function.name,
        tuple(each for each in own if each != _MARK),
        result,
        tuple(tuple(map(bytes.decode, each.attributes)) for each in function.arguments),
    )


def _sets(function: Any) -> list[tuple[str, ...]]:
    """The function's attributes, then its result's. llvmlite stops at the first empty set."""
    sets = (re.findall(_ATTRIBUTE, each.decode()) for each in function.attributes)
    return [*map(tuple, sets), (), ()]
