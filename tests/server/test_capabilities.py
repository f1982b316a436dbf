"""A client gets only what it has declared."""

import pytest

from tests.helpers.client import LITERALS, URI, Client, ResponseError, edited, find
from tests.helpers.ir import apply, ir
from tests.helpers.tools import SAMPLES, read

TEXT = ir("""
    %pair = type { i32, i32 }
    declare void @g(i8 %a, ptr %b)
    define i32 @f(i32 %count) {
      %"a*b" = alloca %pair
      call void @g(i8 1, ptr null)
      ret i32 %cuont
    }
    !0 = !{}
""")
FOLD = read(SAMPLES / "fold-phi.ll")
FOLDABLE, ONLY = find(FOLD, "%value = phi"), ["refactor.rewrite.fold-phi"]


@pytest.fixture(scope="module")
def bare():
    with Client({}) as client:
        client.open(TEXT)
        yield client


def test_an_edit_has_no_document_changes(bare):
    edit = bare.ask("rename", find(TEXT, "@g"), newName="h")
    assert (list(edit), edited(TEXT, edit)) == (["changes"], TEXT.replace("@g", "@h"))


def test_text_is_plain(bare):
    shown = bare.ask("hover", find(TEXT, '%"a*b"'))["contents"]
    assert shown["kind"] == "plaintext"
    assert '%"a*b" = alloca %pair' in shown["value"]
    assert "`" not in shown["value"]
    items = bare.ask("completion", find(TEXT, "alloca"))["items"]
    (text,) = (each["documentation"] for each in items if each["label"] == "add")
    assert text.endswith("Reference: https://llvm.org/docs/LangRef.html#add-instruction")


@pytest.mark.parametrize("formats", [["plaintext", "markdown"], ["markdown", "plaintext"]])
def test_the_first_format_is_used(formats):
    with Client({"textDocument": {"hover": {"contentFormat": formats}}}) as client:
        client.open(TEXT)
        assert client.ask("hover", find(TEXT, "alloca"))["contents"]["kind"] == formats[0]


def test_parameters_are_named_by_their_text(bare):
    (signature,) = bare.ask("signatureHelp", find(TEXT, "i8 1"))["signatures"]
    assert [each["label"] for each in signature["parameters"]] == ["i8 %a", "ptr %b"]


def test_kinds_are_those_of_the_first_version(bare):
    items = [bare.ask("completion", find(TEXT, at))["items"] for at in ("%pair\n", "null")]
    for found in (bare.ask("documentSymbol"), bare.request("workspace/symbol", query=""), *items):
        assert max(each["kind"] for each in found) <= 18
    assert bare.ask("documentSymbol")[0]["kind"] == 5  # A class.


def test_a_client_that_can_apply_no_action_gets_none(bare):
    assert bare.actions(find(TEXT, "%cuont")) == []


@pytest.mark.parametrize(
    ("text", "at", "only"),
    [(TEXT, find(TEXT, "%cuont"), ["quickfix"]), (FOLD, FOLDABLE, ONLY)],
    ids=["fix", "site"],
)
def test_without_literals_an_action_is_a_command(text, at, only):
    expected = apply("fold-phi", FOLD) if text is FOLD else TEXT.replace("cuont", "count")
    with Client({"workspace": {"applyEdit": True}}) as client:
        client.open(text)
        (command,) = client.actions(at, only=only)
        assert command.pop("title")
        assert [command["command"]] == client.capabilities["executeCommandProvider"]["commands"]
        request = client.start("workspace/executeCommand", **command)
        edit = client.answer("workspace/applyEdit", result={"applied": True})["edit"]
        assert (edited(text, edit), client.result(request)) == (expected, None)
        client.change((0, 0), (0, 0), "\n")
        with pytest.raises(ResponseError, match="has changed"):
            client.request("workspace/executeCommand", **command)


@pytest.mark.parametrize(("properties", "keeps_data"), [(["command"], True), (["edit"], False)])
def test_an_edit_is_left_out_only_if_the_client_resolves_that(properties, keeps_data):
    action = {"dataSupport": keeps_data, "resolveSupport": {"properties": properties}}
    declared = {"textDocument": {"codeAction": LITERALS["textDocument"]["codeAction"] | action}}
    with Client(declared) as client:
        client.open(FOLD)
        (action,) = client.actions(FOLDABLE, only=ONLY)
        assert list(action["edit"]["changes"]) == [URI]
