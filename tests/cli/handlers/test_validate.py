"""`--validate`, with bugs planted in our transformations and in a stand-in for `opt`."""

import sys
from contextlib import closing
from itertools import product

import pytest

from irls.cli.arguments import parse
from irls.cli.handlers.apply import run
from irls.ir.module import Module
from irls.prover.proof import Limits, Proof, Verdict
from irls.transforms.engine import apply_sites, find_sites
from irls.transforms.registry import TRANSFORMATIONS
from irls.transforms.ssa import break_self_loop, expand_constexpr, fold_phi, split_gep
from irls.validation.evidence import Evidence, Validation, weighed
from irls.validation.runs import Baseline
from irls.validation.validator import Validator
from tests.helpers.ir import embedded_llvm, ir, query
from tests.helpers.tools import SAMPLES, clang_ir, compile_c, corpus, irls, need, read

LOCAL = "fold-phi", "split-gep", "expand-constexpr", "break-self-loop"
LOOP = ir("""
    @g = global [9 x i32] zeroinitializer
    define i32 @f(ptr %p, ptr %q, i32 %n) {
      %2 = load i32, ptr %p
      store i32 0, ptr %q
      br label %3
    3:
      %4 = phi i32 [ 0, %0 ], [ %6, %3 ]
      %5 = phi i32 [ %2, %0 ], [ %8, %3 ]
      %6 = add i32 %4, 1
      %7 = getelementptr i32, ptr getelementptr (i32, ptr @g, i64 2), i32 %6
      store i32 %5, ptr %7
      %8 = load i32, ptr %q
      %9 = icmp eq i32 %6, %n
      br i1 %9, label %10, label %3
    10:
      ret i32 %4
    }
    """)


def test_each_site_gets_its_evidence():
    done = irls("--apply", "fold-phi", "--validate", "--strict", "fold-phi.ll", cwd=SAMPLES)
    assert done.stdout == irls("--apply", "fold-phi", "fold-phi.ll", cwd=SAMPLES).stdout
    assert done.stderr.splitlines()[1:] == [
        "fold-phi.ll:23:3: fold-phi: proved",
        "Checked 1 site: 1 proved.",
    ]
    assert done.returncode == 0


def test_a_run_stands_in_for_a_proof_unless_it_is_strict():
    done = irls("--apply", "specialize", "--validate", "--strict", SAMPLES / "specialize.ll")
    assert done.stderr.count("specialize: same run: @main prints and returns the same") == 3
    assert (done.returncode, "define" in done.stdout) == (1, True)


def test_without_a_main_it_says_that_nothing_was_done():
    done = irls("--apply", "extract-loop", "--validate", "-", stdin=LOOP)
    assert "extract-loop: not validated: there is no @main to run" in done.stderr
    assert done.returncode == 0


def _swap_the_inputs(draft, sources, target, latch, real=break_self_loop.split_edges):
    real(draft, sources, target, latch)
    first, second = target.phis
    first.set_operands({1: second.instruction.operands[1]})


BUGS = {
    "fold-phi": (fold_phi, "_first_writer_after", lambda *_: None),
    "split-gep": (split_gep, "_require_sum", lambda *_: None),
    "expand-constexpr": (
        expand_constexpr._Expansion,
        "_compute",
        lambda _, expression: expression.operation.operands[0],
    ),
    "break-self-loop": (break_self_loop, "split_edges", _swap_the_inputs),
}


@pytest.mark.parametrize("name", BUGS)
def test_a_planted_bug_is_caught_and_nothing_is_written(name, monkeypatch, tmp_path, capfd):
    monkeypatch.setattr(*BUGS[name])
    (path := tmp_path / "loop.ll").write_text(LOOP)
    words = "--apply", name, "--validate", "--unroll", "1", "--in-place", str(path)
    assert run(parse([*words]), embedded_llvm()) == 3
    assert f"{name}: wrong: " in capfd.readouterr().err
    assert path.read_text() == LOOP


def program(statements):
    head = "#include <stdio.h>\n#include <stdlib.h>\n"
    return Module.of(compile_c(f"{head}int main() {{ {statements} }}"))


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ('puts("a"); puts("b");', 'puts("a");', "wrong: line 2 of what @main prints is missing"),
        ("return 1;", "return 2;", "wrong: @main exits with 2, and no longer with 1"),
        ("", "return *(char *)malloc(0);", "wrong: after the change, @main stopped on line"),
        ("return *(char *)malloc(0);", "", "not validated: before the change, @main stopped"),
        ('printf("%p", malloc(1));', "", "not validated: what @main does depends on addresses"),
    ],
)
@pytest.mark.slow
def test_runs_are_compared(old, new, expected):
    assert str(Baseline(program(old)).compare(program(new))).startswith(expected)


