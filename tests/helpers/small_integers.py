"""Random functions of four-bit integers, and an interpreter that runs them on every input.

It follows the language reference, with None for poison, and shares no arithmetic with irls.
"""

import operator
from contextlib import suppress
from itertools import product

from irls.ir.constants import Integer

SLOTS = ("%a", "%b", "%c")
PREDICATES = ("eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge")
DECLARATIONS = "declare void @use(i4)\ndeclare i4 @same(i4)\n"
_MAX_BLOCKS_RUN = 60


class Generator:
    """Variables live in allocas, as at -O0. `@use` is called with the values to be bounded."""

    def __init__(self, rng):
        self.rng, self.lines, self.count = rng, [], 0
        self.labels = []

    def function(self, name):
        promise = self.rng.choice(["", "", "range(i4 {}, {})".format(*self._ends())])
        self.lines = [f"define void {name}(i4 %x, i4 {promise} %y) {{"]
        self.lines += [f"{slot} = alloca i4" for slot in SLOTS]
        for slot in SLOTS:
            self._store(self.rng.choice(["%x", "%y", self._constant()]), slot)
        self.labels = []
        self._statements(3)
        return "\n".join([*self.lines, "ret void", "}\n"])

    def _ends(self):
        return self.rng.sample(range(-8, 8), 2)

    def _constant(self):
        return self.rng.choice([0, 0, 1, 1, 2, 3, 4, -1, self.rng.randrange(-8, 8)])

    def _name(self):
        self.count += 1
        return f"%v{self.count}"

    def _put(self, text):
        self.lines.append(f"{(name := self._name())} = {text}")
        return name

    def _start(self, label):
        self.lines.append(f"{label[1:]}:")
        self.labels.append(label)

    def _go(self, label):
        self.lines.append(f"br label {label}")

    def _store(self, value, slot):
        self.lines.append(f"store i4 {value}, ptr {slot}")

    def _load(self, slot=None):
        return self._put(f"load i4, ptr {slot or self.rng.choice(SLOTS)}")

    def _operand(self, depth):
        return self._constant() if self.rng.random() < 0.5 else self._value(depth)

    def _value(self, depth):
        pick = self.rng.choice
        kinds = ["load"] * 4 + ["sum", "sum", "binary", "binary", "cast", "select", "call", "range"]
        kind = pick(kinds) if depth else "load"
        if kind == "load":
            return self._load()
        a, b = self._value(depth - 1), self._operand(depth - 1)
        match kind:
            case "sum":
                opcode = pick(["add", "add", "sub", "mul", "shl"])
                return self._put(f"{opcode} {pick(['', 'nsw', 'nsw', 'nuw'])} i4 {a}, {b}")
            case "binary":
                opcodes = "and", "or", "or disjoint", "xor", "lshr", "ashr"
                opcode = pick([*opcodes, "udiv", "sdiv", "urem", "srem"])
                return self._put(f"{opcode} i4 {a}, {b}")
            case "select":
                return self._put(f"select i1 {self._condition(depth - 1)}, i4 {a}, i4 {b}")
            case "call":
                name = pick(["umin", "umax", "smin", "smax"])
                return self._put(f"call i4 @llvm.{name}.i4(i4 {a}, i4 {b})")
            case "range":
                low, high = self._ends()
                load = f"load i4, ptr {pick(SLOTS)}, !range !{{i4 {low}, i4 {high}}}"
                return self._put(pick([load, f"call range(i4 {low}, {high}) i4 @same(i4 {a})"]))
        extend = pick(["sext", "zext", "zext nneg"])
        truncate = pick(["trunc", "trunc", "trunc nsw", "trunc nuw"])
        if self.rng.random() < 0.5:
            return self._put(f"{extend} i2 {self._put(f'{truncate} i4 {a} to i2')} to i4")
        wide = self._put(f"{extend} i4 {a} to i6")
        wide = self._put(f"{pick(['add', 'lshr', 'mul nsw'])} i6 {wide}, {pick([1, 2, 3])}")
        return self._put(f"{truncate} i6 {wide} to i4")

    def _condition(self, depth):
        pick = self.rng.choice
        if not depth or self.rng.random() < 0.7:
            sides = self.rng.sample([self._value(depth), self._operand(0)], 2)
            return self._put(f"icmp {pick(PREDICATES)} i4 {sides[0]}, {sides[1]}")
        a, b = self._condition(depth - 1), self._condition(depth - 1)
        selects = f"select i1 {a}, i1 {b}, i1 false", f"select i1 {a}, i1 true, i1 {b}"
        others = f"and i1 {a}, {b}", f"or i1 {a}, {b}", f"xor i1 {a}, true"
        return self._put(pick([*selects, *others]))

    def _branch(self, condition, if_true, if_false):
        if self.rng.random() < 0.15:  # As clang writes `&&` and `||`.
            first, second, both = self._name(), self._name(), self._name()
            self._go(first)
            self.lines.append(f"{first[1:]}:")
            self.lines.append(f"br i1 {condition}, label {second}, label {both}")
            self._start(second)
            other = self._condition(0)
            self._go(both)
            self.lines.append(f"{both[1:]}:")
            short = self.rng.choice(["true", "false"])
            condition = self._put(f"phi i1 [ {short}, {first} ], [ {other}, {second} ]")
        self.lines.append(f"br i1 {condition}, label {if_true}, label {if_false}")

    def _statements(self, depth):
        for _ in range(self.rng.randint(1, 2)):
            kinds = [self._assignment, self._if, self._loop, self._loop, self._switch, self._goto]
            self.rng.choice(kinds if depth else kinds[:1])(depth - 1)
            self.lines.append(f"call void @use(i4 {self._value(self.rng.randint(0, 2))})")

    def _assignment(self, _):
        if self.rng.random() < 0.5:
            self._store(self._operand(2), self.rng.choice(SLOTS))

    def _arm(self, label, depth, end):
        self._start(label)
        self.lines.append(f"call void @use(i4 {self._load()})")
        self._statements(depth)
        self._go(end)

    def _if(self, depth):
        one, other, end = self._name(), self._name(), self._name()
        self._branch(self._condition(2), one, other)
        self._arm(one, depth, end)
        self._arm(other, 0, end)
        self._start(end)

    def _switch(self, depth):
        one, other, end = labels = [self._name() for _ in range(3)]
        numbers = self.rng.sample(range(-2, 5), self.rng.randint(1, 5))
        cases = " ".join(f"i4 {each}, label {self.rng.choice(labels)}" for each in numbers)
        self.lines.append(f"switch i4 {self._value(1)}, label {other} [ {cases} ]")
        self._arm(one, depth, end)
        self._arm(other, 0, end)
        self._start(end)

    def _goto(self, _):
        """Into the middle of a loop, it makes that irreducible."""
        onward = self._name()
        self._branch(self._condition(1), self.rng.choice(self.labels or [onward]), onward)
        self._start(onward)

    def _loop(self, depth):
        pick, counter = self.rng.choice, self.rng.choice(SLOTS)
        test, body, step, end = (self._name() for _ in range(4))
        self._store(self._operand(0), counter)
        self._go(pick([test, test, body]))
        self._start(test)
        predicate = pick(["slt", "ult", "ne", *PREDICATES])
        more = self._put(f"icmp {predicate} i4 {self._load(counter)}, {self._operand(1)}")
        self._branch(more, body, end)
        self._arm(body, depth, step)
        self._start(step)
        flag, by = pick(["", "nsw", "nsw", "nuw"]), pick([1, 1, 1, 2, 3, -1, -2])
        self._store(self._put(f"add {flag} i4 {self._load(counter)}, {by}"), counter)
        self._go(test)
        self._start(end)


