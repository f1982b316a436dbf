"""What a triple or an intrinsic implies does not depend on which verifiers are open."""

import sys

import pytest

from tests.helpers.tools import run

ASK = '''
from irls.ir.module import Module
module = Module.of("""
target triple = "i686-pc-linux-gnu"
define void @f() {
  call void @llvm.trap()
  unreachable
}""")
(call,) = module.function("@f").calls
print("p:32:32" in module.layout.description, "noreturn" in module.call_attributes(call))
'''
OPEN = "from irls.llvm.verifier import open_verifier\n"


@pytest.mark.parametrize(
    "earlier",
    [
        "",
        OPEN + "verifier = open_verifier()",
        OPEN + "verifier = open_verifier(is_shared=True)",
        OPEN + "open_verifier(is_shared=True).close()",
    ],
    ids=["none", "its own process", "shared", "closed"],
)
def test_the_answers_are_the_same_whatever_was_opened_earlier(earlier):
    assert run(sys.executable, "-c", earlier + ASK).stdout.split() == ["True", "True"]


def test_the_main_verifier_and_the_lookups_use_one_process():
    counting = """
import sys
started = []
sys.addaudithook(lambda event, _: event == "subprocess.Popen" and started.append(event))
"""
    program = f"{counting}{OPEN}verifier = open_verifier(is_shared=True){ASK}print(len(started))"
    assert run(sys.executable, "-c", program).stdout.split() == ["True", "True", "1"]


def test_without_an_embedded_llvm_nothing_is_implied():
    hidden = "import sys; sys.modules['llvmlite'] = None"
    assert run(sys.executable, "-c", hidden + ASK).stdout.split() == ["False", "False"]
