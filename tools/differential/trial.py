"""One seed, from its program to its verdict."""

import shlex
import shutil
import signal
import tempfile
import traceback
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

from irls.llvm.verifier import Verifier
from irls.verify.gate import GateError
from tools.differential.chain import Chain, choose_chain
from tools.differential.original import Original, make_original
from tools.differential.toolchain import CLANG, Behaviour, ToolError, behaviour

#: Nearly every program ends within milliseconds or never. A result gets longer than its original,
#: so that a busy machine makes no finding.
_ORIGINAL_SECONDS, _RESULT_SECONDS = 1.0, 20.0
_STEP_CPU_SECONDS = 60.0


@dataclass
class Verdict:
    seed: int
    #: The sites of each transformation that fired.
    sites: Counter[str] = field(default_factory=Counter)
    #: Why nothing could be compared.
    skipped: str = ""
    #: What went wrong, and how to see it again.
    finding: str = ""


class _Skip(Exception):
    pass


class _Finding(Exception):
    pass


def try_seed(seed: int, verifier: Verifier, link: list[str], findings: Path) -> Verdict:
    """A finding's files are kept in a folder of `findings` that is named after the seed."""
    with tempfile.TemporaryDirectory(prefix="irls-differential-") as folder:
        trial = _Trial(Verdict(seed), Path(folder), verifier, link)
        verdict = trial.verdict
        try:
            trial.run()
        except _Skip as reason:
            verdict.skipped = str(reason)
        except (_Finding, ToolError) as fault:
            kept = findings / str(seed)
            again = f"python -m tools.differential --seeds {seed}"
            lines = [f"seed {seed}: {fault}", f"again: {again}", f"files: {kept}", *trial.history]
            verdict.finding = "\n".join(lines).replace("\n", "\n  ")
            Path(folder, "finding.txt").write_text(verdict.finding + "\n")
            shutil.rmtree(kept, ignore_errors=True)
            shutil.copytree(folder, kept)
        return verdict


@dataclass
class _Trial:
    verdict: Verdict
    folder: Path
    verifier: Verifier
    link: list[str]
    #: How each file was made.
    history: list[str] = field(default_factory=list)

    def run(self) -> None:
        chance = Random(self.verdict.seed)
        original = make_original(chance, self.folder)
        self.history.append(f"original: {original.description}")
        expected = behaviour(original.path, original.compiler, "-O0", self.link, _ORIGINAL_SECONDS)
        if expected.status is None:
            raise _Skip("the original runs out of time")
        if expected.status < 0:
            raise _Skip("the original crashes")
        results = self._transform(original, chance)
        if not results:
            raise _Skip("no transformation fires")
        for level in ("-O0", "-O2"):
            if self._difference(results[-1], level, expected):
                self._blame(original, results, level, expected)

    def _transform(self, original: Original, chance: Random) -> list[Path]:
        """The file that each step made, if it fired."""
        paths, chain = [original.path], None
        try:
            with _cpu_limit():
                chain = Chain(original.path.read_text(), chance, self.verifier)
            errors = [each.message for each in chain.diagnostics if each.is_error]
            if errors and original.compiler == CLANG:
                raise _Finding(f"irls finds an error in the original: {errors[0]}")
            for name in choose_chain(chance, original):
                with _cpu_limit():
                    count = chain.apply(name)
                if count:
                    self.verdict.sites[name] += count
                    paths.append(self._note_step(chain, paths))
                    paths[-1].write_text(chain.module.source.text)
        except _Finding:
            raise
        except Exception as error:
            what = f"crashes irls:\n{traceback.format_exc(limit=-4).rstrip()}"
            if isinstance(error, GateError):
                what = f"is turned down by the gate: {error}"
            where = f"step {self._note_step(chain, paths).stem}" if chain else "the original"
            raise _Finding(f"{where} {what}") from None
        return paths[1:]

    def _note_step(self, chain: Chain, paths: list[Path]) -> Path:
        assert chain.step
        path = self.folder / f"{len(paths)}-{chain.step.name}.ll"
        command = ["irls", *chain.step.arguments, paths[-1].name, "-o", path.name]
        self.history.append(shlex.join(command))
        return path

    def _difference(self, path: Path, level: str, expected: Behaviour) -> str:
        try:
            found = behaviour(path, CLANG, level, self.link, _RESULT_SECONDS)
        except ToolError as error:
            return f"cannot be built: {error}"
        return "" if found == expected else str(found)

    def _blame(
        self, original: Original, results: list[Path], level: str, expected: Behaviour
    ) -> None:
        if (
            behaviour(original.path, original.compiler, level, self.link, _RESULT_SECONDS)
            != expected
        ):
            raise _Skip("the original disagrees with itself")
        for path in results:
            if difference := self._difference(path, level, expected):
                raise _Finding(
                    f"step {path.stem} is the first that differs, at {level}\n"
                    f"the original {expected}\nthe result {difference}"
                )
        raise _Finding(f"step {results[-1].stem} differed at {level} once, and then did not")


@contextmanager
def _cpu_limit() -> Iterator[None]:
    """Turns an endless loop in irls into an exception, whose traceback shows the loop."""

    def give_up(*_: object) -> None:
        raise RuntimeError(f"no answer in {_STEP_CPU_SECONDS:.0f} s of processor time")

    before = signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, _STEP_CPU_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)
