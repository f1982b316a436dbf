"""What our `lit.cfg` does. It runs inside lit."""

import os
import sys
from typing import Any

import lit.formats


def configure(config: Any, lit_config: Any, given: dict[str, Any]) -> None:
    """A suite's own configuration comes first. Even so, nothing is written into the suite."""
    config.environment["PATH"] = given["path"]
    if given["own"]:
        lit_config.load_config(config, given["own"])
    else:
        _like_llvm(config, given)
    config.test_format = config.test_format or lit.formats.ShTest()
    config.test_source_root, config.test_exec_root = given["source"], given["scratch"]
    config.suffixes = {*config.suffixes, given["suffix"]}
    config.substitutions[:0] = [(name, given["folder"]) for name in ("%S", "%p(?!athsep|refix)")]
    theirs = config.environment["PATH"]
    config.environment |= given["variables"]
    config.environment["PATH"] = os.pathsep.join([*given["first"], theirs, given["path"]])


def _like_llvm(config: Any, given: dict[str, Any]) -> None:
    triple, back_ends, has_assertions = given["build"]
    system = {"win32": "windows"}.get(sys.platform, sys.platform)
    config.name, config.target_triple, config.targets = "irls", triple, frozenset(back_ends)
    config.available_features |= {
        *(f"{name.lower()}-registered-target" for name in back_ends),
        *["asserts"] * has_assertions,
        *["default_triple", f"target={triple}", "native", "object-emission"] * bool(triple),
        f"{triple.partition('-')[0]}-{system}",
        f"system-{system}",
    }
    config.substitutions += [("%llc_dwarf", "llc"), ("%python", sys.executable)]