DOUBLE = ir("""
    define i8 @f(i8 %x) {
      %slot = alloca i8
      store i8 %x, ptr %slot
      %v = load i8, ptr %slot
      %r = mul i8 %v, 2
      ret i8 %r
    }
    """)


def test_each_step_of_the_embedded_passes_is_proved():
    done = irls("--passes", "sroa,dce,instcombine", "--validate", "-", stdin=DOUBLE)
    assert done.stderr.splitlines() == [
        "-: step 1, sroa on @f: proved",
        "-: step 2, instcombine on @f: proved",
        "-: @f: proved through the whole pipeline",
        "Checked 2 steps: 2 proved.",
        "Checked 1 function: 1 proved through the whole pipeline.",
    ]
    assert (done.returncode, "+  %r = shl i8 %x, 1" in done.stdout) == (0, True)


def broken_opt(folder, right, wrong):
    """It writes one text for another."""
    script = f"""\
        #!{sys.executable}
        import subprocess, sys
        command = [{str(need("opt-22"))!r}, *sys.argv[1:]]
        done = subprocess.run(command, capture_output=True, text=True)
        sys.stdout.write(done.stdout.replace({right!r}, {wrong!r}))
        sys.stderr.write(done.stderr.replace({right!r}, {wrong!r}))
        """
    (path := folder / "opt").write_text(ir(script))
    path.chmod(0o755)
    return path


def test_the_first_wrong_pass_is_named(tmp_path):
    opt = broken_opt(tmp_path, "shl i8", "shl nsw i8")
    done = irls("--passes", "mem2reg,instcombine", "--validate", "--opt", opt, "-", stdin=DOUBLE)
    first, second, _ = done.stderr.splitlines()
    assert (done.returncode, first) == (1, "-: step 1, mem2reg on @f: proved")
    assert second.startswith("-: step 2, instcombine on @f: wrong: ")
    assert "poison" in second


@pytest.mark.slow
def test_a_run_finds_the_pass_that_a_proof_cannot(tmp_path):
    text = compile_c("int main() { int i = 0; while (i <= 99) i++; return i; }")
    opt = broken_opt(tmp_path, ", 100", ", 101")
    passes = "--passes", "mem2reg,instcombine,loop-rotate", "--opt", opt
    done = irls(*passes, "--validate", "-", stdin=text.replace(" optnone", ""))
    first, second, _ = done.stderr.splitlines()
    assert first.startswith(
        ("-: step 1, mem2reg on @main: same run", "-: step 1, mem2reg on @main: proved")
    )
    assert second.startswith("-: step 2, instcombine on @main: wrong: ")


@pytest.mark.parametrize(
    ("passes", "above", "body", "words"),
    [
        (
            "instcombine,ipsccp",
            "define internal i32 @id(i32 %x) {; ret i32 %x; }",
            "%z = freeze i32 poison; %y = or i32 %z, 1; %r = call i32 @id(i32 %y)",
            "step 1 already changed what @main does",
        ),
        (
            "constmerge",
            "@a = private unnamed_addr constant i8 7; @b = private unnamed_addr constant i8 7",
            "%c = icmp ne ptr @a, @b; %r = zext i1 %c to i32",
            "which LLVM may choose",
        ),
    ],
)
def test_no_pass_is_blamed_for_a_choice_that_llvm_may_make(passes, above, body, words):
    text = f"{above}; define i32 @main() {{; {body}; ret i32 %r; }}".replace("; ", "\n")
    done = irls("--passes", passes, "--validate", "-", stdin=text)
    assert (done.returncode, words in done.stderr) == (0, True), done.stderr


def test_a_large_file_is_validated_and_its_functions_are_counted():
    table = f'@table = constant [300000 x i8] c"{"x" * 300_000}"\n'
    text = table + DOUBLE + "define void @idle() {\n  ret void\n}\n"
    done = irls("--passes", "sroa", "--validate", "--strict", "--jobs", "2", "-", stdin=text)
    last = "Checked 2 functions: 1 proved through the whole pipeline, 1 unchanged."
    assert (done.returncode, done.stderr.splitlines()[-1]) == (0, last)


