"""Writes a module with one small function, `i8 @f(ptr %p, ptr %q, i8 %x, i8 %y)`.

No value depends on where an object lies, so runs with different addresses can be compared. For
that, pointers are stored only in `@cell` and in allocas that hold nothing else.
"""

from contextlib import contextmanager

#: The number of bytes in each object that holds data.
SIZE = 8

BINARY = {
    **dict.fromkeys(["add", "sub", "mul", "shl"], ("nsw", "nuw")),
    **dict.fromkeys(["lshr", "ashr", "udiv"], ("exact",)),
    **dict.fromkeys(["and", "xor", "srem"], ()),
    "or": ("disjoint",),
}
PREDICATES = ["eq", "ne", "ult", "ugt", "slt", "sge"]
ON_POINTER = [
    "noalias",
    "noundef",
    "nonnull",
    "readonly",
    "writeonly",
    "align 4",
    "captures(none)",
    "dereferenceable(4)",
    "dereferenceable_or_null(2)",
]
ON_NUMBER = ["noundef", "range(i8 0, 8)", "range(i8 -100, 100)"]
ON_FUNCTION = [
    "nounwind",
    "willreturn",
    "nofree",
    "cold",
    "memory(read)",
    "memory(argmem: readwrite)",
    "memory(argmem: readwrite, inaccessiblemem: readwrite)",
    "memory(read, inaccessiblemem: readwrite)",
]
ON_ACCESS = ["!tbaa !1", "!alias.scope !4", "!noalias !4", "!nontemporal !7"]
ON_LOAD = [*ON_ACCESS, "!range !0", "!noundef !{}"]

_AROUND = """\
target datalayout = "e-i64:64-n8:16:32:64"
%T = type {{ i8, i8, i16 }}
@g = global [8 x i8] zeroinitializer, align 8
@cell = global ptr null, align 8
@k = {linkage} constant [8 x i8] c"abcdefgh", align 8
declare i8 @get() {get}
declare void @use(i8) {use}
declare void @take(ptr) {take}
declare i8 @peek(ptr) memory(argmem: read) nounwind willreturn
declare ptr @malloc(i64)
declare void @free(ptr)
{function}
attributes #0 = {{ nounwind }}
!0 = !{{i8 0, i8 100}}
!1 = !{{!2, !2, i64 0}}
!2 = !{{!"byte", !3, i64 0}}
!3 = !{{!"root"}}
!4 = !{{!5}}
!5 = distinct !{{!5, !6}}
!6 = distinct !{{!6}}
!7 = !{{i32 1}}
"""
#: A function that starts with this is undefined on every input.
DOOM = "store i8 0, ptr null, align 1"


def module(chance, is_looping=False):
    writer = _Writer(chance, is_looping)
    callees = {each: writer.sometimes(ON_FUNCTION, 0.1) for each in ("get", "use", "take")}
    linkage = chance.choice(["", "internal", "private unnamed_addr"])
    return _AROUND.format(function=writer.function(), linkage=linkage, **callees)


