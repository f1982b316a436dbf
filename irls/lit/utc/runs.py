"""Which RUN lines LLVM's scripts write checks for. They pass over the others."""

import re
from collections.abc import Sequence

from irls.lit.running import Recording

_PREFIXES = re.compile(r"--?check-prefix(?:es)?(?:=| +)(\S+)")
_CONDITIONAL = re.compile(r"%if.*?%\{\s*(.*?)\s*%\}")
_BRANCH = re.compile(r"%\{(.*?)%\}")


def prefixes_by_run(commands: Sequence[str], tool: str) -> list[list[str]]:
    """Those of each RUN line that pipes `tool` straight into FileCheck."""
    return [prefixes for prefixes, is_taken in _filecheck_calls(commands, tool) if is_taken]


def conditional_prefixes(commands: Sequence[str]) -> list[list[str]]:
    """Those of each FileCheck that a `%if` may skip."""
    branches = (branch for each in commands if "%if" in each for branch in _BRANCH.findall(each))
    return [_prefixes_of(each) for each in branches if "FileCheck" in each]


def taken_recordings(
    recordings: Sequence[Recording], commands: Sequence[str], tool: str
) -> list[Recording]:
    calls = _filecheck_calls(commands, tool)
    if len(calls) == len(recordings):
        return [each for each, (_, is_taken) in zip(recordings, calls, strict=True) if is_taken]
    # A condition has skipped a RUN line, or a substitution hides one.
    taken = prefixes_by_run(commands, tool)
    return [each for each in recordings if each.prefixes in taken]


def _filecheck_calls(commands: Sequence[str], tool: str) -> list[tuple[list[str], bool]]:
    calls = []
    for command in (each for each in commands if "FileCheck" in each):
        conditional = _CONDITIONAL.search(command)
        *stages, last = (e.strip() for e in (conditional[1] if conditional else command).split("|"))
        is_piped = bool(stages) and stages[-1].split()[:1] == [tool]
        calls.append((_prefixes_of(last), is_piped and last.startswith("FileCheck ")))
    return calls


def _prefixes_of(call: str) -> list[str]:
    given = ",".join(_PREFIXES.findall(call) or ["CHECK"])
    return [each.strip("'\"") for each in given.split(",")]