def test_the_steps_of_a_named_function_are_numbered_as_each_numbers_them():
    words = "--passes", "sroa,globalopt,instcombine", "--function", "f", "--each", "--validate"
    done = irls(*words, "-", stdin=DOUBLE.replace("@f", "@other") + DOUBLE)
    assert "Step 3: instcombine on @f" in done.stdout
    assert done.stderr.splitlines()[2:4] == [
        "-: step 3, instcombine on @f: proved",
        "-: @f: proved through the whole pipeline",
    ]


@pytest.mark.parametrize(
    ("verdict", "run", "expected"),
    [
        (Verdict.PROVED, None, "proved"),
        (Verdict.BOUNDED, Evidence.NONE, "bounded: why"),
        (Verdict.BOUNDED, Evidence.WRONG, "wrong: ran"),
        (Verdict.UNKNOWN, Evidence.SAME_RUN, "same run: ran. There is no proof: why"),
    ],
)
def test_a_run_is_made_only_where_a_proof_leaves_doubt(verdict, run, expected):
    def running():
        assert run
        return Validation(run, "ran")

    assert str(weighed(Proof(verdict, "why"), running)) == expected


#: The functions with a site that is not proved, by transformation and file.
UNPROVED = {
    # The prover has no model of block addresses, aliases, or globals that may be null.
    ("expand-constexpr", "uselistorder_bb.ll"): "@babefore",
    ("expand-constexpr", "constant-fold-alias.ll"): "@g1",
    ("expand-constexpr", "getelementptr.ll"): """@const_gep_global_ew_smaller
        @const_gep_global_ew_larger @const_gep_global_ew_exact""",
    # Nor of scalable vectors, or tokens.
    ("expand-constexpr", "vscale-round-trip.ll"): """@const_shufflevector @const_shufflevector_ex
        @const_select""",
    ("expand-constexpr", "mul-inseltpoison.ll"): "@mul_scalable_splat_zero",
    ("break-self-loop", "exception.ll"): "@cleanuppad",
    # Nor of pointers of several widths.
    ("expand-constexpr", "align-addr.ll"): "@test1_as1_gep",
    ("expand-constexpr", "icmp-gep.ll"): "@test24_as1",
    ("expand-constexpr", "sub-gep.ll"): """@test25_as1 @zext_ptrtoint_sub_zext_ptrtoint_as2_nuw
        @zext_ptrtoint_sub_zext_ptrtoint_as2_nusw @zext_ptrtoint_sub_ptrtoint_as2_nuw
        @zext_ptrtoint_sub_ptrtoint_as2_nusw @zext_ptrtoint_sub_ptrtoint_as2_nusw_nuw
        @ptrtoint_sub_zext_ptrtoint_as2_inbounds @negative_zext_ptrtoint_sub_ptrtoint_as2_nuw""",
    ("split-gep", "lower-gep.ll"): "@packed_struct",
    # The proof holds only for a bounded number of iterations.
    ("break-self-loop", "bug-25299.ll"): "@f",
}


@pytest.mark.slow
@pytest.mark.parametrize("origin", ["corpus", "clang"])
def test_every_site_is_proved_but_those_named(origin):
    if origin == "corpus":
        files = ((path.name, read(path)) for path in corpus("valid"))
    else:
        programs = product(["aggregates.c", "interpreter.c"], ["-O0", "-O2"])
        files = ((f"{name} {level}", clang_ir(name, level, "-g")) for name, level in programs)
    proved, surprises = set(), set()
    with closing(Validator(Limits(8, 30))) as validator:
        for file, text in files:
            asked = query(text)
            for name in LOCAL:
                for function, evidence in evidence_for_sites(name, asked, validator):
                    is_named = function in UNPROVED.get((name, file), "").split()
                    if evidence == "proved":
                        proved.add(name)
                    elif evidence == "wrong" or not is_named:
                        surprises.add((name, file, function, evidence))
    assert surprises == set()
    assert proved == {*LOCAL}


def evidence_for_sites(name, asked, validator):
    """For each eligible site, its function and the evidence that applying it was right."""
    sites = [each for each in find_sites([TRANSFORMATIONS[name]], asked) if each.plan]
    if not sites:
        return []
    found = validator.of_sites(sites, asked, apply_sites(sites, asked, embedded_llvm()))
    return [(s.place.entity.name, each.evidence) for s, each in zip(sites, found, strict=True)]
