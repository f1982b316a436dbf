from xml.etree import ElementTree

import pytest

from irls.ide.graph.dot import to_dot
from irls.ide.graph.model import graph_of
from irls.ir.module import Module
from irls.transforms.base import Query
from tests.helpers.ir import ir, query
from tests.helpers.tools import SAMPLES, clang_ir, irls, need, read, run

SVG = "{http://www.w3.org/2000/svg}"
NESTED = ir("""
    define void @f(i1 %c, i32 %k) personality ptr null {
    entry:
      br label %outer
    outer:
      br label %inner
    inner:
      br i1 %c, label %inner, label %latch
    latch:
      switch i32 %k, label %exit [ i32 1, label %outer
                                   i32 -2, label %outer ]
    exit:
      invoke void null() to label %done unwind label %pad
    pad:
      %caught = landingpad i8 cleanup
      unreachable
    done:
      ret void
    dead:
      br label %done
    }
""")


def graph(text, name="@f"):
    asked = query(text)
    return graph_of(asked.module.function(name), asked)


def drawn(dot):
    """The lines of text that Graphviz draws, by the title of their node, edge or frame."""
    done = run(need("dot"), "-Tsvg", stdin=dot)
    assert not done.stderr
    lines = {}
    for group in ElementTree.fromstring(done.stdout).iter(f"{SVG}g"):
        rows = {}
        for text in group.findall(f"{SVG}text"):
            rows[text.get("y")] = rows.get(text.get("y"), "") + text.text.replace("\xa0", " ")
        lines[group.findtext(f"{SVG}title")] = list(rows.values())
    return lines


def test_edges_say_when_they_are_taken():
    edges = [
        (block.name, edge.target.name, edge.label, edge.is_back)
        for block, node in graph(NESTED).nodes.items()
        for edge in node.edges
    ]
    assert edges == [
        ("%entry", "%outer", "", False),
        ("%outer", "%inner", "", False),
        ("%inner", "%inner", "true", True),
        ("%inner", "%latch", "false", False),
        ("%latch", "%exit", "default", False),
        ("%latch", "%outer", "1, -2", True),
        ("%exit", "%done", "", False),
        ("%exit", "%pad", "unwind", False),
        ("%dead", "%done", "", False),
    ]


def test_loops_are_nested_frames_and_dead_blocks_are_marked():
    dot = to_dot(graph(NESTED))
    frames = dot[dot.index("  subgraph") : dot.index("  b0 ->")].splitlines()
    assert [line for line in frames if "class=loop" not in line] == [
        "  subgraph cluster_b1 {",
        "    b1 b3",
        "    subgraph cluster_b2 {",
        "      b2",
        "    }",
        "  }",
    ]
    assert 'b7 [id=b7, class="block unreachable"' in dot
    assert drawn(dot)["cluster_b2"] == ["loop"]


def test_only_eligible_sites_are_marked():
    text = read(SAMPLES / "fold-phi.ll")
    for name, expected in (("@pick", ["%join"]), ("@pick_and_count", [])):
        nodes = graph(text, name).nodes
        assert [block.name for block, node in nodes.items() if "fold-phi" in node.sites] == expected


def test_a_long_block_keeps_its_ends_and_its_sites():
    filler = "".join(f"  %v{n} = add i32 %x, {n}, !note !0\n" for n in range(40))
    filler = filler.replace("%v20 = add i32 %x, 20", "%v20 = call i32 @g(ptr @f)")
    text = f"define i32 @f(i32 %x) {{\n{filler}  ret i32 %x\n}}\n!0 = !{{}}\n"
    (node,) = graph(
        text + "define i32 @g(ptr %a) {\n  %r = call i32 %a(i32 1)\n  ret i32 %r\n}\n"
    ).nodes.values()
    assert [line.text for line in node.lines[7:12]] == [
        "%v7 = add i32 %x, 7",
        "... 12 more",
        "%v20 = call i32 @g(ptr @f)",
        "... 12 more",
        "%v33 = add i32 %x, 33",
    ]
    assert "specialize" in node.lines[9].sites


@pytest.mark.parametrize(
    "name",
    ["</script><b>x", "a&amp;b", r"\N \G \E9 \\ \l \22", "]", "]]>", "{a|b}", "größe", "--><!--"],
)
def test_a_name_is_drawn_as_text(name):
    text = f'define void @"{name}"() {{\n  br label %"{name}"\n"{name}":\n  ret void\n}}\n'
    result = irls("--cfg", f'@"{name}"', "-", stdin=text)
    lines = drawn(result.stdout)
    assert lines["b0"] == ["%0", f'br label %"{name}"']
    assert lines["b1"] == [f'%"{name}"', "ret void"]


def test_control_characters_and_stray_bytes_are_replaced():
    text = 'define void @f() {\n"a\x1b\udcff":\n  ret void\n}\n'
    assert drawn(to_dot(graph(text)))["b0"][0] == '%"a\ufffd\ufffd"'


def test_every_prefix_of_a_function_has_a_graph():
    for end in range(len("define void @f"), len(NESTED)):
        module = Module.of(NESTED[:end])
        function = module.function("@f")
        assert to_dot(graph_of(function, Query(module))).count("[id=") == len(function.blocks)


def test_deeply_nested_loops_get_a_bounded_number_of_frames():
    depth = 300
    opening = "".join(f"h{n}:\n  br label %h{n + 1}\n" for n in range(depth))
    closing = "".join(
        f"h{depth + n}:\n  br i1 %c, label %h{depth - 1 - n}, label %h{depth + n + 1}\n"
        for n in range(depth)
    )
    body = f"  br label %h0\n{opening}{closing}h{2 * depth}:\n  ret void\n"
    dot = to_dot(graph(f"define void @f(i1 %c) {{\n{body}}}\n"))
    assert (dot.count("subgraph"), dot.count("class=back")) == (12, depth)


def test_clang_output_is_drawn_without_its_debug_info():
    asked = query(clang_ir("interpreter.c", "-O2", "-g"))
    for function in asked.module.definitions:
        dot = to_dot(graph_of(function, asked))
        assert "dbg" not in dot
        assert sum(title[0] == "b" and "-" not in title for title in drawn(dot)) == len(
            function.blocks
        )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["pik"], "there is no function @pik. Did you mean @pick?"),
        (["zzzzzz"], "It defines @pick, @pick_and_count, @main."),
        ([""], "there is no function"),
        (['"'], "there is no function"),
        (["printf"], "@printf is only declared"),
        (["pick", "--in-place"], "--cfg never changes its input"),
        (["pick", SAMPLES / "errors.ll"], "--cfg takes one file"),
    ],
)
def test_wrong_usage(arguments, message):
    result = irls("--cfg", *arguments, SAMPLES / "fold-phi.ll")
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr


def test_a_file_with_errors_still_has_graphs(tmp_path):
    result = irls("--cfg", "one_sided", SAMPLES / "errors.ll", "-o", tmp_path / "graph.dot")
    assert result.returncode == 1
    assert read(tmp_path / "graph.dot").count(" -> ") == 4