class _Writer:
    def __init__(self, chance, is_looping):
        self.is_looping, self.depth = is_looping, 0
        self.chance, self.lines, self.allocas, self.block = chance, [], [], "entry"
        #: The values that dominate the current line.
        self.numbers, self.pointers = ["%x", "%y"], ["@g", "%q", "%p"]
        self.names, self.is_nested = 0, False

    def function(self):
        if self.chance.random() < 0.02:
            self.lines.append(DOOM)
        self.statements(1 if self.is_looping else self.chance.randint(2, 3))
        if self.is_looping:
            self.loop()
            self.statements(1)
        pointers = [f"ptr {self.sometimes(ON_POINTER, 0.3)} %{each}" for each in "pq"]
        numbers = [f"i8 {self.sometimes(ON_NUMBER, 0.4)} %{e}" for e in "xy"]
        result, own = self.sometimes(ON_NUMBER, 0.1), self.sometimes([*ON_FUNCTION, "#0"], 0.2)
        header = f"define {result} i8 @f({', '.join(pointers + numbers)}) {own} {{"
        lines = [header, "entry:", *self.allocas, *self.lines, f"ret i8 {self.numbers[-1]}", "}"]
        return "\n".join(" ".join(each.split()) for each in lines)

    def statements(self, count):
        weights = {
            self.arithmetic: 4,
            self.selection: 1,
            self.freeze: 0.5,
            self.load: 5,
            self.store: 5,
            self.wide_access: 1.5,
            self.element: 3,
            self.constant: 3,
            self.alloca: 2,
            self.heap: 1,
            self.copy: 1,
            self.fill: 1,
            self.union: 1.5,
            self.publish: 0.5,
            self.call: 4,
        }
        if self.is_looping and self.depth == 1:
            weights |= {self.branch: 5, self.loop: 2}
        if not self.is_nested and not self.is_looping:
            weights |= {self.branch: 2.5, self.loop: 0.7}
        for write in self.chance.choices([*weights], weights.values(), k=count):
            write()

    # Operands

    def sometimes(self, options, probability):
        return self.chance.choice(options) if self.chance.random() < probability else ""

    def recent(self, values):
        """The latest is the likeliest, so that little code is dead."""
        return values[-1] if self.chance.random() < 0.5 else self.chance.choice(values)

    def number(self):
        return self.sometimes(["0", "1", "2", "3", "7", "-1"], 0.3) or self.recent(self.numbers)

    def pointer(self):
        return self.recent(self.pointers)

    def index(self):
        low = self.value(f"and i8 {self.recent(self.numbers)}, 3")
        return self.value(f"zext i8 {low} to i64")

    def condition(self):
        if self.chance.random() < 0.2:
            return self.value(f"icmp eq ptr %p, {self.chance.choice(['%q', 'null', '@g'])}")
        predicate = self.chance.choice(PREDICATES)
        return self.value(f"icmp {predicate} i8 {self.recent(self.numbers)}, {self.number()}")

    def name(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"

    def value(self, instruction, prefix="%t"):
        self.lines.append(f"{(name := self.name(prefix))} = {instruction}")
        return name

    def new_number(self, instruction):
        self.numbers.append(self.value(instruction, "%n"))

    def new_pointer(self, instruction):
        self.pointers.append(self.value(instruction, "%a"))

    def attached(self, options):
        return f", {found}" if (found := self.sometimes(options, 0.15)) else ""

    # Statements

    def arithmetic(self):
        name = self.chance.choice([*BINARY])
        flag = self.sometimes(BINARY[name] or [""], 0.3)
        self.new_number(f"{name} {flag} i8 {self.recent(self.numbers)}, {self.number()}")

    def selection(self):
        if self.chance.random() < 0.3:
            self.new_pointer(f"select i1 {self.condition()}, ptr {self.pointer()}, ptr %q")
        else:
            self.new_number(f"select i1 {self.condition()}, i8 {self.number()}, i8 {self.number()}")

    def freeze(self):
        self.new_number(f"freeze i8 {self.recent(self.numbers)}")

    def load(self):
        self.new_number(f"load i8, ptr {self.pointer()}, align 1{self.attached(ON_LOAD)}")

    def store(self):
        place = f"ptr {self.pointer()}, align 1{self.attached(ON_ACCESS)}"
        self.lines.append(f"store i8 {self.number()}, {place}")

    def wide_access(self):
        place = f"ptr {self.pointer()}, align {self.chance.choice([1, 2])}"
        if self.chance.random() < 0.5:
            self.lines.append(f"store i16 {self.value(f'sext i8 {self.number()} to i16')}, {place}")
        else:
            high = self.value(f"lshr i16 {self.value(f'load i16, {place}')}, 4")
            self.new_number(f"trunc i16 {high} to i8")

    def element(self):
        flag, base = self.sometimes(["inbounds", "nuw"], 0.6), self.pointer()
        if field := self.sometimes(["1", "2"], 0.5):
            self.new_pointer(f"getelementptr {flag} %T, ptr {base}, i64 0, i32 {field}")
        else:
            offset = self.sometimes(["1", "2"], 0.7) or self.index()
            self.new_pointer(f"getelementptr {flag} i8, ptr {base}, i64 {offset}")
        self.chance.choice([self.load, self.store])()

    def constant(self):
        if self.chance.random() < 0.4:
            self.lines.append("call void @take(ptr @k)")
        else:
            offset = self.sometimes(["0", "1"], 0.6) or self.index()
            address = self.value(f"getelementptr i8, ptr @k, i64 {offset}")
            self.new_number(f"load i8, ptr {address}, align 1")

    def alloca(self):
        self.allocas.append(f"{(name := self.name('%a'))} = alloca [{SIZE} x i8], align 4")
        has_lifetime = self.chance.random() < 0.25
        if has_lifetime:
            self.lines.append(f"call void @llvm.lifetime.start.p0(ptr {name})")
        self.work_on(name)
        if has_lifetime:
            self.lines.append(f"call void @llvm.lifetime.end.p0(ptr {name})")
            self.pointers.remove(name)

    def heap(self):
        name = self.value(f"call ptr @malloc(i64 {SIZE})", "%a")
        then, join = self.name("allocated"), self.name("join")
        is_there = self.value(f"icmp ne ptr {name}, null")
        self.lines.append(f"br i1 {is_there}, label %{then}, label %{join}")
        before = self.numbers[-1], self.block
        with self.arm(then, join) as ends:
            self.work_on(name)
            if self.chance.random() < 0.8:
                self.lines.append(f"call void @free(ptr {name})")
        self.join(join, before, *ends)

    def work_on(self, pointer):
        self.pointers.append(pointer)
        if self.chance.random() < 0.8:
            self.lines.append(f"store i8 {self.number()}, ptr {pointer}, align 1")
        self.chance.choice([self.load, self.load, self.call, self.copy])()

    def length(self):
        return self.sometimes(["1", "2", "4"], 0.85) or self.index()

    def copy(self):
        name, source = (
            self.chance.choice(["memcpy", "memmove"]),
            self.recent(["@k", *self.pointers]),
        )
        to = self.chance.choice([each for each in self.pointers if each != source])
        arguments = f"ptr {to}, ptr {source}, i64 {self.length()}, i1 false"
        self.lines.append(f"call void @llvm.{name}.p0.p0.i64({arguments})")

    def fill(self):
        arguments = f"ptr {self.pointer()}, i8 {self.number()}, i64 {self.length()}, i1 false"
        self.lines.append(f"call void @llvm.memset.p0.i64({arguments})")

    def union(self):
        """A pointer goes through memory, and is an integer on its way in, or out, or both."""
        self.allocas.append(f"{(slot := self.name('%slot'))} = alloca i64, align 8")
        stored, loaded = self.chance.choice([("i64", "ptr"), ("ptr", "i64"), ("i64", "i64")])
        value = self.pointer()
        if stored == "i64":
            value = self.value(f"ptrtoint ptr {value} to i64")
        self.lines.append(f"store {stored} {value}, ptr {slot}, align 8")
        load = f"load {loaded}, ptr {slot}, align 8"
        self.new_pointer(load if loaded == "ptr" else f"inttoptr i64 {self.value(load)} to ptr")
        if self.chance.random() < 0.5:
            self.new_number(f"load i8, ptr {self.pointers[-1]}, align 1")
        else:
            self.lines.append(f"store i8 {self.number()}, ptr {self.pointers[-1]}, align 1")

    def publish(self):
        self.lines.append(f"store ptr {self.chance.choice(['%p', '%q', '@g'])}, ptr @cell, align 8")

    def call(self):
        call, own = f"{self.sometimes(['tail'], 0.1)} call", self.sometimes(ON_FUNCTION, 0.1)
        pointer = f"ptr {self.sometimes(ON_POINTER, 0.2)} {self.pointer()}"
        match self.chance.choice(["get", "use", "take", "take", "peek"]):
            case "get":
                self.new_number(f"{call} {self.sometimes(ON_NUMBER, 0.3)} i8 @get() {own}")
            case "peek":
                self.new_number(f"{call} i8 @peek({pointer})")
            case "use":
                number = f"i8 {self.sometimes(ON_NUMBER, 0.2)} {self.number()}"
                self.lines.append(f"{call} void @use({number}) {own}")
            case "take":
                self.lines.append(f"{call} void @take({pointer}) {own}")

    # Control flow

    def start(self, label):
        self.lines.append(f"{label}:")
        self.block = label

    @contextmanager
    def arm(self, label, join):
        """Gives a list, which afterwards holds the arm's last number and its last block."""
        outer, ends = (self.numbers[:], self.pointers[:], self.is_nested), []
        self.is_nested = True
        self.depth += 1
        self.start(label)
        yield ends
        self.lines.append(f"br label %{join}")
        ends.append((self.numbers[-1], self.block))
        self.numbers, self.pointers, self.is_nested = outer
        self.depth -= 1

    def join(self, label, *incoming):
        self.start(label)
        self.new_number("phi i8 " + ", ".join(f"[ {v}, %{block} ]" for v, block in incoming))

    def branch(self):
        then, other, join = map(self.name, ["then", "else", "join"])
        self.lines.append(f"br i1 {self.condition()}, label %{then}, label %{other}")
        incoming = []
        for label, count in ((then, 1), (other, self.chance.randint(0, 1))):
            with self.arm(label, join) as ends:
                self.statements(count)
            incoming += ends
        self.join(join, *incoming)

    def loop(self):
        head, body, latch, done = map(self.name, ["head", "body", "latch", "done"])
        counter, following, carried = map(self.name, ["%i", "%i", "%n"])
        fixed, mask = ("4", 7) if self.is_looping else ("2", 1)
        rounds = self.sometimes([fixed], 0.5) or self.value(
            f"and i8 {self.recent(self.numbers)}, {mask}"
        )
        first, before = self.numbers[-1], self.block
        self.lines.append(f"br label %{head}")
        self.start(head)
        phis = len(self.lines)
        more = self.value(f"icmp ult i8 {counter}, {rounds}")
        self.lines.append(f"br i1 {more}, label %{body}, label %{done}")
        self.numbers += counter, carried
        with self.arm(body, latch) as ends:
            self.statements(self.chance.randint(2, 3) if self.is_looping else 1)
        self.lines[phis:phis] = [
            f"{counter} = phi i8 [ 0, %{before} ], [ {following}, %{latch} ]",
            f"{carried} = phi i8 [ {first}, %{before} ], [ {ends[0][0]}, %{latch} ]",
        ]
        self.start(latch)
        self.lines += f"{following} = add i8 {counter}, 1", f"br label %{head}"
        self.start(done)
