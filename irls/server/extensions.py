"""Requests of our own, for the graph and the list of sites: see docs/editors.md.

pygls hands over their parameters as named tuples, with the names that they have in JSON.
"""

from collections.abc import Callable
from typing import Any

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcInvalidParams

from irls.ide.graph.dot import to_dot
from irls.ide.graph.model import Node, graph_of
from irls.ir.function import Block
from irls.server.actions import site_data
from irls.server.core import Server
from irls.server.view import View
from irls.syntax.outline import Place
from irls.transforms.base import Site
from irls.transforms.engine import explain_refusal, find_sites
from irls.transforms.registry import TRANSFORMATIONS

Json = dict[str, Any]


def register(server: Server) -> None:
    answer(server, "irls/graph", _graph)
    answer(server, "irls/sites", _sites)


def answer(server: Server, method: str, handler: Callable[[View, Any], object]) -> None:
    """In a thread, and with null if the document is not open."""

    @server.feature(method)
    async def _(params: Any) -> object:
        view = server.view(field(params, "textDocument.uri", str))
        return await server.in_thread(lambda: handler(view, params)) if view else None


def field(params: Any, path: str, kind: type) -> Any:
    for name in path.split("."):
        params = getattr(params, name, None)
    if not isinstance(params, kind) or (isinstance(params, int) and params < 0):
        raise JsonRpcInvalidParams(f"{path} is missing or not valid")
    return params


def optional(params: Any, name: str, kind: type) -> Any:
    return None if getattr(params, name, None) is None else field(params, name, kind)


def offset_of(view: View, params: Any, path: str = "position") -> int:
    cursor = (field(params, f"{path}.{name}", int) for name in ("line", "character"))
    return view.positions.offset(lsp.Position(*cursor))


def _graph(view: View, params: Any) -> Json | None:
    entity = view.module.source.place_at(offset_of(view, params)).entity
    function = view.module.function_of(entity)
    if function is None or not function.is_definition:
        return None
    whole = Place(entity, 0, len(entity.text.rstrip()))
    graph = graph_of(function, view.query(view.module.source.span_of(whole)))
    indices = {block: index for index, block in enumerate(graph.nodes)}
    return {
        "name": graph.name,
        "range": view.positions.range(whole),
        "dot": to_dot(graph),
        "blocks": [_block(view, node, indices) for node in graph.nodes.values()],
    }


def _block(view: View, node: Node, indices: dict[Block, int]) -> Json:
    return {
        "name": node.heading.text,
        "range": view.positions.range(node.place),
        "edges": [
            {"target": indices[edge.target], "label": edge.label, "isBack": edge.is_back}
            for edge in node.edges
        ],
        "loopDepth": node.loop.depth if node.loop else 0,
        "isLoopHeader": node.is_loop_header,
        "isReachable": node.is_reachable,
        "sites": node.sites,
    }


def _sites(view: View, _: Any) -> list[Json]:
    sites = find_sites(TRANSFORMATIONS.values(), view.query(None))
    in_order = sorted(sites, key=lambda site: view.module.source.span_of(site.place))
    return [_site(view, site) for site in in_order]


def _site(view: View, site: Site) -> Json:
    transformation = site.transformation
    found: Json = {
        "transform": transformation.name,
        "title": site.title,
        "range": view.positions.range(site.place),
    }
    if transformation.category != "source" and site.place.entity.name:
        found["within"] = site.place.entity.name
    if site.refusal:
        return found | {"reason": explain_refusal(site.refusal, view.module)}
    data = site_data(view, site, view.module.source.span_of(site.place))
    return found | {"action": lsp.CodeAction(site.title, kind=transformation.kind, data=data)}
