"""The LLVM worker dies or hangs, the user types on, and the server is killed."""

import time

import psutil
import pytest

from tests.helpers.cancelling import eventually, has_ended
from tests.helpers.client import URI, Client, ResponseError, edited, find
from tests.helpers.ir import apply
from tests.helpers.tools import SAMPLES, read

SAMPLE = read(SAMPLES / "fold-phi.ll")
FOLDABLE = find(SAMPLE, "%value = phi")
ONLY_LLVM_SEES = "@g = global i32 0, align 3\n"


@pytest.fixture
def client(monkeypatch):
    monkeypatch.setenv("IRLS_LLVM_TIMEOUT", "8")
    with Client() as client:
        client.open(SAMPLE)
        assert client.diagnostics() == []
        yield client


def frozen_worker(client):
    """A stopped worker takes a request and never answers, as a hung one would."""
    (worker,) = psutil.Process(client.process.pid).children()
    worker.suspend()
    return worker


def start_folding(client):
    (action,) = client.actions(FOLDABLE, only=["refactor.rewrite.fold-phi"])
    return client.start("codeAction/resolve", **action)


def codes(client):
    return [each["code"] for each in client.diagnostics()]


def test_killed_during_a_check(client):
    worker = frozen_worker(client)
    client.open(ONLY_LLVM_SEES)
    time.sleep(0.3)
    worker.kill()
    assert codes(client) == ["llvm-parser"]


def test_killed_during_an_action(client):
    worker = frozen_worker(client)
    request = start_folding(client)
    time.sleep(0.3)
    worker.kill()
    assert edited(SAMPLE, client.result(request)["edit"]) == apply("fold-phi", SAMPLE)


@pytest.mark.slow
def test_hung_during_a_check(client):
    frozen_worker(client)
    client.open(SAMPLE + ONLY_LLVM_SEES)
    assert "applies" in client.ask("hover", FOLDABLE)["contents"]["value"]
    assert not client.unclaimed  # It answered while LLVM still hung.
    assert codes(client) == ["llvm-unavailable"]
    client.open(ONLY_LLVM_SEES)
    assert codes(client) == ["llvm-parser"]


@pytest.mark.slow
def test_hung_during_an_action_with_no_other_llvm(monkeypatch):
    monkeypatch.setenv("IRLS_LLVM_TIMEOUT", "8")
    monkeypatch.setenv("PATH", "")
    with Client() as client:
        client.open(SAMPLE)
        client.diagnostics()
        frozen_worker(client)
        with pytest.raises(ResponseError, match="could not be verified: LLVM gave no answer"):
            client.result(start_folding(client))
        assert "edit" in client.result(start_folding(client))


def test_a_verdict_on_an_old_version_is_not_published(client):
    worker = frozen_worker(client)
    client.open(ONLY_LLVM_SEES)
    time.sleep(0.3)
    client.change((0, 25), (0, 26), "4")
    assert codes(client) == []
    assert codes(client) == []  # From a fresh worker, as the edit has killed the other.
    assert not client.unclaimed
    assert has_ended(worker.pid)


def test_an_edit_overtakes_an_action(client):
    worker = frozen_worker(client)
    request = start_folding(client)
    time.sleep(0.3)
    client.change((0, 0), (0, 0), "\n")
    client.diagnostics()
    worker.resume()
    with pytest.raises(ResponseError, match="has changed"):
        client.result(request)


def test_a_request_can_be_cancelled(client):
    worker = frozen_worker(client)
    request = start_folding(client)
    time.sleep(0.3)
    client.notify("$/cancelRequest", id=request)
    with pytest.raises(ResponseError) as raised:
        client.result(request)
    assert raised.value.code == -32800
    assert eventually(lambda: has_ended(worker.pid))


def test_an_unknown_request_is_answered(client):
    with pytest.raises(ResponseError, match="Not Found"):
        client.request("irls/nothing")
    assert client.ask("hover", FOLDABLE, uri=URI)


@pytest.mark.parametrize("hung", [False, True])
@pytest.mark.parametrize("ending", ["exit", "kill", "end of input"])
def test_no_process_is_left_behind(client, ending, hung):
    (worker,) = psutil.Process(client.process.pid).children()
    if hung:
        worker.suspend()
        # The system ends it with its parent only if every thread has stopped by then.
        threads = [psutil.Process(each.id) for each in worker.threads()]
        assert eventually(lambda: all(each.status() == psutil.STATUS_STOPPED for each in threads))
        client.open(SAMPLE)
    if ending == "exit":
        client.request("shutdown")
        client.notify("exit")
    elif ending == "kill":
        client.process.kill()
    else:
        client.process.stdin.close()
    client.process.wait(30)
    assert eventually(lambda: has_ended(worker.pid))
