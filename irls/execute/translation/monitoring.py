"""Emits the code that starts monitors, for the annotations that the code does not confirm."""

from collections.abc import Callable, Iterator
from functools import partial

from irls.analysis.cfg import instructions_after
from irls.analysis.effects import call_effects
from irls.execute.calls.memory_effects import with_effects
from irls.execute.faults import Fault
from irls.execute.monitors import scopes
from irls.execute.monitors.arguments import Claims, start_monitors, with_claims
from irls.execute.monitors.budget import Account
from irls.execute.monitors.frames import without_frame
from irls.execute.monitors.noalias import RELOCATION
from irls.execute.monitors.uses import INERT
from irls.execute.translation.source import Source
from irls.ir.constants import Global, Null, Poison, Undef
from irls.ir.effects import Access, Effects
from irls.ir.function import Block, Parameter
from irls.ir.instructions import Alloca, CallBase, Instruction, Load, MemoryAccess, calls_intrinsic
from irls.ir.layout import UnsizedError
from irls.ir.types import PointerType
from irls.ir.values import Value
from irls.semantics.accesses import allowed_through
from irls.semantics.calls import Captures, forbids_callers_frame
from irls.support.caches import kept

# A function's parameters


def start_for_parameters(source: Source) -> bool:
    """Emit the start of their monitors, as the local `monitors`. Return whether there are any."""
    claims, conditions = list[Claims](), list[str]()
    for each in _unconfirmed(source):
        overlaps = _overlaps(source, source.function.parameters[each.position], each.is_noalias)
        if each := each._replace(is_noalias=overlaps != []):
            claims.append(each)
            is_certain = overlaps is None or each._replace(is_noalias=False)
            conditions += ["True"] if is_certain else overlaps or []
    if not claims:
        return False
    account = Account(source.machine.monitors.budget)
    start = source.name(partial(start_monitors, source.machine, claims, account))
    listed = source.listed(source.function.parameters)
    started = f"monitors, {listed} = {start}({listed})"
    source.add("monitors = None")
    with source.under(f"if {account.is_due}"):
        if "True" not in conditions:
            condition = " or ".join(dict.fromkeys(conditions))
            source.add_with_fallback([f"_ = {condition}"], "_ = True")
            started = f"if _: {started}"
        source.add(started)
    return True


def _unconfirmed(source: Source) -> Iterator[Claims]:
    effects = source.attributes.memory
    for each in source.function.parameters:
        if isinstance(each.type, PointerType) and "byval" not in each.attributes:
            name = f"{each.name} of {source.function.name}"
            if claims := Claims.of(each.index, name, each, each.attributes, effects):
                usage = source.pointers.usage(each)
                if claims := claims.beyond(usage.accesses, usage.captures):
                    yield claims


def _overlaps(source: Source, parameter: Parameter, is_noalias: bool) -> list[str] | None:
    """Code for the conditions on entry under which another pointer could break a `noalias`.

    They compare objects. None means that the other pointers are not known on entry.
    """
    if not is_noalias or source.function.name.startswith(f"@{RELOCATION}"):
        return []
    accessed = _accessed(source)
    is_read_only = Access.WRITE not in source.pointers.usage(parameter).accesses
    own, conditions = source.variable(parameter), []
    for root, access in accessed.items():
        if root is parameter or (is_read_only and Access.WRITE not in access):
            continue
        if not isinstance(root, Parameter | Global):
            return None
        try:
            other = source.code(root)
        except (Fault, UnsizedError):  # The code that uses this global reports it, if that runs.
            return None
        # A pointer that is out of bounds holds a placeholder, whose size is negative.
        conditions += [f"{min(own, other)}[0] is {max(own, other)}[0]", f"{own}[0].size < 0"]
        conditions += [f"{other}[0].size < 0"] if root.is_local else []
    return conditions


@kept
def _accessed(source: Source) -> dict[Value | None, Access]:
    """How the function accesses memory that its caller may know, by the roots of the pointers."""
    found: dict[Value | None, Access] = {}
    for op in source.function.instructions:
        for root, access in source.pointers.accesses(op):
            is_copy = isinstance(root, Parameter) and "byval" in root.attributes
            if not (is_copy or isinstance(root, Alloca | Null | Undef | Poison)):
                found[root] = found.get(root, Access.NONE) | access
    return found


# Calls


