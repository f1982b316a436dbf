"""Puts the server together and runs it."""

import importlib
import logging
import os
import pkgutil
import sys
import threading
from typing import NoReturn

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
    sys.setswitchinterval(0.001)  # A thread that computes must not keep the event loop waiting.
    threading.stack_size(64 << 20)
    server = Server(Settings(llvm=llvm))
    llvm_grammar()
    for feature in _FEATURES:
        feature.register(server)
    server.start_io()
    # A thread may be deep in an analysis that nobody waits for any more.
    os._exit(0 if server.protocol._shutdown else 1)
