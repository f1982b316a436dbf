"""Supplies what a pasted function lacks: declarations, types, attribute groups and metadata."""

import re
from collections.abc import Iterator
from itertools import takewhile

from irls.analysis.library import contradicts_library, has_library_name
from irls.ide.fixes.base import Fix, Problem
from irls.ide.fixes.library import Taken, as_library_function
from irls.ide.fixes.spelling import names_alike
from irls.ide.fixes.structs import guess_struct
from irls.ir.attributes import Attributes
from irls.ir.function import Function, per_function
from irls.ir.instructions import CallBase, Gep, MemoryAccess, Use, calls_intrinsic
from irls.ir.module import Module
from irls.ir.operation import Operand, Operation, read_operation
from irls.ir.types import FunctionType, PointerType, Type
from irls.ir.uses import module_level_uses
from irls.syntax.names import canonical
from irls.syntax.outline import Entity, Kind, Place
from irls.syntax.spelling import near_misses
from irls.syntax.statements import parse_statements
from irls.syntax.text import Edit, Span, abbreviate
from irls.syntax.tree import Node, Statement

# The attributes that change how a value is passed, which a call and its callee must agree on.
_ABI = (
    "zeroext",
    "signext",
    "inreg",
    "byval",
    "sret",
    "inalloca",
    "nest",
    "swiftself",
    "swifterror",
)
_COMMENTS_ABOVE = re.compile(r"(?:^[ \t]*;.*\n)++\Z", re.MULTILINE)


def missing_declaration(problem: Problem) -> Iterator[Fix]:
    name = canonical(problem.place.text)
    if name[0] == "%" and not problem.is_about_a_type:
        return
    entity = problem.place.entity
    if name[0] in "!#" and entity.kind is not Kind.METADATA:
        if edits := list(_removals(problem, entity, {name})):
            yield Fix(f"Remove the uses of {name} from {entity.name}", edits)
    elif name[0] != "@" or _is_used_as_pointer(problem):
        for text, call_edits in _choices(problem, name, {}):
            edits = [_insertion(problem, entity, [text]), *call_edits]
            is_reading = not call_edits and _follows_from_calls(problem, name, text)
            yield Fix(f"Add '{abbreviate(text, 80)}'", edits, is_reading)


def _is_used_as_pointer(problem: Problem) -> bool:
    """No declaration makes `add i32 @g, 1` right."""
    operand = problem.operand
    if operand is None or operand.kind != "global":
        return True
    return isinstance(problem.module.types.resolve(operand.type), PointerType)


def _follows_from_calls(problem: Problem, name: str, definition: str) -> bool:
    """Calls that agree spell their callee's type. A variable's uses do not spell its own."""
    declared = Module.of(definition).function(name)
    calls = _calls(_uses(name, problem.module)) if declared else []
    if not declared or {call.function_type for call in calls} != {declared.function_type}:
        return False
    if len(set(map(_passing, calls))) > 1 or contradicts_library(declared):
        return False
    may_be_intrinsic = "." in name and near_misses(name.partition(".")[0], ["@llvm"], most=2)
    return has_library_name(declared) or not (may_be_intrinsic or names_alike(problem))


def _passing(call: CallBase) -> tuple[str, ...]:
    """Its convention, and the ABI attributes of its result and its fixed arguments."""
    fixed = call.argument_uses[: len(call.function_type.parameters)]
    values = call.result_attributes, *(each.attributes for each in fixed)
    return call.convention, *(" ".join(_abi(each)) for each in values)


