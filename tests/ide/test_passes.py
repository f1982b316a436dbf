import pytest

from irls.ide.passes import PASSES, PassError, PipelineError, preview_passes
from irls.ir.module import Module
from tests.helpers.tools import SAMPLES, clang_ir, irls, need, read

TIMES_EIGHT = "define i32 @f(i32 %x) {\n  %y = mul   i32 %x, 8 ; comment\n  ret i32 %y\n}\n"


@pytest.mark.parametrize("name", PASSES)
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
    with pytest.raises(PipelineError, match=r"^opt-22: unknown pass name 'nonsense'"):
        preview_passes(Module.of(TIMES_EIGHT), "nonsense", opt)


def test_an_opt_that_crashes_is_reported(tmp_path):
    opt = tmp_path / "opt"
    opt.write_text("#!/bin/sh\nif grep -q define; then kill -SEGV $$; fi\n")
    opt.chmod(0o755)
    with pytest.raises(PassError, match=r"crashed \(SIGSEGV\)"):
        preview_passes(Module.of(TIMES_EIGHT), "O2", str(opt))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["mem2reg"], "no pass 'mem2reg'. Did you mean 'sroa'?"),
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


def test_errors_in_the_input_are_located():
    result = irls("--passes", "O2", SAMPLES / "errors.ll")
    assert (result.returncode, result.stdout) == (1, "")
    assert "errors.ll:5:19: error: " in result.stderr
