"""The programs that RUN lines find, with stand-ins for an `opt` or a FileCheck that is missing."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from irls.lit.builds import Build, accepts, build_of
from irls.llvm.installed import EMBEDDED_VERSION, opts_on_path
from irls.llvm.worker import has_embedded_llvm
from irls.support.process import python_command
from irls.syntax.pipelines import pipelines
from irls.syntax.source import Source
from irls.syntax.text import to_bytes

#: What a stand-in is said to be.
STAND_INS = {"opt": "the embedded LLVM", "FileCheck": "the FileCheck of irls"}


def own_program(name: str) -> list[str]:
    """The command that runs that module of `irls.lit.programs`."""
    return python_command(f"from irls.lit.programs.{name} import main; main()")


class Toolbox(NamedTuple):
    path: str
    #: The commands that take the place of programs of the path, by the name that RUN lines use.
    replacements: Mapping[str, Sequence[str]]
    #: Why we stand in for a program, by its name.
    stand_ins: Mapping[str, str]

    @classmethod
    def of(cls, tools: str | Path | None, opt: str | None, text: str) -> "Toolbox":
        """The tools for a test with that text, unless the user has chosen some."""
        folders = [os.path.abspath(each) for each in os.get_exec_path()]
        replacements: dict[str, Sequence[str]] = {}
        stand_ins = {}
        if tools:
            folders.insert(0, os.path.abspath(os.path.expanduser(tools)))
        elif opt and (named := shutil.which(os.path.expanduser(opt))):
            folders.insert(0, _home_of(named))
            replacements |= _numbered_siblings(Path(named).absolute(), text)
        usual = _which("opt", os.pathsep.join(folders))
        chosen = usual if usual and (tools or opt) else _opt_for(text, usual)
        if chosen and chosen != usual:
            # It leads the PATH unless other tools do, or that would only bring the usual one back.
            if not tools and _home_of(chosen) not in folders:
                folders.insert(0, _home_of(chosen))
            replacements |= _numbered_siblings(Path(chosen), text)
        # Debian's PATH has `opt` without FileCheck, which lies beside the file that it links to.
        folders += [_home_of(each) for each in (chosen or usual,) if each]
        if not _which("FileCheck", os.pathsep.join(folders)):
            folders += [_home_of(str(each)) for each in opts_on_path()]
        path = os.pathsep.join(folders)
        if not chosen and has_embedded_llvm():
            stand_ins["opt"] = f"{usual} cannot read the file" if usual else "opt is not installed"
        if not _which("FileCheck", path):
            stand_ins["FileCheck"] = "FileCheck is not installed"
        replacements |= {name: own_program(name.lower()) for name in stand_ins}
        return cls(path, replacements, stand_ins)

    def command(self, name: str) -> tuple[str, ...] | None:
        found = _which(name, self.path)
        return tuple(self.replacements.get(name) or filter(None, [found])) or None

    def describe(self, name: str) -> str | None:
        """Which program a name stands for, with its version, if it is one of LLVM's."""
        if name in self.stand_ins:
            return STAND_INS[name]
        command = self.command(name) if re.fullmatch(r"opt|llc|lli|llvm-[-\w]+", name) else None
        version = command and build_of(command).version
        return f"{command[0]}, LLVM {version}" if command and version else None

    def with_scripts(self, folder: Path, more: Mapping[str, Sequence[str]] | None = None) -> str:
        """The path, led by a new folder with a script for each replacement."""
        folder.mkdir()
        for name, command in {**self.replacements, **(more or {})}.items():
            _write_launcher(folder, name, command)
        return os.pathsep.join([str(folder), self.path])

    @property
    def build(self) -> Build:
        """`llc` knows best, since older versions of `opt` list no targets."""
        opt = self.command("opt")
        beside = opt and "opt" not in self.stand_ins and shutil.which("llc", path=_home_of(opt[0]))
        command = (beside,) if beside else opt or self.command("llc")
        return build_of(command) if command else Build()


def _write_launcher(folder: Path, name: str, command: Sequence[str]) -> None:
    """A program of that name, which runs the command with its own arguments."""
    if sys.platform == "win32":
        # A batch file would take the `<` of `print<loops>` for a redirection, so make an `.exe`.
        from distlib.scripts import ScriptMaker

        maker = ScriptMaker(None, str(folder))
        maker.variants = {""}
        call = f"subprocess.call({list(command)!a} + sys.argv[1:])".replace("%", "%%")
        maker.script_template = f"import subprocess, sys\nsys.exit({call})\n"
        maker.make(f"{name} = unused:unused")
    else:
        (folder / name).write_bytes(os.fsencode(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n'))
        (folder / name).chmod(0o755)


def _opt_for(text: str, usual: str | None) -> str | None:
    """The PATH's `opt`, unless a newer one suits the test better. None for the embedded LLVM."""
    installed = list({os.path.realpath(each): str(each) for each in opts_on_path()}.values())
    if usual is None:
        return next(iter(installed), None)
    newer = [each for each in installed if _major_version(each) > _major_version(usual)]
    has_embedded = has_embedded_llvm() and 0 < _major_version(usual) < EMBEDDED_VERSION
    if not newer and not has_embedded:
        return usual
    data, readers = to_bytes(text), []
    passes = {re.sub("['\"]", "", place.text) for place, _ in pipelines(Source.of(text))}
    for each in usual, *newer:
        if accepts([each], data, "-disable-verify"):
            if all(accepts([each], b"", f"-passes={e}") for e in passes if e and "%" not in e):
                return each
            readers.append(each)
    if not readers and has_embedded and accepts(own_program("opt"), data):
        return None
    # A test of an error message is meant to be unreadable, and most likely recent.
    return next(iter(readers or newer), usual)


def _major_version(program: str) -> int:
    number = re.match(r"\d+", build_of((program,)).version)
    return int(number[0]) if number else 0


def _numbered_siblings(opt: Path, text: str) -> dict[str, Sequence[str]]:
    """With `opt-22`, a test's `llc` is to mean `llc-22`."""
    number = opt.stem.removeprefix("opt")
    siblings = opt.parent.glob(f"*{number}{opt.suffix}") if re.fullmatch(r"-\d+", number) else ()
    named = {each.stem.removesuffix(number): [str(each)] for each in siblings}
    return {name: command for name, command in named.items() if name in text} | {"opt": [str(opt)]}


def _which(name: str, path: str | None) -> str | None:
    """Where file names ignore case, the package's `filecheck` would pass for LLVM's."""
    found = shutil.which(name, path=path)
    names = os.listdir(os.path.dirname(found) or ".") if found else ()
    return found if any(os.path.splitext(each)[0] == name for each in names) else None


def _home_of(program: str) -> str:
    return os.path.dirname(os.path.realpath(program))
