"""Puts the server together and runs it."""

import logging
import os
from collections.abc import Mapping
from typing import Any, NoReturn

from irls.server import configuration, warm_up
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
from irls.syntax.limits import RECURSION_LIMIT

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
    warm_up.load_checks()
    warm_up.convert_a_keystroke(server.protocol)
    for feature in _FEATURES:
        feature.register(server)
    tune_interpreter(RECURSION_LIMIT)
    return_large_blocks()
    server.serve(take_input())
    # A thread may be deep in an analysis that nobody waits for any more.
    os._exit(0 if server.protocol._shutdown else 1)
