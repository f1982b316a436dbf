"""The differential test passes on some seeds, and would not if irls were wrong."""

import re
import shlex
import sys
from dataclasses import dataclass
from random import Random

import pytest

from irls.syntax.outline import Place
from irls.transforms.base import Candidate, Transformation
from irls.transforms.registry import TRANSFORMATIONS
from tests.helpers.ir import embedded_llvm
from tests.helpers.marks import slow
from tests.helpers.tools import ROOT, irls, run
from tools.differential import original, toolchain, trial
from tools.differential.generator import Program, generate

#: The generator's program for it has loops with checks.
WITH_CHECKS = 23


@pytest.fixture(scope="module")
def link(tmp_path_factory):
    if absent := toolchain.missing():
        pytest.skip(f"not installed: {', '.join(absent)}")
    return toolchain.build_runtime(tmp_path_factory.mktemp("runtime"))


@pytest.fixture
def try_seed(link, tmp_path):
    return lambda seed: trial.try_seed(seed, embedded_llvm(), link, tmp_path)


def differential(*arguments):
    return run(sys.executable, "-m", "tools.differential", *arguments, check=False, cwd=ROOT)


def test_a_seed_behaves_the_same_after_its_chain(try_seed, tmp_path):
    verdict = try_seed(0)
    assert (verdict.finding, verdict.skipped) == ("", "")
    assert len(verdict.sites) > 1
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
@pytest.mark.usefixtures("link")
def test_a_sweep_finds_nothing_and_every_transformation_fires(tmp_path):
    done = differential("--seeds", "0-39", "--jobs", "2", "--findings", tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    fired = re.findall(r"^(\S+) +[1-9]\d* +[1-9]\d*$", done.stdout, re.M)
    assert fired == list(TRANSFORMATIONS)
    assert "\nseeds: 39\n" in done.stdout


@pytest.mark.parametrize("arguments", ["--seeds 5-5", "--seeds 9-2", "--seeds x", "--jobs 0"])
def test_wrong_usage_is_an_error(arguments):
    done = differential(*arguments.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert arguments.split()[0] in done.stderr.splitlines()[-1]


@pytest.mark.parametrize("seeds", [range(2), *slow(range(2, 20), range(20, 40))], ids=str)
def test_generated_programs_are_defined_and_deterministic(seeds, link, tmp_path):
    source, program = tmp_path / "program.c", tmp_path / "sanitized"
    for seed in seeds:
        source.write_text(generate(Random(seed)).text)
        flags = "-fsanitize=address,undefined", "-Werror=uninitialized"
        run(toolchain.CLANG, *flags, source, *link, "-o", program)
        done = run(program, check=False)
        assert done.stderr == "", f"seed {seed}"
        optimized = toolchain.behaviour(source, toolchain.CLANG, "-O2", link, 60)
        assert optimized == (done.returncode, done.stdout), f"seed {seed}"
        assert "a_run" in done.stdout


@dataclass
class Substitution:
    pattern: str
    replacement: str

    def apply(self, rewriter):
        for entity in rewriter.module.entities:
            for match in re.finditer(self.pattern, entity.text):
                rewriter.replace_text(Place(entity, *match.span()), match.expand(self.replacement))


@pytest.fixture
def plant(monkeypatch, try_seed):
    """The verdict on a chain whose second step is a faulty transformation."""

    def verdict(plan):
        def find(query):
            yield Candidate(query.module.function("@main").name_place, "Break it", lambda: plan)

        planted = {**TRANSFORMATIONS, "planted": Transformation("planted", None, find)}
        monkeypatch.setattr("tools.differential.chain.TRANSFORMATIONS", planted)
        chain = ["extract-region", "planted", "extract-loop"]
        monkeypatch.setattr(trial, "choose_chain", lambda *_: chain)
        return try_seed(WITH_CHECKS)

    return verdict


def test_a_planted_miscompile_is_caught_and_can_be_reproduced(plant, tmp_path):
    finding = plant(Substitution(r"\b1000003\b", "1000005")).finding
    assert finding.startswith(f"seed {WITH_CHECKS}: step 2-planted is the first that differs")
    assert f"python -m tools.differential --seeds {WITH_CHECKS}\n" in finding
    kept = tmp_path / str(WITH_CHECKS)
    assert {path.name for path in kept.iterdir()} == {
        *("program.c", "finding.txt", "0-original.ll"),
        *("1-extract-region.ll", "2-planted.ll", "3-extract-loop.ll"),
    }
    commands = re.findall(r"^  irls (--apply extract.*) -o (.*)", finding, re.M)
    assert len(commands) == 2
    for arguments, result in commands:
        assert irls(*shlex.split(arguments), cwd=kept).stdout == (kept / result).read_text()


@pytest.mark.parametrize(
    ("plan", "said"),
    [
        (Substitution(r"ret i32", "ret i8"), "is turned down by the gate"),
        (Substitution(r"ret i32", r"\9"), "crashes irls"),
        *slow(
            (Substitution(r".*call void @poolcheck.*", ""), "is the first that differs, at -O0"),
            (Substitution(r"@printf\b", "@absent"), "is the first that differs, at -O0"),
            # Only the optimizer believes a false promise.
            (
                Substitution(r".*call .*@printf", r"  call void @llvm.assume(i1 false)\n\g<0>"),
                "is the first that differs, at -O2",
            ),
        ),
    ],
    ids=["invalid", "exception", "lost check", "no link", "false promise"],
)
def test_other_faults_are_findings(plant, plan, said):
    assert f"step 2-planted {said}" in plant(plan).finding


@pytest.mark.slow
def test_an_endless_loop_in_irls_is_a_finding(plant, monkeypatch):
    class Endless:
        def apply(self, rewriter):
            while True:
                pass

    monkeypatch.setattr(trial, "_STEP_CPU_SECONDS", 3)
    assert "no answer in 3 s" in plant(Endless()).finding


@pytest.mark.parametrize(
    ("body", "reason"),
    [*slow(("for (;;);", "runs out of time")), ("__builtin_trap();", "crashes")],
)
def test_an_original_that_does_not_end_well_is_skipped(try_seed, monkeypatch, body, reason):
    monkeypatch.setattr(original, "generate", lambda _: Program(f"int main() {{ {body} }}", []))
    verdict = try_seed(WITH_CHECKS)
    assert (verdict.skipped, verdict.finding) == (f"the original {reason}", "")
