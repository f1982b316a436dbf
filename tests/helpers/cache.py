"""Files that compilers made, kept from run to run under a hash of all that went into them.

A file appears by an atomic rename and never changes, so parallel workers need no lock.
"""

import hashlib
import shlex
import tempfile
from pathlib import Path

FOLDER = Path(__file__).parents[2] / "build" / "test-cache"


def digest(path):
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.exists() else None


def _entry(inputs, suffix):
    return FOLDER / f"{hashlib.sha256(repr(inputs).encode()).hexdigest()[:32]}{suffix}"


def _scratch():
    FOLDER.mkdir(parents=True, exist_ok=True)
    return tempfile.TemporaryDirectory(dir=FOLDER)


def kept(inputs, suffix, make):
    """The file that `make(output)` writes, which depends on `inputs` alone."""
    entry = _entry(inputs, suffix)
    if not entry.exists():
        with _scratch() as folder:
            make(output := Path(folder, "output"))
            output.replace(entry)
    return entry


def kept_with_headers(inputs, suffix, make):
    """Likewise, but `make(output, rule)` also reads files, and lists them as `cc -MD` does."""
    last_rule = _entry(inputs, ".d")

    def entry_for(rule):
        _target, *names = shlex.split(rule.read_text().replace("\\\n", " "))
        return _entry((inputs, [(name, digest(Path(name))) for name in names]), suffix)

    if last_rule.exists() and (entry := entry_for(last_rule)).exists():
        return entry
    with _scratch() as folder:
        make(output := Path(folder, "output"), rule := Path(folder, "rule"))
        entry = output.replace(entry_for(rule))
        rule.replace(last_rule)
    return entry
