"""However irls ends, its programs end too and its temporary folders go."""

import os
import resource
import signal
import subprocess

import psutil
import pytest

from tests.helpers.cancelling import eventually, has_ended
from tests.helpers.marks import slow
from tests.helpers.tools import IRLS

FORKS_AND_WAITS = """
@line = constant [1 x i8] c"\\0A"
declare i32 @fork()
declare i32 @pause()
declare i64 @write(i32, ptr, i64)
define i32 @main() {
  call i32 @fork()
  call i64 @write(i32 1, ptr @line, i64 1)
  call i32 @pause()
  ret i32 0
}
"""


@pytest.mark.parametrize("number", [signal.SIGKILL, *slow(signal.SIGTERM, signal.SIGHUP)])
def test_a_native_program_and_its_children(tmp_path, number):
    (tmp_path / "a.ll").write_text(FORKS_AND_WAITS)
    (scratch := tmp_path / "tmp").mkdir()
    command = [*IRLS, "--run", "--native", tmp_path / "a.ll"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env={"TMPDIR": str(scratch)}) as process:
        assert process.stdout.read(2) == b"\n\n"
        family = [each.pid for each in psutil.Process(process.pid).children(recursive=True)]
        assert list(scratch.iterdir())
        process.send_signal(number)
    assert eventually(lambda: all(map(has_ended, family)))
    assert eventually(lambda: not list(scratch.iterdir()))


@pytest.mark.parametrize(
    "words",
    [["--test"], *slow(["--update-checks"], ["--run", "--native"], ["--passes", "O2"], ["--asm"])],
)
def test_no_room_for_temporary_files(words):
    text = (
        "; RUN: opt -S %s | FileCheck %s\ndefine i32 @main() {\n  ret i32 0\n}\n" + ";\n" * 50_000
    )
    result = subprocess.run(
        [*IRLS, *words, "-"],
        input=text,
        capture_output=True,
        text=True,
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},  # The limit would cut bytecode short.
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
    )
    assert result.returncode == 2
    assert "cannot write temporary files in /" in result.stderr
