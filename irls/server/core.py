"""The server's state: open documents, their diagnostics, and the threads that do the work.

The event loop only applies edits and checks what they touched. LLVM's verdict and every request
are worked out in threads, on immutable snapshots, so typing waits for neither.
"""

import asyncio
import os
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from io import BufferedReader
from typing import Any, TypeVar

from lsprotocol import types as lsp
from pygls.io_ import StdoutWriter, run_async
from pygls.lsp.server import LanguageServer
from pygls.protocol import lsp_method

from irls import __version__
from irls.ide.document import Snapshot
from irls.ide.proving.findings import faulty
from irls.ide.proving.showing import diagnostic_of
from irls.server.background_prover import Proofs
from irls.server.client import Client
from irls.server.garbage_collection import Collector
from irls.server.positions import Positions
from irls.server.projects import Projects
from irls.server.protocol import Protocol, tolerant_converter
from irls.server.reader import Reader
from irls.server.threads import run_in
from irls.server.view import View
from irls.server.warm_up import check_a_sample
from irls.syntax.text import Edit
from irls.verify.diagnostic import Diagnostic

T = TypeVar("T")
Handler = Callable[[View, Any], T]

#: The pause in typing, in seconds, after which LLVM is asked.
SETTLE_DELAY = 0.2


class _Protocol(Protocol):
    """Keeps documents out of pygls's store, which is slow and breaks lines at form feeds."""

    _server: "Server"

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        #: The document of each of our own requests that has yet to be answered.
        self._pending: dict[int | str, str] = {}

    def _handle_request(self, msg_id: int | str, method_name: str, params: Any) -> None:
        super()._handle_request(msg_id, method_name, params)
        uri = getattr(getattr(params, "textDocument", None), "uri", None)
        future = self._request_futures.get(msg_id)
        if future and isinstance(uri, str) and method_name.startswith("irls/"):
            self._pending[msg_id] = uri
            future.add_done_callback(lambda _: self._pending.pop(msg_id, None))

    @lsp_method(lsp.TEXT_DOCUMENT_DID_OPEN)
    def lsp_text_document__did_open(self, params: lsp.DidOpenTextDocumentParams) -> None:
        self._server.open(params.text_document)

    @lsp_method(lsp.TEXT_DOCUMENT_DID_CHANGE)
    def lsp_text_document__did_change(self, params: lsp.DidChangeTextDocumentParams) -> None:
        self._server.change(params)

    @lsp_method(lsp.TEXT_DOCUMENT_DID_CLOSE)
    def lsp_text_document__did_close(self, params: lsp.DidCloseTextDocumentParams) -> None:
        self._server.close(params.text_document.uri)
        # These may run programs for a long time, and nobody is left to see the result.
        for number, uri in list(self._pending.items()):
            if uri == params.text_document.uri:
                self._handle_cancel_notification(number)


