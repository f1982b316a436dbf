"""Models of the memory intrinsics and of some library functions."""

import re
from collections.abc import Callable, Sequence
from functools import partial

import z3

from irls.analysis.libc.entry import CType
from irls.analysis.libc.table import TABLE
from irls.analysis.library import is_external, library_entry, library_function, library_type
from irls.ir.attributes import ABI_ATTRIBUTES, EXTENSION_ATTRIBUTES, Attributes
from irls.ir.constants import Float, Integer
from irls.ir.effects import Access, Effects
from irls.ir.instructions import CallBase, Instruction
from irls.ir.module import Module
from irls.ir.operation import read_operation
from irls.ir.types import FloatType, FunctionType, read_integer
from irls.prover.comparing.annotations import Unchecked, float_environment
from irls.prover.proof import NotModelled
from irls.prover.smt import logic
from irls.prover.smt.lanes import NO_PROVENANCE, Lane, Lanes, selected
from irls.prover.smt.logic import FALSE, Term, both, constant, ite, negated, simplified
from irls.prover.smt.numbers import Bits
from irls.prover.smt.rules import applied
from irls.prover.symbolic.bulk import byte_count, copy, fill
from irls.prover.symbolic.frame import Frame
from irls.prover.symbolic.initial_state import is_aligned
from irls.prover.symbolic.strings import signed_by, string_model
from irls.semantics.rules import Meaning, meaning_of
from irls.syntax.statements import parse_statement

Model = Callable[[Frame, CallBase, Sequence[Lane]], Lanes]
_LONGEST_COMPARISON = 32
_EXACT = {"fmin": "minnum", "fmax": "maxnum"} | {
    name: name
    for name in ("fabs", "copysign", "floor", "ceil", "trunc", "round", "rint", "nearbyint")
}
#: These may set `errno`, so only a call that accesses no memory is the same as the intrinsic.
_WITH_ERRNO = "sqrt pow exp exp2 log log2 log10 sin cos tan asin acos atan sinh cosh tanh".split()  # noqa: SIM905
_FORTIFIED = re.compile(r"@__(mem(?:p?cpy|move|set)|st[rp]n?cpy)_chk")
_BIT_SEARCH = re.compile(r"@f[fl]s(l{0,2})")
_NOT_IN_ISO_C = "@ffs", "@bcmp", "@stp", "@mempcpy", "@memrchr"
#: The targets whose C library has `fls`, and those that have no C library.
_WITH_FLS, _WITHOUT_LIBC = re.compile("freebsd|apple"), re.compile("(amdgcn|r600|nvptx|spir|bpf)")


def model_of(op: CallBase, frame: Frame) -> Model | None:
    """Return the model for a call, or None if it must be treated as a call to unknown code."""
    if op.bundles or not is_builtin(op, frame):
        return None
    family = op.intrinsic.split(".")
    name = f"llvm.{family[0]}" if op.intrinsic else _standard_name(op, frame.module)
    if plain := _unchecked_name(op, frame.module):
        model = _MODELS.get(plain) or string_model(plain, op, frame.module)
        return model and partial(_without_limit, model)
    if name in ("llvm.memcpy", "llvm.memmove", "llvm.memset"):
        is_plain = op.arguments[-1].unsigned == 0 and not {"element", "pattern"} & {*family}
        return _MODELS[name] if is_plain else None
    if op.intrinsic.startswith("is.constant"):
        return _true if isinstance(op.arguments[0], Integer | Float) else None
    if (op.callee_name or "").startswith(_NOT_IN_ISO_C) and "windows" in (
        frame.module.triple or ""
    ):
        return None
    if name in ("memcmp", "bcmp"):
        size = op.arguments[2].unsigned
        return _compare if size is not None and size <= _LONGEST_COMPARISON else None
    if _is_bit_search(op, frame.module):
        return _search_bit
    if name and (meaning := _as_intrinsic(name, op, frame)):
        return partial(_compute, meaning)
    return _MODELS.get(name or "") or string_model(name or "", op, frame.module)


def _standard_name(op: CallBase, module: Module) -> str | None:
    """The library function that is called, by its own name and with exactly its type."""
    name = library_function(op, module)
    if op.callee_name != f"@{name}" or op.function_type != library_type(f"@{name}", [op], module):
        return None
    # The table cannot say what `long double` is on each target.
    is_long = TABLE[name or ""].takes(CType.ANY_FLOAT)
    return None if is_long and op.type != FloatType("fp128") else name


