"""CHECK lines over the protocol, and the notice that they may be out of date."""

import pytest

from tests.helpers.client import FULL_CAPABILITIES, LITERALS, URI, Client, edited, find
from tests.helpers.ir import ir
from tests.helpers.tools import irls

pytestmark = pytest.mark.slow

TEST = ir("""
    ; RUN: opt -S -passes=instcombine < %s | FileCheck %s && touch WITNESS
    define i8 @strlen(i8 %x) {
    ; CHECK-LABEL: @strlen(
    ; CHECK-SAME: i8 [[X:%.*]])
    ; CHECK-NEXT: ret i8 [[X]]
    ; CHECK-NXET: }
      ret i8 %x
    }
    """)
OURS = {**FULL_CAPABILITIES, "experimental": {"irlsCommands": ["irls.checksOutdated"]}}


def test_a_client_of_ours(tmp_path):
    text = TEST.replace("WITNESS", str(tmp_path / "witness"))
    use = find(text, "X]]")
    with Client(OURS) as client:
        client.open(text)
        client.diagnostics()
        assert client.ask("definition", use)["range"]["start"]["line"] == 3
        assert len(client.ask("references", use, context={"includeDeclaration": False})) == 1
        assert [each["kind"] for each in client.ask("documentHighlight", use)] == [3, 2]
        assert client.ask("prepareRename", use)["placeholder"] == "X"
        assert edited(text, client.ask("rename", use, newName="Y")) == text.replace("[[X", "[[Y")
        items = client.ask("completion", find(text, "combine"))["items"]
        assert "gvn" in [each["label"] for each in items]

        actions = {each["kind"]: each for each in client.actions(find(text, "define"))}
        assert actions["source.name-values"]["command"]["arguments"] == [
            URI,
            {"message": "The CHECK lines may be out of date."},
        ]
        copied = edited(text, client.resolve(actions["refactor.duplicate-test"])["edit"])
        assert (copied.count("@strlen2("), copied.count("RUN:")) == (2, 1)
        fixes = client.actions(find(text, "NXET"), only=["quickfix"])
        assert fixes
        assert not any("command" in each for each in fixes)

        client.ask("rename", find(text, "strlen"), newName="f")
        told = client.wait_for(lambda each: each.get("method") == "irls/checksOutdated")
        assert told["params"]["message"].endswith("passes may know @strlen by its name.")
    assert not list(tmp_path.iterdir())


def test_any_other_client():
    with Client(LITERALS) as client:
        client.open(TEST)
        actions = {each["kind"]: each for each in client.actions(find(TEST, "define"))}
        assert actions["source.name-values"]["title"].endswith(" (may outdate the checks)")
        assert "@strlen2" in edited(TEST, actions["refactor.duplicate-test"]["edit"])
        client.ask("rename", find(TEST, "strlen"), newName="f")
        told = client.wait_for(lambda each: each.get("method") == "window/showMessage")
        assert "--update-checks" in told["params"]["message"]


def test_apply_names_the_way_to_update_them():
    assert "--update-checks" in irls("--apply", "name-values", "-", stdin=TEST).stderr
    assert "CHECK" not in irls("--apply", "renumber", "-", stdin=TEST).stderr
    assert "CHECK" not in irls("--apply", "name-values", "-", stdin=TEST.partition("\n")[2]).stderr
