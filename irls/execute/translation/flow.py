"""Translates a function's prologue and control flow.

Python has no `goto`. A block with one predecessor is written in place. Each other block gets a
number and a loop, `while b == N`, so a jump is `b = N; break`, or `continue` to the same block.
"""

from functools import partial

from irls.analysis.cfg import control_flow
from irls.analysis.frames import returns_twice
from irls.execute.calls.unwinding import Resumption, TailCall
from irls.execute.calls.varargs import convention_of
from irls.execute.faults import Code, Fault, Remark, cannot_run
from irls.execute.frames import Translation
from irls.execute.machine import Machine
from irls.execute.memory.objects import LifetimeEnd, address_of, describe
from irls.execute.translation import accesses, addresses, calls, monitoring
from irls.execute.translation.arithmetic import (
    check_annotations,
    check_at_definition,
    check_fast_math,
    compute,
)
from irls.execute.translation.returned import check_returned
from irls.execute.translation.source import Source
from irls.execute.values.datum import Datum, require_noundef
from irls.ir.function import Block, Function
from irls.ir.instructions import (
    Alloca,
    AtomicRMW,
    Br,
    Call,
    CallBase,
    CmpXchg,
    Computation,
    Fence,
    Gep,
    IndirectBr,
    Instruction,
    Invoke,
    LandingPad,
    Load,
    Phi,
    Resume,
    Ret,
    Store,
    Switch,
    Terminator,
    Unreachable,
    VaArg,
    calls_intrinsic,
)
from irls.ir.types import VOID
from irls.semantics.annotations import attribute_annotations

#: A block, and the index of an instruction in it.
Point = tuple[Block, int]
#: Up to this many labels are tested one by one. More are found by binary search.
_FANOUT = 6


def translate(machine: Machine, function: Function) -> Translation:
    if function.body.broken:
        raise cannot_run(f"{function.name}, which has a statement that only LLVM can read")
    return _Flow(Source(machine, function, accesses.variables_of(function, machine))).write()


