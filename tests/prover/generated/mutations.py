"""Makes targets from a module of `functions.py`: by an edit of its text, or by LLVM's passes."""

import re

from tests.helpers.ir import embedded_llvm
from tests.helpers.tools import need, run
from tests.prover.generated.functions import (
    BINARY,
    ON_ACCESS,
    ON_FUNCTION,
    ON_LOAD,
    ON_NUMBER,
    ON_POINTER,
    PREDICATES,
)
from tests.prover.generated.pairs import DEFINITION, Pair

PASSES = [
    "instcombine<no-verify-fixpoint>",
    "sroa",
    "early-cse<memssa>",
    "gvn",
    "dse",
    "memcpyopt",
    "simplifycfg",
    "sccp",
    "reassociate",
    "sink",
    "mldst-motion",
    "jump-threading",
    "correlated-propagation",
    "loop-mssa(loop-rotate,licm)",
    "loop-unroll",
    "tailcallelim",
]


def _any(options):
    return "|".join(map(re.escape, options))


_NUMBER, _POINTER = r"%(?:[xy]|n\d+)\b", r"(?:%[pq]|%a\d+|@g)\b"
_STEP = r"(?!.*\b(?:phi|alloca)\b)(?:%\w+ = |store |call |tail ).*\n"
#: The empty place before an instruction.
_GAP = r"^(?=(?!.*\bphi\b)(?:%\w+ = |store |call |br |ret ))"
_OUTSIDE = ["%p", "%q", "@g"]

#: Each edit has a pattern, and the choices for what replaces one match of it.
RIGHT = {
    "drop a flag": (r" (nsw|nuw|exact|disjoint|inbounds)\b|\btail ", [""]),
    "drop metadata": (f", ({_any(ON_LOAD)})", [""]),
    "drop an attribute": (rf"(?<=ptr) ({_any(ON_POINTER)})|(?<=i8) ({_any(ON_NUMBER)})", [""]),
    "commute": (r"= (add|mul|and|or|xor)(.*) i8 (\S+), (\S+)$", [r"= \1\2 i8 \4, \3"]),
    "align less": (r"^(.*(?:load|store) .*align) [28]", [r"\1 1"]),
    "memmove for memcpy": ("llvm.memcpy", ["llvm.memmove"]),
    "repeat a store": (r"^store .*\n", [r"\g<0>\g<0>"]),
    "freeze the result": (r"^ret i8 (.*)", [r"%new = freeze i8 \1\nret i8 %new"]),
    "add dead code": (_GAP, ["%new = add nsw i8 %x, %y\n", "%new = alloca i8\n"]),
    "swap the arms": (
        r"^br i1 (\S+), (label \S+), (label \S+)",
        [r"%new = xor i1 \1, true\nbr i1 %new, \3, \2"],
    ),
}
DOUBTFUL = {
    "delete a line": (r"^(store|call|tail) .*\n", [""]),
    "repeat a call": (r"^(call|tail) .*\n", [r"\g<0>\g<0>"]),
    "swap two lines": (f"^({_STEP})({_STEP})", [r"\2\1"]),
    "hoist a line": (rf"^(br i1 .*\n\w+:\n)({_STEP})", [r"\2\1"]),
    "sink a line": (rf"^({_STEP})(br i1 .*\n\w+:\n)", [r"\2\1"]),
    "another number": (rf"(?<=[8,] ){_NUMBER}", ["%x", "%y", "0", "1", "undef", "poison"]),
    "another constant": (r"(?<=i8 )-?\d\b|(?<=i64 )[124]\b|(?<=, )-?\d$", ["0", "1", "2", "3"]),
    "another pointer": (rf"(?<=ptr ){_POINTER}(?!.*{{$)", _OUTSIDE),
    "another operation": (rf"= ({_any(BINARY)})\b[a-z ]* i8", [f"= {e} i8" for e in BINARY]),
    "another predicate": (r"icmp \w+ i8", [f"icmp {each} i8" for each in PREDICATES]),
    "forget a load": (r"load i8, .*", ["add i8 %x, 0", "add i8 %y, 0", "add i8 97, 0"]),
    "drop a freeze": (r"freeze i8 (.*)", [r"add i8 \1, 0"]),
    "add a flag": (r"= (add|sub|mul|shl|getelementptr) (?=i8|%T)", [r"= \1 nuw "]),
    "add tail": (r"(?<!tail )call ", ["tail call "]),
    "align more": (r"align 1\b", ["align 2", "align 4"]),
    "memcpy for memmove": ("llvm.memmove", ["llvm.memcpy"]),
    "add a load": (_GAP, [f"%new = load i8, ptr {each}\n" for each in _OUTSIDE]),
    "store back what is there": (
        _GAP,
        [f"%new = load i8, ptr {each}\nstore i8 %new, ptr {each}\n" for each in _OUTSIDE],
    ),
    # Unlike a load and a store, this keeps a byte that is part of a pointer as it is.
    "copy a byte onto itself": (
        _GAP,
        [f"call void @llvm.memmove.p0.p0.i64(ptr {e}, ptr {e}, i64 1, i1 0)\n" for e in _OUTSIDE],
    ),
    "annotate a load": (r"load i8, .*align 1$", [rf"\g<0>, {each}" for each in ON_LOAD]),
    "annotate a store": (r"^store .*align 1$", [rf"\g<0>, {each}" for each in ON_ACCESS]),
    "annotate a pointer": (r"(@f\(|@take\(|@peek\()ptr", [rf"\1ptr {e}" for e in ON_POINTER]),
    "annotate a number": (r"(@use\(|%q, )i8", [rf"\1i8 {each}" for each in ON_NUMBER]),
    "annotate a result": (r"(define|call) i8", [rf"\1 {each} i8" for each in ON_NUMBER]),
    "annotate a call": (r"@(get|use|take)\(.*\)$", [rf"\g<0> {each}" for each in ON_FUNCTION]),
    "annotate the function": (r"\) \{$", [f") {each} {{" for each in ON_FUNCTION]),
}
#: These leave the text of the function as it is. Each needs it to name what is changed.
AROUND = {
    "change a constant": ("@k", r'c"ab', ['c"Xb', 'c"aX', 'c"XX']),
    "change a type": ("%T", r"\{ i8, i8, i16 \}", ["{ i16, i8, i16 }", "{ i8, i8, i32 }"]),
    "change a range": ("!0", "i8 0, i8 100", ["i8 0, i8 4", "i8 0, i8 120"]),
    "change a group": ("#0", r"\{ nounwind \}", [f"{{ {each} }}" for each in ON_FUNCTION]),
    "change a global": ("@g", r"global \[8", ["constant [8", "weak global [8", "global [1"]),
    "annotate a callee": ("@take", r"@take\(ptr\) $", [rf"\g<0>{each}" for each in ON_FUNCTION]),
    "annotate its parameter": ("@take", r"@take\(ptr\)", [f"@take(ptr {e})" for e in ON_POINTER]),
}


