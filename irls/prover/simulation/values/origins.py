"""What is known about the object that a pointer starts from."""

from enum import Enum, auto
from typing import NamedTuple

from irls.ir.module import Module
from irls.ir.symbol import Variable
from irls.prover.comparing.globals import has_final_definition


class Storage(Enum):
    """Two roots point into different objects if neither is `UNKNOWN`."""

    UNKNOWN = auto()
    GLOBAL = auto()
    CONSTANT = auto()
    #: An alloca whose address other code may have kept.
    STACK = auto()
    #: An alloca that a callee can reach only through its arguments.
    PRIVATE = auto()
    #: A `noalias` parameter or result.
    RESTRICTED = auto()


class Origin(NamedTuple):
    name: str
    storage: Storage = Storage.UNKNOWN
    #: How many bytes can be read for as long as the function runs.
    size: int = 0
    alignment: int = 1
    #: Whether the object is no larger than `size`.
    is_exact: bool = False


def has_fixed_contents(variable: Variable, module: Module) -> bool:
    is_final = has_final_definition(variable, module)
    return variable.is_constant and is_final and "externally_initialized" not in variable.attributes
