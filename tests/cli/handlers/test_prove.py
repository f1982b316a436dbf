"""`irls --prove`, as a process."""

import json

from tests.helpers.proving import pair
from tests.helpers.tools import SAMPLES, irls, read

SAMPLE = SAMPLES / "prove.ll"
HARD = pair(
    "i64 @f(i64 noundef %x, i64 noundef %y)",
    "%r = urem i64 %x, %y; ret i64 %r",
    "%q = udiv i64 %x, %y; %m = mul i64 %q, %y; %r = sub i64 %x, %m; ret i64 %r",
)


def test_a_counterexample_shows_each_value_on_both_sides():
    done = irls("--prove", "prove.ll", cwd=SAMPLES)
    lines = done.stdout.splitlines()
    assert (done.returncode, done.stderr) == (1, "Checked 2 pairs: 1 proved, 1 wrong.\n")
    assert lines[0] == "prove.ll:5:11: @src_double: proved"
    assert lines[1].startswith(
        "prove.ll:21:11: error: @tgt_negate returns poison where @src_negate"
    )
    assert "  %y = i8 -128" in lines
    assert "  %minus = sub i8 0, %y       ; i8 -128" in lines
    assert "  %r = sub nsw i8 %x, %y  ; i8 poison" in lines


def test_json_from_a_file_as_windows_saves_it():
    done = irls(
        "--prove", "-", "--format", "json", stdin="\ufeff" + read(SAMPLE).replace("\n", "\r\n")
    )
    right, wrong = json.loads(done.stdout)["proofs"]
    assert right == {"file": "-", "line": 5, "function": "@src_double", "verdict": "proved"}
    assert (wrong["verdict"], wrong["counterexample"]["%y"]) == ("wrong", "i8 -128")
    assert wrong.keys().isdisjoint({"surroundings", "calls"})


def test_a_counterexample_with_memory_and_calls_is_shown_and_can_be_run(tmp_path):
    body = "%x = load i8, ptr %p; %y = call i8 @next(); %z = and i8 %x, %y; %w = and i8 %z, 1; "
    text = pair("i8 @f(ptr %p)", f"{body}ret i8 %w", f"{body}ret i8 0", "declare i8 @next()")
    (tmp_path / "a.ll").write_text(text)
    surroundings = ["object1 holds i8 1 at 0", "call 1 of @next returns i8 1"]
    shown = irls("--prove", "a.ll", cwd=tmp_path).stdout
    assert "\n  ".join(["With", "%p = ptr object1", *surroundings]) in shown
    assert "--format json gives the argument for --call" in shown
    done = irls("--prove", "a.ll", "--format", "json", cwd=tmp_path)
    (proof,) = json.loads(done.stdout)["proofs"]
    assert (proof["counterexample"], proof["surroundings"]) == ({"%p": "ptr object1"}, surroundings)
    for side, result in (("source", "i8 1\n"), ("target", "i8 0\n")):
        ran = irls("--run", "a.ll", "--call", proof["calls"][side], cwd=tmp_path)
        assert (ran.returncode, ran.stdout, ran.stderr) == (0, result, "")


def test_one_file_against_another(tmp_path):
    function = "define i8 @{}(i8 %x) {{\n  %r = {}\n  ret i8 %r\n}}\n"
    before = [("f", "mul i8 %x, 2"), ("g", "add i8 %x, 1"), ("h", "add i8 %x, 1")]
    after = [("g", "add i8 %x, 2"), ("f", "shl i8 %x, 1")]
    for name, functions in (("a.ll", before), ("b.ll", after)):
        (tmp_path / name).write_text("".join(function.format(*each) for each in functions))
    done = irls("--prove", "a.ll", "--against", "b.ll", "--format", "json", cwd=tmp_path)
    verdicts = [each["verdict"] for each in json.loads(done.stdout)["proofs"]]
    assert (done.returncode, verdicts) == (1, ["proved", "wrong", "unknown"])


def test_a_hard_query_ends_and_fails_only_if_strict():
    done = irls("--prove", "-", "--timeout", "0.5", stdin=HARD)
    assert done.returncode == 0
    assert "unknown: the solver found no answer in 0.5 s" in done.stdout
    assert irls("--prove", "-", "--timeout", "0.1", "--strict", stdin=HARD).returncode == 1


def test_a_file_with_errors_or_without_a_pair():
    done = irls("--prove", "-", stdin=pair("i8 @f()", "ret i8 %x", "ret i8 0"))
    assert (done.returncode, "error" in done.stderr) == (1, True)
    done = irls("--prove", SAMPLES / "fold-phi.ll")
    assert (done.returncode, "nothing to prove" in done.stderr) == (2, True)


def test_a_vacuous_proof_comes_with_a_warning():
    text = pair("i8 @f(i8 %x)", "%r = urem i8 %x, 0; ret i8 %r", "ret i8 9")
    done = irls("--prove", "-", stdin=text)
    assert done.returncode == 0
    assert "@src: proved" in done.stdout
    assert "warning: the source is undefined for every input" in done.stdout
    (record,) = json.loads(irls("--prove", "--format", "json", "-", stdin=text).stdout)["proofs"]
    assert (record["verdict"], record["warning"]) == ("proved", "vacuous-proof")


def test_no_undef_is_named_in_the_verdict():
    text = pair("i8 @f(i8 %x)", "%r = mul i8 %x, 2; ret i8 %r", "%r = add i8 %x, %x; ret i8 %r")
    assert "This needs `undef`, in %x" in irls("--prove", "-", stdin=text).stdout
    done = irls("--prove", "--strict", "--no-undef", "-", stdin=text)
    assert (done.returncode, "proved: it holds if arguments" in done.stdout) == (0, True)
