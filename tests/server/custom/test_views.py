import re

import pytest

from irls.transforms.registry import TRANSFORMATIONS
from tests.helpers.client import URI, Client, ResponseError, edited, find, position, span
from tests.helpers.tools import SAMPLES, irls, need, read

DOCUMENT = {"uri": URI}
FOLD_PHI = SAMPLES / "fold-phi.ll"


@pytest.fixture(scope="module")
def client():
    with Client() as client:
        yield client


def graph_at(client, at):
    return client.request("irls/graph", textDocument=DOCUMENT, position=position(at))


def test_the_graph_is_the_command_lines(client):
    text = read(FOLD_PHI)
    client.open(text)
    graph = graph_at(client, find(text, "hover here"))
    assert graph["dot"] == irls("--cfg", "pick", FOLD_PHI).stdout
    assert [block["name"] for block in graph["blocks"]] == ["%entry", "%left", "%right", "%join"]
    line, _ = find(text, "join:")
    assert graph["blocks"][3]["range"] == span((line, 0), (line + 2, len("  ret i32 %value")))
    assert graph_at(client, find(text, "declare")) is None


# The site of extract-region is a selection, so no list has it.
@pytest.mark.parametrize("name", sorted(TRANSFORMATIONS.keys() - {"extract-region"}))
def test_each_listed_site_resolves_to_an_edit(client, name):
    text = read(SAMPLES / f"{name}.ll")
    client.open(text)
    client.diagnostics()
    sites = client.request("irls/sites", textDocument=DOCUMENT)
    eligible = [site for site in sites if site["transform"] == name and "reason" not in site]
    assert eligible
    for site in eligible:
        assert edited(text, client.resolve(site["action"])["edit"]) != text


def test_a_sites_change_is_validated(client):
    client.open(read(FOLD_PHI))
    sites = client.request("irls/sites", textDocument=DOCUMENT)
    action = next(e["action"] for e in sites if e["transform"] == "fold-phi" and "action" in e)
    assert client.request("irls/validate", **action) == {"verdict": "proved", "summary": "proved"}
    with pytest.raises(ResponseError, match="the action of a site"):
        client.request("irls/validate", title="no data")


def test_a_refused_site_has_its_reason_and_no_action(client):
    client.open(read(FOLD_PHI))
    sites = client.request("irls/sites", textDocument=DOCUMENT)
    _, refused = (site for site in sites if site["transform"] == "fold-phi")
    assert refused["within"] == "@pick_and_count"
    assert "store" in refused["reason"]
    assert "action" not in refused


def test_passes_name_the_first_error(client):
    client.open(read(SAMPLES / "errors.ll"))
    with pytest.raises(ResponseError, match=r"no errors\. Line 5: .*%cuont"):
        client.request("irls/runPasses", textDocument=DOCUMENT, pipeline="O2")


def test_the_setting_opt_allows_any_pipeline():
    with Client(settings={"opt": need("opt-22")}) as client:
        client.open(read(FOLD_PHI))
        result = client.request("irls/runPasses", textDocument=DOCUMENT, pipeline="mem2reg,O2")
    assert "alloca" in result["before"]
    assert "alloca" not in result["after"]


def test_bad_requests(client):
    client.open(read(FOLD_PHI))
    assert client.request("irls/passes", unused=None)[0]["name"] == "O1"
    assert client.request("irls/sites", textDocument={"uri": "file:///closed.ll"}) is None
    with pytest.raises(ResponseError, match=r"position\.line is missing"):
        client.request("irls/graph", textDocument=DOCUMENT)
    with pytest.raises(ResponseError, match=r"textDocument\.uri is missing"):
        client.request("irls/sites", textDocument=7)


def test_a_neighbourhood_has_just_the_blocks_around_the_cursor():
    cases = "".join(f" i32 {n}, label %c{n}" for n in range(300))
    blocks = "".join(f"c{n}:\n  %v{n} = add i32 %x, {n}\n  br label %end\n" for n in range(300))
    text = f"define void @f(i32 %x) {{\n  switch i32 %x, label %end [{cases}]\n"
    text += f"{blocks}end:\n  ret void\n}}\n"

    def drawn(needle):
        at = position(find(text, needle))
        params = {"textDocument": {"uri": URI}, "position": at, "neighbours": True}
        dot = client.request("irls/graph", **params)["dot"]
        return dot, re.findall(r"\[id=b(\d+)", dot)

    with Client() as client:
        client.open(text)
        dot, shown = drawn("%v250 =")
        assert shown == ["0", "251", "301"]
        for part in ("%v250 = add i32 %x, 250", "+299 out", "+299 in"):
            assert part in dot
        dot, shown = drawn("ret void")
        assert (len(shown), "+295 in" in dot) == (7, True)
