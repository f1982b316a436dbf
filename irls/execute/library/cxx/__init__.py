"""The Itanium C++ ABI, and what libstdc++ 12 keeps out of its headers, on 64-bit targets.

A model of a mangled function is registered under its `names.signature`. Objects have libstdc++'s
own layouts, because inlined code reads and writes them too.
"""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from irls.execute.models import deferred


@cache
def _load() -> None:
    for module in iter_modules(__path__, f"{__name__}."):
        import_module(module.name)


@deferred(r"_Z|_Unwind_|__dynamic_cast|__once_proxy|__cxa_(?!atexit)")
def _name_of_model(symbol: str) -> str:
    from irls.execute.library.cxx.names import signature

    _load()
    return signature(symbol) or symbol