def everything_missing(problem: Problem, entities: list[Entity]) -> Iterator[Fix]:
    """One fix for all that these entities lack, unless that is a single thing."""
    module = problem.module
    lacking = {entity: list(_missing_names(entity, module)) for entity in entities}
    names = list(dict.fromkeys(name for each in lacking.values() for name in each))
    if len(names) < 2:
        return
    kept = [name for name in names if name[0] not in "!#"]
    edits: list[Edit] = []
    for entity, own in lacking.items():
        if entity.kind is Kind.METADATA:
            kept += [name for name in own if name[0] == "!" and name not in kept]
        else:
            edits += _removals(problem, entity, {name for name in own if name[0] in "!#"})
    if kept:
        # A type must be defined before an instruction needs its size.
        kept.sort(key=lambda name: name[0] != "%")
        taken: Taken = {}
        supplied = [_choices(problem, name, taken)[0] for name in kept]
        edits.insert(0, _insertion(problem, entities[0], [text for text, _ in supplied]))
        edits += [edit for _, call_edits in supplied for edit in call_edits]
    yield Fix(f"Declare or drop all {len(names)} names that are missing", edits)


def _missing_names(entity: Entity, module: Module) -> Iterator[str]:
    for _, statement in parse_statements(entity.text):
        names = [name for name, _ in module_level_uses(statement)]
        names += [canonical(statement.token(node)) for node in statement.tree.descendants("GROUP")]
        if entity.name and "comdat" in statement.tokens and not statement.fault:
            is_bare = not statement.tree.descendants("COMDAT_NAME")
            if is_bare:
                names.append(f"${entity.name[1:]}")
        # LLVM declares intrinsics itself.
        yield from (n for n in names if not module.entity(n) and not n.startswith("@llvm."))


def _insertion(problem: Problem, entity: Entity, texts: list[str]) -> Edit:
    """Above an entity and the comments that introduce it."""
    source = problem.module.source
    index, start = source.index_of(entity), source.start_of(entity)
    if index and source.entities[index - 1].kind is not Kind.PREAMBLE:
        comments = _COMMENTS_ABOVE.search(source.entities[index - 1].text[-2000:])
        start -= len(comments[0]) if comments else 0
    margin = entity.text[: len(entity.text) - len(entity.text.lstrip(" \t"))]
    lines = "".join(f"{margin}{text}{source.newline}" for text in texts)
    return Edit(start, start, lines + (source.newline if entity.kind is Kind.DEFINE else ""))


# What can be inferred


def _choices(problem: Problem, name: str, taken: Taken) -> list[tuple[str, list[Edit]]]:
    """The ways to define or declare a name, each with its edits of calls, the safest first."""
    uses = _uses(name, problem.module) if name[0] == "@" else []
    calls = _calls(uses)
    may_be_function = name[0] == "@" and (calls or not any(map(_held_type, uses)))
    known = as_library_function(problem, name, calls, taken) if may_be_function else None
    choices: list[tuple[str, list[Edit]]] = []
    if known is None or not known.is_certain:
        choices.append((_definition(name, problem.module), []))
    if known:
        declaration = _declaration(name, known.type, calls[0].syntax if calls else None)
        choices.append((declaration, known.edits))
    return choices


def _definition(name: str, module: Module) -> str:
    if name[0] == "$":
        return f"{name} = comdat any"
    if name[0] == "!":
        return f"{name} = !{{}}"
    if name[0] == "%":
        return f"{name} = type {guess_struct(name, module)} ; guessed from its uses"
    uses = _uses(name, module)
    if calls := _calls(uses):
        return _inferred_declaration(name, calls)
    if any(_is_personality(name, function) for function in _mentioning(name, module)):
        return f"declare i32 {name}(...)"
    return _variable(name, uses)


def _mentioning(name: str, module: Module) -> list[Function]:
    return [f for entity in module.mentions(name) if (f := module.function_of(entity))]


def _uses(name: str, module: Module) -> list[Use]:
    return [use for f in _mentioning(name, module) for use in _global_uses(f).get(name, ())]


def _calls(uses: list[Use]) -> list[CallBase]:
    return [use.user for use in uses if use.is_callee and isinstance(use.user, CallBase)]


