"""`irls/run` and `irls/reachable`: see docs/editors.md."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Any
from urllib.parse import unquote

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException

from irls.ide.navigation.reachable import code_of, reachable_from
from irls.ide.trial import Limits, Trial, TrialError, try_out
from irls.server.core import Server
from irls.server.parameters import Json, answer, field, optional
from irls.server.view import View
from irls.syntax.text import to_bytes


def register(server: Server) -> None:
    latest: asyncio.Task[Trial] | None = None
    answer(server, "irls/reachable", _reachable)

    @server.feature("irls/run")
    async def run(params: Any) -> Json | None:
        """A run ends the one before it, so that runs never hold more than one of our threads."""
        nonlocal latest
        view = server.view(field(params, "textDocument.uri", str))
        call = None if getattr(params, "call", None) is None else field(params, "call", str)
        if view is None:
            return None
        work = partial(_try_out, view, call, params, _output_sender(server, params))
        if latest:
            latest.cancel()
        latest = ours = asyncio.create_task(server.in_thread(work))
        try:
            trial = await ours
        except TrialError as error:
            raise JsonRpcException(str(error), lsp.LSPErrorCodes.RequestFailed) from None
        except asyncio.CancelledError:
            if latest is ours:
                raise
            message = "A later run has replaced this one."
            raise JsonRpcException(message, lsp.LSPErrorCodes.RequestCancelled) from None
        server.show_faults(view, [trial.fault] if trial.fault else [])
        position_of = view.module.source.position_of
        return {
            "output": trial.output,
            "summary": trial.summary,
            "details": [f"line {position_of(at).line + 1}: {text}" for at, text in trial.notes],
            "status": trial.status,
            "isFault": trial.fault is not None or trial.status is None,
        }


def _output_sender(server: Server, params: Any) -> Callable[[str], None]:
    """For any thread. Only a client that gives a `token` gets the output while the run lasts."""
    token = optional(params, "token", str)

    def send(text: str) -> None:
        if token:
            server.notify_from_thread("irls/output", {"token": token, "text": text})

    return send


def _try_out(view: View, call: str | None, params: Any, send: Callable[[str], None]) -> Trial:
    arguments = optional(params, "args", list) or []
    if not all(isinstance(each, str) for each in arguments):
        raise TrialError("`args` must be a list of strings.")
    input_ = to_bytes(optional(params, "input", str) or "")
    diagnostics = view.snapshot.settled(view.verifier).diagnostics
    name = unquote(view.uri.rpartition("/")[2])
    return try_out(view.module, diagnostics, name, call, Limits(), arguments, input_, send)


def _reachable(view: View, params: Any) -> list[lsp.Range]:
    functions = reachable_from(field(params, "function", str), view.module)
    return [view.positions.range(code_of(each)) for each in functions]
