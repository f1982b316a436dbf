"""Where a name is defined more than once, which definition each of its uses belongs to.

LLVM rejects such a file, so these rules say what its author most likely means.
"""

from collections.abc import Callable, Sequence
from typing import TypeVar

from irls.analysis.cfg import control_flow
from irls.analysis.dominators import dominators
from irls.ide.reading.cursor import Token, block_at
from irls.ide.reading.occurrences import is_definition
from irls.ide.reading.roles import Role, roles
from irls.ir.bindings import is_implicit
from irls.ir.function import Block, Definition, Function, Parameter
from irls.ir.instructions import Instruction, Item
from irls.ir.module import Module
from irls.ir.operation import Operand, read_operation
from irls.syntax.names import canonical
from irls.syntax.outline import Kind

T = TypeVar("T")


def _narrowed(candidates: Sequence[T], holds: Callable[[T], object]) -> Sequence[T]:
    """Those for which something holds, or all if it holds for none."""
    return [each for each in candidates if holds(each)] or candidates


# Globals, types, comdats and metadata nodes


def global_owners(tokens: Sequence[Token], module: Module) -> list[Token]:
    """For each occurrence of a name, in the order of the text, the token of its definition.

    A use belongs to the first definition. A later one takes over only if the one before it has
    been used in between, as when two modules are pasted into one file.
    """
    definitions = {each.entity: each for each in reversed(tokens) if is_definition(each)}
    # Uses mean a function's body rather than a declaration of it.
    bodies = _narrowed(
        list(filter(is_definition, tokens)), lambda each: each.entity.kind is not Kind.DECLARE
    )
    owners: list[Token] = []
    current, is_used = bodies[0], False
    for token in tokens:
        if is_definition(token):
            if is_used and token in bodies:
                current, is_used = token, False
            owners.append(token)
        elif token.entity in definitions and token.entity.kind is not Kind.METADATA:
            owners.append(definitions[token.entity])
        else:
            owners.append(_called(token, [current, *bodies], module))
            is_used = True
    return owners


def _called(use: Token, definitions: Sequence[Token], module: Module) -> Token:
    """The first whose type is that of the call. For any other use, it is simply the first."""
    if use.statement.rule != "instruction":
        return definitions[0]
    op = read_operation(use.statement)
    if not op.is_call or op.callee.node.first != use.at:
        return definitions[0]

    def fits(definition: Token) -> bool:
        function = module.function_of(definition.entity)
        return function is not None and function.function_type == op.function_type

    return _narrowed(definitions, fits)[0]


# Values and labels


def local_definitions(function: Function, name: str) -> list[Definition]:
    return [each for each in function.body.definitions if each.name == name]


def local_owner(token: Token, function: Function, definitions: Sequence[Definition]) -> Definition:
    """The one of a name's definitions that a token defines or uses."""
    place = token.place
    for each in definitions:
        if not is_implicit(each) and each.name_place == place:
            return each
    role = roles(token.statement.tree)[token.at]
    is_label = role in (Role.BLOCK, Role.FOREIGN_BLOCK) or token.neighbour(-1) == "label"
    candidates = _narrowed(definitions, lambda each: isinstance(each, Block) == is_label)
    # A line that was inserted without a number does not take over another's uses.
    candidates = _narrowed(candidates, lambda each: not is_implicit(each))
    block = block_at(function, place.start) if token.entity is function.entity else None
    user = (
        next((each for each in block.items if each.offset == token.base), None) if block else None
    )
    if user is None or role is Role.FOREIGN_BLOCK or len(candidates) == 1:
        return candidates[0]
    blocks = [each for each in candidates if isinstance(each, Block)]
    if not blocks:
        return _value(token, user, candidates)
    if isinstance(user, Instruction) and user.opcode == "phi":
        labels = [each for each in user.syntax.targets if each.name == blocks[0].name]
        return predecessor(user.block, blocks, sum(each.node.first < token.at for each in labels))
    return _target(user.block, blocks)


def _value(token: Token, user: Item, candidates: Sequence[Definition]) -> Definition:
    """The closest definition of the right type that dominates the use, or else the one above."""
    function = user.function
    block, offset = user.block, user.offset
    if operand := _operand(token, user):
        same = function.types.same
        candidates = _narrowed(candidates, lambda each: same(each.type, operand.type))
    if operand and isinstance(user, Instruction) and user.opcode == "phi":
        # A phi uses its value at the end of the incoming block.
        label = user.syntax.targets[user.syntax.operands.index(operand)]
        sources = [each for each in function.blocks if each.name == label.name and each.items]
        if sources:
            labels = [each for each in user.syntax.targets if each.name == label.name]
            block = predecessor(user.block, sources, labels.index(label))
            offset = block.items[-1].offset + 1
    tree = dominators(function)

    def precedes(value: Definition, block: Block, offset: int) -> bool:
        if not isinstance(value, Item):
            return True
        if value.block is block or not control_flow(function).is_reachable(block):
            return value.offset < offset
        return tree.dominates(value.block, block)

    available = [each for each in candidates if precedes(each, block, offset)]
    if not available:
        above = [each for each in candidates if each.place.start < offset]
        return above[-1] if above else candidates[0]
    closest = available[0]
    for each in available[1:]:
        if not isinstance(each, Parameter | Block) and precedes(closest, each.block, each.offset):
            closest = each
    return closest


def _operand(token: Token, user: Item) -> Operand | None:
    operands = user.syntax.operands if isinstance(user, Instruction) else []
    return next((each for each in operands if each.node.first == token.at), None)


def _branches_to(source: Block, name: str) -> bool:
    return source.terminator is not None and name in map(canonical, source.terminator.labels)


def _target(source: Block, namesakes: Sequence[Block]) -> Block:
    """The block that a branch goes to. It goes forward, unless something shows that it loops."""
    candidates = _narrowed(
        namesakes, lambda each: any(source.name in phi.labels for phi in each.phis)
    )
    above = [each for each in candidates if each.offset <= source.offset]
    below = [each for each in candidates if each.offset > source.offset]
    if not above or not below:
        return above[-1] if above else below[0]
    branches = [each for each in source.function.blocks if _branches_to(each, below[0].name)]
    # If the last of them heads a loop, the others are likely to be copies of that loop.
    are_loops = any(each.offset >= namesakes[-1].offset for each in branches)
    is_last_way_in = not any(source.offset < each.offset < below[0].offset for each in branches)
    return above[-1] if (are_loops or source is above[-1]) and not is_last_way_in else below[0]


def predecessor(block: Block, namesakes: Sequence[Block], index: int) -> Block:
    """The block that a phi or a `; preds =` comment means, when it has named it `index` times."""
    targets = [each for each in block.function.blocks if each.name == block.name]
    sources = _narrowed(
        namesakes, lambda each: _branches_to(each, block.name) and _target(each, targets) is block
    )
    return sources[min(index, len(sources) - 1)]