class Server(LanguageServer):
    protocol: _Protocol
    _loop: asyncio.AbstractEventLoop

    def __init__(self, flags: Mapping[str, Any]) -> None:
        super().__init__(
            "irls", __version__, protocol_cls=_Protocol, converter_factory=tolerant_converter
        )
        self.client = Client(lsp.ClientCapabilities())
        #: Called once `client` is known, and before we declare our own capabilities.
        self.on_initialize: list[Callable[[lsp.InitializeParams], None]] = []
        self.projects = Projects(self, self.warn, flags.get("llvm"))
        self.projects.given = self._flags = flags
        self.documents: dict[str, Snapshot] = {}
        #: What the latest run or test of a document ran into, until its next edit.
        self._faults: dict[str, Sequence[Diagnostic]] = {}
        self._settling: dict[str, asyncio.Task[None]] = {}
        # So many that slow requests never keep a quick one waiting for a thread.
        self._requests = ThreadPoolExecutor(32, "request")
        self._verdicts = ThreadPoolExecutor(1, "verdict")
        self._collector = Collector()
        #: For lit, so that a suite's run holds up no other request.
        self.test_threads = ThreadPoolExecutor(os.cpu_count(), "test")
        self._proofs = Proofs(self._redraw)

        @self.feature(lsp.INITIALIZE)
        def initialize(params: lsp.InitializeParams) -> None:
            self.client = Client(params.capabilities)
            self._loop = asyncio.get_running_loop()
            for each in self.on_initialize:
                each(params)

    def serve(self, stream: BufferedReader) -> None:
        """As pygls's `start_io`, which takes no other reader than its own."""
        stop = self._stop_event = threading.Event()
        self.protocol.set_writer(StdoutWriter(sys.stdout.buffer))
        reader = Reader(stream, self.thread_pool)
        try:
            with suppress(BrokenPipeError, KeyboardInterrupt, SystemExit):
                asyncio.run(run_async(stop, reader, self.protocol, None, self.report_server_error))
        finally:
            self.shutdown()

    # Requests

    def view(self, uri: str) -> View | None:
        if (snapshot := self.documents.get(uri)) is None:
            return None
        positions = Positions(snapshot.module.source, self.workspace.position_encoding or "utf-16")
        settings, findings = self.projects.settings(uri), self._proofs.of(uri)
        verifier = self.projects.verifier(settings.llvm)
        return View(uri, snapshot, positions, settings, self.client, verifier, findings)

    async def in_thread(self, work: Callable[[], T]) -> T:
        with self._collector.postponed():
            return await run_in(self._requests, work, urgent=True)

    async def reply_from_thread(self, work: Callable[[], object]) -> object:
        return await self.in_thread(lambda: self.protocol.encoded(work()))

    def on_document(self, method: str, handler: Handler[object], options: object = None) -> None:
        """Answer a request about `params.text_document`; with null if that is not open."""

        async def answer(params: Any) -> object:
            view = self.view(params.text_document.uri)
            return await self.reply_from_thread(lambda: handler(view, params)) if view else None

        self.feature(method, options)(answer)

    # Documents

    def open(self, document: lsp.TextDocumentItem) -> None:
        self._faults.pop(document.uri, None)
        self.documents[document.uri] = Snapshot.opened(document.text, document.version)
        self._settle_later(document.uri, 0, is_new=True)

    def change(self, params: lsp.DidChangeTextDocumentParams) -> None:
        uri, version = params.text_document.uri, params.text_document.version
        if uri not in self.documents:
            return
        self._faults.pop(uri, None)
        for change in params.content_changes:
            view = self.view(uri)
            assert view
            if isinstance(change, lsp.TextDocumentContentChangePartial):
                edit = Edit(*view.positions.span(change.range), change.text)
            else:
                edit = Edit(0, len(view.module.source), change.text)
            self.documents[uri] = view.snapshot.edited(edit, version)
        self.documents[uri] = replace(self.documents[uri], version=version).checked()
        self._publish(uri)
        self._settle_later(uri, SETTLE_DELAY)

    def close(self, uri: str) -> None:
        self.documents.pop(uri, None)
        self._faults.pop(uri, None)
        self._proofs.forget(uri)
        self.projects.forget(uri)
        if task := self._settling.pop(uri, None):
            task.cancel()
        self.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(uri, []))

    def configure(self, given: Mapping[str, Any] | None = None) -> None:
        """`given` is what the editor has set. Without it, only the projects are read again."""
        if given is not None:
            self.projects.given = {**self._flags, **given}
            self.projects.verifier(
                self.projects.given.get("llvm")
            )  # It says at once what is wrong.
        for uri, snapshot in self.documents.items():
            if self.projects.refresh(uri):
                self.documents[uri] = replace(snapshot, is_settled=False)
                self._settle_later(uri, 0)

    def prove_again(self, uri: str) -> None:
        """The pairs that the solver crashed on. The other verdicts stay."""
        if uri in self.documents:
            self._settle_later(uri, 0)

    def warn(self, message: str) -> None:
        self.window_show_message(lsp.ShowMessageParams(lsp.MessageType.Warning, message))

    def notify_from_thread(self, method: str, params: object) -> None:
        """It reaches the client before the reply to the request that the thread is working on."""
        self._loop.call_soon_threadsafe(self.protocol.notify, method, params)

    def report_server_error(self, error: Exception, source: Any) -> None:
        if self.protocol.report(error):
            super().report_server_error(error, source)

    def shutdown(self) -> None:
        self.projects.close()
        self._proofs.close()
        for pool in (self._requests, self._verdicts):
            pool.shutdown(wait=False, cancel_futures=True)
        # Their requests are cancelled by now, but each has yet to kill lit and remove its files.
        self.test_threads.shutdown(cancel_futures=True)
        super().shutdown()  # type: ignore[no-untyped-call]

    # Diagnostics

    def show_faults(self, view: View, faults: Sequence[Diagnostic]) -> None:
        """How a run of that version has ended. It is dropped if the user has typed on."""
        now = self.documents.get(view.uri)
        if now and now.module is view.module:
            self._faults[view.uri] = faults
            self._publish(view.uri)

    def _settle_later(self, uri: str, delay: float, is_new: bool = False) -> None:
        if task := self._settling.get(uri):
            task.cancel()
        self._settling[uri] = asyncio.create_task(self._settle(uri, delay, is_new))

    async def _settle(self, uri: str, delay: float, is_new: bool) -> None:
        """Any change cancels this, so what it publishes is never stale."""
        await asyncio.sleep(delay)
        snapshot = self.documents[uri]
        try:
            if self.projects.refresh(uri):  # Not every editor says when a file has changed.
                snapshot = replace(snapshot, is_settled=False)
            verifier = self.projects.verifier(self.projects.settings(uri).llvm)
            settled = await run_in(
                self._verdicts, partial(snapshot.settled, verifier), urgent=False
            )
        except Exception as error:  # The user must hear of it, and the server must go on.
            self.warn(f"irls could not check {uri}, which is a bug: {error!r}")
            return
        self.documents[uri] = settled
        settled.checker.forget_all_but(settled.module)
        self._publish(uri)
        view = self.view(uri)
        assert view
        try:
            await self._proofs.update(view)
        except Exception as error:
            self.warn(f"irls could not prove the pairs of {uri}, which is a bug: {error!r}")
        if is_new and not settled.is_foreign:
            await asyncio.sleep(SETTLE_DELAY)  # An editor has many requests for a new document.
            await run_in(self._verdicts, partial(check_a_sample, settled.module), urgent=False)

    def _redraw(self, uri: str) -> None:
        if uri in self.documents:
            self._publish(uri)
            if self.client.refreshes_lenses:
                self.workspace_code_lens_refresh(None)
            if self.client.refreshes_hints:
                self.workspace_inlay_hint_refresh(None)

    def _publish(self, uri: str) -> None:
        if view := self.view(uri):
            found = [*view.snapshot.diagnostics, *self._faults.get(uri, ())]
            proved = faulty(view.findings, view.module, view.limits)
            found += (diagnostic_of(*each) for each in proved)
            diagnostics = [view.diagnostic(each) for each in view.shown(found)]
            self.text_document_publish_diagnostics(
                lsp.PublishDiagnosticsParams(uri, diagnostics, view.snapshot.version)
            )
