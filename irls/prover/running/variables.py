"""Global variables as inputs: they may hold anything, and have one address on both sides."""

from irls.analysis.refusal import Placed
from irls.execute.faults import Fault, cannot_run
from irls.execute.machine import Machine
from irls.execute.memory.globals import Globals
from irls.execute.memory.objects import NO_KINDS, Allocation, Site, Storage
from irls.execute.scene import VARIABLE_ALIGNMENT, variable_size
from irls.execute.values.datum import Datum
from irls.ir.constants import Expression, Undef
from irls.ir.function import Function
from irls.ir.instructions import ICmp, PtrToAddr, PtrToInt, ShuffleVector
from irls.ir.module import Module
from irls.ir.symbol import Variable
from irls.ir.values import Value
from irls.prover.comparing.content import Content
from irls.prover.comparing.globals import named_by
from irls.prover.running.lazy_memory import LazyMemory, restart
from irls.support.caches import Cache, kept

#: They lie above constants and functions.
_FIRST_ADDRESS = 0x400_0000
#: The sizes of the largest variable, and of the largest that a callee overwrites.
_LARGEST, _OVERWRITTEN = 1 << 20, 8192


class Directory:
    """What the two sides agree on about their variables."""

    def __init__(self, source: Module, target: Module) -> None:
        self.modules, self.cache = (source, target), Cache()
        self._addresses: dict[str, int] = {}
        self._next = _FIRST_ADDRESS

    def address(self, name: str, size: int) -> int:
        if name not in self._addresses:
            self._addresses[name] = self._next
            self._next += (size // VARIABLE_ALIGNMENT + 2) * VARIABLE_ALIGNMENT
        return self._addresses[name]

    def is_input(self, variable: Variable) -> bool:
        """A pass may know all the values of an internal variable, so that keeps its initializer."""
        if variable.initializer_syntax is None:
            return True
        is_known = variable.is_internal and self.modules[0] is not self.modules[1]
        return not (variable.is_constant or is_known)

    @kept
    def is_alike(self, name: str) -> bool:
        """Whether both modules have the variable, with one type and of one kind."""
        return self._facts(name, 0) == self._facts(name, 1)

    def _facts(self, name: str, side: int) -> object:
        module = self.modules[side]
        if not ((variable := module.variable(name)) and variable.stated_type):
            return None
        return Content(module).type(variable.stated_type), variable.keyword, self.is_input(variable)

    def require_comparable(self, variable: Variable) -> None:
        name = variable.name
        twins = [each for module in self.modules if (each := module.variable(name))]
        if any(map(self.is_input, twins)):
            if len(twins) > 1 and not self.is_alike(name):
                raise cannot_run(f"code with {name}, which differs between the modules")
        elif not variable.is_constant and any(e.entity("@llvm.global_ctors") for e in self.modules):
            raise cannot_run(f"code with {name}, which a constructor may have changed")


class Variables(Globals):
    """Translated code holds on to a global's object, so each run resets that in place."""

    def __init__(self, machine: Machine, memory: LazyMemory, directory: Directory) -> None:
        super().__init__(machine.module, machine.concrete, machine)
        self._lazy, self._directory = memory, directory
        self._inputs: list[Allocation] = []
        self._exported: dict[Function, list[Allocation]] = {}
        #: The variables that start with their initializers, each with its kinds and slots.
        self.initialized: dict[Allocation, tuple[bytes, list[Datum]]] = {}
        #: Whether `undef` is evaluated as zero.
        self.resolves_undef = False
        #: Whether a constant has been computed from an address.
        self.has_address_constant = False

    def value(self, constant: Value, at: Placed | None) -> Datum:
        if (
            self.resolves_undef
            and isinstance(constant, Undef)
            and not isinstance(at, ShuffleVector)
        ):
            return self._shapes[constant.type].zero
        if isinstance(constant, Expression):
            self.has_address_constant |= isinstance(constant.operation, PtrToInt | PtrToAddr | ICmp)
        return super().value(constant, at)

    def begin(self) -> None:
        for each in self._inputs:
            self._restart(each)
        for each, (kinds, slots) in self.initialized.items():
            each.kinds[:], each.slots = kinds, slots[:]

    def exported(self, function: Function) -> list[Allocation]:
        """The variables that a function names and that other code may write, on both sides."""
        if function not in self._exported:
            named = (self._module.variable(name) for name in named_by(function))
            self._exported[function] = [
                self.address(each.name)[0]
                for each in named
                if each and each.keyword == "global" and not each.is_internal
                if self._directory.is_alike(each.name)
                and variable_size(each, self._layout) <= _OVERWRITTEN
            ]
        return self._exported[function]

    def _restart(self, target: Allocation) -> None:
        restart(target, self._lazy.cells.world.region(target.site.name))
        if target.site.storage is Storage.CONSTANT:
            target.writable = NO_KINDS

    def _define(self, variable: Variable, initializer: Value) -> None:
        if variable.is_alias:
            super()._define(variable, initializer)
        elif self._directory.is_input(variable):
            self._declare(variable.name, variable)
        else:
            self._directory.require_comparable(variable)
            try:
                super()._define(variable, initializer)
            except Fault:  # It must not be found half initialized in the next run.
                self._addresses.pop(variable.name, None)
                raise
            if not variable.is_constant:
                made = self._addresses[variable.name][0]
                self.initialized[made] = bytes(made.kinds), made.slots[:]

    def _declare(self, name: str, symbol: Variable | Function | None) -> None:
        if not isinstance(symbol, Variable) or symbol.linkage == "extern_weak":
            raise cannot_run(f"code with {name}")
        self._directory.require_comparable(symbol)
        if (size := variable_size(symbol, self._layout)) > _LARGEST:
            raise cannot_run(f"code with {name}, which is too large")
        storage = Storage.CONSTANT if symbol.is_constant else Storage.GLOBAL
        site = Site(storage, name, symbol, VARIABLE_ALIGNMENT)
        made = self._lazy.shared[name] = Allocation(site, self._directory.address(name, size), size)
        self._addresses[name] = made, 0
        self._inputs.append(made)
        self._restart(made)
        self._lazy.expose((made, 0))
