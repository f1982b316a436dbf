"""What our `lit.cfg` does. It runs inside lit."""

import os
import sys
from typing import Any

import lit.formats
import lit.llvm

#: The optional parts of a build that LLVM's `lit.local.cfg` files ask about. We assume none.
_OPTIONAL_PARTS = """
    dxil_tests enable_ffi force_vc_rev gold_executable has_plugins have_dia_sdk have_ondisk_cas
    have_vc_rev include_examples llvm_bindings llvm_locstats_used llvm_src_root
    llvm_use_intel_jitevents llvm_use_sanitizer spirv_tools_tests
"""


def configure(config: Any, lit_config: Any, given: dict[str, Any]) -> None:
    """A suite's own configuration comes first. Even so, nothing is written into the suite."""
    config.environment["PATH"] = given["path"]
    if given["own"]:
        lit_config.load_config(config, given["own"])
    else:
        _like_llvm(config, lit_config, given)
    config.test_format = config.test_format or lit.formats.ShTest()
    config.test_source_root, config.test_exec_root = given["source"], given["scratch"]
    config.suffixes = {*config.suffixes, given["suffix"]}
    config.substitutions[:0] = _paths(given)
    theirs = config.environment["PATH"]
    config.environment |= given["variables"]
    config.environment["PATH"] = os.pathsep.join([*given["first"], theirs, given["path"]])


def _paths(given: dict[str, Any]) -> list[tuple[str, str]]:
    """lit does not quote a path, yet on Windows even the temporary folder may have a space."""
    folder = f'"{given["folder"]}"' if given["quotes_folder"] else given["folder"]
    substitutions = [("%S", folder), ("%p(?!athsep|refix|ython)", folder)]
    if given["quotes_scratch"]:
        substitutions += [(f"{each}(?![a-z]{{2}})", f'"{each}"') for each in ("%s", "%t")]
    return substitutions


def _like_llvm(config: Any, lit_config: Any, given: dict[str, Any]) -> None:
    """What a build's site configuration and `llvm/test/lit.cfg.py` would set."""
    _, triple, back_ends, has_assertions = given["build"]
    architecture = triple.partition("-")[0]
    vars(config).update(dict.fromkeys(_OPTIONAL_PARTS.split(), ""))
    config.name = "irls"
    config.target_triple = config.host_triple = triple
    config.host_arch = architecture
    config.native_target = "X86" if "86" in architecture else architecture.replace("aarch", "AArch")
    config.targets, config.targets_to_build = frozenset(back_ends), " ".join(back_ends)
    config.llvm_tools_dir, config.python_executable = given["tools"], sys.executable
    # lit's own support for LLVM adds the features of the system and the target.
    lit.llvm.initialize(lit_config, config)
    lit.llvm.llvm_config.add_err_msg_substitutions()
    features = config.available_features
    features.update(f"{name.lower()}-registered-target" for name in back_ends)
    features.add(f"host-byteorder-{sys.byteorder}-endian")
    if has_assertions:
        features.add("asserts")
    if triple:
        features.update(["default_triple", "object-emission"])
    config.substitutions += [
        ("%llc_dwarf", "llc"),
        ("%lli", "lli"),
        ("%python", f'"{sys.executable}"'),
        ("%exeext", ".exe" if sys.platform == "win32" else ""),
    ]
