"""Every editing feature at sampled places of the corpus, whole and cut short."""

import random

import pytest

from irls.syntax.source import Source
from tests.helpers.client import Client, ResponseError, span
from tests.helpers.marks import slow
from tests.helpers.tools import corpus, read

FOLDERS = ("invalid", *slow("valid", "typed", "legacy", "bad-debug-info"))
AT_A_POSITION = (
    *("definition", "declaration", "documentHighlight", "hover", "completion", "signatureHelp"),
)
REFUSED = -32803


def ask_everything(client, text, chance):
    client.open(text)
    source = Source.of(text)
    for feature in ("documentSymbol", "foldingRange", "semanticTokens/full"):
        client.ask(feature)
    client.request("workspace/symbol", query="f")
    for lens in client.ask("codeLens")[:2]:
        command = client.request("codeLens/resolve", **lens)["command"]
        assert command["title"] or not command["command"]
    for offset in [len(text), *(chance.randint(0, len(text)) for _ in range(3))]:
        at = source.position(offset)
        for feature in AT_A_POSITION:
            client.ask(feature, at)
        client.ask("references", at, context={"includeDeclaration": True})
        for feature in ("semanticTokens/range", "inlayHint"):
            client.ask(feature, range=span(at, (at.line + 20, 0)))
        for item in client.ask("prepareCallHierarchy", at) or ():
            client.request("callHierarchy/incomingCalls", item=item)
            client.request("callHierarchy/outgoingCalls", item=item)
        assert error_of_rename(client, at) in (None, REFUSED)


def error_of_rename(client, at):
    try:
        client.ask("prepareRename", at)
        client.ask("rename", at, newName="77777")
    except ResponseError as error:
        return error.code
    return None


@pytest.mark.parametrize("folder", FOLDERS)
def test_no_request_fails(folder):
    chance, files = random.Random(6), corpus(folder)
    with Client(encoding="utf-32") as client:
        for path in chance.sample(files, min(len(files), 60 if folder == "valid" else 12)):
            text = read(path)
            ask_everything(client, text, chance)
            ask_everything(client, text[: chance.randint(0, min(len(text), 20_000))], chance)
