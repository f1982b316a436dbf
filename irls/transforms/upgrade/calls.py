"""The upgrades of a call: its type, `elementtype` attributes, and the labels of `callbr`."""

from collections.abc import Callable, Iterable, Mapping

from irls.ir.assembly import argument_constraints, is_indirect, takes_argument
from irls.ir.constants import InlineAsm, evaluate
from irls.ir.module import Module
from irls.ir.old_forms import (
    call_of,
    callee_type,
    pointee,
    stated_function,
    states_callee_type,
    type_node,
)
from irls.ir.operation import Operation
from irls.ir.types import FunctionType, Type, read_type
from irls.syntax.names import canonical
from irls.syntax.tree import Node, Statement
from irls.transforms.upgrade.splice import Splice, spell

#: The intrinsics that took a type from a pointer, with the index of that argument.
_ELEMENT_TYPE_ARGUMENTS = {
    "@llvm.aarch64.ldxr.": 0,
    "@llvm.aarch64.ldaxr.": 0,
    "@llvm.aarch64.stxr.": 1,
    "@llvm.aarch64.stlxr.": 1,
    "@llvm.arm.ldrex.": 0,
    "@llvm.arm.ldaex.": 0,
    "@llvm.arm.strex.": 1,
    "@llvm.arm.stlex.": 1,
    "@llvm.preserve.array.access.index.": 0,
    "@llvm.preserve.struct.access.index.": 0,
    "@llvm.experimental.gc.statepoint.": 2,
}


class Calls:
    """Upgrades the calls of one function, which it must be shown in order."""

    def __init__(
        self,
        splices: Iterable[Splice],
        module: Module,
        aliases: Mapping[str | None, Type | None],
        is_before_3_7: Callable[[], bool],
    ) -> None:
        self._module = module
        self._aliases = aliases
        self._is_before_3_7 = is_before_3_7
        #: The values whose typed pointer is written out, which callees nearly always are.
        self._types: dict[str, Type | None] = {}
        for splice in splices:
            if call_of(splice.statement) is None:
                self._note_types(splice.statement)

    def upgrade(self, splice: Splice) -> None:
        statement = splice.statement
        if (call := call_of(statement)) is None:
            return
        result = call.type
        if function := self._function_behind_pointer(call):
            splice.replace(type_node(call.node), spell(function))
            result = function.result
        if name := statement.tree.child("RESULT"):
            self._types[canonical(statement.token(name))] = result
        _add_element_types(splice, call)
        if call.opcode == "callbr" and call.callee.kind == "asm":
            _turn_addresses_into_labels(splice, call)

    def _function_behind_pointer(self, call: Operation) -> FunctionType | None:
        """What a call calls, if it states the type of its callee as it had to before 3.7."""
        types = self._module.types
        if (function := stated_function(call, types)) is None:
            return None
        local = self._types.get(call.callee.name or "")
        callee = pointee(local, types) if local else self._aliases.get(call.callee.name)
        if callee := callee or callee_type(call, self._module):
            return function if states_callee_type(call, callee, types) else None
        return function if self._is_before_3_7() else None

    def _note_types(self, statement: Statement) -> None:
        tree = statement.tree
        for parameter in tree.descendants("parameter"):
            if name := parameter.child("LOCAL"):
                stated = read_type(statement, type_node(parameter))
                self._types[canonical(statement.token(name))] = stated
        node, name = tree.child("operation"), tree.child("RESULT")
        # Without a parenthesis or a type's name, it cannot make a pointer to a function.
        if node and name and (node.descendants("function_type") or node.descendants("named_type")):
            op = Operation(statement, node)
            result = op.result_type(self._module.types)
            if op.opcode == "load":
                result = result or pointee(op.operands[0].type, self._module.types)
            if op.opcode != "getelementptr":
                self._types[canonical(statement.token(name))] = result


def _assembly(splice: Splice, call: Operation) -> InlineAsm:
    assembly = evaluate(call.callee, splice.types)
    assert isinstance(assembly, InlineAsm)
    return assembly


def _add_element_types(splice: Splice, call: Operation) -> None:
    if call.callee.kind == "asm":
        wanted = [
            i
            for i, each in enumerate(argument_constraints(_assembly(splice, call)))
            if is_indirect(each)
        ]
    elif (name := (call.callee_name or "").replace('"', "")).startswith("@llvm."):
        wanted = [i for prefix, i in _ELEMENT_TYPE_ARGUMENTS.items() if name.startswith(prefix)]
    else:
        return
    for index, argument in enumerate(call.arguments):
        if index in wanted and "elementtype" not in argument.attributes:
            target = splice.spell_pointee(argument.type, argument.whole)
            splice.after(type_node(argument.whole), f" elementtype({target})")


def _turn_addresses_into_labels(splice: Splice, call: Operation) -> None:
    """Before LLVM 15, each indirect target was also an argument, as a `blockaddress`."""
    listed, count = _assembly(splice, call).constraints, len(call.targets) - 1
    addresses = [each for each in call.arguments if each.kind == "blockaddress"][-count:]
    if not count or len(addresses) < count or any(each.startswith("!") for each in listed):
        return
    positions = [index for index, each in enumerate(listed) if takes_argument(each)]
    gone = {each.node for each in addresses}
    for position, argument in zip(positions, call.arguments, strict=False):
        if argument.node in gone:
            listed[position] = "!i"
    last = call.callee.node.last
    splice.replace(Node("STRING", last, last), f'"{",".join(listed)}"')
    kept = (splice.text_of(each.whole) for each in call.arguments if each.node not in gone)
    splice.replace(call.node.each("arguments")[0], f"({', '.join(kept)})")
