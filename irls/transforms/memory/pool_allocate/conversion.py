"""Rewrites a module for a set of pools.

A function has at most one clone, which takes every pool that any of its callers has for it. A
caller passes null, the system heap, for one that it lacks, and calls the original if it lacks all.
"""

from collections import defaultdict
from collections.abc import Container, Sequence

from irls.ir.function import Function, Instruction
from irls.ir.operation import Operand
from irls.ir.types import I32, I64, PTR, TYPE_RULES, VOID, FunctionType, IntegerType
from irls.rewrite.draft import FunctionDraft, Line
from irls.rewrite.rewriter import Rewriter
from irls.syntax.outline import Entity
from irls.syntax.text import Edit
from irls.transforms.memory.pool_allocate.constructors import add_constructor
from irls.transforms.memory.pool_allocate.promises import Promises
from irls.transforms.memory.pool_allocate.structures import Pool

RUNTIME = {
    "@poolinit": FunctionType(VOID, (PTR, I64, I32)),
    "@poolalloc": FunctionType(PTR, (PTR, I64)),
    "@poolcalloc": FunctionType(PTR, (PTR, I64, I64)),
    "@poolrealloc": FunctionType(PTR, (PTR, PTR, I64)),
    "@poolfree": FunctionType(VOID, (PTR, PTR)),
    "@pooldestroy": FunctionType(VOID, (PTR,)),
}
_REPLACEMENTS = {
    "@malloc": "@poolalloc",
    "@calloc": "@poolcalloc",
    "@realloc": "@poolrealloc",
    "@free": "@poolfree",
}
_DESCRIPTOR = "[16 x ptr]"
_ALIGNMENT = 16  # What `malloc` gives, and so what the program may rely on.

#: The descriptor of each pool that a function has at hand.
Names = dict[Pool, str]