def _unchecked_name(op: CallBase, module: Module) -> str | None:
    """For a call such as `__memcpy_chk` whose check cannot fail, the function that it guards."""
    if not (match := _FORTIFIED.fullmatch(op.callee_name or "")):
        return None
    plain, limit = (
        library_type(f"@{match[1]}", [], module),
        op.arguments[-1] if op.arguments else None,
    )
    if not plain or not limit or not library_function(op, module) or limit.unsigned is None:
        return None
    if op.function_type != FunctionType(plain.result, (*plain.parameters, limit.type)):
        return None
    count = op.arguments[2].unsigned if len(plain.parameters) == 3 else None
    is_safe = limit.signed == -1 or (count is not None and count <= limit.unsigned)
    is_size = module.layout.bits(limit.type) == module.layout.bits(plain.result)
    return match[1] if is_safe and is_size else None


def _without_limit(model: Model, frame: Frame, op: CallBase, arguments: Sequence[Lane]) -> Lanes:
    return model(frame, op, arguments[:-1])


def _is_bit_search(op: CallBase, module: Module) -> bool:
    """Whether it calls `ffs`, `fls` or a wider one. Each takes what `abs` of its width takes."""
    match = _BIT_SEARCH.fullmatch(op.callee_name or "")
    if not match or not is_external(op.callee_name, module):
        return False
    if "fls" in match[0] and not _WITH_FLS.search(module.triple or ""):
        return False
    like, plain = (library_type(f"@{each}abs", [], module) for each in (match[1], ""))
    return bool(like and plain and op.function_type == FunctionType(plain.result, like.parameters))


def is_builtin(op: CallBase, frame: Frame) -> bool:
    """Whether the callee may be assumed to be the standard function of its name."""
    callee, name = frame.module.callee(op), (op.callee_name or "")[1:]
    if callee and callee.result_attributes.calling_convention != op.convention:
        return False
    is_barred = frame.attributes.first_of(('"no-builtins"', f'"no-builtin-{name}"'))
    is_plain = "nobuiltin" not in frame.module.call_attributes(op)
    return is_plain and bool(
        op.intrinsic or (not is_barred and _has_standard_abi(op, frame.module))
    )


def _has_standard_abi(op: CallBase, module: Module) -> bool:
    """If not, a call that is right for one library function may be wrong for its replacement."""
    unusual = [each for each in ABI_ATTRIBUTES if each not in EXTENSION_ATTRIBUTES]
    passed = (module.argument_attributes(op, n) for n in range(len(op.arguments)))
    is_plain = not any(each.first_of(unusual) for each in passed)
    signature = library_entry(op, module).signature
    is_plain &= op.function_type.vararg == bool(signature and signature.is_variadic)
    is_hosted = not _WITHOUT_LIBC.match(module.triple or "")
    return is_plain and is_hosted and not module.flag("NumRegisterParameters")


def _as_intrinsic(name: str, op: CallBase, frame: Frame) -> Meaning | None:
    """Return the equivalent intrinsic's rule for a call of libm that sets no `errno`."""
    known = _EXACT
    if frame.module.call_attributes(op).memory.overall is Access.NONE:
        known = known | {each: each for each in _WITH_ERRNO}
    stem = name[:-1] if name not in known and name.endswith(("f", "l")) else name
    is_strict = "strictfp" in frame.module.call_attributes(op)
    if stem not in known or is_strict or float_environment(frame.attributes):
        return None
    if op.callee_name != f"@{name}" or any(each.type != op.type for each in op.arguments):
        return None
    given = ", ".join(f"{op.type} poison" for _ in op.arguments)
    flags = " ".join(each.name or "" for each in op.fast_math)
    text = f"call {flags} {op.type} @llvm.{known[stem]}({given})"
    return meaning_of(Instruction.unplaced(read_operation(parse_statement(text)), op.types))


