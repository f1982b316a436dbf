"""Check, transform, run and prove LLVM IR. docs/python.md describes what is here.

Each name is imported when it is first used, since every command and worker imports this package.
"""

__version__ = "0.1.0"

_HOMES = "irls.api", "irls.toolkit"

TYPE_CHECKING = False  # As in `typing`, which would take longer to import than all of this.
if TYPE_CHECKING:
    from irls.api import *  # noqa: F403
    from irls.toolkit import *  # noqa: F403
else:
    from importlib import import_module

    def __getattr__(name: str) -> object:
        if name == "__all__":
            return __dir__()
        for home in () if name.startswith("_") else map(import_module, _HOMES):
            if name in home.__all__:
                return getattr(home, name)
        raise AttributeError(f"module 'irls' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [name for home in map(import_module, _HOMES) for name in home.__all__]
