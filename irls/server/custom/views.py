"""Requests of our own, for the graph, the sites and the solver: see docs/editors.md."""

from typing import Any

from lsprotocol import types as lsp

from irls.ide.graph.dot import to_dot
from irls.ide.graph.model import Node, graph_of
from irls.ide.graph.neighbours import neighbourhood
from irls.ide.reading.cursor import block_at
from irls.ir.function import Block
from irls.server.code_actions.lit_tests import note_outdating
from irls.server.code_actions.offers import site_data
from irls.server.core import Server
from irls.server.parameters import Json, answer, field, offset_of, optional
from irls.server.view import View
from irls.syntax.outline import Place
from irls.transforms.base import Site
from irls.transforms.engine import explain_refusal, find_sites
from irls.transforms.registry import TRANSFORMATIONS


def register(server: Server) -> None:
    answer(server, "irls/graph", _graph)
    answer(server, "irls/sites", _sites)

    @server.feature("irls/proveAgain")
    def prove_again(params: Any) -> None:
        server.prove_again(field(params, "textDocument.uri", str))


def _graph(view: View, params: Any) -> Json | None:
    entity, cursor, _ = view.module.source.place_at(offset_of(view, params))
    function = view.module.function_of(entity)
    if function is None or not function.is_definition:
        return None
    whole = Place(entity, 0, len(entity.text.rstrip()))
    graph = graph_of(function, view.query(view.module.source.span_of(whole)))
    indices = {block: index for index, block in enumerate(graph.nodes)}
    drawn, extra = graph, {}
    if optional(params, "neighbours", bool) and function.blocks:
        centre = block_at(function, cursor) or function.blocks[0]
        drawn, extra = neighbourhood(graph, centre), {"centre": indices[centre]}
    return extra | {
        "name": graph.name,
        "range": view.positions.range(whole),
        "dot": to_dot(drawn),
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
    action = lsp.CodeAction(site.title, kind=transformation.kind, data=data)
    note_outdating(view, action, ())
    return found | {"action": action}
