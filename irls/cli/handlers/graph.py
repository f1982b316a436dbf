"""`irls --cfg`."""

from irls.cli.commands import Invocation
from irls.cli.handlers.sites import query_for
from irls.cli.inputs import files
from irls.cli.inputs.one_file import definition, deliver, only_path
from irls.cli.status import Status, plural, tell
from irls.ide.graph.dot import to_dot
from irls.ide.graph.model import graph_of
from irls.llvm.verifier import Verifier
from irls.verify.diagnose import diagnose


def run(invocation: Invocation, verifier: Verifier | None) -> Status:
    settings = invocation.settings
    path = only_path(invocation)
    module = files.read(path, verifier).module
    function = definition(invocation.operand, module, path)
    query = query_for(module, diagnose(module, verifier), settings)
    deliver(to_dot(graph_of(function, query)), settings)
    if errors := sum(each.is_error for each in query.diagnostics):
        tell(f"{path} has {plural(errors, 'error')}; see irls --check.")
        return Status.INPUT_HAS_ERRORS
    return Status.OK
