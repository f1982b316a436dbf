"""The forms that an earlier LLVM wrote and today's rejects or misreads."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import irls.syntax
from irls.ir.module import Module
from irls.ir.old_debug_forms import old_debug_forms
from irls.ir.operation import Operation, read_operand
from irls.ir.types import (
    TYPE_RULES,
    FunctionType,
    PointerType,
    Type,
    TypeTable,
    read_type,
    scalar,
)
from irls.support.patterns import regex
from irls.syntax.grammar import Grammar
from irls.syntax.tree import Node, Statement

#: The opcodes that a constant expression may still have.
CONSTANT_OPCODES = frozenset(
    {
        *("add", "sub", "xor", "getelementptr", "extractelement", "insertelement", "shufflevector"),
        *("trunc", "ptrtoint", "ptrtoaddr", "inttoptr", "bitcast", "addrspacecast"),
    }
)
#: The parameter attributes that once took their type from the pointer.
TYPED_ATTRIBUTES = {"byval": "12", "sret": "12", "inalloca": "13"}
OLD_LINKAGES = {
    "linker_private": "private",
    "linker_private_weak": "private",
    "linkonce_odr_auto_hide": "linkonce_odr",
}
#: In a data layout. DXIL, which is LLVM 3.7's IR, aligns a byte to four.
WIDE_BYTES = regex(r'(?<=[-"])i8:(?!8\b)[0-9]+(?::[0-9]+)?(?=[-"])')

_OLD_RULES = {
    "deplibs": ("'deplibs'", "3.7"),
    "unnamed_variable": ("a global without a name or number", "3.7"),
    "bare_comdat": ("a comdat without parentheses", "3.7"),
    "early_volatile": ("'volatile' before the opcode", "3.7"),
    "personality": ("a personality on a landingpad", "3.7"),
    "metadata_prefix": ("a node with the type 'metadata'", "3.7"),
    "singlethread": ("'singlethread'", "5"),
}


class OldForm(NamedTuple):
    node: Node
    description: str
    #: A release of LLVM that no longer writes it.
    gone_in: str


@cache
def old_grammar() -> Grammar:
    return Grammar(Path(irls.syntax.__file__).with_name("old_llvm.lark"))


def old_forms(statement: Statement, module: Module) -> Iterator[OldForm]:
    """Those of a statement that `old_grammar` has read."""
    if statement.fault:
        return
    tree, types = statement.tree, module.types
    for rule, (description, release) in _OLD_RULES.items():
        yield from (OldForm(node, description, release) for node in tree.descendants(rule))
    for node in lacking_types(statement):
        is_old_alias = node.rule == "alias" and bool(node.descendants("typed_pointer"))
        if is_old_alias or address_pointee(statement, node, types):
            word = node.child("ALIAS") or node
            what = f"'{statement.token(word)}' without an explicit type"
            yield OldForm(_first_token(word), what, "3.8" if node.rule == "alias" else "3.7")
    if (call := call_of(statement)) and states_callee_type(call, callee_type(call, module), types):
        yield OldForm(type_node(call.node), "a call that states its callee's pointer type", "3.7")
    for node in removed_expressions(statement, tree):
        yield OldForm(_first_token(node), f"the constant expression '{statement.token(node)}'", "")
    for node in tree.descendants("inrange"):
        if node.first == node.last:
            yield OldForm(node, "'inrange' on an index", "19")
    for owner, node in bare_attributes(statement):
        if pointee(read_type(statement, owner.children[0]), types):
            name = statement.token(node)
            yield OldForm(node, f"'{name}' without a type", TYPED_ATTRIBUTES[name])
    for node in tree.descendants("simple_type"):
        if statement.token(node) == "x86_mmx":
            yield OldForm(node, "the type x86_mmx", "20")
    for node in tree.each("attribute"):
        if statement.token(node) in OLD_LINKAGES:
            yield OldForm(node, f"the linkage '{statement.token(node)}'", "3.7")
    yield from (OldForm(*form) for form in old_debug_forms(statement))
    if layout := layout_with_wide_bytes(statement):
        yield OldForm(layout, "a layout that aligns i8 to more than a byte, as DXIL's does,", "")


def layout_with_wide_bytes(statement: Statement) -> Node | None:
    is_layout = statement.rule == "module_property" and statement.tokens[1] == "datalayout"
    is_wide = is_layout and WIDE_BYTES.search(statement.tokens[-1])
    return statement.tree.children[-1] if is_wide else None


def _first_token(node: Node) -> Node:
    return Node(node.rule, node.first, node.first)


def type_node(parent: Node) -> Node:
    node = parent.child(*TYPE_RULES)
    assert node
    return node


def pointee(type_: Type, types: TypeTable) -> Type | None:
    """What a typed pointer, or each in a vector of them, points to."""
    pointer = types.resolve(scalar(types.resolve(type_)))
    return pointer.pointee if isinstance(pointer, PointerType) else None


def address_pointee(statement: Statement, node: Node, types: TypeTable) -> Type | None:
    """What the first operand of an operation points to."""
    operand = node.child("operand")
    return pointee(read_operand(statement, operand).type, types) if operand else None


def lacking_types(statement: Statement) -> Iterator[Node]:
    """The loads, GEPs and aliases that leave it to their pointer to say what it points to."""
    tree = statement.tree
    if tree.rule == "alias" and not tree.child(*TYPE_RULES):
        yield tree
    for node in (*tree.descendants("operation"), *tree.descendants("expression")):
        opcode = statement.tokens[node.first + (node.children[0].rule == "early_volatile")]
        if opcode in ("load", "getelementptr") and not node.child(*TYPE_RULES):
            yield node


def removed_expressions(statement: Statement, node: Node) -> list[Node]:
    expressions = node.descendants("expression")
    return [each for each in expressions if statement.token(each) not in CONSTANT_OPCODES]


def bare_attributes(statement: Statement) -> Iterator[tuple[Node, Node]]:
    """Each `byval` and the like that names no type, after its parameter or argument."""
    if TYPED_ATTRIBUTES.keys().isdisjoint(statement.tokens):
        return
    for owner in (*statement.tree.descendants("parameter"), *statement.tree.descendants("operand")):
        for node in owner.each("attribute"):
            if node.first == node.last and statement.token(node) in TYPED_ATTRIBUTES:
                yield owner, node


# Calls. Before 3.7 `call void ()* @f()` calls a `void ()`; since then it returns a `void ()*`.


def call_of(statement: Statement) -> Operation | None:
    node = statement.tree.child("operation")
    return Operation(statement, node) if node and node.child("arguments") else None


def callee_type(call: Operation, module: Module) -> Type | None:
    """The function type of a callee that is a constant."""
    if function := module.function(call.callee_name):
        return function.function_type
    cast = call.callee.expression
    return pointee(cast.stated_type, module.types) if cast and cast.stated_type else None


def stated_function(call: Operation, types: TypeTable) -> FunctionType | None:
    """The function type to which a call's own type points."""
    target = call.stated_type and pointee(call.stated_type, types)
    function = target and types.resolve(target)
    return function if isinstance(function, FunctionType) else None


def states_callee_type(call: Operation, callee: Type | None, types: TypeTable) -> bool:
    """Whether a call is known to state the type of its callee, and not that of its result."""
    stated = stated_function(call, types)
    if stated is None or callee is None:
        return False
    return _depth(stated, types) == _depth(types.resolve(callee), types)


def _depth(function: Type, types: TypeTable) -> int:
    """How many functions there are in "a function that returns a pointer to a function ..."."""
    depth = 0
    while isinstance(function, FunctionType) and depth < 100:  # Names can form a cycle.
        function = types.resolve(pointee(function.result, types) or function.result)
        depth += 1
    return depth
