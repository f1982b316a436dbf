import os
import re
import subprocess
import sys
import time

import pytest

from irls.explore import preview
from irls.explore.errors import CrashError, NeedsOptError, RequestError
from irls.explore.optimizer import Optimizer
from irls.explore.subject import subject_of
from irls.ir.module import Module
from irls.llvm.passes import PASSES
from tests.helpers.marks import slow
from tests.helpers.tools import SAMPLES, clang_ir, irls, need, read

TIMES_EIGHT = "define i32 @f(i32 %x) {\n  %y = mul   i32 %x, 8 ; comment\n  ret i32 %y\n}\n"


def preview_passes(module, pipeline, opt=None):
    return preview.preview_passes(subject_of(module, None), Optimizer.of(pipeline, opt))


@pytest.mark.parametrize("name", ["O2", *slow(*(name for name in PASSES if name != "O2"))])
def test_the_embedded_pass_does_what_opt_does_by_that_name(name):
    module = Module.of(clang_ir("interpreter.c", "-O1", "-Xclang", "-disable-llvm-passes"))
    pipeline = name if name[0] == "O" or name == "reg2mem" else f"sroa,{name}"
    assert preview_passes(module, pipeline) == preview_passes(module, pipeline, need("opt-22"))


def test_the_diff_is_against_the_input_as_llvm_prints_it(tmp_path):
    path = tmp_path / "a.ll"
    path.write_text(TIMES_EIGHT)
    result = irls("--passes", "dce, instcombine", "a.ll", cwd=tmp_path)
    assert result.returncode == 0
    assert result.stdout.splitlines() == [
        "--- a.ll",
        "+++ a.ll after dce, instcombine",
        "@@ -1,4 +1,4 @@",
        " define i32 @f(i32 %x) {",
        "-  %y = mul i32 %x, 8",
        "+  %y = shl i32 %x, 3",
        "   ret i32 %y",
        " }",
    ]
    assert read(path) == TIMES_EIGHT


def test_optnone_is_pointed_out():
    result = irls("--passes", "sroa", "-", stdin=clang_ir("interpreter.c", "-O0"))
    assert (result.returncode, result.stdout) == (0, "")
    assert "sroa changes nothing" in result.stderr
    assert "-disable-O0-optnone" in result.stderr


def test_opt_takes_any_pipeline_and_leaves_no_files(tmp_path):
    opt = need("opt-22")
    pipeline = "function(dot-cfg,gvn),Os"
    result = irls("--passes", pipeline, "--opt", opt, "-", stdin=TIMES_EIGHT, cwd=tmp_path)
    assert "+  %y = shl i32 %x, 3" in result.stdout
    assert not list(tmp_path.iterdir())
    with pytest.raises(RequestError, match=r"^opt-22: unknown pass name 'nonsense'"):
        preview_passes(Module.of(TIMES_EIGHT), "nonsense", opt)


def test_an_opt_that_crashes_is_reported(tmp_path):
    opt = tmp_path / "opt"
    opt.write_text("#!/bin/sh\nif grep -q define; then kill -SEGV $$; fi\n")
    opt.chmod(0o755)
    with pytest.raises(CrashError, match=r"crashed \(SIGSEGV\)"):
        preview_passes(Module.of(TIMES_EIGHT), "O2", str(opt))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            ["mem2reg"],
            "'mem2reg' needs an opt: the embedded LLVM lacks it. Its nearest pass is sroa",
        ),
        (["sroa,gvn"], "Its nearest pass is newgvn"),
        (["loop-vectorize"], "O2 runs it among others"),
        (["instcombin"], "Did you mean 'instcombine'?"),
        (["O2", "--function", "g"], "there is no function @g"),
        (["O2", "--at", "9"], "line 9 is not in the definition of a function"),
        (["O2", "--at", "1", "--function", "f"], "cannot be used together"),
        (["dce", "--step", "1"], "--step 1: dce takes 0 steps"),
        (["zzz"], "It has O1, O2, O3, sroa"),
        ([""], "name a pipeline"),
        (["O2", "--opt", "no-such-opt"], "no-such-opt: no such program"),
        (["O2", "--in-place"], "--passes never changes its input"),
        (["O2", "--no-llvm"], "--passes needs LLVM"),
    ],
)
def test_wrong_usage(arguments, message):
    result = irls("--passes", *arguments, "-", stdin=TIMES_EIGHT)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr


@pytest.mark.parametrize(
    ("name", "advice", "is_offered"),
    [
        ("instcombin", "Did you mean 'instcombine'?", False),
        ("mem2rag", "Did you mean 'mem2reg'?", False),
        ("zzz", "It has O1", False),
        ("loop-sink", "the embedded LLVM lacks it.", True),
        ("simplifycfg<no-keep-loops>", "the embedded LLVM lacks it.", True),
    ],
)
def test_an_opt_is_offered_only_for_a_pass_that_it_has(name, advice, is_offered):
    with pytest.raises(RequestError, match=re.escape(advice)) as caught:
        Optimizer.of(name)
    assert isinstance(caught.value, NeedsOptError) is is_offered


