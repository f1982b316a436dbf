"""IR that other people and real compilers wrote."""

import re

import pytest

from irls.ir.module import Module
from irls.verify.diagnose import diagnose
from tests.helpers.ir import diagnostics, embedded_llvm
from tests.helpers.marks import slow
from tests.helpers.tools import PROGRAMS, clang_ir, corpus, need, read, run

# The invalid files that irls gets wrong, each with the reason.
MISPLACED = {
    "llvm21/Bitcode/function-local-metadata.3.5.ll": (
        "one error stands for all syntax from before LLVM 3.7, and that shows on a later line"
    ),
}


def errors(text, llvm=True):
    return [each.message for each in diagnostics(text, llvm) if each.is_error]


@pytest.mark.parametrize("share", [0, *slow(*range(1, 8))])
@pytest.mark.parametrize("llvm", [True, False])
def test_no_false_error(llvm, share):
    files = corpus("valid", "typed", "bad-debug-info")[share::8]
    assert {path.name: found for path in files if (found := errors(read(path), llvm))} == {}


def test_bad_debug_info_is_a_warning():
    files = corpus("bad-debug-info")
    assert [
        p.name for p in files if "debug-info" not in {d.code for d in diagnostics(read(p))}
    ] == []


@pytest.mark.slow
def test_invalid_files_are_caught_where_llvm_as_stops():
    assembler = need("llvm-as-22")
    missed, misplaced, compared = set(), set(), 0
    for path in corpus("invalid"):
        name = path.as_posix().rpartition("/invalid/")[2]
        module = Module.of(read(path))
        found = [each for each in diagnose(module, embedded_llvm()) if each.is_error]
        theirs = run(assembler, "-disable-output", path, check=False).stderr
        if not found:
            missed.add(name)
        elif stop := re.search(r":(\d+):\d+: error", theirs):
            compared += 1
            # It often stops at the token after the statement at fault.
            lines = {module.source.position_of(each.place).line + 1 for each in found}
            between = (range(line, int(stop[1]) - 1) for line in lines if line <= int(stop[1]))
            if not any(all(_is_blank(module, line) for line in gap) for gap in between):
                misplaced.add(name)
    assert compared, "no message of llvm-as names a line"
    assert missed == set()
    assert misplaced == set(MISPLACED)


def _is_blank(module, line):
    return module.source.line_text(line).strip()[:1] in ("", ";")


@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O2 -g"])
@pytest.mark.parametrize("program", ["interpreter.c", *slow("containers.cpp")])
@pytest.mark.parametrize("version", [14, 16, 19, 22])
def test_we_read_clang(version, program, flags):
    assert errors(clang_ir(program, *flags.split(), version=version), llvm=False) == []


@pytest.mark.parametrize("flags", [*slow(["-g"]), ["-O"]])
def test_we_read_rustc(flags, tmp_path):
    output = tmp_path / "words.ll"
    run(need("rustc"), "--emit=llvm-ir", *flags, PROGRAMS / "words.rs", "-o", output)
    assert errors(read(output), llvm=False) == []