def _compute(meaning: Meaning, frame: Frame, op: CallBase, arguments: Sequence[Lane]) -> Lanes:
    (result,) = applied(meaning, [(each,) for each in arguments], frame.memory, op.fast_math)
    if (op.callee_name or "@")[1:].startswith(tuple(_WITH_ERRNO)):
        frame.state.claim("libm", [], {Unchecked("that libm sets no `errno`", is_assumed=False)})
    if not (op.callee_name or "").startswith(("@fmin", "@fmax")):
        return (result,)
    # C lets `fmin` and `fmax` return either zero when given both. LLVM takes them for `nsz`.
    zeros = [logic.part(each.bits, 0, each.bits.size() - 1) == 0 for each in arguments]
    frame.state.approximate("the sign of a zero from `fmin` or `fmax`", logic.any_of(zeros))
    either = selected(logic.is_set(frame.state.choose("sign", 1)), *arguments)
    return (selected(both(*zeros), either._replace(poison=result.poison), result),)


def _absolute(frame: Frame, op: CallBase, arguments: Sequence[Lane]) -> Lanes:
    (given,), width = arguments, frame.layout.bits(op.type)
    if given.bits.size() != width:
        raise NotModelled(f"{op.callee_name} with two widths")
    is_bad = logic.either(given.poison, given.bits == constant(1 << width - 1, width))
    return (given._replace(bits=ite(given.bits < 0, -given.bits, given.bits), poison=is_bad),)


def _alignment(op: CallBase, index: int) -> int:
    return op.use(1 + index).attributes.integer("align") or 1


def _copy(frame: Frame, op: CallBase, arguments: Sequence[Lane]) -> Lanes:
    to, source, count, *_ = arguments
    size, alignments = byte_count(frame, count), (_alignment(op, 0), _alignment(op, 1))
    copy(frame, to, source, size, alignments, may_overlap="memmove" in str(op.callee_name))
    if op.intrinsic:
        return ()
    if "memmove" not in str(op.callee_name):  # Only the intrinsic may copy a range onto itself.
        is_same = both(to.block == source.block, to.bits == source.bits, size != 0)
        frame.state.undefined_if(simplified(is_same), "copies between ranges that overlap")
    return (to._replace(bits=to.bits + size) if "mempcpy" in str(op.callee_name) else to,)


def _fill(frame: Frame, op: CallBase, arguments: Sequence[Lane]) -> Lanes:
    to, value, count, *_ = arguments
    byte = value._replace(bits=logic.resized(value.bits, 8))
    fill(frame, to, byte, byte_count(frame, count), _alignment(op, 0))
    return () if op.intrinsic else (to,)


def vscale_range(function: Attributes) -> tuple[int, int] | None:
    """The least and the greatest power of two that `vscale` may be. A greatest of 0 is no limit."""
    if not (stated := function.get("vscale_range")):
        return None
    numbers = [read_integer(each) for each in stated.words if each != ","]
    return numbers[0], numbers[-1]


def _vscale(frame: Frame, op: CallBase, arguments: Sequence[Lane]) -> Lanes:
    """It is the same throughout a program. A type that is too narrow for it gets poison."""
    scale, width = z3.BitVec("vscale", 32), frame.layout.bits(op.type)
    if frame.initial.vscale:
        scale = constant(frame.initial.vscale, 32)
    frame.initial.axioms.append(scale != 0)
    if stated := vscale_range(frame.attributes):
        low, high = stated
        is_outside = logic.either(
            z3.ULT(scale, low), z3.UGT(scale, high) if high else FALSE, scale & scale - 1 != 0
        )
        frame.state.undefined_if(is_outside, "breaks the function's `vscale_range`")
    return (Lane(logic.resized(scale, width), z3.LShR(scale, width) != 0 if width < 32 else FALSE),)


def _true(frame: Frame, op: CallBase, arguments: Sequence[Lane]) -> Lanes:
    return (Lane(constant(1, 1)),)


def _lifetime(frame: Frame, op: CallBase, arguments: Sequence[Lane]) -> Lanes:
    pointer, memory = arguments[-1], frame.memory
    if pointer.poison is not logic.TRUE:
        if logic.number_of(pointer.block) not in memory.locals:
            raise NotModelled("a lifetime marker on what is not an `alloca`")
        memory.mark_lifetime(pointer, op.intrinsic.startswith("lifetime.start"))
    return ()


def _nothing(frame: Frame, op: CallBase, arguments: Sequence[Lane]) -> Lanes:
    return ()


def _use_heap(frame: Frame, freed: Sequence[Term]) -> None:
    """The function's attributes may forbid this call, so the source must make such a call too."""
    frame.heap_calls += 1
    is_limited = frame.attributes.memory != Effects() or "nofree" in frame.attributes
    if is_limited or (freed and any(each.attributes for each in frame.accesses.parameters)):
        claimed = Unchecked("that its attributes allow this use of the heap", is_assumed=False)
        frame.state.claim("free" if freed else "allocation", freed, {claimed})