class _Flow:
    def __init__(self, source: Source) -> None:
        self.source, self.machine, self.function = source, source.machine, source.function
        self.variables = source.variables
        flow, module = control_flow(self.function), self.machine.module
        self.setjmps = [each for each in self.function.calls if returns_twice(each, module)]
        self.labels: dict[Point, int] = {}
        for block in flow.reverse_postorder:
            sources = flow.predecessors[block]
            if sources and (
                len(sources) > 1 or block.pad or not isinstance(sources[0].terminator, Br | Invoke)
            ):
                self.labels[block, 0] = len(self.labels)
            for call in self.setjmps:
                if call.block is block:
                    self.labels[block, call.index + 1] = len(self.labels)
        #: For each block, how many blocks are emitted inline from it, including itself.
        self.weights: dict[Block, int] = {}
        for block in reversed(flow.reverse_postorder):
            inner = (each for each in flow.successors[block] if (each, 0) not in self.labels)
            self.weights[block] = 1 + sum(self.weights[each] for each in inner)
        self.has_objects = any(
            "byval" in each.attributes for each in self.function.parameters
        ) or any(
            (isinstance(each, Alloca) and each not in self.variables)
            or calls_intrinsic(each, "va_start", "stacksave")
            for each in self.function.instructions
        )
        self.stack = source.name(self.machine.memory.stack)
        self.current = -1
        self.has_monitors = False

    def write(self) -> Translation:
        source, function = self.source, self.function
        names = [source.variable(each) for each in function.parameters]
        if function.function_type and function.function_type.vararg:
            names.append("rest")
        with source.under(f"def body({', '.join(names)})"):
            self._prologue()
            self.has_monitors = monitoring.start_for_parameters(source)
            if self.has_monitors:
                with source.under("try"):
                    self._blocks()
                source.instruction = None
                with source.under("finally"):
                    source.add(
                        f"if monitors: {source.name(self.machine.monitors)}.stop_all(monitors)"
                    )
            else:
                self._blocks()
        return source.finish()

    def _blocks(self) -> None:
        with self.source.under("while True"):
            self._region((self.function.blocks[0], 0), 0)
        if self.labels:
            with self.source.under("while True"):
                self._catching_jumps() if self.setjmps else self._dispatch(list(self.labels))

    def _prologue(self) -> None:
        source = self.source
        source.add("global steps")
        if self.has_objects:
            source.add(f"height = len({self.stack})")
        if self.setjmps:
            source.add("activation = object()")
        if monitoring.uses_scopes(source):
            source.add("history = None")
        for parameter in self.function.parameters:
            if "byval" in parameter.attributes:
                accesses.copy_in(source, parameter)
            what = f"{parameter.name} of {self.function.name}"
            check_at_definition(
                source, attribute_annotations(parameter.attributes), parameter, what, parameter
            )

    def _dispatch(self, points: list[Point]) -> None:
        """Emit the code for each label.

        A forward jump falls through to its label, and a backward jump repeats the enclosing loop.
        """
        if len(points) > _FANOUT:
            half = len(points) // 2
            with self.source.under(f"if b < {self.labels[points[half]]}"):
                self._dispatch(points[:half])
            self._dispatch(points[half:])
            return
        for point in points:
            self.current = self.labels[point]
            with self.source.under(f"while b == {self.current}"):
                self._region(point, 0)

    def _catching_jumps(self) -> None:
        source = self.source
        with source.under("try"):
            self._dispatch(list(self.labels))
        with source.under("except LongJump as jump"):
            source.add("if jump.to.activation is not activation: raise", "b = jump.to.label")
            self._pop("jump.to.height", LifetimeEnd(None, "was left by a `longjmp`"))
            for call in self.setjmps:
                if label := self.labels.get((call.block, call.index + 1), -1) + 1:
                    source.add(f"if b == {label - 1}: {source.variable(call)} = jump.value")

    def _pop(self, height: str, ending: LifetimeEnd) -> None:
        pop_to = self.source.name(self.machine.memory.pop_to)
        self.source.add(f"{pop_to}({height}, {self.source.name(ending)})")

    # Straight-line code

    def _region(self, point: Point | None, steps: int) -> None:
        """Emit all code that is reached from `point` without passing a label.

        `steps` is the number of instructions on this path that have not been counted yet.
        """
        source = self.source
        while point:
            block, start = point
            point = None
            for instruction in block.instructions[start:]:
                if instruction.is_debug:
                    continue
                source.instruction, steps = instruction, steps + 1
                self._notify_watcher("before")
                with source.deferring_faults():
                    if probe := self.machine.probe(instruction):
                        source.add(f"{source.name(probe.see)}({source.listed(probe.operands)})")
                    if not isinstance(instruction, Terminator) and not self._leaves(instruction):
                        self._instruction(instruction)
                        continue
                    point = self._leave(instruction, steps)
                break

    def _notify_watcher(self, event: str, *values: str) -> None:
        source, machine = self.source, self.machine
        if machine.watcher:
            hook = partial(getattr(machine.watcher, event), machine, source.instruction)
            if event == "before":
                source.add("steps -= 1", f"if steps < 0: {source.name(machine.out_of_steps)}()")
            source.add(f"{source.name(hook)}({', '.join(values)})")

    def _leaves(self, op: Instruction) -> bool:
        """Whether a call ends its region as a terminator does: a `setjmp`, or a tail call."""
        return isinstance(op, Call) and (op in self.setjmps or calls.is_jump(op))

    def _instruction(self, op: Instruction) -> None:
        source = self.source
        match op:
            case Phi():
                source.add(f"{source.variable(op)} = next_{source.variable(op)}")
                check_fast_math(source, op)
            case Load():
                accesses.load(source, op, op.address in self.variables)
            case Store():
                accesses.store(source, op, op.address in self.variables)
            case Gep():
                addresses.gep(source, op)
            case Computation():
                compute(source, op)
            case CallBase():
                calls.call(source, op)
            case Alloca():
                accesses.allocate(source, op, op in self.variables)
            case AtomicRMW() | CmpXchg():
                accesses.update(source, op)
            case VaArg():
                take = source.name(partial(convention_of(self.machine).next, type_=op.type))
                source.add(f"{source.variable(op)} = {take}({source.code(op.address)})")
            case LandingPad():
                land = source.name(partial(self.machine.unwinder.land, op))
                source.add(f"{source.variable(op)} = {land}(unwind)")
            case Fence():
                pass
            case _:
                raise cannot_run(op.description)
        if op.type != VOID and self.machine.watcher:
            result = source.variable(op)
            if filter_ := self.machine.filter(op):
                source.add(f"{result} = {source.name(filter_)}({result})")
            self._notify_watcher("after", result)

    # Leaving a block

    def _leave(self, op: Instruction, steps: int) -> Point | None:
        """Emit a terminator. Return the point whose code must follow inline, if there is one."""
        source = self.source
        match op:
            case Br(condition=None):
                return self._go(op.block, op.if_true, steps)
            case Br():
                return self._branch(op, steps)
            case Switch() | IndirectBr():
                self._branch_by_table(op, steps)
            case Invoke():
                self._invoke(op, steps)
                return self._go(op.block, op.normal, steps)
            case Ret():
                self._return(op, steps)
            case Resume():
                source.add(
                    f"{source.name(self.machine.unwinder.resume)}({source.code(op.exception)})"
                )
            case Unreachable():
                raise Fault(Code.UNREACHABLE, "the program has reached `unreachable`")
            case Call() if op in self.setjmps:
                self._setjmp(op, steps)
            case Call():
                callee, arguments = calls.callee_and_arguments(source, op)
                self._unwind_frame(op, steps)
                source.add(f"return {source.name(TailCall)}({callee}, [{arguments}])")
                source.has_tail_call = True
            case _:
                raise cannot_run(op.description)
        return None

    def _count(self, steps: int, may_repeat: bool = True) -> None:
        """Emit the counting of steps. The limit is tested only where the program could loop."""
        if not self.machine.watcher:
            self.source.add(f"steps -= {steps}")
            if may_repeat:
                self.source.add(f"if steps < 0: {self.source.name(self.machine.out_of_steps)}()")

    def _pass_values(self, origin: Block, target: Block) -> None:
        """Assign the inputs of the target's phis to temporaries, since phis act simultaneously."""
        monitoring.enter_block(self.source, origin, target)
        for phi in target.phis:
            value = phi.inputs[phi.labels.index(origin.name)]
            self.source.add(f"next_{self.source.variable(phi)} = {self.source.code(value)}")

    def _go(self, origin: Block, target: Block, steps: int) -> Point | None:
        self._pass_values(origin, target)
        if (label := self.labels.get((target, 0))) is None:
            return target, 0
        self._jump(label, steps)
        return None

    def _jump(self, label: int, steps: int) -> None:
        self._count(steps, may_repeat=label <= self.current)
        self.source.add("continue" if label == self.current else f"b = {label}; break")

    def _branch(self, op: Br, steps: int) -> Point | None:
        """Nest the smaller side under the `if`, to stay within Python's limit on indentation."""
        assert op.condition
        sides = [("", op.if_true), ("not ", op.if_false)]
        sides.sort(key=lambda side: 0 if (side[1], 0) in self.labels else self.weights[side[1]])
        (negation, lighter), (_, heavier) = sides
        with self.source.under(f"if {negation}{self.source.code(op.condition)}"):
            self._region(self._go(op.block, lighter, steps), steps)
        self.source.instruction = op
        return self._go(op.block, heavier, steps)

    def _branch_by_table(self, op: Switch | IndirectBr, steps: int) -> None:
        source, globals_ = self.source, self.machine.globals
        for target in dict.fromkeys(op.successors):
            self._pass_values(op.block, target)
        if isinstance(op, Switch):
            table = {globals_.value(case, op): self.labels[to, 0] for case, to in op.cases}
            value = source.code(op.condition)
            source.add(f"if type({value}) is UndefOrPoison: not {value}")
            source.add(f"b = {source.name(table)}.get({value}, {self.labels[op.default, 0]})")
        else:
            addresses = (globals_.label(self.function.name, to.name) for to in op.successors)
            table = dict(
                zip(
                    map(address_of, addresses),
                    (self.labels[to, 0] for to in op.successors),
                    strict=True,
                )
            )
            source.add(
                f"b = {source.name(partial(_destination, table))}({source.code(op.destination)})"
            )
        self._count(steps)
        source.add("break")

    def _invoke(self, op: Invoke, steps: int) -> None:
        source = self.source
        source.add(f"top = len({self.stack})")
        with source.under("try"), source.deferring_faults():
            source.add("pass")
            self._instruction(op)
        with source.under("except Unwind as caught"):
            source.add("unwind = caught.with_traceback(None)")
            self._pop("top", LifetimeEnd(None, "was left by an exception"))
            self._go(op.block, op.unwind, steps)

    def _setjmp(self, op: Call, steps: int) -> None:
        """Emit a `setjmp`. Its model reads where to resume from the frame's `resumption`."""
        label = self.labels[op.block, op.index + 1]
        resumption = f"{self.source.name(Resumption)}(activation, {label}, len({self.stack}))"
        self.source.add(f"resumption = {resumption}")
        self._instruction(op)
        self._jump(label, steps)

    def _return(self, op: Ret, steps: int) -> None:
        source, function = self.source, self.function
        if "noreturn" in source.attributes:
            message = f"{function.name} is `noreturn`, but returns"
            raise Fault(Code.BROKEN_PROMISE, message, [Remark(function, "promised here")])
        result = "None"
        if op.value:
            annotations = attribute_annotations(function.result_attributes)
            what = f"the result of {function.name}"
            result = check_annotations(source, annotations, op.value, what, function)
            for each in function.parameters:
                if "returned" in each.attributes:
                    check_returned(source, op.value, each, each.name, each)
            if function is self.machine.main:
                source.add(f"{source.name(require_noundef)}({result}, 'the exit status')")
        self._unwind_frame(op, steps)
        if self.has_monitors:
            finish = source.name(self.machine.monitors.finish)
            source.add(f"if monitors: return {finish}(monitors, {result})")
        source.add(f"return {result}")

    def _unwind_frame(self, op: Instruction, steps: int) -> None:
        self._count(steps)
        if self.has_objects:
            self._pop("height", LifetimeEnd(op, "ended with its function"))


def _destination(table: dict[int, int], pointer: Datum) -> int:
    require_noundef(pointer, "the destination")
    if (label := table.get(address_of(pointer))) is None:
        raise Fault(Code.INVALID_POINTER, f"{describe(pointer)} is none of the listed destinations")
    return label