@pytest.mark.slow
def test_a_program_that_prints_nothing_is_no_opt():
    result = irls("--passes", "dce", "--opt", "true", "-", stdin=TIMES_EIGHT)
    assert (result.returncode, "true printed no module" in result.stderr) == (2, True)


@pytest.mark.slow
def test_being_terminated_leaves_no_process_or_folder(tmp_path):
    opt, pids, scratch = tmp_path / "opt", tmp_path / "pids", tmp_path / "scratch"
    opt.write_text(f"#!/bin/sh\necho $$ > {pids}\nexec sleep 30\n")
    opt.chmod(0o755)
    scratch.mkdir()
    pids.touch()
    command = [sys.executable, "-m", "irls", "--passes", "dce", "--opt", opt, SAMPLES / "lit.ll"]
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(scratch)}) as process:
        while not read(pids) and process.poll() is None:
            time.sleep(0.05)
        process.terminate()
    assert (process.returncode, list(scratch.iterdir())) == (143, [])
    with pytest.raises(ProcessLookupError):
        os.kill(int(read(pids)), 0)


def test_errors_in_the_input_are_located():
    result = irls("--passes", "O2", SAMPLES / "errors.ll")
    assert (result.returncode, result.stdout) == (1, "")
    assert "errors.ll:5:19: error: " in result.stderr


def test_the_newest_opt_on_the_path_is_offered_and_not_run(tmp_path):
    for name in ("opt-9", "opt-21", "optipng"):
        (tmp_path / name).write_text(f"#!/bin/sh\n: > {tmp_path}/ran\n")
        (tmp_path / name).chmod(0o755)
    result = irls("--passes", "gvn", "-", stdin=TIMES_EIGHT, env={"PATH": str(tmp_path)})
    assert result.stderr.endswith("The PATH has one: --opt opt-21\n")
    assert not (tmp_path / "ran").exists()
    result = irls("--passes", "gvn", "-", stdin=TIMES_EIGHT, env={"PATH": str(tmp_path / "none")})
    assert result.stderr.endswith("Name an opt with --opt\n")


@pytest.mark.parametrize("choice", [["--function", "g"], ["--function", "@g"], ["--at", "7"]])
def test_one_function_even_if_nothing_calls_it(choice):
    text = TIMES_EIGHT + TIMES_EIGHT.replace("i32 @f", "internal i32 @g").replace("8", "4")
    changed = irls("--passes", "O2", *choice, "-", stdin=text).stdout
    assert "+  %y = shl i32 %x, 2" in changed
    assert "@f" not in changed


def test_a_layout_is_inferred_from_the_triple_as_opt_does():
    module = Module.of(
        'target triple = "x86_64-linux"\n'
        "define i64 @f(ptr %p) {\n  %v = load i64, ptr %p\n  ret i64 %v\n}\n"
    )
    assert preview_passes(module, "O1") == preview_passes(module, "O1", need("opt-22"))


LARGE = f'@filler = constant [300000 x i8] c"{"x" * 300000}"\n'
SHARED = """
@counter = internal global i32 7
@untouched = internal global i32 5
define internal i32 @get() {
  %v = load i32, ptr @counter
  %w = load i32, ptr @untouched
  %sum = add i32 %v, %w
  ret i32 %sum
}
define i32 @f() {
  %v = call i32 @get()
  ret i32 %v
}
define void @set() {
  store i32 1, ptr @counter
  ret void
}
"""


def test_in_a_large_file_a_function_comes_with_its_callees_and_others_may_still_write():
    result = irls("--passes", "O2", "--function", "f", "-", stdin=LARGE + SHARED)
    added = [line for line in result.stdout.splitlines() if line.startswith("+  ")]
    assert added[:2] == ["+  %v.i = load i32, ptr @counter, align 4", "+  %sum.i = add i32 %v.i, 5"]
    assert "LLVM sees @f without its callers" in result.stderr


@pytest.mark.slow
def test_only_the_steps_of_that_function_are_validated():
    text = TIMES_EIGHT + TIMES_EIGHT.replace("@f", "@g")
    said = irls("--passes", "instcombine", "--function", "g", "--validate", "-", stdin=text).stderr
    assert said.splitlines() == [
        "-: step 1, instcombine on @g: proved",
        "-: @g: proved through the whole pipeline",
        "Checked 1 step: 1 proved.",
        "Checked 1 function: 1 proved through the whole pipeline.",
    ]
