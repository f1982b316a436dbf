"""The folders whose `irls.toml` may name programs. They are the lines of a file of the user's."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path


def trust(folder: str) -> Path:
    """Returns the file that lists it. Raises OSError."""
    file, line = _file(), os.path.realpath(folder)
    if line not in _listed():
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("ab") as stream:
            stream.write((b"\n" if stream.tell() else b"") + os.fsencode(line))
    return file


def is_trusted(folder: str, also: Iterable[str] = ()) -> bool:
    """Trust in a folder extends to those in it. An editor may vouch for more."""
    roots = (each for each in (*_listed(), *also) if os.path.isabs(each))
    return any(Path(folder).resolve().is_relative_to(os.path.realpath(each)) for each in roots)


def _listed() -> list[str]:
    with suppress(FileNotFoundError):
        return list(map(os.fsdecode, _file().read_bytes().splitlines()))
    return []


def _file() -> Path:
    from platformdirs import user_config_path

    return user_config_path("irls") / "trusted"