def monitored_callee(source: Source, op: CallBase, callee: str) -> str:
    """Return the code for a callee, with the monitors of the call around it when they are due."""
    if calls_intrinsic(op, *INERT):
        return callee
    wrappers: list[tuple[Callable[..., object], str]] = []
    machine = source.machine
    if _limits_library(source, op):
        # What a model does to the heap and the streams hardly varies, so a few calls show it.
        account = Account(machine.monitors.budget, most=50)
        wrapper = source.name(partial(with_effects, machine, op, account))
        callee = f"({wrapper}({callee}) if {account.is_due} else {callee})"
    if claims := [*_claims_at_call(source, op)]:
        wrappers.append((partial(with_claims, machine, claims), ""))
    if forbids_callers_frame(op) and op in _reaching_frame(source):
        wrappers.append((partial(without_frame, machine, op), ", height"))
    if scopes.has_scopes(op):
        history = f"(history := history or {source.name(partial(scopes.History, machine))}())"
        wrappers.append((partial(scopes.with_scopes, machine, op), f", {history}"))
    if not wrappers:
        return callee
    account, wrapped = Account(machine.monitors.budget), callee
    for wrap, more in wrappers:
        wrapped = f"{source.name(partial(wrap, account))}({wrapped}{more})"
    return f"({wrapped} if {account.is_due} else {callee})"


def _claims_at_call(source: Source, op: CallBase) -> Iterator[Claims]:
    """The claims on the arguments that go beyond those of the callee's header."""
    module = source.machine.module
    for index, use in enumerate(op.argument_uses):
        own = use.attributes
        if not own or not isinstance(use.value.type, PointerType) or "byval" in own:
            continue
        name = f"argument {index + 1} of {op.callee_name or 'the call'}"
        if claims := Claims.of(index, name, use, own, Effects()):
            stated = module.parameter_attributes(op, index)
            accesses = allowed_through(stated) & module.callee_attributes(op).memory.arguments
            claims = claims.beyond(accesses, Captures.of(stated))
            if claims := claims._replace(is_noalias=claims.is_noalias and "noalias" not in stated):
                yield claims


def _limits_library(source: Source, op: CallBase) -> bool:
    """Whether a call of the library claims to leave alone something that a model may change."""
    module = source.machine.module
    callee = module.callee(op)
    if op.intrinsic or callee is None or callee.is_definition:
        return False
    effects = call_effects(op, module)
    return Access.WRITE not in effects.inaccessible or not (
        Access.WRITE in effects.arguments | effects.other
        or not any(isinstance(each.type, PointerType) for each in op.arguments)
    )


@kept
def _reaching_frame(source: Source) -> set[Instruction]:
    """The instructions at which a callee could have a pointer into the function's frame."""
    function = source.function
    objects: list[Parameter | Alloca] = [
        each for each in function.parameters if "byval" in each.attributes
    ]
    found, escapes = set[Instruction](), set[Instruction]()
    for op in function.instructions:
        if isinstance(op, Alloca) and op not in source.variables:
            objects.append(op)
        elif calls_intrinsic(op, "va_start"):
            escapes.add(op)
    for each in objects:
        usage = source.pointers.usage(each)
        found |= usage.receivers
        escapes |= usage.escapes
    return found.union(instructions_after(source.function, escapes))


# Alias scopes. Their `History` is the local `history`, once there is one.


@kept
def uses_scopes(source: Source) -> bool:
    return any(map(source.function.spells, ("!alias.scope", "!noalias")))


def record_scoped_access(source: Source, op: MemoryAccess, pointer: str) -> None:
    """Emit the recording of an access that has just been made. `pointer` is code."""
    if scopes.has_scopes(op) and (size := source.shapes[op.accessed_type].size):
        account = _account(source, op.block)
        access = Access.READ if isinstance(op, Load) else Access.WRITE
        record = partial(scopes.record_access, source.machine, op, size, access, account)
        source.add(f"if {account.is_due}: history = {source.name(record)}(history, {pointer})")


@kept
def _account(source: Source, _: Block) -> Account:
    """A block's accesses share their turns, since it takes two to break a claim."""
    return Account(source.machine.monitors.budget)


def start_scope(source: Source, start: CallBase | Block) -> None:
    if uses_scopes(source):
        source.add(f"if history: history.start_instance({source.name(start)})")


def enter_block(source: Source, origin: Block, target: Block) -> None:
    if (
        origin is not target
        and uses_scopes(source)
        and scopes.is_vector_loop(target, source.machine)
    ):
        start_scope(source, target)
