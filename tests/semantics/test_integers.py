"""The rules agree with LLVM: its JIT and its constant folder say what each operation gives.

Neither heeds a flag. So each case comes with IR without flags that computes when it is poison or
undefined, and LLVM runs that too.
"""

import re
from itertools import product

import pytest

from irls.execute.faults import Fault
from irls.execute.operations import operation
from irls.execute.values.datum import UndefOrPoison, narrowed
from tests.helpers.marks import slow
from tests.helpers.running import idle_machine
from tests.helpers.tools import need, optimized, run

NEVER = "%bad = or i1 false, false"
TOO_FAR = "%far = icmp uge T %b, WIDTH; %by = select i1 %far, T 0, T %b"
NO_QUOTIENT = {
    "u": "%none = icmp eq T %b, 0",
    "s": "%z = icmp eq T %b, 0; %l = icmp eq T %a, LEAST; %m = icmp eq T %b, -1"
    "; %o = and i1 %l, %m; %none = or i1 %z, %o",
}


def overflows(sign, name):
    call = f"call {{T, i1}} @llvm.{sign}{name}.with.overflow(T %a, T %b)"
    return f"%{sign}pair = {call}; %{sign} = extractvalue {{T, i1}} %{sign}pair, 1"


def changes(there, back, result="bad"):
    """Whether shifting there and back is too far, or loses a bit."""
    n = back
    return (
        f"%x{n} = {there} T %a, %by; %y{n} = {back} T %x{n}, %by; %n{n} = icmp ne T %y{n}, %a"
        f"; %{result} = or i1 %far, %n{n}"
    )


def cases():
    """Each gives `%r` from `%a` and `%b`, and the lines that give `%bad`."""
    for name in ("add", "sub", "mul"):
        both = f"{overflows('u', name)}; {overflows('s', name)}"
        yield f"{name} T %a, %b", NEVER
        for flags, test in (("nuw", "%u, %u"), ("nsw", "%s, %s"), ("nuw nsw", "%u, %s")):
            yield f"{name} {flags} T %a, %b", f"{both}; %bad = or i1 {test}"
        for sign, field in product("su", "01"):
            call = f"call {{T, i1}} @llvm.{sign}{name}.with.overflow(T %a, T %b)"
            yield f"%p = {call}; extractvalue {{T, i1}} %p, {field}", NEVER
    for sign, none in NO_QUOTIENT.items():
        yield f"{sign}div T %a, %b", f"{none}; %bad = or i1 %none, false"
        yield f"{sign}rem T %a, %b", f"{none}; %bad = or i1 %none, false"
        rest = f"%d = select i1 %none, T 1, T %b; %k = select i1 %none, T 0, T %a; %q = {sign}rem T %k, %d"
        yield (
            f"{sign}div exact T %a, %b",
            f"{none}; {rest}; %n = icmp ne T %q, 0; %bad = or i1 %none, %n",
        )
    for name in ("shl", "lshr", "ashr"):
        yield f"{name} T %a, %b", f"{TOO_FAR}; %bad = or i1 %far, false"
    yield "shl nuw T %a, %b", f"{TOO_FAR}; {changes('shl', 'lshr')}"
    yield "shl nsw T %a, %b", f"{TOO_FAR}; {changes('shl', 'ashr')}"
    both = f"{changes('shl', 'lshr', 'u')}; {changes('shl', 'ashr', 's')}"
    yield "shl nuw nsw T %a, %b", f"{TOO_FAR}; {both}; %bad = or i1 %u, %s"
    for name in ("lshr", "ashr"):
        yield f"{name} exact T %a, %b", f"{TOO_FAR}; {changes(name, 'shl')}"
    for name in ("and", "or", "xor"):
        yield f"{name} T %a, %b", NEVER
    yield "or disjoint T %a, %b", "%c = and T %a, %b; %bad = icmp ne T %c, 0"
    for predicate in ("eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"):
        yield f"icmp {predicate} T %a, %b", NEVER
        signs = "%x = icmp slt T %a, 0; %y = icmp slt T %b, 0; %bad = xor i1 %x, %y"
        yield f"icmp samesign {predicate} T %a, %b", signs
    yield "sext T %a to WIDER", NEVER
    yield "zext T %a to WIDER", NEVER
    yield "zext nneg T %a to WIDER", "%bad = icmp slt T %a, 0"
    yield "trunc T %a to HALF", NEVER
    for flag, back in (("nuw", "zext"), ("nsw", "sext")):
        there = f"%t = trunc T %a to HALF; %w = {back} HALF %t to T; %bad = icmp ne T %w, %a"
        yield f"trunc {flag} T %a to HALF", there
    for sign, name in product("su", ("min", "max", "add.sat", "sub.sat")):
        yield f"call T @llvm.{sign}{name}(T %a, T %b)", NEVER
    for sign in "su":
        yield f"call i2 @llvm.{sign}cmp(T %a, T %b)", NEVER
        yield f"call T @llvm.{sign}shl.sat(T %a, T %b)", f"{TOO_FAR}; %bad = or i1 %far, false"
    for name, worst in (("abs", "LEAST"), ("ctlz", "0"), ("cttz", "0")):
        yield f"call T @llvm.{name}(T %a, i1 false)", NEVER
        yield f"call T @llvm.{name}(T %a, i1 true)", f"%bad = icmp eq T %a, {worst}"
    for name in ("ctpop", "bitreverse", "bswap"):
        yield f"call T @llvm.{name}(T %a)", NEVER
    for name in ("fshl", "fshr"):
        yield f"%n = xor T %a, 1; call T @llvm.{name}(T %a, T %n, T %b)", NEVER


