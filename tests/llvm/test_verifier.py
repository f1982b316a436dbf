from contextlib import closing

import psutil
import pytest

from irls.explore.optimizer import Optimizer
from irls.explore.preview import preview_passes
from irls.explore.subject import subject_of
from irls.ir.module import Module
from irls.llvm.verifier import EmbeddedLLVM, ExternalLLVM
from irls.verify.diagnose import diagnose
from tests.helpers.cancelling import Job, eventually, has_ended

ONLY_LLVM_SEES = "@g = global i32 0, align 3\n"


def command_of(process):
    try:
        return " ".join(process.cmdline())
    except psutil.Error:
        return ""


def new_children(known):
    return set(psutil.Process().children()) - known


@pytest.mark.parametrize("anticipated", ["", ONLY_LLVM_SEES])
def test_an_anticipated_file_does_not_answer_for_another_text(tmp_path, anticipated):
    (tmp_path / "a.ll").write_text(anticipated)
    with closing(EmbeddedLLVM()) as verifier:
        verifier.anticipate(str(tmp_path / "a.ll"))
        assert (
            verifier.verify(ONLY_LLVM_SEES).parse_error.message == "alignment is not a power of two"
        )
        assert verifier.verify("").accepts


def test_cancelling_a_diagnosis_kills_a_hung_llvm():
    known = set(psutil.Process().children())
    with closing(EmbeddedLLVM()) as verifier:
        verifier.version()
        (worker,) = new_children(known)
        worker.suspend()
        # More than a pipe holds, so that even the sending is stuck.
        job = Job(lambda: diagnose(Module.of(f"; {'x' * 200_000}\n"), verifier))
        # A request that is cancelled before it is sent leaves the worker alone.
        assert eventually(lambda: verifier._worker._life.owes_replies)
        job.cancel()
        assert job.was_cancelled()
        assert has_ended(worker.pid)
        assert verifier.verify(ONLY_LLVM_SEES).parse_error


def test_cancelling_a_diagnosis_kills_an_outside_llvm(tmp_path):
    assembler = tmp_path / "llvm-as"
    assembler.write_text("#!/bin/sh\nexec sleep 60\n")
    assembler.chmod(0o755)
    known = set(psutil.Process().children())
    job = Job(lambda: diagnose(Module.of(""), ExternalLLVM(str(assembler))))
    # The first program that a process runs also starts the janitor.
    (child,) = eventually(lambda: [e for e in new_children(known) if command_of(e) == "sleep 60"])
    job.cancel()
    assert job.was_cancelled()
    assert has_ended(child.pid)


def test_cancelling_kills_llvm_in_the_middle_of_its_passes():
    loop = """(ptr %p) {
      br label %loop
    loop:
      %i = phi i32 [ 0, %0 ], [ %next, %loop ]
      store volatile i32 %i, ptr %p
      %next = add i32 %i, 1
      %done = icmp eq i32 %next, 50
      br i1 %done, label %exit, label %loop
    exit:
      ret void
    }
    """
    module = Module.of("".join(f"define void @f{number}{loop}" for number in range(300)))
    known = set(psutil.Process().children())
    job = Job(
        lambda: preview_passes(subject_of(module, None), Optimizer.of(",".join(["O3"] * 1000)))
    )
    (worker,) = eventually(lambda: [e for e in new_children(known) if "-passes=" in command_of(e)])
    assert eventually(lambda: worker.cpu_times().user > 0.6)
    job.cancel()
    assert job.was_cancelled()
    assert has_ended(worker.pid)
