"""`irls/run`: see docs/editors.md."""

import asyncio
from functools import partial
from typing import Any
from urllib.parse import unquote

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException

from irls.ide.trial import Limits, Trial, TrialError, try_out
from irls.server.core import Server
from irls.server.parameters import Json, field
from irls.server.view import View


def register(server: Server) -> None:
    latest: asyncio.Task[Trial] | None = None

    @server.feature("irls/run")
    async def run(params: Any) -> Json | None:
        """A run ends the one before it, so that runs never hold more than one of our threads."""
        nonlocal latest
        view = server.view(field(params, "textDocument.uri", str))
        call = None if getattr(params, "call", None) is None else field(params, "call", str)
        if view is None:
            return None
        if latest:
            latest.cancel()
        latest = ours = asyncio.create_task(server.in_thread(partial(_try_out, view, call)))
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


def _try_out(view: View, call: str | None) -> Trial:
    diagnostics = view.snapshot.settled(view.judge).diagnostics
    name = unquote(view.uri.rpartition("/")[2])
    return try_out(view.module, diagnostics, name, call, Limits())