def operands(width):
    if width <= 4:
        return range(1 << width)
    top = 1 << width
    near = (0, width - 1, top // 2, 1 << width // 2, top // 3)
    return sorted({(each + step) % top for each in near for step in (-1, 0, 1)})


def module_at(width):
    """`@fN` and `@badN` for each case, and the cases' spellings. Each result is widened."""
    words = {"WIDER": f"i{width + 9}", "HALF": f"i{width // 2}", "WIDTH": str(width)}
    words |= {"LEAST": str(-(1 << width - 1)), "T": f"i{width}"}
    text, kept = "", []
    for case, bad in cases():
        if ("bswap" in case and width % 16) or ("HALF" in case and width == 1):
            continue
        *before, last = case.split("; ")
        narrow = "i1" if "icmp" in last or last.endswith("%p, 1") else "i2" if "i2" in last else "T"
        type_ = last.rpartition(" to ")[2] if " to " in last else narrow
        lines = [*before, f"%r = {last}", f"%wide = zext {type_} %r to i256", "ret i256 %wide"]
        for header, body in (
            (f"i256 @f{len(kept)}", lines),
            (f"i1 @bad{len(kept)}", [*bad.split("; "), "ret i1 %bad"]),
        ):
            text += f"define {header}(T %a, T %b) {{\n" + "\n".join(body) + "\n}\n"
        kept.append(case)
    return re.sub(r"\b(WIDER|HALF|WIDTH|LEAST|T)\b", lambda m: words[m[0]], text), kept


def by_jit(text, count, width):
    pairs = list(product(operands(width), repeat=2))
    t = f"i{width}"
    listed = ", ".join(f"[2 x {t}] [{t} {a}, {t} {b}]" for a, b in pairs)
    calls = "\n".join(f"call void @sweep(ptr @f{n}, ptr @bad{n})" for n in range(count))
    driver = f"""
        @pairs = global [{len(pairs)} x [2 x {t}]] [{listed}]
        @format = constant [18 x i8] c"%lx%016lx%016lx\\0A\\00\\00"
        @none = constant [2 x i8] c"-\\00"
        declare i32 @printf(ptr, ...)
        declare i32 @puts(ptr)
        define void @sweep(ptr %f, ptr %bad) {{
        entry:
          br label %loop
        loop:
          %i = phi i32 [ 0, %entry ], [ %next, %done ]
          %pa = getelementptr [2 x {t}], ptr @pairs, i32 %i, i32 0
          %pb = getelementptr [2 x {t}], ptr @pairs, i32 %i, i32 1
          %a = load {t}, ptr %pa
          %b = load {t}, ptr %pb
          %skip = call i1 %bad({t} %a, {t} %b)
          br i1 %skip, label %dash, label %show
        dash:
          call i32 @puts(ptr @none)
          br label %done
        show:
          %r = call i256 %f({t} %a, {t} %b)
          %v = bitcast i256 %r to <4 x i64>
          %w0 = extractelement <4 x i64> %v, i32 0
          %w1 = extractelement <4 x i64> %v, i32 1
          %w2 = extractelement <4 x i64> %v, i32 2
          call i32 (ptr, ...) @printf(ptr @format, i64 %w2, i64 %w1, i64 %w0)
          br label %done
        done:
          %next = add i32 %i, 1
          %more = icmp ult i32 %next, {len(pairs)}
          br i1 %more, label %loop, label %exit
        exit:
          ret void
        }}
        define i32 @main() {{
          {calls}
          ret i32 0
        }}"""
    printed = run(need("lli-22"), "-O0", stdin=text + driver).stdout.split()
    return [None if each == "-" else int(each, 16) for each in printed]


def by_folder(text, count, width):
    t, pairs = f"i{width}", list(product(operands(width), repeat=2))
    for n in range(count):
        text += f"define void @all{n}() {{\n"
        for k, (a, b) in enumerate(pairs):
            text += f"%r{k} = call i256 @f{n}({t} {a}, {t} {b})\n%b{k} = call i1 @bad{n}({t} {a}, {t} {b})\n"
            text += f"call void @sink(i1 %b{k}, i256 %r{k})\n"
        text += "ret void\n}\n"
    folded = optimized(f"{text}declare void @sink(i1, i256)", "inline,instsimplify")
    return [
        None if bad == "true" else r
        for bad, r in re.findall(r"@sink\(i1 (\w+), i256 ([%\w.]+)\)", folded)
    ]


def by_irls(text, count, width, is_quick):
    machine = idle_machine(text)
    for n in range(count):
        function = machine.module.function(f"@f{n}")
        compute = machine.entry(function) if is_quick else slowly(function, machine)
        for a, b in product(operands(width), repeat=2):
            try:
                result = compute(narrowed(a, width), narrowed(b, width))
            except Fault:
                result = None
            yield None if isinstance(result, UndefOrPoison) and result.is_poison else result


def slowly(function, machine):
    *ops, ret = function.instructions
    steps = [
        (op, operation(op, machine.concrete, op), getattr(op, "arguments", op.operands))
        for op in ops
    ]

    def compute(*arguments):
        values = dict(zip(function.parameters, arguments, strict=True))
        for op, step, inputs in steps:
            values[op] = step(
                *(values[v] if v.is_local else machine.globals.value(v, op) for v in inputs)
            )
        return values[ret.value]

    return compute


def differences(ours, theirs, names, width):
    places = product(names, operands(width), operands(width))
    return [each for each in zip(places, ours, theirs, strict=True) if each[1] != each[2]][:10]


@pytest.mark.parametrize("width", [4, 32, *slow(1, 8, 16, 33, 64, 128)])
@pytest.mark.parametrize("is_quick", [True, False])
def test_against_the_jit(width, is_quick):
    text, names = module_at(width)
    ours = by_irls(text, len(names), width, is_quick)
    assert differences(ours, by_jit(text, len(names), width), names, width) == []


@pytest.mark.parametrize("width", slow(4, 64))
def test_against_the_folder(width):
    text, names = module_at(width)
    ours, theirs = list(by_irls(text, len(names), width, True)), by_folder(text, len(names), width)
    # It does not fold these two, which only the JIT then checks.
    unfolded = [each is not None and each[0] == "%" for each in theirs]
    places = zip(product(names, operands(width), operands(width)), unfolded, strict=True)
    assert {name for (name, _, _), is_left in places if is_left} == {
        "call T @llvm.sshl.sat(T %a, T %b)",
        "call T @llvm.ushl.sat(T %a, T %b)",
    }
    theirs = [
        mine if skip else each and int(each)
        for mine, each, skip in zip(ours, theirs, unfolded, strict=True)
    ]
    assert differences(ours, theirs, names, width) == []


@pytest.mark.parametrize("constant", [0, 1, 3, 4, 8, 15])
@pytest.mark.parametrize("name", ["%a", "%b"])
def test_a_constant_operand_changes_nothing(name, constant):
    """The fast path leaves out the tests that a constant settles."""
    text, names = module_at(4)
    head = "(i4 %a, i4 %b) {"
    fixed = text.replace(head, "HEAD")
    fixed = re.sub(rf"{name}\b", str(constant), fixed).replace("HEAD", head)
    general = by_irls(text, len(names), 4, True)
    places = product(names, operands(4), operands(4))
    for (case, a, b), one, other in zip(
        places, general, by_irls(fixed, len(names), 4, True), strict=True
    ):
        assert one == other or (a if name == "%a" else b) != constant, (case, a, b)
