"""What would be untrue once a region is parted from the rest of its function."""

from irls.analysis.aliasing import object_of
from irls.analysis.regions import Region
from irls.ir.constants import Metadata
from irls.ir.function import Function, per_function
from irls.ir.instructions import Alloca, CallBase, Instruction, calls_intrinsic
from irls.ir.module import Module, per_module
from irls.ir.values import Value
from irls.rewrite.rewriter import Rewriter, per_rewrite

_SCOPE_LISTS = ("!alias.scope", "!noalias")


def drop_lifetime_markers(region: Region, rewriter: Rewriter) -> None:
    """A marker must name its alloca, which stays behind. The others of it would be unpaired."""
    markers = _markers(region.function)
    moving = {_marked(each) for each in region.instructions if calls_intrinsic(each, "lifetime.")}
    # A marker on an unknown object may pair with any other.
    for alloca in markers if moving and None in markers else moving:
        _unmark(rewriter, region.function, alloca)


@per_rewrite
def _unmark(rewriter: Rewriter, function: Function, alloca: Alloca | None) -> None:
    rewriter.erase(*_markers(function)[alloca])


def _marked(marker: CallBase) -> Alloca | None:
    origin = object_of(marker.arguments[-1], marker.function)
    return origin if isinstance(origin, Alloca) else None


@per_function
def _markers(function: Function) -> dict[Alloca | None, list[CallBase]]:
    markers: dict[Alloca | None, list[CallBase]] = {}
    for call in function.calls:
        if calls_intrinsic(call, "lifetime."):
            markers.setdefault(_marked(call), []).append(call)
    return markers


def drop_parted_scopes(region: Region, rewriter: Rewriter) -> None:
    """A noalias scope starts anew at its declaration. Without it, it would span the whole call."""
    module = rewriter.module
    for scope, declarations in _declarations(module, region.function).items():
        sides = {each.block in region for each in declarations}
        for access in _scoped_accesses(module, region.function).get(scope, ()):
            if sides != {access.block in region}:
                rewriter.line(access).detach(*_SCOPE_LISTS)


@per_module
def _declarations(module: Module, function: Function) -> dict[str, list[CallBase]]:
    declarations: dict[str, list[CallBase]] = {}
    for call in function.calls:
        if calls_intrinsic(call, "experimental.noalias.scope.decl"):
            for scope in _scopes(call.arguments[0], module):
                declarations.setdefault(scope, []).append(call)
    return declarations


@per_module
def _scoped_accesses(module: Module, function: Function) -> dict[str, list[Instruction]]:
    accesses: dict[str, list[Instruction]] = {}
    for each in function.instructions:
        for kind, listed in each.attachments.items():
            for scope in _scopes(listed, module) if kind in _SCOPE_LISTS else ():
                accesses.setdefault(scope, []).append(each)
    return accesses


def _scopes(listed: Value, module: Module) -> list[str]:
    node = module.node(listed) if isinstance(listed, Metadata) else None
    return node.references if node else []
