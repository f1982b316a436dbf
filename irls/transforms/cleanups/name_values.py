"""Give every unnamed parameter, value and block a readable name.

A value takes the name of its source variable where debug info gives one, and is otherwise named
after what it does. A block is named after its role, such as `loop` or `then`. Names that exist
stay, and so do a result that is neither assigned nor used and a function that has an error. Once
nothing is numbered, lines can be inserted and deleted freely.

Before:

    define i32 @magnitude(i32 %0) {
      %2 = icmp slt i32 %0, 0
      br i1 %2, label %3, label %5
    3:
      %4 = sub i32 0, %0
      br label %5
    5:
      %6 = phi i32 [ %4, %3 ], [ %0, %1 ]
      ret i32 %6
    }

After:

    define i32 @magnitude(i32 %arg0) {
    entry:
      %slt = icmp slt i32 %arg0, 0
      br i1 %slt, label %then, label %return
    then:
      %sub = sub i32 0, %arg0
      br label %return
    return:
      %phi = phi i32 [ %sub, %then ], [ %arg0, %entry ]
      ret i32 %phi
    }
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import count

from irls.analysis.cfg import control_flow
from irls.analysis.loops import loop_forest
from irls.ir.bindings import bindings, is_implicit
from irls.ir.function import Block, Definition, Function, Parameter, per_function
from irls.ir.instructions import (
    Alloca,
    Br,
    CallBase,
    Gep,
    Instruction,
    Load,
    Ret,
    Store,
    Switch,
    Use,
)
from irls.ir.module import Module
from irls.ir.parts import parts_of
from irls.ir.values import Value
from irls.rewrite.renaming import rename_locals
from irls.rewrite.rewriter import Rewriter
from irls.syntax.names import bare_name, is_numbered, spell
from irls.transforms.base import Candidate, Query, Transformation

_LONGEST_STEM = 30
_READABLE = re.compile(r"(?!_[ZR])[A-Za-z_][\w.]*", re.ASCII)
_COUNTER = re.compile(r"\.[0-9]+$")
_NUMBERED_VALUE = re.compile(r"\n[ \t]*+%[0-9]++ =")
_NAMED_ENTRY = re.compile(r"[^\n;]*\{\s*+[A-Za-z_][-\w$.]*+:")
_ANY_NUMBER = re.compile(r"%[0-9]|\s[0-9]++:")
_DEBUG_VARIABLE = re.compile(
    r"dbg[._](declare|value)\([^,%\n]*+(%[0-9]++), (?:metadata )?(![0-9]++),"
    r" (?:metadata )?!DIExpression\(\)"
)
_VARIABLE_NAME = re.compile(r'[^\n]*?\bname: "(\w+)"', re.ASCII)
_STEMS = {
    "alloca": "slot",
    "extractelement": "lane",
    "insertelement": "vector",
    "shufflevector": "shuffle",
    "extractvalue": "part",
    "insertvalue": "aggregate",
    "landingpad": "exception",
    "atomicrmw": "old",
}
# LLVM 22 takes away the result of their older form, and fails if it has a name.
_BECOME_VOID = ("@llvm.coro.end", "@llvm.coro.end.async")
_PAD_BLOCKS = {"landingpad": "lpad", "catchswitch": "dispatch", "catchpad": "catch"}


@dataclass(frozen=True)
class Naming:
    #: Asked only when the plan is applied, since an editor wants a plan at each request.
    functions: Callable[[], Iterable[Function]]

    def apply(self, rewriter: Rewriter) -> None:
        readable = (f for f in self.functions() if not f.statement.fault and not f.body.broken)
        rename_locals(rewriter, {each: _Namer(each, rewriter.module).run() for each in readable})


def find(query: Query) -> Iterator[Candidate]:
    faulty = {each.place.entity for each in query.diagnostics if each.is_error}

    def unnamed() -> Iterator[Function]:
        return filter(_has_unnamed, query.module.definitions)

    def sound() -> Iterator[Function]:
        return (function for function in unnamed() if function.entity not in faulty)

    if first := next(sound(), None) or next(unnamed(), None):
        yield Candidate(
            first.name_place, "Name the unnamed values and blocks", partial(Naming, sound)
        )


@per_function
def _has_unnamed(function: Function) -> bool:
    text = function.entity.text
    if _NUMBERED_VALUE.search(text):
        return True
    if _NAMED_ENTRY.match(text) and not _ANY_NUMBER.search(text):  # There is no need to parse it.
        return any(map(_wants_name, function.parameters))
    return any(map(_wants_name, function.body.definitions))


def _wants_name(value: Definition) -> bool:
    if not is_numbered(value.name or "%"):
        return False
    if not isinstance(value, Instruction):
        return True
    if value.syntax.callee_name in _BECOME_VOID:
        return False
    return not is_implicit(value) or value in _used_values(value.function)


@per_function
def _used_values(function: Function) -> set[Definition | None]:
    return {use.value for use in bindings(function)}


class _Namer:
    def __init__(self, function: Function, module: Module) -> None:
        self._function = function
        self._names: dict[Definition, str] = {}
        self._taken = set(function.body.values)
        self._counts = Counter[str]()
        self._variables = {} if parts_of(module) else _source_variables(function, module)

    def run(self) -> dict[Definition, str]:
        numbers = count()
        for value in self._function.body.definitions:
            if _wants_name(value):
                self._names[value] = self._fresh(self._stem(value))
            elif is_numbered(value.name or "%"):
                self._names[value] = f"%{next(numbers)}"
        return self._names

    def _fresh(self, stem: str) -> str:
        name = spell("%", stem)
        while name in self._taken:
            self._counts[stem] += 1
            name = spell("%", f"{stem}.{self._counts[stem]}")
        self._taken.add(name)
        return name

    def _stem(self, value: Definition) -> str:
        if variable := self._variables.get(value.name):
            return variable
        if isinstance(value, Block):
            return _role(value)
        if isinstance(value, Parameter):
            stores = (user for user, _ in value.uses if isinstance(user, Store))
            homes = (self._variables.get(store.address.name, "") for store in stores)
            home = next((each for each in homes if each.endswith(".addr")), f"arg{value.index}")
            return home.removesuffix(".addr")
        assert isinstance(value, Instruction)
        return self._purpose(value) or _STEMS.get(value.opcode, value.opcode)

    def _purpose(self, instruction: Instruction) -> str | None:
        match instruction:
            case CallBase(callee_name=str()) if callee := self._word(instruction.callee):
                return callee.split(".")[1] if callee.startswith("llvm.") else callee
            case Load(address=address) if source := self._word(address):
                return source.removesuffix(".addr").removesuffix(".val") + ".val"
            case Gep(steps=steps):
                return (
                    f"field{steps[-1].by.unsigned}" if steps and steps[-1].is_field else "element"
                )
            case Alloca(uses=[Use(user=Store(value=Parameter() as stored)), *_]):
                return f"{word}.addr" if (word := self._word(stored)) else None
        return instruction.syntax.predicate

    def _word(self, value: Value) -> str | None:
        """The name of an operand, if it reads well as part of another."""
        name = self._names.get(value, value.name) if isinstance(value, Definition) else value.name
        word = _COUNTER.sub("", bare_name(name)) if name else ""
        if word.startswith("llvm."):
            word = ".".join(word.split(".")[:2])
        return word if len(word) <= _LONGEST_STEM and _READABLE.fullmatch(word) else None


def _source_variables(function: Function, module: Module) -> dict[str | None, str]:
    found: dict[str | None, str] = {}
    for kind, value, variable in _DEBUG_VARIABLE.findall(function.entity.text):
        place = None if value in found else module.definition_place(variable)
        if place and (name := _VARIABLE_NAME.match(place.entity.text, place.start)):
            found[value] = name[1][:_LONGEST_STEM] + (".addr" if kind == "declare" else "")
    return found


def _role(block: Block) -> str:
    function = block.function
    if block is function.blocks[0]:
        return "entry"
    if block.pad:
        return _PAD_BLOCKS.get(block.pad.opcode, "cleanup")
    loops = loop_forest(function)
    if loops.headed_by(block):
        return "loop"
    if isinstance(block.terminator, Ret):
        return "return"
    sources = list(dict.fromkeys(control_flow(function).predecessors[block]))
    if not sources:
        return "dead"
    left = loops.innermost(sources[0])
    if left and block not in left:
        return "loop.exit"
    return "join" if len(sources) > 1 else _role_as_target(block, sources[0])


def _role_as_target(block: Block, source: Block) -> str:
    branch = source.instructions[-1]
    is_first = branch.syntax.targets[0].name == block.name
    if isinstance(branch, Switch):
        return "default" if is_first else "case"
    if not isinstance(branch, Br) or not branch.condition:
        return "next"
    loop = loop_forest(block.function).headed_by(source)
    if loop and not all(each in loop for each in control_flow(block.function).successors[source]):
        return "loop.body"
    return "then" if is_first else "else"


TRANSFORMATION = Transformation(
    "name-values", __doc__, find, category="source", reads_old_ir=True, is_local=True
)
