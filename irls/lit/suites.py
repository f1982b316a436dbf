"""Where a test belongs: to a suite with a configuration, a checkout of LLVM, or a build of one."""

import re
import sys
from pathlib import Path

_CONFIGURATIONS = "lit.site.cfg.py", "lit.site.cfg", "lit.cfg.py", "lit.cfg"
_BUILDS = "build*/bin", "cmake-build*/bin", "out/*/bin"
_RUNNER = "llvm-lit.py" if sys.platform == "win32" else "llvm-lit"
#: From a suite such as `llvm/test` up to the folder that holds the checkout.
_LEVELS = 3


def configuration_of(test: Path) -> Path | None:
    found = (folder / name for folder in test.parents for name in _CONFIGURATIONS)
    return next(filter(Path.is_file, found), None)


def update_script(test: Path, name: str) -> Path | None:
    """One of `llvm/utils`, in the checkout that holds the test."""
    for folder in test.parents:
        for script in (folder / "llvm" / "utils" / name, folder / "utils" / name):
            if (
                script.is_file()
                and "test" in test.relative_to(folder).parts[:2]
                and _is_ours(script, test)
            ):
                return script
    return None


def build_runner(test: Path, tools: str | None) -> Path | None:
    """The `llvm-lit` of the build that the test belongs to. Of several, the latest built."""
    configuration = configuration_of(test)
    named = (each for each in test.parents if each.parts[-2:] == ("llvm", "test"))
    suite = configuration.parent if configuration else next(named, None)
    if suite is None:
        return None
    if tools:
        found = [Path(tools, _RUNNER)]
    else:
        folders = suite.parents[:_LEVELS]
        found = [e / _RUNNER for folder in folders for build in _BUILDS for e in folder.glob(build)]
    fitting = (e for e in found if e.is_file() and _is_ours(e, test) and _knows(e, suite))
    return max(fitting, key=lambda each: each.parent.stat().st_mtime, default=None)


def _is_ours(program: Path, test: Path) -> bool:
    """Anyone can put a folder `build` into /tmp."""
    return program.stat().st_uid in (0, test.parent.stat().st_uid)


def _knows(runner: Path, suite: Path) -> bool:
    """It lists the configuration of each suite that it was built for, relative to itself."""
    listed = re.findall(
        r"""(?m)^map_config\((?:path\()?r?['"](.*?)['"]""", runner.read_text(errors="replace")
    )
    return any((runner.parent / each).resolve().parent == suite.resolve() for each in listed)
