"""Move a loop's run-time safety checks to a job that replays the loop on another thread.

A violation may then be reported after the bad access, at the latest when the loop exits. Link the
result with the files that `irls --runtime` prints.

`poolcheck`, `poolcheckui`, `poolcheckalign`, `poolcheckalignui`, `boundscheck`, `boundscheckui` and
`funccheck` move when their result is unused, and the job calls their `.serial` variants. Functions
named by `--check-function` move and are called as they are. `exactcheck` and `exactcheck2` stay.
If the module defines a function of such a name, it counts as a check only if the runtime is linked
in. The job holds only the checks, the branches and what they are computed from. That is the slice.

The loop needs an exit, and may hold no `invoke`, `alloca`, `va_arg`, atomic or volatile access, and
no store through a pointer made from an integer. Any other call must be known to return, free
nothing, and leave the checks' state alone. Nothing in the loop may write what the slice loads.
`noalias` can prove that, but `!tbaa` cannot.

The slice may not hold an impure call, the result of a check that stays, a thread-local address or a
load from another address space. Nor may it hold anything that could come out differently a second
time or on another thread: `freeze`, fast math, flushed denormals, `llvm.objectsize` or a pointer
from unknown code.

Without `--at`, each outermost eligible loop is taken.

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

from irls.analysis.library import require_free_name
from irls.analysis.loops import Loop
from irls.analysis.slices import data_operands
from irls.ir.constants import Global
from irls.ir.instructions import CallBase, Instruction, Phi, Terminator
from irls.ir.module import Module
from irls.ir.survival import Change
from irls.ir.types import PTR, VOID, FunctionType
from irls.ir.values import Value
from irls.rewrite.builder import Callee
from irls.rewrite.draft import BlockDraft
from irls.rewrite.edges import inputs_from, loop_shaper, replace_entries
from irls.rewrite.outlining import Outline, Record
from irls.rewrite.promises import keep_true_above, promise_holders
from irls.rewrite.rewriter import Rewriter
from irls.transforms.base import Candidate, Query, Transformation
from irls.transforms.outlining.duplication.checks import has_twin
from irls.transforms.outlining.duplication.loop_rules import Job, plan_job
from irls.transforms.outlining.loop_sites import loops_in_focus, outermost
from irls.transforms.outlining.sibling_calls import calls_to_mark_tail

_ENQUEUE = Callee("@__sc_par_enqueue_code_dup", FunctionType(VOID, (PTR, PTR)))
_WAIT = Callee("@__sc_par_wait_for_completion", FunctionType(VOID, ()))


def find(query: Query) -> Iterator[Candidate]:
    for loop in loops_in_focus(query):
        title = f"Move the checks of the loop at {loop.header.name} to another thread"
        yield Candidate(loop.header.head, title, partial(_plan, loop, query))


def _plan(loop: Loop, query: Query) -> "Duplicate":
    job, module = plan_job(loop, query), query.module
    twins = (_twin(each, module) for each in job.checks if has_twin(each, module))
    for callee in (_ENQUEUE, _WAIT, *twins):
        require_free_name(callee.name, callee.type, module, may_be_linked=True)
    if any(each.is_error for each in query.diagnostics):  # The callers' attributes may change.
        for caller, _ in promise_holders(loop.header.function, Change.RUNTIME, query.module, set()):
            query.require_sound(caller.entity)
    return Duplicate(loop, job, query)


@dataclass(frozen=True)
class Duplicate:
    loop: Loop
    job: Job
    query: Query

    def apply(self, rewriter: Rewriter) -> None:
        region, header = self.job.region, self.loop.header
        function = region.function
        shaper = loop_shaper(rewriter, function)
        preheader = shaper.preheader(header, region.labels)
        name = rewriter.fresh_global(function.name, ".codedup")
        outline = Outline(rewriter, function, name, region)
        record = self._write_job(outline, preheader, rewriter)

        caller, arguments = outline.caller, outline.slot(record.type, "%args")
        build = caller.before_terminator(preheader)
        for field in record.fields:
            record.store(build, field, arguments)
        build = outline.calling(build, self.job.checks, header)
        build.call(_ENQUEUE, Global(outline.name), arguments)
        for block in shaper.dedicated_exits(region.blocks):
            caller.after_phis(block).within(build.surroundings).located(build.location).call(_WAIT)
        rewriter.erase(*self.job.checks)
        rewriter.declare(_ENQUEUE)
        rewriter.declare(_WAIT)
        keep_true_above(function, Change.RUNTIME, rewriter)
        for call in calls_to_mark_tail(function, self.query):  # The job's arguments escape.
            rewriter.line(call).mark_tail()

    def _write_job(self, outline: Outline, preheader: BlockDraft, rewriter: Rewriter) -> Record:
        region, job = self.job.region, outline.callee
        record = Record(self._inputs(outline))
        outline.reserve([*region.labels, *map(str, record.fields), *map(str, self.job.slice)])
        entry = job.add_block(job.fresh("%entry"))
        blocks = {block: job.add_block(block.name) for block in region.blocks}
        done = job.add_block(job.fresh("%exit"))
        exits = dict.fromkeys((block.name for block in region.exits), done.name)

        arguments = job.fresh_value(PTR, "%args")
        for field in record.fields:
            record.load(job.at_end(entry), field, arguments)
        job.at_end(entry).br(region.header.name)
        for each in self.job.slice:
            line = outline.copy(each, blocks[each.block])
            if self._is_header_phi(each):
                line.set_incoming(outline.caller.line(each).incoming)
                (start,) = inputs_from(line, {preheader.name})
                replace_entries(line, {preheader.name}, start, entry.name)
            elif isinstance(each, Terminator):
                line.retarget(exits)
            elif isinstance(each, CallBase) and has_twin(each, rewriter.module):
                rewriter.declare(twin := _twin(each, rewriter.module))
                line.set_operand(0, twin.address)
        job.at_end(done).ret()
        outline.finish(VOID, [arguments])
        return record

    def _is_header_phi(self, instruction: Instruction) -> bool:
        return isinstance(instruction, Phi) and instruction.block is self.loop.header

    def _inputs(self, outline: Outline) -> list[Value]:
        """The header's phis are read from the draft, where the preheader may have merged values."""
        defined = {each.name for each in self.job.slice}
        users = (
            outline.caller.line(each).instruction if self._is_header_phi(each) else each
            for each in self.job.slice
        )
        used = (value for each in users for value in data_operands(each) if value.is_local)
        return list({each.name: each for each in used if each.name not in defined}.values())


def _twin(call: CallBase, module: Module) -> Callee:
    """It has the check's own signature, with what says how its arguments are passed."""
    name, check = f"{call.callee_name}.serial", module.callee(call)
    if check is None or check.function_type is None:
        return Callee(name, call.function_type)
    attributes = [each.attributes for each in check.parameters]
    return Callee(name, check.function_type, check.attributes.calling_convention, attributes)


TRANSFORMATION = Transformation("duplicate-loop-checks", __doc__, find, choose=outermost)
