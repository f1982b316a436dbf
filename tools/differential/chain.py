"""Chooses transformations and applies them, each as one `irls --apply` would."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random
from typing import NamedTuple

from irls.analysis.cfg import control_flow
from irls.analysis.refusal import Refusal
from irls.analysis.regions import entrances
from irls.cli.handlers.sites import query_for
from irls.ir.module import Module
from irls.llvm.verifier import Verifier
from irls.settings.options import Settings
from irls.settings.values import At
from irls.transforms.base import Site, Transformation
from irls.transforms.engine import apply_sites, find_sites
from irls.transforms.registry import TRANSFORMATIONS
from irls.verify.diagnose import diagnose
from irls.verify.diagnostic import Diagnostic
from tools.differential.generator.checked import OWN_CHECK
from tools.differential.original import Original
from tools.differential.toolchain import OLD_CLANG

#: They have sites in most programs, so no program is written for them.
_COMMON = ["fold-phi", "break-self-loop", "extract-loop", "extract-region", "split-gep"]
_SELECTIONS_TRIED = 12


def choose_chain(chance: Random, original: Original) -> list[str]:
    names = [
        *original.aims,
        *chance.choices(_COMMON, k=2),
        *chance.sample(list(TRANSFORMATIONS), 2),
    ]
    chance.shuffle(names)
    if " undef" in original.path.read_text():
        names.append("replace-undef")
    return ["upgrade", *names] if original.compiler == OLD_CLANG else names


class Step(NamedTuple):
    name: str
    settings: Settings

    @property
    def arguments(self) -> list[str]:
        """For the command line."""
        settings = self.settings
        words = ["--apply", self.name]
        if settings.aggregate_args:
            words.append("--aggregate-args")
        if settings.whole_program:
            words.append("--whole-program")
        words += [word for each in settings.check_functions for word in ("--check-function", each)]
        if at := settings.at:
            words += [
                "--at",
                f"{at.line}:{at.column}" if at.column else f"{at.line}-{at.last_line}",
            ]
        return words


class Chain:
    """A module on its way through transformations."""

    def __init__(self, text: str, chance: Random, verifier: Verifier) -> None:
        self._chance, self._verifier = chance, verifier
        self.module = Module.of(text)
        self.diagnostics: Sequence[Diagnostic] = diagnose(self.module, verifier, lints=False)
        #: The step that is under way or was last taken, which is the one to blame for an exception.
        self.step: Step | None = None

    def apply(self, name: str) -> int:
        """Returns the number of sites. Raises GateError, and whatever a bug does."""
        chance, transformation = self._chance, TRANSFORMATIONS[name]
        settings = Settings(
            aggregate_args=chance.random() < 0.4,
            whole_program=chance.random() < 0.5,
            check_functions=(OWN_CHECK,) if chance.random() < 0.8 else (),
        )
        sites = self._sites(transformation, settings)
        if name == "extract-region":
            for _ in range(_SELECTIONS_TRIED):
                settings = replace(settings, at=self._selection())
                if sites := self._sites(transformation, settings):
                    break
        elif len(sites) > 1 and chance.random() < 0.2:
            # Changed and unchanged sites must also work together.
            line, column = self.module.source.position_of(chance.choice(sites).place)
            settings = replace(settings, at=At(line + 1, column + 1, None))
            sites = self._sites(transformation, settings)
        if not sites:
            return 0
        query = query_for(self.module, self.diagnostics, settings)
        try:
            _, self.module, self.diagnostics, _ = apply_sites(sites, query, self._verifier)
        except Refusal:
            return 0
        return len(sites)

    def _sites(self, transformation: Transformation, settings: Settings) -> list[Site]:
        self.step = Step(transformation.name, settings)
        found = find_sites([transformation], query_for(self.module, self.diagnostics, settings))
        return transformation.choose([site for site in found if site.plan])

    def _selection(self) -> At:
        """Some neighbouring blocks, cut down until they have one entrance."""
        chance, source = self._chance, self.module.source
        functions = [each for each in self.module.functions if each.is_definition]
        (function,) = chance.choices(functions, [len(each.entity.text) for each in functions])
        start = chance.randrange(len(function.blocks))
        blocks = list(function.blocks[start : start + chance.randint(1, 12)])
        is_reachable = control_flow(function).is_reachable
        while blocks[1:] and not (all(map(is_reachable, blocks)) and len(entrances(blocks)) == 1):
            blocks.pop()
        first, last = blocks[0].instructions[0], blocks[-1].instructions[-1]
        return At(
            source.position_of(first.place)[0] + 1, None, source.position_of(last.place)[0] + 1
        )
