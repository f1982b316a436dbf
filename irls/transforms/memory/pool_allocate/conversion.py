"""Rewrites a module for a set of pools.

A function has at most one clone, which takes every pool that any of its callers has for it. A
caller passes null, the system heap, for one that it lacks, and calls the original if it lacks all.
"""

from collections import ChainMap, defaultdict
from collections.abc import Container, Sequence
from dataclasses import replace

from irls.ir.constants import Global, Integer, Null, zero
from irls.ir.function import Function
from irls.ir.instructions import Alloca, CallBase, Resume, Ret, ZExt
from irls.ir.types import I64, PTR, ArrayType, IntegerType
from irls.ir.values import Value
from irls.rewrite.builder import Builder, Surroundings
from irls.rewrite.clones import clone
from irls.rewrite.draft import FunctionDraft
from irls.rewrite.line import Line
from irls.rewrite.promises import keep_true, keep_true_above
from irls.rewrite.rewriter import Rewriter
from irls.rewrite.unwinding import clean_up_when_unwinding, erase_call
from irls.rewrite.variables import add_constructor, add_variable
from irls.syntax.outline import Entity
from irls.transforms.memory.pool_allocate.runtime import CHANGE, Runtime
from irls.transforms.memory.pool_allocate.shapes import Shapes
from irls.transforms.memory.pool_allocate.structures import Pool

_DESCRIPTOR = ArrayType(16, PTR)

#: The descriptor of each pool that a function has at hand.
Descriptors = dict[Pool, Value]


class Conversion:
    def __init__(self, shapes: Shapes, rewriter: Rewriter, faulty: Container[Entity]) -> None:
        pools = shapes.pools
        self._shapes = shapes
        self._rewriter = rewriter
        self._faulty = faulty
        self._runtime = Runtime(rewriter)
        self._globals: Descriptors = {
            pool: Global(rewriter.fresh_global("@pool")) for pool in pools if pool.function is None
        }
        self._owned: dict[Function, list[Pool]] = defaultdict(list)
        self._parameters: dict[Function, list[Pool]] = defaultdict(list)
        self._sites: dict[Function, dict[CallBase, Pool]] = defaultdict(dict)
        self._calls: dict[Function, dict[CallBase, Function]] = defaultdict(dict)
        chosen = set(pools)
        for pool in pools:
            for site in (each for each in pool.sites if each not in shapes.needless):
                self._sites[site.function][site] = pool
            if function := pool.function:
                (self._parameters if pool.is_parameter else self._owned)[function].append(pool)
                for call, passed in pool.arguments.items():
                    if passed in chosen and call not in shapes.needless:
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
        for function in changed:
            keep_true_above(function, CHANGE, rewriter, self._faulty)
        if self._globals:
            self._add_global_pools()
        self._runtime.add_to_module()

    def _changes_in_place(self, function: Function) -> bool:
        passed = (
            parameter.arguments[call]
            for call, callee in self._calls[function].items()
            for parameter in self._parameters[callee]
        )
        used = (*self._sites[function].values(), *passed)
        return bool(self._owned[function]) or any(pool in self._globals for pool in used)

    def _clone(self, function: Function) -> tuple[FunctionDraft, Descriptors]:
        draft = clone(function, self._clones[function], self._rewriter)
        added = _fresh_descriptors(self._parameters[function], draft)
        draft.header.insert_parameters(len(function.parameters), list(added.values()))
        return draft, added

    def _convert(self, draft: FunctionDraft, parameters: Descriptors) -> None:
        function = draft.function
        owned = _fresh_descriptors(self._owned[function], draft)
        at_hand = ChainMap[Pool, Value](parameters, owned, self._globals)
        for site, pool in self._sites[function].items():
            if pool in at_hand:
                self._replace_heap_call(site, at_hand[pool], draft)
                self._finish_call(draft.line(site), on_stack=pool in owned)
        for call, callee in self._calls[function].items():
            pools = [parameter.arguments[call] for parameter in self._parameters[callee]]
            if any(pool in at_hand for pool in pools):
                self._call_clone(draft.line(call), callee, [at_hand.get(p, Null()) for p in pools])
                self._finish_call(draft.line(call), on_stack=any(each in owned for each in pools))
        if owned:
            for call in (each for each in function.calls if each in self._shapes.needless):
                erase_call(call, draft)
            clean_up_when_unwinding(draft, self._shapes.needless, self._rewriter.module)
            self._create_and_destroy(draft, owned)
        keep_true(draft.header, CHANGE, self._rewriter)

    # Calls

    def _replace_heap_call(self, call: CallBase, pool: Value, draft: FunctionDraft) -> None:
        callee = self._runtime.replacement(call)
        arguments = [_widened(each, draft.before(call)) for each in call.arguments]
        draft.line(call).call_instead(callee.name, callee.type, [pool, *arguments])

    def _call_clone(self, line: Line, callee: Function, pools: list[Value]) -> None:
        old = callee.function_type
        assert old
        line.set_operand(0, Global(self._clones[callee]))
        line.insert_parameters(len(callee.parameters), pools)
        parameters = old.parameters + (PTR,) * len(pools)
        line.set_function_type(replace(old, result=line.value.type, parameters=parameters))

    def _finish_call(self, line: Line, on_stack: bool) -> None:
        if on_stack:  # `tail` promises that the callee does not touch the caller's stack.
            line.drop_tail()
        keep_true(line, CHANGE, self._rewriter)

    # Lifetimes

    def _create_and_destroy(self, draft: FunctionDraft, owned: Descriptors) -> None:
        lines, entry = [line for line in draft.lines if line.is_instruction], draft.blocks[0]
        anywhere = next(filter(None, (line.instruction.location for line in lines)), None)
        start = next(
            line for line in entry.instructions if not isinstance(line.instruction, Alloca)
        )
        surroundings = Surroundings(
            "strictfp" in self._rewriter.module.expand(draft.function.attributes)
        )
        build = draft.after_phis(entry)
        for descriptor in owned.values():
            build.defining(descriptor).alloca(_DESCRIPTOR)
        for pool, descriptor in owned.items():
            self._initialize(
                pool, descriptor, draft.before(start).located(anywhere).within(surroundings)
            )
        for line in (each for each in lines if isinstance(each.instruction, Ret | Resume)):
            build = (
                draft.before(line)
                .located(line.instruction.location or anywhere)
                .within(surroundings)
            )
            for descriptor in reversed(owned.values()):
                self._runtime.destroy(descriptor, build)

    def _initialize(self, pool: Pool, descriptor: Value, build: Builder) -> None:
        self._runtime.initialize(descriptor, self._shapes.of(pool), build)

    def _add_global_pools(self) -> None:
        rewriter, module = self._rewriter, self._rewriter.module
        name = rewriter.fresh_global("@pool.init")
        draft = rewriter.add_function(name, after=[*module.definitions][-1])
        build = draft.at_end(draft.add_block(draft.fresh("%entry")))
        for pool, descriptor in self._globals.items():
            add_variable(str(descriptor), zero(_DESCRIPTOR, module.types), rewriter)
            self._initialize(pool, descriptor, build)
        build.ret()
        add_constructor(name, rewriter)


def _fresh_descriptors(pools: Sequence[Pool], draft: FunctionDraft) -> Descriptors:
    return {pool: draft.fresh_value(PTR, "%pool") for pool in pools}


def _widened(argument: Value, build: Builder) -> Value:
    if not isinstance(argument.type, IntegerType) or argument.type == I64:
        return argument
    if argument.unsigned is not None:
        return Integer(I64, argument.unsigned)
    return build.named(argument, ".wide").cast(ZExt, argument, I64)
