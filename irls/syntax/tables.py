"""The parser's tables, which are generated once and then kept in the user's cache folder."""

import pickle
import tempfile
import zlib
from contextlib import suppress
from pathlib import Path

import platformdirs

from irls import __version__
from irls.syntax.lalr import Tables


def tables_for(grammar: Path) -> Tables:
    # One grammar may import another, so a change to any of them makes the tables stale.
    texts = b"".join(each.read_bytes() for each in sorted(grammar.parent.glob("*.lark")))
    name = f"{grammar.stem}-{__version__}-{zlib.crc32(texts):08x}.tables"
    path = platformdirs.user_cache_path("irls") / name
    with suppress(Exception):  # Unpickling a damaged file can raise anything.
        if isinstance(tables := pickle.loads(path.read_bytes()), Tables):
            return tables
    from irls.syntax.table_generator import generate

    tables = generate(grammar)
    with suppress(OSError):
        _write_whole(path, pickle.dumps(tables))
    return tables


def _write_whole(path: Path, data: bytes) -> None:
    """Another process may be reading it at this moment."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        fresh = Path(folder, path.name)
        fresh.write_bytes(data)
        fresh.replace(path)
