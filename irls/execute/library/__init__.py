"""Models of what a small program links with. `irls.execute.models` says how to write one."""

from importlib import import_module
from pkgutil import walk_packages

# Importing a module of models registers them.
for _module in walk_packages(__path__, f"{__name__}."):
    import_module(_module.name)
