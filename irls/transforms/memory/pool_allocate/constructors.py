"""Adds a function that runs before all of the program's own code."""

from collections.abc import Sequence

from irls.ir.module import Module
from irls.ir.symbol import Variable
from irls.ir.types import TYPE_RULES, ArrayType
from irls.rewrite.rewriter import Rewriter
from irls.syntax.outline import Entity, Kind

_LIST = "@llvm.global_ctors"
_ENTRY_TYPE = "{ i32, ptr, ptr }"


def add_constructor(
    base: str, body: Sequence[str], variables: Sequence[str], rewriter: Rewriter
) -> None:
    """`variables` are the definitions of the globals that it sets up."""
    module = rewriter.module
    name = rewriter.fresh_global(base)
    draft = rewriter.add_function(f"define internal void {name}() {{", [*module.definitions][-1])
    block = draft.add_block(draft.fresh("%entry"))
    for text in (*body, "ret void"):
        block.append(text)

    anchor = _end_of_globals(module)
    for text in variables:
        rewriter.add(text, anchor)
    entry = f"{{ i32 0, ptr {name}, ptr null }}"
    if existing := module.variable(_LIST):
        _prepend(entry, existing, rewriter)
    else:
        definition = f"{_LIST} = appending global [1 x {_ENTRY_TYPE}] [{_ENTRY_TYPE} {entry}]"
        rewriter.add(definition, anchor)


def _end_of_globals(module: Module) -> Entity:
    variables = [each for each in module.entities if each.kind is Kind.GLOBAL]
    return variables[-1] if variables else [*module.functions][-1].entity


def _prepend(entry: str, constructors: Variable, rewriter: Rewriter) -> None:
    """Entries of one priority run in order, and the program may have its own of priority 0."""
    statement, initializer = constructors.statement, constructors.initializer
    array = constructors.stated_type and constructors.types.resolve(constructors.stated_type)
    node = statement.tree.child(*TYPE_RULES)
    assert isinstance(array, ArrayType)
    assert node
    assert initializer
    entries = [f"{array.element} {entry}", *(each.typed_text for each in initializer.elements)]
    span = statement.span(node)._replace(end=initializer.span.end)
    text = f"{ArrayType(len(entries), array.element)} [{', '.join(entries)}]"
    rewriter.replace(constructors.at(span), text)


def is_extensible(constructors: Variable) -> bool:
    """Whether an existing list of constructors is one that we can add to."""
    array = constructors.stated_type and constructors.types.resolve(constructors.stated_type)
    if not isinstance(array, ArrayType) or constructors.initializer is None:
        return False
    return str(constructors.types.resolve(array.element)) == _ENTRY_TYPE
