"""Models of the C and C++ libraries. `irls.execute.models` says how to write one."""

from importlib import import_module
from pkgutil import iter_modules

# Importing a module of models registers them.
for _module in iter_modules(__path__, f"{__name__}."):
    import_module(_module.name)
