import pytest

from irls.explore.assembly import TARGETS, Machine, assembly_of, listing_of, processors_of
from irls.explore.errors import CrashError
from irls.ir.module import Module
from tests.helpers.exploring import loops
from tests.helpers.marks import slow
from tests.helpers.tools import behaviour, clang_ir, irls, need, run

PRODUCT = Module.of("""; A comment.
define internal i32 @f(i32 %a, i32 %b) {
  %product = mul i32 %a, %b
  %mixed = xor i32 %product, 85
  ret i32 %mixed
}
define void @other() {
  ret void
}
""")


@pytest.mark.parametrize(
    ("target", "cpu", "multiply", "xor"),
    [
        ("x86_64-unknown-linux-gnu", None, "imull", "xorl"),
        ("aarch64-unknown-linux-gnu", None, "mul", "eor"),
        ("riscv64-unknown-linux-gnu", "sifive-u74", "mulw", "xori"),
        ("nvptx64-nvidia-cuda", "sm_80", "mul.lo.s32", "xor.b32"),
        ("amdgcn-amd-amdhsa", "gfx900", "v_mul_lo_u32", "v_xor_b32_e32"),
    ],
)
def test_each_instruction_knows_its_line(target, cpu, multiply, xor):
    listing = listing_of(PRODUCT, PRODUCT.function("@f"), Machine(target, cpu))
    origins = {line.text.split()[0]: line.origin for line in listing}
    assert (origins[multiply], origins[xor]) == (3, 4)
    assert not any("other" in text or ".loc" in text for text, _ in listing)


@pytest.mark.slow
@pytest.mark.parametrize("target", TARGETS)
def test_each_target_on_offer_works(target):
    assert any(
        line.origin == 4 for line in listing_of(PRODUCT, PRODUCT.function("@f"), Machine(target))
    )
    assert processors_of(target)


def instructions(lines):
    words = (line.split() for line in lines if line[:1].isspace())
    return [each[0] for each in words if each and each[0][0].isalpha()]


@pytest.mark.parametrize("debug", ["-g0", *slow("-g")])
def test_it_is_what_llc_gives_with_or_without_lines(debug):
    module = Module.of(clang_ir("loops.c", "-O2", debug))
    theirs = run(need("llc-22"), "-relocation-model=pic", stdin=module.source.text).stdout
    expected = instructions(theirs.splitlines())
    assert instructions(assembly_of(module, None, Machine()).splitlines()) == expected
    assert instructions(text for text, _ in listing_of(module, None, Machine())) == expected


@pytest.mark.slow
def test_a_whole_program_assembles_and_runs(tmp_path):
    text = clang_ir("containers.cpp", "-O2", "-g")
    assert irls("--asm", "-", "-o", tmp_path / "a.s", stdin=text).returncode == 0
    run(need("clang++-22"), tmp_path / "a.s", "-o", tmp_path / "a")
    done = run(tmp_path / "a", check=False)
    assert (done.returncode, done.stdout) == behaviour(text)


def test_the_cpu_and_the_target_override_those_of_the_functions():
    text = loops("-g").source.text
    arguments = "--asm", "--function", "independent", "-"
    assert "\taddss" in irls(*arguments, "--target", "x86_64", stdin=text).stdout
    assert (
        "\tvaddss" in irls(*arguments, "--target", "x86_64", "--cpu", "skylake", stdin=text).stdout
    )
    result = irls(*arguments, "--target", "aarch64", stdin=text)
    assert ("\tfadd" in result.stdout, ".debug" in result.stdout, result.stderr) == (
        True,
        False,
        "",
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--target", "z80"], "unknown target 'z80'"),
        (["--target", "x86_64", "--cpu", "skylak"], "no CPU 'skylak'. Did you mean 'skylake'?"),
        (["--target", "aarch64", "--cpu", "skylake"], "aarch64 has no CPU 'skylake'"),
        (["--each"], "--asm does not use --each"),
    ],
)
def test_wrong_usage(arguments, message):
    result = irls("--asm", *arguments, "-", stdin=PRODUCT.source.text)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr


def test_a_crash_names_the_pass_and_offers_the_input():
    text = "define void @f() {\n  call void @llvm.x86.sse2.pause()\n  ret void\n}\n"
    module = Module.of(text + "declare void @llvm.x86.sse2.pause()\n")
    with pytest.raises(CrashError, match=r"Cannot select.* in '.*Selection' on @f$") as crash:
        listing_of(module, module.function("@f"), Machine("aarch64"))
    assert crash.value.test.startswith(f"; RUN: llc -mtriple=aarch64 < %s\n\n{text}")
