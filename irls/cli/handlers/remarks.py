"""`irls --remarks`."""

from irls.cli.commands import Invocation
from irls.cli.handlers.pipelines import Request, explore
from irls.cli.inputs.one_file import deliver
from irls.cli.status import Status, tell
from irls.explore.optimizer import Optimizer
from irls.explore.remarks import remarks_on
from irls.llvm.verifier import Verifier
from irls.verify.findings import locate, printable


def run(invocation: Invocation, verifier: Verifier | None) -> Status:
    return explore(invocation, verifier, _remarks)


def _remarks(request: Request) -> Status:
    path, module, function, pipeline, settings = request
    remarks, notes = remarks_on(module, function, Optimizer.of(pipeline, settings.opt))
    located = [(locate(each.place, path, module.source), each) for each in remarks]
    if settings.format == "json":
        records = [
            {"file": path, "line": at.line, "column": at.column, "pass": name}
            | {"kind": kind, "message": message}
            for at, (_, name, kind, message) in located
        ]
        request.deliver_json(remarks=records)
    else:
        lines = (
            f"{at}: {kind}: {printable(message)} [{name}]\n{at.excerpt}\n{at.underline}\n"
            for at, (_, name, kind, message) in located
        )
        deliver("".join(lines), settings)
    if not remarks:
        notes = [f"{path}: {pipeline} makes no remarks", *notes]
    for note in notes:
        tell(printable(note))
    return Status.OK
