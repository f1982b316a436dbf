"""Puts the server together and runs it."""

import logging
import os
from collections.abc import Mapping
from typing import Any, NoReturn

from irls.ir.module import Module
from irls.server import configuration
from irls.server.code_actions import dumps, offers
from irls.server.core import Server
from irls.server.custom import bitcode, explore, lit, run, views
from irls.server.features import (
    completion,
    hover,
    inlay_hints,
    lenses,
    navigation,
    semantic_tokens,
    structure,
    workspace_symbols,
)
from irls.support.stdio import take_input
from irls.support.tuning import return_large_blocks, tune_interpreter
from irls.syntax.grammar import llvm_grammar
from irls.syntax.limits import RECURSION_LIMIT
from irls.verify.checks import Checker
from irls.verify.lints import lint

_FEATURES = (
    offers,
    inlay_hints,
    bitcode,
    completion,
    configuration,
    dumps,
    explore,
    views,
    hover,
    lenses,
    navigation,
    run,
    semantic_tokens,
    structure,
    lit,
    workspace_symbols,
)


def serve(flags: Mapping[str, Any]) -> NoReturn:
    # Neovim files all of standard error as errors, and pygls logs a traceback for each refusal.
    logging.basicConfig(level=logging.ERROR)
    logging.getLogger("pygls").setLevel(logging.CRITICAL)
    server = Server(flags)
    # These load now, so that the first request need not share the interpreter with that.
    llvm_grammar()
    empty = Module.of("")
    lint(empty)
    Checker().check(empty.entities, empty)
    for feature in _FEATURES:
        feature.register(server)
    tune_interpreter(RECURSION_LIMIT)
    return_large_blocks()
    server.start_io(take_input())
    # A thread may be deep in an analysis that nobody waits for any more.
    os._exit(0 if server.protocol._shutdown else 1)
