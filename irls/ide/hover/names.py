"""What hover says of a name, and of a debug location."""

from collections.abc import Iterable, Iterator

from irls.analysis.cfg import control_flow
from irls.analysis.dominators import dominators
from irls.ide.navigation.sources import described_node, source_lines
from irls.ide.reading.cursor import Token, token_in
from irls.ide.reading.occurrences import Referent, definition_of
from irls.ide.wording.demangling import demangled
from irls.ide.wording.markdown import code, code_block
from irls.ir.function import Block, Parameter
from irls.ir.instructions import Item
from irls.ir.metadata import MetadataNode
from irls.ir.module import Module
from irls.syntax.outline import Entity, Kind, Place

_LONGEST = 1000  # Characters of one definition.
_LARGE_CONSTANT = 20_000  # Characters.
_MOST = 8  # Blocks, nodes or inlined calls in one list.


def describe(referent: Referent, module: Module) -> Iterator[str]:
    """Paragraphs of Markdown."""
    value = referent.value
    if isinstance(value, Block):
        yield from _block(value)
    elif value:
        yield from _value(value, module)
    elif not referent.function:
        yield from _module_level(referent, module)


def describe_location(token: Token, module: Module) -> Iterator[str]:
    return _source(described_node(token, module))


def _value(value: Parameter | Item, module: Module) -> Iterator[str]:
    yield code_block(_clipped(value.place.text))
    typed = code(_clipped(f"{value.type} {value.name}" if value.type else f"{value.name}"))
    if isinstance(value, Parameter):
        yield f"{typed} is parameter {value.index + 1} of {code(value.function.name)}."
    else:
        line = module.source.position_of(value.place).line + 1
        yield f"{typed} is defined in {code(value.block.name)}, on line {line}."


def _block(block: Block) -> Iterator[str]:
    cfg = control_flow(block.function)
    if block is block.function.blocks[0]:
        title, dominator = "Entry block", None
    else:
        title, dominator = "Block", dominators(block.function).immediate.get(block)
    remark = "" if cfg.is_reachable(block) else ", which no path from the entry reaches"
    yield f"{title} {code(block.name)}{remark}"
    facts = [
        f"- Predecessors: {_listed(cfg.predecessors[block])}",
        f"- Successors: {_listed(cfg.successors[block])}",
    ]
    if dominator:
        facts.append(f"- Immediate dominator: {code(dominator.name)}")
    yield "\n".join(facts)


def _listed(blocks: Iterable[Block]) -> str:
    distinct = list(dict.fromkeys(blocks))
    more = f" and {len(distinct) - _MOST} more" if len(distinct) > _MOST else ""
    return ", ".join(code(block.name) for block in distinct[:_MOST]) + more or "none"


def _module_level(referent: Referent, module: Module) -> Iterator[str]:
    if readable := demangled(referent.name):
        yield code_block(_clipped(readable), "cpp")
    if node := module.metadata(referent.name):
        # A tuple says little by itself, so show what it holds.
        held = dict.fromkeys(node.references if node.kind is None else ())
        names = [name for name in held if name != referent.name][:_MOST]
        nodes = [node, *filter(None, map(module.metadata, names))]
        yield code_block("\n".join(_clipped(each.statement.text) for each in nodes))
        yield from _source(node)
    elif place := definition_of(referent, module):
        yield code_block(_clipped(_statement_at(place).removesuffix("{").rstrip()))


def is_large_constant(entity: Entity) -> bool:
    return entity.kind is Kind.GLOBAL and len(entity.text) > _LARGE_CONSTANT


def _statement_at(place: Place) -> str:
    if is_large_constant(place.entity):
        return place.entity.text[: _LONGEST + 1].lstrip()
    token = token_in(place.entity, place.start)
    return token.statement.text if token else place.text


def _source(node: MetadataNode | None) -> Iterator[str]:
    places = [
        code(_clipped(str(line))) + (f" in {code(line.function)}" if line.function else "")
        for line in source_lines(node)
        if line.line
    ]
    if places:
        inlined = "".join(f"\n- inlined at {each}" for each in places[1 : _MOST + 1])
        yield f"Source: {places[0]}{inlined}"


def _clipped(text: str) -> str:
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]} ..."
