"""Every transformation. Hover, code actions, `--list`, `--apply` and the docs all read this."""

import importlib
import os
import pkgutil

from irls.transforms.base import Transformation

_MODULES = pkgutil.iter_modules([os.path.dirname(__file__)], "irls.transforms.")
TRANSFORMATIONS: dict[str, Transformation] = {
    module.TRANSFORMATION.name: module.TRANSFORMATION
    for module in (importlib.import_module(each.name) for each in _MODULES)
    if hasattr(module, "TRANSFORMATION")
}
