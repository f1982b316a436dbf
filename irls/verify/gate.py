"""No rewrite leaves unverified. The gate is a net, not a legality test: a catch is a bug."""

from collections import Counter
from collections.abc import Sequence

from irls.ir.module import Module
from irls.llvm.verifier import EmbeddedLLVM, Verifier, assembler_on_path
from irls.syntax.outline import Kind
from irls.verify.diagnose import diagnose
from irls.verify.diagnostic import Diagnostic

_UNAVAILABLE = "llvm-unavailable"


class GateError(Exception):
    """A rewrite has brought in a fault."""

    def __init__(self, fault: Diagnostic, result: Module) -> None:
        line = result.source.position_of(fault.place).line
        self.fault = fault
        self.offset = result.source.span_of(fault.place).start
        if fault.code == _UNAVAILABLE:
            advice = ". IRLS_LLVM_TIMEOUT sets the limit, in seconds" if fault.is_timeout else ""
            super().__init__(f"the result could not be verified: {fault.message}{advice}")
            return
        super().__init__(
            f"the result is not valid, which is a bug in irls: {fault.message} "
            f"(line {line + 1} would be: {result.source.line_text(line).strip()[:200]})"
        )


def pass_gate(
    before: Module, known: Sequence[Diagnostic], after: Module, verifier: Verifier | None
) -> list[Diagnostic]:
    """Return the result's diagnostics, or raise GateError if it has a fault that the input lacked.

    `known` are the input's diagnostics, from the same verifier.
    """
    found = diagnose(after, verifier, lints=False)
    failed = isinstance(verifier, EmbeddedLLVM) and _has([*known, *found], _UNAVAILABLE)
    if failed and (other := assembler_on_path()):
        theirs = diagnose(before, other, lints=False)
        # An `llvm-as` too old for this IR could tell us nothing.
        if not _has(theirs, _UNAVAILABLE) and not _has(theirs, "llvm-parser"):
            known, found = theirs, diagnose(after, other, lints=False)
    allowed = Counter(map(_identity, known))
    for fault in found:
        if fault.is_timeout:  # Even if the input drew one too: given time, LLVM could tell.
            raise GateError(fault, after)
        if fault.is_error or fault.code in ("debug-info", _UNAVAILABLE):
            allowed[_identity(fault)] -= 1
            # Once debug info is invalid LLVM drops all of it, so it can get no worse.
            if allowed[_identity(fault)] < 0 and (fault.is_error or not _has(known, fault.code)):
                raise GateError(fault, after)
    return found


def _identity(diagnostic: Diagnostic) -> tuple[str, str | None]:
    entity = diagnostic.place.entity
    # A run of metadata is named after its first node, and one error stands for all old syntax.
    may_move = entity.kind is Kind.METADATA or diagnostic.code == "old-syntax"
    return diagnostic.code, None if may_move else entity.name


def _has(diagnostics: Sequence[Diagnostic], code: str) -> bool:
    return any(each.code == code for each in diagnostics)