def mutant(source, chance):
    """A `Pair` with a valid target that differs from the source."""
    kinds = {_right: 3, _doubtful: 5, _around: 2.5, _optimized: 2}
    while True:
        (mutate,) = chance.choices([*kinds], kinds.values())
        pair = mutate(source, chance)
        if pair and pair.target != source and embedded_llvm().verify(pair.target).accepts:
            return pair


def edited(text, pattern, replacements, chance):
    """Replace one match, if there is any."""
    if not (matches := [*re.finditer(pattern, text, re.MULTILINE)]):
        return text
    match = chance.choice(matches)
    return text[: match.start()] + match.expand(chance.choice(replacements)) + text[match.end() :]


def _in_function(edits, source, chance):
    function = DEFINITION.search(source)[0]
    how = chance.choice([n for n, e in edits.items() if re.search(e[0], function, re.MULTILINE)])
    target = source.replace(function, edited(function, *edits[how], chance))
    return Pair(source, target, how, edits is RIGHT, is_one_module=chance.random() < 0.6)


def _right(source, chance):
    return _in_function(RIGHT, source, chance)


def _doubtful(source, chance):
    return _in_function(DOUBTFUL, source, chance)


def _around(source, chance):
    function = DEFINITION.search(source)[0]
    names = re.findall(r"[@%!#]\w+", function)
    if not (fitting := [how for how, (name, *_) in AROUND.items() if name in names]):
        return None
    how = chance.choice(fitting)
    # Functions with the same text take a short cut, which the second edit bars.
    target = _right(source, chance).target if chance.random() < 0.5 else source
    return Pair(source, edited(target, *AROUND[how][1:], chance), how)


def _optimized(source, chance):
    passes = f"function({','.join(chance.sample(PASSES, 4))})"
    if chance.random() < 0.15:
        passes = "default<O2>"
    target = run(need("opt-22"), "-S", f"-passes={passes}", stdin=source).stdout
    old, new = (re.findall(r"[%@\w]+", DEFINITION.search(e)[0]) for e in (source, target))
    return Pair(source, target, f"opt {passes}", is_right=True) if old != new else None
