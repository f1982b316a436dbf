"""`irls --runtime`."""

from importlib.resources import files

from irls.cli.commands import Invocation
from irls.cli.status import Status


def run(invocation: Invocation) -> Status:
    runtime = files("irls").joinpath("runtime").iterdir()
    print(*sorted(str(each) for each in runtime if each.name.endswith(".c")), sep="\n")
    return Status.OK
