"""A class for each opcode, with named fields.

An instance is a lazy view of its statement: a field is decoded when it is read. The same classes
serve for constant expressions and for the lines of a draft, which have no place in a function.
"""

# ruff: noqa: F403
from irls.ir.instructions.arithmetic import *
from irls.ir.instructions.base import *
from irls.ir.instructions.calls import *
from irls.ir.instructions.control import *
from irls.ir.instructions.elements import *
from irls.ir.instructions.memory import *
