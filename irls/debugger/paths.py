"""The ways in which clients name a file: paths and URIs, with or without a Windows drive."""

import ntpath
import os
import re
from contextlib import suppress
from urllib.parse import quote, unquote_to_bytes

from irls.syntax.text import from_bytes, to_bytes

_FILE_URI = re.compile(r"file:(?://(?P<host>[^/]*))?(?P<path>.*)", re.IGNORECASE | re.DOTALL)
#: A scheme has at least two letters, or else `c:` would be one.
_SCHEME = re.compile(r"[a-zA-Z][-+.a-zA-Z0-9]+:")
#: A drive, or the start of a network share.
_WINDOWS_ROOT = re.compile(r"[a-zA-Z]:[/\\]|\\\\")


def path_of(name: str) -> str:
    """Decode a `file:` URI. Any other name is returned as it is."""
    if not (uri := _FILE_URI.fullmatch(name)):
        return name
    host, path = uri["host"] or "", from_bytes(unquote_to_bytes(to_bytes(uri["path"])))
    if _WINDOWS_ROOT.match(host + path):  # Some clients write `file://C:/a.ll`.
        return ntpath.normpath(host + path)
    if _WINDOWS_ROOT.match(path, 1):
        return ntpath.normpath(path[1:])
    if host.lower() not in ("", "localhost"):
        return ntpath.normpath(f"//{host}{path}")
    return path


def uri_of(path: str) -> str:
    """`path` is absolute, or else it is a URI already, such as `untitled:Untitled-1`."""
    if has_scheme(path):
        return path
    if _WINDOWS_ROOT.match(path):
        slashed = path.replace("\\", "/")
        path = slashed if slashed.startswith("//") else f"///{slashed}"
    else:
        path = f"//{path}"
    return f"file:{quote(to_bytes(path), safe='/:')}"


def has_scheme(name: str) -> bool:
    return bool(_SCHEME.match(name))


def absolute(name: str, folder: str) -> str:
    """The path of `name`, which counts from `folder`. Each may be a `file:` URI."""
    path, folder = path_of(name), path_of(folder)
    if _WINDOWS_ROOT.match(path) or _WINDOWS_ROOT.match(folder):
        return ntpath.normpath(ntpath.join(folder, path))
    return os.path.abspath(os.path.join(folder, path))


def base_name(path: str) -> str:
    return ntpath.basename(path) if _WINDOWS_ROOT.match(path) else os.path.basename(path)


def normalized(name: str) -> str:
    """One spelling for a file. Windows ignores case, and takes either kind of slash."""
    path = path_of(name)
    if has_scheme(path):
        return path
    if os.name == "nt" or not _WINDOWS_ROOT.match(path):
        with suppress(OSError, ValueError):
            path = os.path.realpath(path)
    return ntpath.normcase(ntpath.normpath(path)) if _WINDOWS_ROOT.match(path) else path


def is_same_file(one: str, other: str) -> bool:
    """The file need not exist, since a client may send text that it has never saved."""
    try:
        return normalized(one) == normalized(other) or os.path.samefile(*map(path_of, (one, other)))
    except (OSError, ValueError):
        return False