@per_function
def _global_uses(function: Function) -> dict[str | None, list[Use]]:
    uses: dict[str | None, list[Use]] = {}
    for user in function.instructions:
        for position, operand in enumerate(user.syntax.operands):
            if operand.kind == "global":
                uses.setdefault(operand.name, []).append(Use(user, position))
    return uses


def _is_personality(name: str, function: Function) -> bool:
    personality = function.data.get("personality")
    return personality is not None and name in personality.globals


def _inferred_declaration(name: str, calls: list[CallBase]) -> str:
    """If the calls pass different arguments, what they share is followed by `...`."""
    op = next((call.syntax for call in calls if call.syntax.function_type.vararg), calls[0].syntax)
    signatures = {call.syntax.function_type.parameters for call in calls}
    shared = takewhile(lambda types: len(set(types)) == 1, zip(*signatures, strict=False))
    is_variadic = op.function_type.vararg or len(signatures) > 1
    type_ = FunctionType(op.function_type.result, tuple(each[0] for each in shared), is_variadic)
    return _declaration(name, type_, op)


def _declaration(name: str, type_: FunctionType, call: Operation | None) -> str:
    """The convention, the ABI attributes and the address space are those of the call."""
    parameters = [str(each) for each in type_.parameters]
    before, after = [], []
    if call:
        for index, argument in enumerate(call.arguments[: len(parameters)]):
            parameters[index] = " ".join([parameters[index], *_abi(argument.attributes)])
        before, after = _abi(call.leading_attributes), _address_space(call.callee)
        if (convention := call.leading_attributes.calling_convention) != "ccc":
            before.insert(0, convention)
    if type_.vararg:
        parameters.append("...")
    header = f"{type_.result} {name}({', '.join(parameters)})"
    return " ".join(["declare", *before, header, *after])


def _abi(attributes: Attributes) -> list[str]:
    return [str(each) for each in attributes.values() if each.name in _ABI]


def _address_space(pointer: Operand) -> list[str]:
    space = pointer.type.address_space if isinstance(pointer.type, PointerType) else 0
    return [f"addrspace({space})"] if space else []


def _held_type(use: Use) -> Type | None:
    match use.user:
        case MemoryAccess(accessed_type=held) if use.is_address:
            return held
        case Gep(source_type=held):
            return held
    return None


def _variable(name: str, uses: list[Use]) -> str:
    words = [name, "= external"]
    if any(calls_intrinsic(user, "threadlocal") for user, _ in uses):
        words.append("thread_local")
    words += _address_space(uses[0].syntax) if uses else []
    return " ".join([*words, "global", str(next(filter(None, map(_held_type, uses)), "i8"))])


# What cannot


def _removals(problem: Problem, entity: Entity, names: set[str]) -> Iterator[Edit]:
    """Take out attribute groups and attachments, and the statements that are only metadata."""
    for offset, statement in parse_statements(entity.text) if names else ():
        tree = statement.tree
        if _is_only_metadata(statement) and _names_any(statement, tree, names):
            yield problem.remove(Place(entity, offset, offset + len(statement.text)))
            continue
        for node in (*tree.descendants("GROUP"), *tree.each("attachment")):
            if not statement.fault and _names_any(statement, node, names):
                before = node.first - 1 - (statement.tokens[node.first - 1] == ",")
                span = Span(statement.token_span(before).end, statement.span(node).end)
                yield problem.replace(entity.place(span.shifted(offset)), "")


def _is_only_metadata(statement: Statement) -> bool:
    if statement.rule != "instruction":
        return statement.rule == "record"
    callee = read_operation(statement).callee_name or ""
    return callee.startswith(("@llvm.dbg.", "@llvm.experimental.noalias.scope.decl"))


def _names_any(statement: Statement, node: Node, names: set[str]) -> bool:
    return any(
        canonical(token) in names
        for token in statement.tokens[node.first : node.last + 1]
        if token[0] in "!#" and len(token) > 1
    )
