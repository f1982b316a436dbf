"""A graph in Graphviz's language. Nothing from the user's file can act as markup in it.

Block number N is the node `bN`. The colours suit a white page; a viewer with a theme of its own
goes by the `class` attributes, which Graphviz copies to SVG.
"""

import html
from collections.abc import Iterator

from irls.analysis.loops import Loop
from irls.ide.graph.model import Edge, Graph, Line, Node
from irls.syntax.text import abbreviate

#: Graphviz reads and lays out clusters recursively, so deeper loops get no frame of their own.
_DEEPEST_FRAME = 12
_LOOP_COLOUR, _SITE_COLOUR, _FAINT_COLOUR = "#2a6fc9", "#b35c00", "#888888"


def to_dot(graph: Graph) -> str:
    ids = {block: f"b{index}" for index, block in enumerate(graph.function.blocks)}
    lines = [
        "digraph cfg {",
        f"  label=<{_text(abbreviate(graph.name))}>",
        "  graph [labelloc=t, fontname=Courier, fontsize=13, ranksep=0.3, newrank=true]",
        '  node [shape=box, style="rounded,filled", fillcolor=white, margin="0.08,0.03",'
        " fontname=Courier, fontsize=11]",
        "  edge [fontname=Courier, fontsize=10, arrowsize=0.7]",
    ]
    framed: dict[Loop, list[str]] = {}
    frames: dict[Loop | None, Loop] = {}
    for loop in graph.loops:
        frames[loop] = loop if loop.depth <= _DEEPEST_FRAME else frames[loop.parent]
    for block, node in graph.nodes.items():
        lines.append(f"  {ids[block]} [id={ids[block]}, {_node(node)}]")
        if node.loop in frames:
            framed.setdefault(frames[node.loop], []).append(ids[block])
    for loop in graph.loops:
        if loop.parent is None:
            lines += _frame(loop, framed)
    for block, node in graph.nodes.items():
        lines += (f"  {ids[block]} -> {ids[edge.target]}{_edge(edge)}" for edge in node.edges)
    return "\n".join([*lines, "}\n"])


def _frame(loop: Loop, framed: dict[Loop, list[str]]) -> Iterator[str]:
    if members := framed.get(loop):
        indent = "  " * loop.depth
        yield f"{indent}subgraph cluster_{members[0]} {{"
        yield (
            f"{indent}  graph [class=loop, label=loop, labeljust=l, fontsize=10, style=rounded,"
            f' color="{_LOOP_COLOUR}", fontcolor="{_LOOP_COLOUR}"]'
        )
        yield f"{indent}  {' '.join(members)}"
        for inner in loop.children:
            yield from _frame(inner, framed)
        yield f"{indent}}}"


def _node(node: Node) -> str:
    classes = {
        "header": node.is_loop_header,
        "site": bool(node.sites),
        "unreachable": not node.is_reachable,
    }
    attributes = [f'class="{" ".join(["block", *filter(classes.get, classes)])}"']
    if not node.is_reachable:
        attributes.append(f'style="rounded,dashed", fontcolor="{_FAINT_COLOUR}"')
    elif node.sites or node.is_loop_header:
        attributes.append(f'color="{_SITE_COLOUR if node.sites else _LOOP_COLOUR}"')
    rows = [*_rows(node.heading, "<b>{}</b>"), *(row for each in node.lines for row in _rows(each))]
    if node.note:
        rows.append(f'<font color="{_FAINT_COLOUR}">{node.note}</font>')
    cells = "".join(f'\n    <tr><td align="left">{row}</td></tr>' for row in rows)
    table = f'<table border="0" cellspacing="0" cellpadding="1">{cells}</table>'
    return ", ".join([*attributes, f"label=<{table}>"])


def _rows(line: Line, style: str = "{}") -> Iterator[str]:
    yield style.format(_text(line.text))
    if line.sites:
        yield f'<font color="{_SITE_COLOUR}"><i>  ^ {", ".join(line.sites)}</i></font>'


def _edge(edge: Edge) -> str:
    attributes = [f"label=< {_text(edge.label)}>"] if edge.label else []
    if edge.is_back:
        attributes.append(f'class=back, color="{_LOOP_COLOUR}", penwidth=1.5')
    elif edge.label == "unwind":
        attributes.append("style=dashed")
    return f" [{', '.join(attributes)}]" if attributes else ""


def _text(text: str) -> str:
    shown = "".join(each if each.isprintable() else "\ufffd" for each in text)
    # Even in an HTML label, Graphviz takes a backslash as the start of an escape.
    return html.escape(shown, quote=False).replace("\\", "\\\\")
