"""Document symbols, folding and the call hierarchy."""

from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

from lsprotocol import types as lsp

from irls.ide.navigation.calls import Calls, function_at, incoming_calls, outgoing_calls
from irls.ide.navigation.structure import Symbol, blocks, folds, symbol_of, symbols
from irls.ide.wording.demangling import demangled
from irls.ir.function import Function
from irls.ir.module import Module
from irls.server.core import Server
from irls.server.view import View
from irls.syntax.outline import Entity, Kind
from irls.syntax.source import Position

SYMBOL_KINDS = {
    Kind.DEFINE: lsp.SymbolKind.Function,
    Kind.DECLARE: lsp.SymbolKind.Function,
    Kind.GLOBAL: lsp.SymbolKind.Variable,
    Kind.TYPE: lsp.SymbolKind.Struct,
    Kind.COMDAT: lsp.SymbolKind.Package,
    Kind.ATTRIBUTES: lsp.SymbolKind.Property,
    Kind.METADATA: lsp.SymbolKind.Object,
    None: lsp.SymbolKind.Key,
}

_CallsOf = Callable[[Function, Module], Calls]

#: Each entity's symbol, with where the entity started then.
_converted: WeakKeyDictionary[Entity, tuple[Position, lsp.DocumentSymbol]] = WeakKeyDictionary()


def register(server: Server) -> None:
    server.on_document(lsp.TEXT_DOCUMENT_DOCUMENT_SYMBOL, _document_symbols)
    server.on_document(lsp.TEXT_DOCUMENT_FOLDING_RANGE, _folding_ranges)
    server.on_document(lsp.TEXT_DOCUMENT_PREPARE_CALL_HIERARCHY, _prepare_hierarchy)

    def on_item(method: str, calls_of: _CallsOf, call: Callable[..., object]) -> None:
        async def answer(params: Any) -> object:
            view = server.view(params.item.uri)
            function = view.module.function(params.item.data or params.item.name) if view else None
            if view is None or function is None:
                return None
            return await server.in_thread(
                lambda: [
                    call(_item(view, other), [view.positions.range(place) for place in places])
                    for other, places in calls_of(function, view.module).items()
                ]
            )

        server.feature(method)(answer)

    on_item(lsp.CALL_HIERARCHY_INCOMING_CALLS, incoming_calls, lsp.CallHierarchyIncomingCall)
    on_item(lsp.CALL_HIERARCHY_OUTGOING_CALLS, outgoing_calls, lsp.CallHierarchyOutgoingCall)


def _document_symbols(
    view: View, _: lsp.DocumentSymbolParams
) -> list[lsp.DocumentSymbol] | list[lsp.SymbolInformation]:
    found = symbols(view.module)
    if view.client.nests_symbols:
        return [_top_level(view, symbol) for symbol in found]
    return [
        lsp.SymbolInformation(view.location(symbol.whole), symbol.name, _kind(view, symbol))
        for symbol in found
    ]


def _kind(view: View, symbol: Symbol) -> lsp.SymbolKind:
    return view.client.symbol_kind(SYMBOL_KINDS[symbol.kind])


def _top_level(view: View, symbol: Symbol) -> lsp.DocumentSymbol:
    """Most edits add no line, and so move no other symbol."""
    source, entity = view.module.source, symbol.whole.entity
    if symbol.kind is Kind.METADATA:
        return _nested(view, symbol)
    start = source.position(source.start_of(entity))
    known = _converted.get(entity)
    if known is None or known[0] != start or start.column:
        known = _converted[entity] = start, _nested(view, symbol)
    return known[1]


def _nested(view: View, symbol: Symbol) -> lsp.DocumentSymbol:
    inner = blocks(symbol.whole.entity) if symbol.kind else ()
    return lsp.DocumentSymbol(
        name=symbol.name,
        kind=_kind(view, symbol),
        range=view.positions.range(symbol.whole),
        selection_range=view.positions.range(symbol.name_place),
        detail=demangled(symbol.name) if symbol.kind is not Kind.COMDAT else None,
        children=[_nested(view, block) for block in inner] or None,
    )


def _folding_ranges(view: View, _: lsp.FoldingRangeParams) -> list[lsp.FoldingRange]:
    kinds = lsp.FoldingRangeKind
    return [
        lsp.FoldingRange(first, last, kind=kinds.Comment if is_comment else kinds.Region)
        for first, last, is_comment in folds(view.module)
    ]


def _prepare_hierarchy(
    view: View, params: lsp.CallHierarchyPrepareParams
) -> list[lsp.CallHierarchyItem] | None:
    function = function_at(view.module, view.positions.offset(params.position))
    return [_item(view, function.entity)] if function and function.entity.name else None


def _item(view: View, entity: Entity) -> lsp.CallHierarchyItem:
    symbol = symbol_of(entity)
    return lsp.CallHierarchyItem(
        name=symbol.name,
        kind=SYMBOL_KINDS[symbol.kind],
        uri=view.uri,
        range=view.positions.range(symbol.whole),
        selection_range=view.positions.range(symbol.name_place),
        detail=demangled(symbol.name),
        data=symbol.name,
    )
