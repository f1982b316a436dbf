"""What is known about the object that a pointer starts from."""

from enum import Enum, auto
from typing import NamedTuple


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
