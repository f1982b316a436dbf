"""The one case in which clang's attributes on a call are false for a correct program.

In a call through a pointer to a member, clang moves `this` to the base class that defines the
member, but still claims the size and the alignment of the whole class.
"""

from irls.execute.machine import Machine, per_machine
from irls.execute.memory.objects import located
from irls.execute.values.datum import Datum, UndefOrPoison
from irls.ir.attributes import Attributes
from irls.ir.instructions import CallBase

#: How the mangled names of members, members of local classes, and thunks start.
_MEMBERS = "@_ZN", "@_ZZ", "@_ZTh", "@_ZTv", "@_ZTc"


def may_be_this(machine: Machine, call: CallBase, index: int) -> bool:
    """Whether an argument stands where `this` does, which is after any `sret` argument."""
    return (
        index == int("sret" in call.argument_uses[0].attributes)
        and "dereferenceable" in call.argument_uses[index].attributes
        and _has_members(machine)
    )


@per_machine
def _has_members(machine: Machine) -> bool:
    return any(each.name.startswith(_MEMBERS) for each in machine.module.functions)


def is_base_object(claimed: Attributes, callee: Datum, this: Datum) -> bool:
    """Whether a member is called on an inner part of an object that could be of the claimed class.

    The member still checks its own attributes.
    """
    if type(callee) is UndefOrPoison or not callee[0].site.name.startswith(_MEMBERS):
        return False
    home, offset = located(this)
    return (
        0 < offset <= home.size
        and len(home.slots) >= (claimed.integer("dereferenceable") or 0)
        and home.base % (claimed.integer("align") or 1) == 0
    )
