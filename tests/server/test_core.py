"""Synchronization, diagnostics and actions, through a real server process."""

import pytest

from tests.helpers.client import LITERALS, URI, Client, ResponseError, edited, find, span
from tests.helpers.ir import apply
from tests.helpers.tools import SAMPLES, need, read

SAMPLE = read(SAMPLES / "fold-phi.ll")
FOLDABLE = find(SAMPLE, "%value = phi")
REFUSED = find(SAMPLE, "%value = phi i32 [ %x, %left ], [ %y, %right ] ; hover names")
FOLD = ["refactor.rewrite.fold-phi"]


@pytest.fixture(scope="module")
def client():
    with Client() as client:
        yield client


def test_a_valid_file_gets_an_empty_list(client):
    client.open(SAMPLE)
    assert client.diagnostics() == []


def test_errors_come_and_go_with_typing(client):
    client.open(SAMPLE)
    line, column = find(SAMPLE, "%value\n")
    client.change((line, column + 1), (line, column + 1), "x")
    (found,) = client.diagnostics()
    assert (found["code"], found["range"]) == (
        "undefined",
        span((line, column), (line, column + 7)),
    )
    client.change((line, column + 1), (line, column + 2), "")
    assert client.diagnostics() == []


def test_llvm_has_its_say_after_a_pause(client):
    client.open("@g = global i32 0, align 4\n")
    client.change((0, 25), (0, 26), "3")
    assert client.diagnostics() == []
    assert [each["code"] for each in client.diagnostics()] == ["llvm-parser"]


def test_the_definition_is_related_information(client):
    text = read(SAMPLES / "errors.ll")
    client.open(text)
    (found,) = (each for each in client.diagnostics() if each["code"] == "dominance")
    (related,) = found["relatedInformation"]
    assert related["location"]["range"]["start"]["line"] == find(text, "%x = add")[0]


@pytest.mark.parametrize(("encoding", "width"), [("utf-8", 6), ("utf-16", 3), ("utf-32", 2)])
def test_positions_count_the_negotiated_units(encoding, width):
    with Client(encoding=encoding) as client:
        client.open('; \f\u2028\n@"\u00e9\U0001f600" = global ptr @x\n')
        column = width + len('@"" = global ptr ')
        assert client.diagnostics()[0]["range"] == span((1, column), (1, column + 2))
        client.change((1, column), (1, column + 2), "null")
        assert client.diagnostics() == []


def test_hover_says_whether_and_why_not(client):
    client.open(SAMPLE)
    assert "**fold-phi** applies" in client.ask("hover", FOLDABLE)["contents"]["value"]
    reason = "the store to `@reads` may write memory after `%x` (line 34)"
    assert reason in client.ask("hover", REFUSED)["contents"]["value"]


@pytest.mark.parametrize("column", [0, 2, 30])
def test_an_action_resolves_to_what_apply_gives(client, column):
    client.open(SAMPLE)
    (action,) = client.actions((FOLDABLE[0], column), only=["refactor.rewrite"])
    assert [action["kind"]] == FOLD
    assert "edit" not in action
    edit = client.resolve(action)["edit"]
    assert edit["documentChanges"][0]["textDocument"] == {
        "uri": URI,
        "version": client.versions[URI],
    }
    assert edited(SAMPLE, edit) == apply("fold-phi", SAMPLE)


def test_a_near_miss_is_disabled_and_other_statements_get_nothing(client):
    client.open(SAMPLE)
    (action,) = client.actions(REFUSED, only=FOLD)
    assert "the store to @reads" in action["disabled"]["reason"]
    assert client.actions(find(SAMPLE, "ret i32 0"), only=["refactor"]) == []


def test_a_plain_client_gets_edits_inline_and_no_disabled_action():
    with Client(LITERALS) as client:
        client.open(SAMPLE)
        (action,) = client.actions(FOLDABLE, only=FOLD)
        assert edited(SAMPLE, action["edit"]) == apply("fold-phi", SAMPLE)
        assert client.actions(REFUSED, only=FOLD) == []


def test_a_stale_action_is_not_resolved(client):
    client.open(SAMPLE)
    (action,) = client.actions(FOLDABLE, only=FOLD)
    client.change((0, 0), (0, 0), "\n")
    with pytest.raises(ResponseError, match="has changed"):
        client.resolve(action)


def test_settings_take_effect_at_once():
    with Client(settings={"ignore": ["undefined"]}) as client:
        client.open("@g = global i1 icmp eq (ptr @g, ptr null)\n@h = global ptr @x\n")
        assert [each["code"] for each in client.diagnostics()] == ["old-syntax"]
        settings = {"irls": {"llvm": need("llvm-as-16")}}
        client.notify("workspace/didChangeConfiguration", settings=settings)
        assert [each["code"] for each in client.diagnostics()] == ["undefined"]


def test_a_closed_file_is_cleared_and_the_server_exits_cleanly():
    with Client() as client:
        client.open("oops")
        assert client.diagnostics()
        client.notify("textDocument/didClose", textDocument={"uri": URI})
        client.wait_for(lambda message: message.get("params") == {"uri": URI, "diagnostics": []})
        assert client.ask("hover", (0, 0)) is None
        client.request("shutdown")
        client.notify("exit")
        assert client.process.wait(30) == 0
