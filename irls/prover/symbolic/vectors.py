"""Models of the intrinsics that only rearrange or number the lanes of vectors."""

from collections.abc import Callable, Sequence

from irls.ir.instructions import CallBase, calls_intrinsic
from irls.ir.types import Type, VectorType
from irls.prover.smt.lanes import Lane, Lanes, poisoned, scalars_of
from irls.prover.smt.logic import constant
from irls.prover.symbolic.frame import Frame

#: Unlike a model of `library.py`, it gets every lane of each argument.
VectorModel = Callable[[Frame, CallBase, Sequence[Lanes]], Lanes]


def rearrangement(op: CallBase) -> VectorModel | None:
    if op.bundles or calls_intrinsic(op, "experimental.vector.extract.last"):
        return None
    name = op.intrinsic.removeprefix("experimental.")
    return next((model for stem, model in _MODELS.items() if f"{name}.".startswith(stem)), None)


def _reversed(frame: Frame, op: CallBase, arguments: Sequence[Lanes]) -> Lanes:
    return arguments[0][::-1]


def _steps(frame: Frame, op: CallBase, arguments: Sequence[Lanes]) -> Lanes:
    slots = scalars_of(op.type, frame.layout)
    return tuple(Lane(constant(n, each.width)) for n, each in enumerate(slots))


def _extracted(frame: Frame, op: CallBase, arguments: Sequence[Lanes]) -> Lanes:
    span = _span(frame, op, op.type, arguments[0])
    return arguments[0][span] if span else _poison(frame, op)


def _inserted(frame: Frame, op: CallBase, arguments: Sequence[Lanes]) -> Lanes:
    whole, piece, _ = arguments
    span = _span(frame, op, op.arguments[1].type, whole)
    return (*whole[: span.start], *piece, *whole[span.stop :]) if span else _poison(frame, op)


def _span(frame: Frame, op: CallBase, piece: Type, whole: Lanes) -> slice | None:
    """Where the piece lies, or None if that is outside. A scalable piece scales its index too."""
    assert isinstance(piece, VectorType)
    length = frame.layout.length(piece)
    start = (op.arguments[-1].unsigned or 0) * length // piece.length
    return slice(start, start + length) if start + length <= len(whole) else None


def _poison(frame: Frame, op: CallBase) -> Lanes:
    return tuple(map(poisoned, scalars_of(op.type, frame.layout)))


_MODELS: dict[str, VectorModel] = {
    "vector.reverse.": _reversed,
    "stepvector.": _steps,
    "vector.extract.": _extracted,
    "vector.insert.": _inserted,
}
