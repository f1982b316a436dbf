"""The addresses of globals, and the values of constants. A global is allocated on first use."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from irls.analysis.refusal import Placed
from irls.execute.concrete import Concrete
from irls.execute.faults import Remark, cannot_run
from irls.execute.memory.objects import (
    NO_KINDS,
    NULL,
    Allocation,
    Pointer,
    Site,
    Storage,
    address_of,
)
from irls.execute.memory.packed import is_packed, mark_uninitialized
from irls.execute.operations import operation
from irls.execute.values.datum import Datum, UndefOrPoison, poison
from irls.execute.values.shapes import Composite, Scalar, Vector
from irls.ir.constants import (
    Aggregate,
    BlockAddress,
    Bytes,
    Expression,
    Float,
    Global,
    Integer,
    Metadata,
    Null,
    Poison,
    Splat,
    Undef,
    Wrapper,
    Zeros,
)
from irls.ir.function import Function
from irls.ir.layout import UnsizedError
from irls.ir.module import Module
from irls.ir.symbol import Variable
from irls.ir.types import I8, PTR, ArrayType, IntegerType, StructType, Type
from irls.ir.values import Value

#: The alignment that compilers give to functions, and to large globals that state none.
_DEFAULT_ALIGNMENT = 16


class LibraryVariable(NamedTuple):
    """A variable that the library defines, such as `stdout`."""

    #: Its minimum size, in words of a pointer's size.
    words: int
    #: Computes its first words, each a pointer or an integer. This may allocate other globals.
    contents: Callable[[], Sequence[Datum]]


class Environment(Protocol):
    """What `Globals` needs from the machine, for declarations and for `ifunc` resolvers."""

    def has_library_function(self, name: str) -> bool: ...
    def library_variable(self, name: str) -> LibraryVariable | None: ...
    def callback(self, pointer: Datum, result: Type) -> Callable[..., Datum]: ...


class Globals:
    def __init__(self, module: Module, concrete: Concrete, environment: Environment) -> None:
        self._module, self._concrete, self._environment = module, concrete, environment
        self._shapes, self._layout = concrete.shapes, concrete.layout
        self._memory = concrete.shapes.memory
        self._addresses: dict[str, Pointer] = {}
        self._labels: dict[tuple[str, str], Pointer] = {}
        #: The function and the label at each address that a `blockaddress` has given.
        self.labels: dict[int, tuple[str, str]] = {}

    def address(self, name: str) -> Pointer:
        """Return a global's address.

        A symbol of the library is found even if it is not declared.
        """
        if name not in self._addresses:
            symbol = self._module.symbol(name)
            if not isinstance(symbol, Variable) and not self._environment.library_variable(name):
                self._addresses[name] = self._function(name, symbol)
            elif isinstance(symbol, Variable) and symbol.initializer:
                self._define(symbol, symbol.initializer)
            else:
                self._declare(name, symbol)
        return self._addresses[name]

    def label(self, function: str, label: str) -> Pointer:
        if (function, label) not in self._labels:
            block = (owner := self._module.function(function)) and owner.block(label)
            made = self._memory.allocate_static(Site(Storage.LABEL, label, block, 1), 0), 0
            self._labels[function, label] = made
            self.labels[address_of(made)] = function, label
        return self._labels[function, label]

    def _function(self, name: str, function: Function | None) -> Pointer:
        is_weak = function and function.linkage == "extern_weak"
        if is_weak and not self._environment.has_library_function(name):
            return NULL
        alignment = max(
            (function and function.attributes.integer("align")) or 0, _DEFAULT_ALIGNMENT
        )
        return self._memory.allocate_static(Site(Storage.FUNCTION, name, function, alignment), 0), 0

    def _define(self, variable: Variable, initializer: Value) -> None:
        name = variable.name
        if variable.is_alias:
            target = self.value(initializer, variable)
            is_resolver = variable.keyword == "ifunc"
            self._addresses[name] = (
                self._environment.callback(target, PTR)() if is_resolver else target
            )
            return
        size = self._layout.size(initializer.type)
        natural = max(
            self._layout.alignment(initializer.type), _DEFAULT_ALIGNMENT if size > 16 else 0
        )
        made = self._lay_out(
            Storage.CONSTANT if variable.is_constant else Storage.GLOBAL,
            *(name, variable, size, variable.attributes.integer("align") or natural),
        )
        self._write(made, 0, initializer, variable)
        if variable.is_constant:
            made.writable = NO_KINDS

    def _declare(self, name: str, symbol: Variable | Function | None) -> None:
        try:
            size = self._layout.size((symbol and symbol.stated_type) or I8)
        except UnsizedError:
            size = 0
        if model := self._environment.library_variable(name):
            word = self._memory.width // 8
            made = self._lay_out(
                Storage.GLOBAL, name, symbol, max(size, model.words * word), _DEFAULT_ALIGNMENT
            )
            for index, each in enumerate(model.contents()):
                type_ = PTR if isinstance(each, tuple) else IntegerType(8 * word)
                self._shapes[type_].store(made, index * word, each)
        elif symbol and symbol.linkage == "extern_weak":
            self._addresses[name] = NULL
        else:
            made = self._lay_out(Storage.EXTERNAL, name, symbol, size, _DEFAULT_ALIGNMENT)
            made.kinds = made.writable = NO_KINDS

    def _lay_out(
        self, storage: Storage, name: str, at: Placed | None, size: int, alignment: int
    ) -> Allocation:
        made = self._memory.allocate_static(Site(storage, name, at, alignment), size)
        self._memory.cells.fill(made, 0, 0, size)
        self._addresses[name] = made, 0
        return made

    def _write(self, target: Allocation, offset: int, constant: Value, at: Placed) -> None:
        """Store an initializer piece by piece, because it may be too large to hold as one value."""
        cells, layout = self._memory.cells, self._layout
        match constant, layout.types.resolve(constant.type):
            case Bytes(data=data), _:
                cells.write(target, offset, data)
            case Aggregate(parts=parts), ArrayType(element=element):
                stride = layout.size(element)
                for index, part in enumerate(parts):
                    self._write(target, offset + index * stride, part, at)
            case Aggregate(parts=parts), StructType() as struct:
                for start, part in zip(layout.field_offsets(struct), parts, strict=True):
                    self._write(target, offset + start, part, at)
            case Zeros(), ArrayType() | StructType():
                if not is_packed(target):
                    self._prepare_zeros(target, offset, constant.type, {})
            case Undef(), _ if is_packed(target):
                mark_uninitialized(target, offset, layout.store_size(constant.type))
            case Undef() | Poison(), _:
                byte = self.value(type(constant)(I8), at)
                cells.fill(target, offset, byte, layout.store_size(constant.type))
            case _:
                self._shapes[constant.type].store(target, offset, self.value(constant, at))

    def _prepare_zeros(
        self, target: Allocation, offset: int, type_: Type, prepared: dict[Type, int]
    ) -> None:
        """Turn bytes that are already zero into cells of the right types, which load faster.

        `prepared` maps each struct type that is already done to an offset from which it can be
        copied.
        """
        layout, cells = self._layout, self._memory.cells
        count, element = layout.flattened(type_)
        if not (count and (stride := layout.size(element))):
            return
        if element in prepared:
            cells.copy(target, offset, target, prepared[element], stride)
        elif isinstance(struct := layout.types.resolve(element), StructType):
            for start, field in zip(layout.field_offsets(struct), struct.fields, strict=True):
                self._prepare_zeros(target, offset + start, field, prepared)
            prepared[element] = offset
        else:
            shape = self._shapes[element]
            shape.store(target, offset, shape.zero)
        done, size = stride, count * stride
        while done < size:
            cells.copy(target, offset + done, target, offset, min(done, size - done))
            done *= 2

    def value(self, constant: Value, at: Placed | None) -> Datum:
        """Evaluate a constant. `at` is reported as the origin of any undef or poison in it."""
        shape = self._shapes[constant.type]
        match constant:
            case Integer(unsigned=bits) | Float(bits=bits) if isinstance(shape, Scalar):
                return shape.decode(bits)
            case Global(name=name):
                return self.address(name)
            case Null() | Zeros() | Metadata():
                return shape.zero
            case Undef():
                return shape.filled(UndefOrPoison(Remark(at, "the bits come from this `undef`")))
            case Poison():
                return shape.filled(poison(Remark(at, "it is written here as `poison`")))
            case Splat() if isinstance(shape, Vector):
                return (self.value(constant.element(0), at),) * len(shape.parts)
            case Aggregate() | Bytes() if isinstance(shape, Composite):
                return tuple(self.value(constant.element(n), at) for n in range(len(shape.parts)))
            case Expression(operation=op):
                operands = (self.value(each, at) for each in op.operands)
                return operation(op, self._concrete, at)(*operands)
            case BlockAddress():
                return self.label(constant.function, constant.label)
            case Wrapper():
                return self.address(constant.globals[0])
        raise cannot_run(f"code with the constant {constant}")
