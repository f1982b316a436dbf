"""Move a loop's run-time safety checks to a job that replays the loop on another thread.

A violation may then be reported after the bad access, at the latest when the loop exits. Link the
result with the files that `irls --runtime` prints.

`poolcheck`, `poolcheckui`, `poolcheckalign`, `poolcheckalignui`, `boundscheck`, `boundscheckui` and
`funccheck` move when their result is unused, and the job calls their `.serial` twins. Functions
named by `--check-function` move and are called as they are. `exactcheck` and `exactcheck2` stay.
The job holds only the checks, the branches and what they are computed from: the slice.

The loop needs an exit, and may hold no `invoke`, `alloca`, `va_arg`, atomic or volatile access, and
no store through a pointer made from an integer. Any other call must be known to return, free
nothing, and leave the checks' state alone. Nothing in the loop may write what the slice loads. The
slice may hold no impure call, result of a check that stays, or thread-local address, and nothing
that could come out differently a second time: `freeze`, fast math or `llvm.objectsize`. Without
`--at`, each outermost eligible loop is taken.

Before:

    declare void @poolcheck(ptr, ptr)

    define void @clear(ptr %pool, ptr %a, i64 %n) {
    entry:
      br label %loop

    loop:
      %i = phi i64 [ 0, %entry ], [ %next, %loop ]
      %p = getelementptr i8, ptr %a, i64 %i
      call void @poolcheck(ptr %pool, ptr %p)
      store i8 0, ptr %p
      %next = add i64 %i, 1
      %more = icmp ult i64 %next, %n
      br i1 %more, label %loop, label %exit

    exit:
      ret void
    }

After:

    declare void @poolcheck(ptr, ptr)

    define void @clear(ptr %pool, ptr %a, i64 %n) {
    entry:
      %args = alloca { ptr, ptr, i64 }
      %a.field = getelementptr inbounds { ptr, ptr, i64 }, ptr %args, i32 0, i32 0
      store ptr %a, ptr %a.field
      %pool.field = getelementptr inbounds { ptr, ptr, i64 }, ptr %args, i32 0, i32 1
      store ptr %pool, ptr %pool.field
      %n.field = getelementptr inbounds { ptr, ptr, i64 }, ptr %args, i32 0, i32 2
      store i64 %n, ptr %n.field
      call void @__sc_par_enqueue_code_dup(ptr @clear.codedup, ptr %args)
      br label %loop

    loop:
      %i = phi i64 [ 0, %entry ], [ %next, %loop ]
      %p = getelementptr i8, ptr %a, i64 %i
      store i8 0, ptr %p
      %next = add i64 %i, 1
      %more = icmp ult i64 %next, %n
      br i1 %more, label %loop, label %exit

    exit:
      call void @__sc_par_wait_for_completion()
      ret void
    }

    define internal void @clear.codedup(ptr %args) {
    entry:
      %a.field = getelementptr inbounds { ptr, ptr, i64 }, ptr %args, i32 0, i32 0
      %a = load ptr, ptr %a.field
      %pool.field = getelementptr inbounds { ptr, ptr, i64 }, ptr %args, i32 0, i32 1
      %pool = load ptr, ptr %pool.field
      %n.field = getelementptr inbounds { ptr, ptr, i64 }, ptr %args, i32 0, i32 2
      %n = load i64, ptr %n.field
      br label %loop

    loop:
      %i = phi i64 [ 0, %entry ], [ %next, %loop ]
      %p = getelementptr i8, ptr %a, i64 %i
      call void @poolcheck.serial(ptr %pool, ptr %p)
      %next = add i64 %i, 1
      %more = icmp ult i64 %next, %n
      br i1 %more, label %loop, label %exit

    exit:
      ret void
    }

    declare void @poolcheck.serial(ptr, ptr)

    declare void @__sc_par_enqueue_code_dup(ptr, ptr)

    declare void @__sc_par_wait_for_completion()
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from irls.analysis.loops import Loop
from irls.analysis.slices import data_operands
from irls.ir.function import Function, Instruction
from irls.ir.types import Type
from irls.rewrite.draft import BlockDraft, Line
from irls.rewrite.edges import LoopShaper, entries_of, replace_entries, retarget
from irls.rewrite.outlining import Outline, Record
from irls.rewrite.promises import drop_promises, promise_holders
from irls.rewrite.rewriter import Rewriter
from irls.transforms.base import Candidate, Query, Transformation
from irls.transforms.loop_sites import head_of, loops_in_focus, outermost
from irls.transforms.outlining.duplication.checks import WITH_TWINS
from irls.transforms.outlining.duplication.loop_rules import Job, plan_job

_ENQUEUE = "@__sc_par_enqueue_code_dup"
_WAIT = "@__sc_par_wait_for_completion"


def find(query: Query) -> Iterator[Candidate]:
    for loop in loops_in_focus(query):
        title = f"Move the checks of the loop at {loop.header.name} to another thread"
        yield Candidate(head_of(loop.header), title, partial(_plan, loop, query))


def _plan(loop: Loop, query: Query) -> "Duplicate":
    job = plan_job(loop, query)
    if any(each.is_error for each in query.diagnostics):  # The callers' attributes may change.
        for caller, _ in promise_holders(loop.header.function, query.module, set()):
            query.require_sound(caller.entity)
    return Duplicate(loop, job)


@dataclass(frozen=True)
class Duplicate:
    loop: Loop
    job: Job

    def apply(self, rewriter: Rewriter) -> None:
        region, header = self.job.region, self.loop.header
        function = region.function
        shaper = LoopShaper.of(function, rewriter)
        preheader = shaper.preheader(header, region.labels)
        outline = Outline(rewriter, function, rewriter.fresh_global(function.name, ".codedup"))
        record = self._write_job(outline, preheader, rewriter)

        caller, ending = outline.caller, outline.call_ending(self.job.checks, header)
        arguments = outline.slot(caller.fresh("%args"), record.type)
        for field in record.indices:
            for text in record.store(field, arguments, caller):
                preheader.insert_last(text)
        preheader.insert_last(f"call void {_ENQUEUE}(ptr {outline.name}, {arguments}){ending}")
        for block in shaper.dedicated_exits(region.blocks):
            block.insert_first(f"call void {_WAIT}(){ending}")
        for check in self.job.checks:
            caller.line(check).erase()
        rewriter.declare(_ENQUEUE, f"declare void {_ENQUEUE}(ptr, ptr)")
        rewriter.declare(_WAIT, f"declare void {_WAIT}()")
        drop_promises(function, rewriter)

    def _write_job(self, outline: Outline, preheader: BlockDraft, rewriter: Rewriter) -> Record:
        region, job = self.job.region, outline.callee
        inputs = self._inputs(outline)
        outline.reserve([*region.labels, *inputs, *(each.name or "" for each in self.job.slice)])
        entry = job.add_block(job.fresh("%entry"))
        blocks = {block: job.add_block(block.name) for block in region.blocks}
        done = job.add_block(job.fresh("%exit"))
        exits = dict.fromkeys((block.name for block in region.exits), done.name)

        record, arguments = Record(inputs), f"ptr {job.fresh('%args')}"
        for field in inputs:
            for text in record.load(field, arguments, job):
                entry.append(text)
        entry.append(f"br label {region.header.name}")
        for each in self.job.slice:
            line = outline.copy(each, blocks[each.block])
            if self._is_header_phi(each):
                line.replace(outline.caller.line(each).text)
                (start,), _ = entries_of(line, {preheader.name})
                replace_entries(line, {preheader.name}, start.text, entry.name)
            elif each.op.is_terminator:
                retarget(line, exits)
            elif each.op.callee_name in WITH_TWINS:
                _call_twin(line, rewriter)
        done.append("ret void")
        outline.finish("void", [arguments])
        return record

    def _is_header_phi(self, instruction: Instruction) -> bool:
        return instruction.opcode == "phi" and instruction.block is self.loop.header

    def _inputs(self, outline: Outline) -> dict[str, Type]:
        """The header's phis are read from the draft, where the preheader may have merged values."""
        defined = {each.name for each in self.job.slice}
        return {
            operand.name: operand.type
            for each in self.job.slice
            for operand in (
                outline.caller.line(each).op.operands
                if self._is_header_phi(each)
                else data_operands(each)
            )
            if operand.is_local and operand.name and operand.name not in defined
        }


def _call_twin(call: Line, rewriter: Rewriter) -> None:
    name = f"{call.op.callee_name}.serial"
    check = rewriter.module.function(call.op.callee_name)
    signature = _signature(check, name) if check else None
    type_ = call.op.function_type
    parameters = str(type_).removeprefix(f"{type_.result} ")
    rewriter.declare(name, f"declare {signature or f'{type_.result} {name}{parameters}'}")
    call.set_operand(call.op.callee, name)


def _signature(check: Function, name: str) -> str | None:
    """The check's own, with what says how its arguments are passed."""
    if (type_ := check.function_type) is None:
        return None
    parameters = [
        " ".join([str(each.type), *(attribute.text for attribute in each.attributes.values())])
        for each in check.parameters
    ]
    convention = check.attributes.calling_convention
    prefix = "" if convention == "ccc" else f"{convention} "
    return f"{prefix}{type_.result} {name}({', '.join(parameters + ['...'] * type_.vararg)})"


TRANSFORMATION = Transformation("duplicate-loop-checks", __doc__, find, choose=outermost)
