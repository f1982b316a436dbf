import signal
import time
from contextlib import ExitStack, closing

import pytest

from irls.support.process import LateError, NoAnswerError
from irls.support.serving import RequestError
from irls.support.worker import CrashError, Worker
from tests.helpers.cancelling import Job, eventually, has_ended
from tests.helpers.requests import Note, Pid, Script, wait_for
from tests.helpers.tools import ROOT


@pytest.fixture
def start(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(
            closing(Worker("tests.helpers.requests:Notebook", **options))
        )


def ask(worker, request):
    return worker.ask(request, seconds=60)


def start_waiting(worker, folder):
    """A request that the worker has begun, and ends once there is a file `go`."""
    steps = [("touch", folder / "begun"), ("wait for", folder / "go"), ("reply", "stale")]
    job = Job(lambda: ask(worker, Script(steps)))
    wait_for(folder / "begun")
    return job


def test_the_host_lasts_and_what_it_prints_is_no_reply(start):
    worker = start()
    worker.post(Note("posted"))
    assert ask(worker, Note("\udcff" * 100_000)) == ["posted", "\udcff" * 100_000]


def test_a_reply_arrives_before_the_next_is_made(start, tmp_path):
    request = Script([("reply", 1), ("wait for", tmp_path / "go"), ("reply", 2)])
    with start().stream(request, seconds=30) as replies:
        assert next(replies) == 1
        (tmp_path / "go").touch()
        assert list(replies) == [2]


def test_a_refusal_is_raised_and_the_process_lives_on(start):
    worker = start()
    pid = ask(worker, Pid())
    with pytest.raises(RequestError, match="not today"):
        ask(worker, Script([("refuse", "not today")]))
    assert ask(worker, Pid()) == pid


@pytest.mark.parametrize("name", ["SIGSEGV", "SIGKILL"])
def test_a_crash_keeps_the_replies_before_it_and_repeats_none(start, name):
    worker = start()
    request = Script([("reply", 1), ("signal", getattr(signal, name))])
    with worker.stream(request, seconds=60) as replies:
        assert next(replies) == 1
        with pytest.raises(CrashError, match=rf"crashed \({name}\)"):
            next(replies)
    assert ask(worker, Note("fresh")) == ["fresh"]


def test_a_request_is_not_blamed_for_a_post(start):
    worker = start()
    worker.post(Script([("signal", signal.SIGSEGV)]))
    assert ask(worker, Note("fresh")) == ["fresh"]


def test_a_late_worker_is_killed(start, tmp_path):
    worker = start()
    pid = ask(worker, Pid())
    with pytest.raises(LateError):
        worker.ask(Script([("wait for", tmp_path / "never")]), seconds=0.1)
    assert has_ended(pid)
    assert ask(worker, Pid()) != pid


def test_the_time_that_the_caller_takes_is_not_counted(start):
    worker = start()
    pid = ask(worker, Pid())
    with worker.stream(Script([("reply", 1), ("reply", 2)]), seconds=1) as replies:
        assert next(replies) == 1
        time.sleep(1.2)
        assert list(replies) == [2]
    assert ask(worker, Pid()) == pid


def test_replies_that_were_left_do_not_answer_the_next_request(start):
    worker = start()
    with worker.stream(Script([("reply", 1), ("reply", 2)]), seconds=60) as replies:
        assert next(replies) == 1
    assert ask(worker, Note("fresh")) == ["fresh"]


@pytest.mark.parametrize("grace", [0, 0.1])
def test_cancelling_kills_the_process(start, tmp_path, grace):
    worker = start(grace=grace)
    pid = ask(worker, Pid())
    job = start_waiting(worker, tmp_path)
    job.cancel()
    assert job.was_cancelled()
    assert has_ended(pid)
    assert ask(worker, Note("fresh")) == ["fresh"]


def test_a_request_that_ends_within_its_grace_spares_the_process(start, tmp_path):
    worker = start(grace=60)
    pid = ask(worker, Pid())
    job = start_waiting(worker, tmp_path)
    job.cancel()
    time.sleep(0.1)
    (tmp_path / "go").touch()
    assert job.was_cancelled()
    assert ask(worker, Pid()) == pid


def test_a_process_that_is_loading_is_spared_and_never_gets_the_request(start, tmp_path):
    worker = start(environment={"LOAD_AFTER": str(tmp_path / "go")})
    worker.post(Note("first life"))
    job = Job(lambda: ask(worker, Note("cancelled")))
    time.sleep(0.1)
    job.cancel()
    time.sleep(0.1)
    (tmp_path / "go").touch()
    assert job.was_cancelled()
    assert ask(worker, Note("next")) == ["first life", "next"]


def test_cancelling_a_request_in_the_queue_leaves_the_running_one_alone(start, tmp_path):
    worker = start()
    pid = ask(worker, Pid())
    running = start_waiting(worker, tmp_path)
    queued = Job(lambda: ask(worker, Pid()))
    queued.cancel()
    assert queued.was_cancelled()
    (tmp_path / "go").touch()
    assert not running.was_cancelled()
    assert ask(worker, Pid()) == pid


def test_chores_are_done_when_idle(start, tmp_path):
    ask(start(), Script([("touch when idle", tmp_path / "done"), ("reply", None)]))
    assert eventually((tmp_path / "done").exists)


def test_a_closed_worker_stays_closed(start):
    worker = start()
    pid = ask(worker, Pid())
    worker.close()
    assert has_ended(pid)
    with pytest.raises(NoAnswerError, match="has been shut down"):
        ask(worker, Pid())
