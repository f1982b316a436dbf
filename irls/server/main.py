"""Puts the server together and runs it."""

import importlib
import logging
import os
import pkgutil
from typing import NoReturn

from irls.interpreter import tune_interpreter
from irls.server.core import Server
from irls.server.settings import Settings
from irls.syntax.grammar import llvm_grammar

_MODULES = pkgutil.iter_modules([os.path.dirname(__file__)], "irls.server.")
_FEATURES = [
    m for m in (importlib.import_module(each.name) for each in _MODULES) if hasattr(m, "register")
]


def serve(llvm: str | None) -> NoReturn:
    # Neovim files all of standard error as errors, and pygls warns of ordinary events.
    logging.basicConfig(level=logging.ERROR)
    server = Server(Settings(llvm=llvm))
    llvm_grammar()
    for feature in _FEATURES:
        feature.register(server)
    tune_interpreter()
    server.start_io()
    # A thread may be deep in an analysis that nobody waits for any more.
    os._exit(0 if server.protocol._shutdown else 1)
