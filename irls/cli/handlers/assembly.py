"""`irls --asm`."""

from irls.cli.commands import Invocation
from irls.cli.handlers.pipelines import Request, explore
from irls.cli.inputs.one_file import deliver
from irls.cli.status import Status
from irls.explore.assembly import Machine, assembly_of, listing_of
from irls.llvm.verifier import Verifier


def run(invocation: Invocation, verifier: Verifier | None) -> Status:
    return explore(invocation, verifier, _assembly)


def _assembly(request: Request) -> Status:
    _, module, function, _, settings = request
    machine = Machine(settings.target, settings.cpu)
    if settings.format == "json":
        listing = listing_of(module, function, machine)
        request.deliver_json(assembly=[{"text": text, "line": line} for text, line in listing])
    else:
        deliver(assembly_of(module, function, machine), settings)
    return Status.OK
