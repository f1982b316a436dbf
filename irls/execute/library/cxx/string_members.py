"""The other members of `std::string`. The private ones serve the templates of its header."""

from irls.execute.faults import Code, Fault
from irls.execute.library.cxx.errors import throw
from irls.execute.library.cxx.records import Record, delete, distance
from irls.execute.library.cxx.string_layout import LOCAL_CAPACITY, MAX_SIZE, NPOS, Piece, String
from irls.execute.library.cxx.string_overloads import ALLOCATOR
from irls.execute.machine import Machine
from irls.execute.memory.objects import Pointer
from irls.execute.models import Size, model, variable
from irls.execute.values.datum import Datum
from irls.ir.types import I64, PTR


def _members(*signatures: str) -> list[str]:
    return [f"string::{each}" for each in signatures]


@variable("_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE4nposE")
def npos(machine: Machine, _: str) -> list[Datum]:
    return [-1]


@model(*(f"{ALLOCATOR}::{n}" for n in ("allocator()", f"allocator({ALLOCATOR}&)", "~allocator()")))
@model(*_members("get_allocator()"))
def stateless(machine: Machine, *_: Datum) -> None:
    return


# Life


@model(*_members("string()", f"string({ALLOCATOR}&)"))
def construct(machine: Machine, this: String, _: Datum = None) -> None:
    this.construct(Piece(0))


@model(*_members("string(string&&)", f"string(string&&, {ALLOCATOR}&)"))
def move(machine: Machine, this: String, other: String, _: Datum = None) -> None:
    this.take(other)


@model(*_members(f"string(string::__sv_wrapper, {ALLOCATOR}&)"))
def from_view(machine: Machine, this: String, size: Size, data: Pointer, _: Datum) -> None:
    this.construct(Piece(size, data))


@model(*_members("~string()", "_M_dispose()"))
def destroy(machine: Machine, this: String) -> None:
    this.dispose()


@model(*_members("operator=(string&&)", "assign(string&&)"))
def move_assign(machine: Machine, this: String, other: String) -> String:
    if other.is_local:
        this.assign(other.whole)
    else:
        swap(machine, this, other)  # `other` gets this string's old storage.
    other.cut(0)
    return this


@model(*_members("swap(string&)"))
def swap(machine: Machine, this: String, other: String) -> None:
    held = [
        (each.is_local, each.data, each.size, machine.memory.read(each.local, 16))
        for each in (this, other)
    ]
    for to, (is_local, data, size, rest) in zip((other, this), held, strict=True):
        to.data, to.size = to.local if is_local else data, size
        machine.memory.write(to.local, rest)


@model(*_members("substr(ulong, ulong)"))
def substr(machine: Machine, result: String, this: String, index: Size, count: Size) -> None:
    result.construct(this.part(index, count, "substr"))


@model(*_members("copy(char*, ulong, ulong)"))
def copy(machine: Machine, this: String, to: Pointer, count: Size, index: Size) -> int:
    piece = this.part(index, count, "copy")
    machine.memory.write(to, piece.read(machine))
    return piece.size


# Size


@model(*_members("size()", "length()"))
def size(machine: Machine, this: String) -> int:
    return this.size


@model(*_members("empty()"))
def empty(machine: Machine, this: String) -> bool:
    return not this.size


@model(*_members("capacity()"))
def capacity(machine: Machine, this: String) -> int:
    return this.capacity


@model(*_members("max_size()"))
def max_size(machine: Machine, _: String) -> int:
    return MAX_SIZE


@model(*_members("reserve(ulong)"))
def reserve(machine: Machine, this: String, wanted: Size) -> None:
    this.reserve(wanted)


@model(*_members("reserve()", "shrink_to_fit()"))
def shrink(machine: Machine, this: String) -> None:
    if this.size <= LOCAL_CAPACITY and not this.is_local:
        old = this.data
        this.construct(this.whole)
        delete(machine, old)
    elif LOCAL_CAPACITY < this.size < this.capacity:
        this.reallocate(*this.create(this.size, 0))


@model(*_members("resize(ulong)", "resize(ulong, char)"))
def resize(machine: Machine, this: String, size: Size, fill: int = 0) -> None:
    this.append(Piece(size - this.size, fill=fill)) if size > this.size else this.cut(size)


@model(*_members("clear()", "_M_set_length(ulong)"))
def cut(machine: Machine, this: String, size: Size = 0) -> None:
    this.cut(size)


@model(*_members("erase(ulong, ulong)", "_M_erase(ulong, ulong)"))
def erase(machine: Machine, this: String, index: Size, count: Size) -> String:
    this.replace(*this.span(index, count, "erase"), Piece(0))
    return this


@model(*_members("erase(iterator)", "erase(iterator, iterator)"))
def erase_range(machine: Machine, this: String, start: Pointer, *end: Pointer) -> Pointer:
    erase(machine, this, distance(this.data, start) & NPOS, distance(start, *end) if end else 1)
    return start


@model(*_members("pop_back()"))
def pop_back(machine: Machine, this: String) -> None:
    if not this.size:
        raise Fault(Code.BAD_CALL, "this takes the last character from an empty string")
    this.cut(this.size - 1)


