"""The source names behind C++ and Rust symbols."""

from functools import lru_cache

from irls.syntax.names import bare_name

# Itanium, Rust's v0 and Microsoft's. The library knows further schemes, but plain C names fit some.
_PREFIXES = ("_Z", "__Z", "_R", "?")


@lru_cache(maxsize=1 << 15)
def demangled(name: str) -> str | None:
    """None unless a global or comdat has a mangled name."""
    symbol = bare_name(name).removeprefix("\1")  # That byte only tells LLVM to add no prefix.
    if name[0] not in "@$" or not symbol.startswith(_PREFIXES):
        return None
    from demangle import demangle  # Slow to load, and many files have no use for it.

    readable = demangle(symbol)
    return readable if readable != symbol else None
