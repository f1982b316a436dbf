"""When LLVM gives no verdict of its own: it dies, does not load, or has too much to say."""

import subprocess
import sys

import pytest

from irls.ir.module import Module
from irls.llvm.verdict import Verdict
from irls.llvm.verifier import ExternalLLVM, MissingLLVM
from irls.verify.diagnose import diagnose
from irls.verify.locating import inquiry
from tests.helpers.ir import diagnostics, embedded_llvm, ir
from tests.helpers.tools import need

LOAD = "@llvm.masked.load.v2i8.p0"
MASKED = ir(f"""
    declare <2 x i8> {LOAD}(ptr, i32, <2 x i1>, <2 x i8>)
    define void @good(ptr %p, <2 x i1> %m) {{
      call <2 x i8> {LOAD}(ptr %p, i32 1, <2 x i1> %m, <2 x i8> poison)
      ret void
    }}
    define <2 x i8> @bad(ptr %p, <2 x i1> %m, i32 %n) {{
      %a = call <2 x i8> {LOAD}(ptr %p, i32 1, <2 x i1> %m, <2 x i8> poison)
      %b = call <2 x i8> {LOAD}(ptr %p, i32 ALIGNMENT, <2 x i1> %m, <2 x i8> %a)
      %c = load i8, ptr %p, !nonnull !{{}}
      ret <2 x i8> %b
    }}
""")
OLD_END = ir("""
    declare i1 @llvm.coro.end(ptr, i1)
    define i1 @f(ptr %p) {
      call i1 @llvm.coro.end(ptr %p, i1 false)
      %2 = call i1 @llvm.coro.end(ptr %p, i1 true)
      ret i1 true
    }
""")


def located(text, verifier=None):
    module = Module.of(text)
    found = diagnose(module, verifier or embedded_llvm())
    return [(module.source.position_of(e.place).line + 1, e.code, e.is_error) for e in found]


@pytest.mark.slow
@pytest.mark.parametrize("alignment", ["3", "%n"])
@pytest.mark.parametrize("outside", [False, True])
def test_the_call_is_found_and_hides_no_other_fault(alignment, outside):
    verifier = ExternalLLVM(need("llvm-as-22")) if outside else None
    assert located(MASKED.replace("ALIGNMENT", alignment), verifier) == [
        (8, "llvm-abort", True),
        (9, "llvm-verifier", True),
    ]


@pytest.mark.slow
def test_each_of_several_is_found():
    text = MASKED.replace("ALIGNMENT", "3").replace("i32 1", "i32 5", 1)
    assert [line for line, code, _ in located(text) if code == "llvm-abort"] == [3, 8]


@pytest.mark.slow
def test_an_assertion_that_a_release_build_lacks_is_no_error():
    assert ExternalLLVM(need("llvm-as-22")).verify(OLD_END).accepts
    assert located(OLD_END) == [(3, "llvm-unavailable", False)]
    faulty = OLD_END.replace("  ret", "  load i8, ptr %p, !nonnull !{}\n  ret")
    assert located(faulty) == [(3, "llvm-unavailable", False), (5, "llvm-verifier", True)]


@pytest.mark.slow
@pytest.mark.parametrize("change", [("ret i1 true", "ret i1 %2"), ("%2", "%named")])
def test_the_same_assertion_is_an_error_if_the_result_matters(change):
    text = OLD_END.replace(*change)
    assert not ExternalLLVM(need("llvm-as-22")).verify(text).accepts
    assert located(text) == [(3, "llvm-unavailable", False), (4, "llvm-abort", True)]


class DiesOf(MissingLLVM):
    def __init__(self, word):
        self.word = word

    def verify(self, text):
        return Verdict(failure="crashed (SIGABRT)") if self.word in text else Verdict()


@pytest.mark.parametrize(
    ("word", "line"),
    [
        ("i64 1", 1),
        ("i16 2", 2),
        ("cold", 3),
        ("noinline", 4),
        ("mul", 6),
        ("!list", 9),
        ("ten", 10),
    ],
)
def test_any_kind_of_statement_is_found(word, line):
    text = ir("""
        @a = global i64 1
        @b = global i16 2
        declare void @d() cold
        define i8 @f(i8 %x) noinline {
          %y = add i8 %x, %x
          %z = mul i8 %y, %x
          ret i8 %z
        }
        !list = !{!0}
        !0 = !{!"ten"}
    """)
    assert located(text, DiesOf(word)) == [(line, "llvm-abort", True)]


def test_an_llvm_that_dies_of_anything_blames_no_statement():
    assert located("@a = global i8 0\n", DiesOf("")) == [(1, "llvm-unavailable", False)]


def test_the_limit_on_errors_is_told(monkeypatch):
    monkeypatch.setattr(inquiry, "MAX_ROUNDS", 10)
    lines = [f"@g{number} = global i8 0, align 3\n" for number in range(20)]
    *errors, last = located("".join(lines))
    assert errors == [(line, "llvm-parser", True) for line in range(1, len(errors) + 1)]
    assert last == (len(errors) + 1, "too-many-errors", False)
    assert {each.code for each in diagnostics("".join(lines[: len(errors)]))} == {"llvm-parser"}


@pytest.mark.slow
def test_a_library_that_does_not_load_says_why(tmp_path, monkeypatch):
    package = tmp_path / "llvmlite"
    package.mkdir()
    (package / "__init__.py").write_text("")
    (package / "binding.py").write_text("import ctypes\nctypes.CDLL('libirls-absent.so')\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    text = "define i8 @f() {\n  ret i8 %x\n}\n"
    command = [sys.executable, "-m", "irls", "--check", "-"]
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    assert "LLVM could not be loaded (" in done.stdout
    assert "libirls-absent.so" in done.stdout
    assert "%x is not defined" in done.stdout
    assert "Traceback" not in done.stderr