# Access


@model(*_members("data()", "c_str()", "begin()", "cbegin()", "front()", "_M_data()"))
@model(*_members("operator[](ulong)"))
def place(machine: Machine, this: String, index: int = 0) -> Pointer:
    return this.place(index)


@model(*_members("end()", "cend()"))
def end(machine: Machine, this: String) -> Pointer:
    return this.place(this.size)


@model(*_members("back()"))
def back(machine: Machine, this: String) -> Pointer:
    return this.place(this.size - 1)


@model(*_members("rbegin()", "crbegin()"))
def rbegin(machine: Machine, result: Pointer, this: String) -> None:
    machine.store(PTR, result, this.place(this.size))


@model(*_members("rend()", "crend()"))
def rend(machine: Machine, result: Pointer, this: String) -> None:
    machine.store(PTR, result, this.data)


@model(*_members("at(ulong)"))
def at(machine: Machine, this: String, index: Size) -> Pointer:
    if index >= this.size:
        message = f"basic_string::at: __n (which is {index}) >= this->size() (which is {this.size})"
        throw(machine, "out_of_range", message.encode())
    return this.place(index)


@model(*_members("operator string_view()"))
def view(machine: Machine, this: String) -> Datum:
    return this.size, this.data


@model(*_members("_S_to_string_view(string_view)"))
def same_view(machine: Machine, size: int, data: Pointer) -> Datum:
    return size, data


@model(*_members("__sv_wrapper::__sv_wrapper(string_view)"))
def wrap_view(machine: Machine, this: Pointer, size: int, data: Pointer) -> None:
    machine.store(I64, this, size)
    machine.store(PTR, this, data, 8)


# Private members


@model(*_members("_M_data(char*)"))
@model(*(f"string::_Alloc_hider::_Alloc_hider(char*, {ALLOCATOR}{each})" for each in ("&", "&&")))
def set_data(machine: Machine, this: String, data: Pointer, _: Datum = None) -> None:
    this.data = data


@model(*_members("_M_length(ulong)"))
def set_size(machine: Machine, this: String, size: int) -> None:
    this.size = size


@model(*_members("_M_capacity(ulong)"))
def set_capacity(machine: Machine, this: String, capacity: int) -> None:
    this.allocated = capacity


@model(*_members("_M_local_data()"))
def local(machine: Machine, this: String) -> Pointer:
    return this.local


@model(*_members("_M_is_local()"))
def is_local(machine: Machine, this: String) -> bool:
    return this.is_local


@model(*_members("_M_get_allocator()"))
def allocator(machine: Machine, this: Record) -> Record:
    return this


@model(*_members("_M_create(ulong&, ulong)"))
def create(machine: Machine, this: String, wanted: Pointer, old: Size) -> Pointer:
    data, capacity = this.create(machine.load_noundef(I64, wanted) & NPOS, old)
    machine.store(I64, wanted, capacity)
    return data


@model(*_members("_M_destroy(ulong)"))
def free(machine: Machine, this: String, _: Size) -> None:
    delete(machine, this.data)


@model(*_members("_M_mutate(ulong, ulong, char*, ulong)"))
def mutate(
    machine: Machine, this: String, index: Size, removed: Size, data: Pointer, size: Size
) -> None:
    this.mutate(index, removed, Piece(size, data))


@model(*_members("_M_check(ulong, char*)"))
def check(machine: Machine, this: String, index: Size, member: Pointer) -> int:
    return this.checked(index, machine.memory.string(member).decode("latin-1"))


@model(*_members("_M_check_length(ulong, ulong, char*)"))
def check_size(machine: Machine, this: String, removed: Size, added: Size, member: Pointer) -> None:
    if this.size - removed + added > MAX_SIZE:
        throw(machine, "length_error", machine.memory.string(member))


@model(*_members("_M_limit(ulong, ulong)"))
def limit(machine: Machine, this: String, index: Size, count: Size) -> int:
    return min(count, this.size - index & NPOS)


@model(*_members("_M_disjunct(char*)"))
def is_apart(machine: Machine, this: String, other: Pointer) -> bool:
    return not 0 <= distance(this.data, other) <= this.size


@model(*_members("_S_copy(char*, char*, ulong)", "_S_move(char*, char*, ulong)"))
def copy_counted(machine: Machine, to: Pointer, source: Pointer, size: Size) -> None:
    machine.memory.copy(to, source, size)


@model(*_members("_S_copy_chars(char*, char*, char*)", "_S_copy_chars(char*, iterator, iterator)"))
def copy_range(machine: Machine, to: Pointer, start: Pointer, end: Pointer) -> None:
    machine.memory.copy(to, start, distance(start, end) & NPOS)


@model(*_members("_S_assign(char*, ulong, char)"))
def fill(machine: Machine, to: Pointer, size: Size, character: int) -> None:
    machine.memory.fill(to, character, size)


@model(*_members("_S_compare(ulong, ulong)"))
def compare_sizes(machine: Machine, one: int, other: int) -> int:
    return max(-(2**31), min(one - other, 2**31 - 1))