class UndefinedError(Exception):
    pass


def used_values(function):
    """For each call of `@use`, the signed values other than poison that some run passes."""
    seen = {}
    for arguments in product(range(16), repeat=2):
        with suppress(UndefinedError):
            _run(function, arguments, seen)
    return seen


def _run(function, arguments, seen):
    values = {
        parameter: _promising(argument, parameter.attributes.range)
        for parameter, argument in zip(function.parameters, arguments, strict=True)
    }

    def read(value):
        return value.unsigned if isinstance(value, Integer) else values.get(value)

    block, before = function.blocks[0], None
    for _ in range(_MAX_BLOCKS_RUN):
        values |= {p: read(v) for p in block.phis for v, source in p.incoming if source is before}
        for each in block.instructions[len(block.phis) : -1]:
            inputs = [read(operand) for operand in each.operands]
            if each.opcode == "store":
                values[each.address] = inputs[0]
            elif each.opcode == "call" and each.callee_name == "@use":
                if inputs[1] is not None:
                    seen.setdefault(each, set()).add(_signed(inputs[1], 4))
            elif each.opcode != "alloca":
                result = _compute(each, inputs)
                values[each] = None if result is None else result % (1 << each.type.bits)
        block, before = _successor(block.terminator, read), block
        if block is None:
            return


