import pytest

from irls.support.process import LateError, StartError, describe_death, run
from tests.helpers.cancelling import Job, eventually, has_ended


def test_input_output_errors_status_and_folder(tmp_path):
    data = bytes(range(256)) * 4096
    script = "cat; pwd -P >&2; exit 3"
    done = run(["sh", "-c", script], data, seconds=60, folder=str(tmp_path))
    assert done == (3, data, f"{tmp_path.resolve()}\n")


def test_a_program_that_cannot_start(tmp_path):
    with pytest.raises(StartError, match=r"could not be run \(.*missing: No such file"):
        run([str(tmp_path / "missing")], seconds=60)


def test_a_late_program_that_reads_nothing():
    with pytest.raises(LateError, match="gave no answer in 0 s"):
        run(["sleep", "60"], bytes(1 << 20), seconds=0.1)


def test_cancelling_kills_a_program_and_what_it_started(tmp_path):
    script = "sleep 60 & echo $$ $! > fresh; mv fresh pids; wait"
    job = Job(lambda: run(["sh", "-c", script], seconds=60, folder=str(tmp_path)))
    assert eventually((tmp_path / "pids").exists)
    job.cancel()
    assert job.was_cancelled()
    shell, sleep = map(int, (tmp_path / "pids").read_text().split())
    assert has_ended(shell)
    assert eventually(lambda: has_ended(sleep))


@pytest.mark.parametrize(
    ("status", "errors", "cause"),
    [
        (-11, "", "SIGSEGV"),
        (7, "noise", "exit status 7"),
        (-6, "a.cpp:1: f(): Assertion `x' failed.\nnoise", "`x' failed."),
    ],
)
def test_a_death_is_described(status, errors, cause):
    assert describe_death(status, errors) == f"crashed ({cause})"
