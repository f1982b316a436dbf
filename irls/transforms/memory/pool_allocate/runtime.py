"""What pooled code calls: the runtime's six functions, and adapters that are built on them.

The adapters are defined in the module, from `adapters.ll`, so any runtime with the six will do.
"""

from irls.analysis.libc.table import OPERATORS
from irls.analysis.points_to.heap import called
from irls.ir.constants import Integer
from irls.ir.instructions import CallBase
from irls.ir.references import named_in_assembly
from irls.ir.survival import Change
from irls.ir.types import I32, I64, PTR, VOID, FunctionType
from irls.ir.values import Value
from irls.rewrite.builder import Builder, Callee
from irls.rewrite.promises import keep_true
from irls.rewrite.rewriter import Rewriter
from irls.rewrite.templates import Templates
from irls.transforms.memory.pool_allocate.operators import add_operator_check
from irls.transforms.memory.pool_allocate.shapes import Shape

CHANGE = Change.RUNTIME | Change.POOLED

_INIT = Callee("@poolinit", FunctionType(VOID, (PTR, I64, I32)))
_DESTROY = Callee("@pooldestroy", FunctionType(VOID, (PTR,)))
_PROMISE = Callee("@poolpromise", FunctionType(VOID, (PTR, I32)))
_COUNTERPARTS = {
    "malloc": Callee("@poolalloc", FunctionType(PTR, (PTR, I64))),
    "calloc": Callee("@poolcalloc", FunctionType(PTR, (PTR, I64, I64))),
    "realloc": Callee("@poolrealloc", FunctionType(PTR, (PTR, PTR, I64))),
    "free": Callee("@poolfree", FunctionType(VOID, (PTR, PTR))),
}
RUNTIME = (_INIT, *_COUNTERPARTS.values(), _DESTROY)


class Runtime:
    def __init__(self, rewriter: Rewriter) -> None:
        self._rewriter = rewriter
        self._called: set[Callee] = set()
        #: By the function that each stands in for, with a call of that.
        self._adapters: dict[str, tuple[Callee, CallBase]] = {}

    def initialize(self, descriptor: Value, shape: Shape, build: Builder) -> None:
        size, alignment = Integer(I64, shape.node_size), Integer(I32, shape.alignment)
        build.call(self._use(_INIT), descriptor, size, alignment)
        if shape.promises and self._may_promise():
            build.call(self._use(_PROMISE), descriptor, Integer(I32, int(shape.promises)))

    def destroy(self, descriptor: Value, build: Builder) -> None:
        build.call(self._use(_DESTROY), descriptor)

    def replacement(self, site: CallBase) -> Callee:
        """It takes a pool, and then the same arguments."""
        function, name = called(site), site.callee_name or ""
        if function.family in _COUNTERPARTS:
            return self._use(_COUNTERPARTS[function.family])
        if name not in self._adapters:
            self._use(_COUNTERPARTS["free" if function.frees else "malloc"])
            types = PTR, *(argument.type for argument in site.arguments)
            type_ = FunctionType(PTR if function.allocates else VOID, types)
            self._adapters[name] = Callee(self._rewriter.fresh_global(name, ".pooled"), type_), site
        return self._adapters[name][0]

    def add_to_module(self) -> None:
        rewriter, module = self._rewriter, self._rewriter.module
        templates = Templates(__package__, "adapters.ll", rewriter)
        operators = [name for name in self._adapters if name[1:] in OPERATORS]
        may_pool = add_operator_check(operators, templates, rewriter) if operators else ""
        for name, (adapter, site) in self._adapters.items():
            family, parameters = called(site).family, adapter.type.parameters[1:]
            templates.add(family, adapter.name, parameters, original=name, may_pool=may_pool)
        if _PROMISE in self._called and not module.symbol(_PROMISE.name):
            templates.add("promise", _PROMISE.name)
        for callee in (each for each in RUNTIME if each in self._called):
            rewriter.declare(callee)
            if declared := module.function(callee.name):
                keep_true(rewriter.edit(declared).header, CHANGE, rewriter)

    def _use(self, callee: Callee) -> Callee:
        self._called.add(callee)
        return callee

    def _may_promise(self) -> bool:
        """The name is free, or an earlier conversion has defined it."""
        module, name = self._rewriter.module, _PROMISE.name
        if ours := module.function(name):
            return ours.linkage == "weak" and ours.function_type == _PROMISE.type
        return not module.symbol(name) and name not in named_in_assembly(module)