def _allocate(frame: Frame, op: CallBase, arguments: Sequence[Lane]) -> Lanes:
    """Model `malloc` and `calloc`. They may fail, and must for half the address space or more."""
    state, memory, width = frame.state, frame.memory, frame.initial.width
    _use_heap(frame, [])
    sizes = [z3.ZeroExt(width, byte_count(frame, each)) for each in arguments]
    total = z3.simplify(sizes[0] * sizes[1] if len(sizes) == 2 else sizes[0])
    rank = constant(sum(each.is_heap for each in memory.locals.values()), 16)
    is_refused = logic.is_set(state.apply("refuses", [rank, total], 1))
    state.approximate("an allocation that fails, which LLVM may remove", is_refused)
    fails = logic.either(is_refused, simplified(z3.LShR(total, width - 1) != 0))
    size = z3.simplify(ite(fails, constant(0, width), logic.part(total, 0, width)))
    pointer = memory.allocate(size, 1, is_shared=True, is_heap=True)
    # C does not promise this for a small size, but most allocators give it.
    is_usual = is_aligned(pointer.bits, max(width // 4, 1))
    state.approximate("the alignment of a small allocation", negated(is_usual))
    if len(sizes) == 2:
        memory.write_range(pointer, size, lambda _: Lane(constant(0, 8), FALSE, NO_PROVENANCE))
    return (selected(fails, Lane(constant(0, width), FALSE, NO_PROVENANCE), pointer),)


def _free(frame: Frame, op: CallBase, arguments: Sequence[Lane]) -> Lanes:
    (pointer,), state, memory = arguments, frame.state, frame.memory
    frame.require_well_defined((pointer,), "its argument")
    with state.where(simplified(pointer.bits != 0)):
        _use_heap(frame, [pointer.extra])
        is_start = pointer.bits == memory.extent(pointer).base
        is_owned = both(memory.is_heap(pointer.block), memory.is_alive(pointer.block), is_start)
        state.undefined_if(negated(is_owned), "frees what is not a live heap object")
        memory.set_alive(pointer, False)
    return ()


def _compare(frame: Frame, op: CallBase, arguments: Sequence[Lane]) -> Lanes:
    """Model `memcmp` and `bcmp`. C fixes only the sign, and for `bcmp` only whether it is zero."""
    size, state = byte_count(frame, arguments[2]), frame.state
    width, count = frame.layout.bits(op.type), size.as_long()
    for pointer in arguments[:2]:
        frame.accesses.check(pointer, size, Access.READ, 1)
    ones, others = (frame.accesses.reader(each)(0, count) for each in arguments[:2])
    if state.may_be_undef and any(each.undefs for each in (*ones, *others)):
        state.approximate("a comparison of bytes that may be `undef`")
    pick, result = state.choose("order", width), Lane(constant(0, width))
    is_ordered = library_function(op, frame.module) == "memcmp"
    for a, b in reversed([*zip(ones, others, strict=True)]):
        bits = signed_by(z3.ULT(a.bits, b.bits) if is_ordered else pick < 0, pick)
        differing = Lane(bits, logic.either(a.poison, b.poison), None, (*a.undefs, *b.undefs))
        result = selected(logic.either(differing.poison, a.bits != b.bits), differing, result)
    return (result,)


def _search_bit(frame: Frame, op: CallBase, arguments: Sequence[Lane]) -> Lanes:
    """Model `ffs`, `fls` and their wider variants."""
    (given,) = arguments
    bits = given.bits & -given.bits if (op.callee_name or "").startswith("@ffs") else given.bits
    return (given._replace(bits=Bits(bits).unsigned.bit_length().bits(frame.layout.bits(op.type))),)


_MODELS: dict[str, Model] = {
    "llvm.memcpy": _copy,
    "llvm.memmove": _copy,
    "llvm.memset": _fill,
    "llvm.lifetime": _lifetime,
    "llvm.donothing": _nothing,
    "llvm.vscale": _vscale,
    **dict.fromkeys(("memcpy", "memmove", "mempcpy"), _copy),
    "memset": _fill,
    "malloc": _allocate,
    "calloc": _allocate,
    "free": _free,
    **dict.fromkeys(("abs", "labs", "llabs"), _absolute),
}
