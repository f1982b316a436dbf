"""`irls --asm`."""

from irls.cli.commands import Invocation
from irls.cli.exploring import Request, explore
from irls.cli.one_file import deliver
from irls.cli.status import Status
from irls.explore.assembly import Machine, assembly_of, listing_of
from irls.llvm.judge import Judge


def run(invocation: Invocation, judge: Judge | None) -> Status:
    return explore(invocation, judge, _assembly)


def _assembly(request: Request) -> Status:
    _, module, function, _, settings = request
    machine = Machine(settings.target, settings.cpu)
    if settings.format == "json":
        listing = listing_of(module, function, machine)
        request.deliver_json(assembly=[{"text": text, "line": line} for text, line in listing])
    else:
        deliver(assembly_of(module, function, machine), settings)
    return Status.OK