class Conversion:
    def __init__(
        self, pools: Sequence[Pool], rewriter: Rewriter, faulty: Container[Entity]
    ) -> None:
        self._rewriter = rewriter
        self._promises = Promises(rewriter, faulty)
        self._called: set[str] = set()
        self._globals = {
            pool: rewriter.fresh_global("@pool") for pool in pools if pool.function is None
        }
        self._owned: dict[Function, list[Pool]] = defaultdict(list)
        self._parameters: dict[Function, list[Pool]] = defaultdict(list)
        self._sites: dict[Function, dict[Instruction, Pool]] = defaultdict(dict)
        self._calls: dict[Function, dict[Instruction, Function]] = defaultdict(dict)
        chosen = set(pools)
        for pool in pools:
            for site in pool.sites:
                self._sites[site.function][site] = pool
            if function := pool.function:
                (self._parameters if pool.is_parameter else self._owned)[function].append(pool)
                for call in (call for call, passed in pool.arguments.items() if passed in chosen):
                    self._calls[call.function][call] = function
        self._clones = {
            function: rewriter.fresh_global(function.name, ".pooled")
            for function in self._parameters
        }

    def run(self) -> None:
        rewriter = self._rewriter
        changed = []
        for function in rewriter.module.definitions:
            if self._changes_in_place(function):
                self._convert(rewriter.edit(function), {})
                changed.append(function)
            if function in self._clones:
                self._convert(*self._clone(function))
        self._promises.withdraw_from_callers(changed)
        if self._globals:
            self._add_global_pools()
        for name, type_ in RUNTIME.items():
            if name in self._called:
                parameters = ", ".join(map(str, type_.parameters))
                rewriter.declare(name, f"declare {type_.result} {name}({parameters})")

    def _changes_in_place(self, function: Function) -> bool:
        passed = (
            parameter.arguments[call]
            for call, callee in self._calls[function].items()
            for parameter in self._parameters[callee]
        )
        used = (*self._sites[function].values(), *passed)
        return bool(self._owned[function]) or any(pool in self._globals for pool in used)

    def _clone(self, function: Function) -> tuple[FunctionDraft, Names]:
        draft = self._rewriter.clone(function, self._clones[function])
        self._promises.note_clone(draft)
        names = {pool: draft.fresh("%pool") for pool in self._parameters[function]}
        added = [f"ptr {name}" for name in names.values()]
        draft.header.edit([_insertion(draft.header, len(function.parameters), added)])
        return draft, names

    def _convert(self, draft: FunctionDraft, parameters: Names) -> None:
        function = draft.function
        owned = {pool: draft.fresh("%pool") for pool in self._owned[function]}
        names = parameters | owned

        def descriptor(pool: Pool) -> str | None:
            return names.get(pool) or self._globals.get(pool)

        for site, pool in self._sites[function].items():
            if name := descriptor(pool):
                self._replace_heap_call(draft.line(site), name, draft)
                self._finish_call(draft.line(site), on_stack=pool in owned)
        for call, callee in self._calls[function].items():
            pools = [parameter.arguments[call] for parameter in self._parameters[callee]]
            if any(passed := list(map(descriptor, pools))):
                self._call_clone(draft.line(call), callee, passed)
                self._finish_call(draft.line(call), on_stack=any(each in owned for each in pools))
        if owned:
            self._create_and_destroy(draft, owned)
        self._promises.withdraw(draft.header, of_allocator=bool(parameters))

    # Calls

    def _replace_heap_call(self, line: Line, pool: str, draft: FunctionDraft) -> None:
        op, statement = line.op, line.statement
        name = _REPLACEMENTS[op.callee_name or ""]
        self._called.add(name)
        arguments = [f"ptr {pool}", *(self._widened(each, line, draft) for each in op.arguments)]
        type_, listed = op.node.child(*TYPE_RULES), op.node.child("arguments")
        assert type_
        assert listed
        result = RUNTIME[name].result
        start = statement.span(type_).start
        edits = [
            Edit(start, statement.span(listed).end, f"{result} {name}({', '.join(arguments)})")
        ]
        if result == VOID:  # Old C's `free` has a result, which may have a name and attributes.
            opcode_end = statement.text.index(op.opcode, statement.span(op.node).start)
            edits += [
                Edit(0, statement.span(op.node).start, ""),
                Edit(opcode_end + len(op.opcode), start, " "),
            ]
        line.edit(sorted(edits))

    def _widened(self, argument: Operand, line: Line, draft: FunctionDraft) -> str:
        if not isinstance(argument.type, IntegerType) or argument.type == I64:
            return argument.typed_text
        if argument.integer is not None:
            return f"i64 {argument.integer % (1 << argument.type.bits)}"
        wide = draft.fresh(argument.name if argument.is_local else None, ".wide")
        assert line.block
        line.block.insert_before(line, f"{wide} = zext {argument.typed_text} to i64")
        return f"i64 {wide}"

    def _call_clone(self, line: Line, callee: Function, pools: list[str | None]) -> None:
        op, old = line.op, callee.function_type
        edits = [
            Edit(*op.callee.span, self._clones[callee]),
            _insertion(line, len(callee.parameters), [f"ptr {pool or 'null'}" for pool in pools]),
        ]
        if isinstance(op.stated_type, FunctionType):
            node = op.node.child(*TYPE_RULES)
            assert old
            assert node
            new = FunctionType(old.result, old.parameters + (PTR,) * len(pools), old.vararg)
            edits.insert(0, Edit(*line.statement.span(node), str(new)))
        line.edit(edits)

    def _finish_call(self, line: Line, on_stack: bool) -> None:
        # `tail` promises that the callee does not touch the caller's stack.
        if on_stack and "tail" in line.op.flags:
            line.remove(line.op.node.each("flag"))
        self._promises.withdraw(line, of_allocator=True)

    # Lifetimes

    def _create_and_destroy(self, draft: FunctionDraft, owned: Names) -> None:
        instructions = [line for line in draft.lines if line.is_instruction]
        anywhere = next(filter(None, map(_location, instructions)), "")
        entry = draft.blocks[0]
        start = next(line for line in entry.instructions if line.op.opcode != "alloca")
        for name in reversed(owned.values()):
            entry.insert_first(f"{name} = alloca {_DESCRIPTOR}")
        for pool, name in owned.items():
            entry.insert_before(start, self._initialization(pool, name) + anywhere)
        for line in (each for each in instructions if each.op.opcode in ("ret", "resume")):
            assert line.block
            self._called.add("@pooldestroy")
            for name in reversed(owned.values()):
                text = f"call void @pooldestroy(ptr {name}){_location(line) or anywhere}"
                line.block.insert_before(line, text)

    def _initialization(self, pool: Pool, name: str) -> str:
        self._called.add("@poolinit")
        return f"call void @poolinit(ptr {name}, i64 {pool.node_size}, i32 {_ALIGNMENT})"

    def _add_global_pools(self) -> None:
        definitions = [
            f"{name} = internal global {_DESCRIPTOR} zeroinitializer"
            for name in self._globals.values()
        ]
        calls = [self._initialization(pool, name) for pool, name in self._globals.items()]
        add_constructor("@pool.init", calls, definitions, self._rewriter)


def _location(line: Line) -> str:
    attachment = line.op.attachments.get("!dbg") if "!dbg" in line.text else None
    return f", !dbg {attachment.value}" if attachment else ""


def _insertion(line: Line, index: int, items: list[str]) -> Edit:
    """Adds to a header's parameters or a call's arguments, after the first `index` of them."""
    statement = line.statement
    listed = statement.tree.child("parameters") or line.op.node.child("arguments")
    assert listed
    present = listed.each("parameter", "operand", "metadata_operand", "ELLIPSIS")
    if index:
        end = statement.span(present[index - 1]).end
        return Edit(end, end, "".join(f", {item}" for item in items))
    end = statement.token_span(listed.first).end
    return Edit(end, end, ", ".join(items) + ", " * bool(present))