def _successor(last, read):
    if last.opcode == "ret":
        return None
    if last.condition is None:
        return last.successors[0]
    if (condition := read(last.condition)) is None:
        raise UndefinedError
    if last.opcode == "br":
        return last.if_true if condition else last.if_false
    return next((to for case, to in last.cases if case.unsigned == condition), last.default)


def _signed(number, bits):
    return number - (number >> bits - 1 << bits)


def _promising(number, ends):
    if number is None or ends is None:
        return number
    return number if (number - ends[0]) % 16 < (ends[1] - ends[0]) % 16 else None


_EXACT = {"add": operator.add, "sub": operator.sub, "mul": operator.mul, "shl": operator.lshift}
_ON_UNSIGNED = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}
_ON_UNSIGNED |= {"lshr": operator.rshift, "udiv": operator.floordiv, "urem": operator.mod}
_ON_SIGNED = {"ashr": operator.rshift, "sdiv": lambda a, b: int(a / b)}
_ON_SIGNED |= {"srem": lambda a, b: a - b * int(a / b)}


def _compute(each, inputs):
    opcode, flags, bits = each.opcode, each.syntax.flags, each.type.bits
    if opcode == "select":
        return None if inputs[0] is None else inputs[2 - inputs[0]]
    if opcode == "load":
        words = str(each.attachments.get("!range", "")).rstrip("}").replace(",", "").split()
        return _promising(inputs[0], [int(word) for word in words[1::2]] or None)
    if opcode == "call":
        if not each.intrinsic:
            return _promising(inputs[1], each.result_attributes.range)
        inputs = inputs[1:]
    if opcode[1:] in ("div", "rem") and not inputs[1]:
        raise UndefinedError
    if None in inputs or (opcode in ("shl", "lshr", "ashr") and inputs[1] >= bits):
        return None
    signs = [_signed(number, each.operands[-1].type.bits) for number in inputs]
    if opcode == "call":
        pick = min if "min" in each.intrinsic else max
        return pick(signs if each.intrinsic[0] == "s" else inputs)
    if opcode == "icmp":
        word = str(each.predicate)
        return int(getattr(operator, word[-2:])(*(signs if word[0] == "s" else inputs)))
    if opcode in _EXACT or opcode == "trunc":
        exact = _EXACT.get(opcode, operator.pos)
        wraps_signed = not -(1 << bits - 1) <= exact(*signs) < 1 << bits - 1
        wraps_unsigned = not 0 <= exact(*inputs) < 1 << bits
        is_poison = ("nsw" in flags and wraps_signed) or ("nuw" in flags and wraps_unsigned)
        return None if is_poison else exact(*inputs)
    if ("nneg" in flags and signs[0] < 0) or ("disjoint" in flags and inputs[0] & inputs[1]):
        return None
    if opcode in ("zext", "sext"):
        return inputs[0] if opcode == "zext" else signs[0]
    return _ON_SIGNED[opcode](*signs) if opcode in _ON_SIGNED else _ON_UNSIGNED[opcode](*inputs)
