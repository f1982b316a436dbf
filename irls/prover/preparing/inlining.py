"""Inlines into the source the callees that the target no longer calls.

The attributes of the call and the callee are left behind. That only makes the source more defined.
"""

from collections.abc import Iterator, Mapping
from itertools import count

from irls.analysis.linkage import require_fixed_body
from irls.analysis.loops import loop_forest
from irls.analysis.refusal import refusal_of
from irls.ir.attributes import ABI_ATTRIBUTES, EXTENSION_ATTRIBUTES
from irls.ir.function import Block, Function
from irls.ir.instructions import (
    Alloca,
    Call,
    CallBase,
    IndirectBr,
    Instruction,
    Phi,
    Ret,
    calls_intrinsic,
)
from irls.ir.module import Module
from irls.prover.comparing.annotations import (
    FAST_MATH_ATTRIBUTES,
    LINKER_PROPERTIES,
    Treatment,
    treatment,
)
from irls.prover.pairs import Subject
from irls.prover.symbolic.loops import must_progress
from irls.syntax.names import canonical
from irls.syntax.source import Source

_MOST_INSTRUCTIONS, _DEEPEST = 2000, 4
#: These depend on the frame that they run in.
_OF_THE_FRAME = (
    "frameaddress",
    "returnaddress",
    "addressof",
    "local",
    "va_start",
    "stack",
    "sponentry",
)
#: These only say which machine code may be used.
_MAY_DIFFER = '"target-', '"min-legal-vector-width"'
_PER_CALL = "!alias.scope", "!noalias"


def with_callees_inlined(source: Subject, target: Subject) -> Subject:
    return _Inliner(source, target).run()


class _Inliner:
    def __init__(self, source: Subject, target: Subject) -> None:
        self._source, (self._function, self._module) = source, source
        self._kept = {each.callee_name for each in target.function.calls}
        self._serials, self._room = count(1), _MOST_INSTRUCTIONS
        self._allocas: list[str] = []
        #: It starts each new name. The parameters keep theirs, so it starts none of those.
        self._prefix = "%v"
        while any(each.name.startswith(self._prefix) for each in self._function.parameters):
            self._prefix += "v"

    def run(self) -> Subject:
        function = self._function
        if function.body.broken or not any(
            self._callee(e, [function], False) for e in function.calls
        ):
            return self._source
        if any(isinstance(each, IndirectBr) for each in function.instructions):
            return self._source
        first, *rest = self._body([function], "", {}, True, False, None)
        lines = [
            " ".join(function.statement.tokens).removesuffix("{") + "{",
            first,
            *self._allocas,
            *rest,
            "}\n",
        ]
        return Subject(
            Function(Source.of("\n".join(lines)).entities[0], self._module.types), self._module
        )

    def _callee(
        self, call: Instruction, stack: list[Function], is_repeated: bool
    ) -> Function | None:
        """The function to inline at an instruction, if any."""
        if not isinstance(call, Call) or call.callee_name in self._kept or len(stack) > _DEEPEST:
            return None
        callee = self._module.callee(call)
        if not callee or not callee.is_definition or any(callee.name == e.name for e in stack):
            return None
        is_in_loop = is_repeated or not _runs_once(call.block, call.function)
        return callee if _can_inline(call, callee, self._source, is_in_loop) else None

    def _body(
        self,
        stack: list[Function],
        suffix: str,
        arguments: Mapping[str, str],
        keeps_tail: bool,
        is_repeated: bool,
        results: list[tuple[str, str]] | None,
    ) -> Iterator[str]:
        """`results` gets each returned value with its block. It is None for the source itself."""
        function = stack[-1]
        self._room -= sum(1 for _ in function.instructions)
        own = (each.name or "" for each in function.body.definitions)
        names = {each: f"{self._prefix}{n}{suffix}" for n, each in enumerate(own)}
        names |= arguments if suffix else {each.name: each.name for each in function.parameters}
        inlined = {
            op: (callee, f"i{next(self._serials)}")
            for op in function.instructions
            if self._room > 0 and (callee := self._callee(op, stack, is_repeated))
        }
        # A phi names the last of the pieces that a block is cut into.
        ends = names | {op.block.name: self._prefix + each for op, (_, each) in inlined.items()}
        for block in function.blocks:
            yield f"{names[block.name][1:]}:"
            in_loop = is_repeated or not _runs_once(block, function)
            for op in (each for each in block.instructions if not each.is_debug):
                if isinstance(op, Call) and op in inlined:
                    yield from self._call(
                        op, [*stack, inlined[op][0]], inlined[op][1], names, keeps_tail, in_loop
                    )
                elif isinstance(op, Ret) and results is not None:
                    results.append((_operand(op, 0, names) if op.value else "", ends[block.name]))
                    yield f"br label {self._prefix}{suffix}"
                elif suffix and _can_hoist(op, in_loop):
                    self._allocas.append(_renamed(op, names, ends, True, keeps_tail))
                elif not (suffix and calls_intrinsic(op, "experimental.noalias.")):
                    yield _renamed(op, names, ends, bool(suffix), keeps_tail)

    def _call(
        self,
        op: Call,
        stack: list[Function],
        suffix: str,
        names: Mapping[str, str],
        keeps_tail: bool,
        in_loop: bool,
    ) -> Iterator[str]:
        arguments = {e.name: _operand(op, 1 + e.index, names) for e in stack[-1].parameters}
        results: list[tuple[str, str]] = []
        first, *rest = self._body(
            stack, suffix, arguments, keeps_tail and op.is_tail, in_loop, results
        )
        yield from (f"br label %{first[:-1]}", first, *rest, f"{self._prefix[1:]}{suffix}:")
        if op.name:
            incoming = ", ".join(f"[ {value}, {block} ]" for value, block in results)
            yield f"{names[op.name]} = phi {op.type} {incoming}"


def _runs_once(block: Block, function: Function) -> bool:
    loops = loop_forest(function)
    return not loops.innermost(block) and not loops.irreducible


def _can_hoist(op: Instruction, is_repeated: bool) -> bool:
    """Whether it is an alloca that would start afresh each time, even if it were made once."""
    if not isinstance(op, Alloca) or op.block is not op.function.blocks[0]:
        return False
    is_started = any(calls_intrinsic(each.user, "lifetime.start") for each in op.uses)
    return not (op.count and op.count.is_local) and (is_started or not is_repeated)


def _tokens(op: Instruction, names: Mapping[str, str]) -> list[str]:
    tokens = [*op.statement.tokens]
    for node in (e for rule in ("local", "block") for e in op.statement.tree.descendants(rule)):
        tokens[node.first] = names[canonical(tokens[node.first])]
    return tokens


def _operand(op: Instruction, position: int, names: Mapping[str, str]) -> str:
    node = op.syntax.operands[position].node
    return " ".join(_tokens(op, names)[node.first : node.last + 1])


def _renamed(
    op: Instruction,
    names: Mapping[str, str],
    ends: Mapping[str, str],
    is_inlined: bool,
    keeps_tail: bool,
) -> str:
    tokens = _tokens(op, ends if isinstance(op, Phi) else names)
    tokens = tokens[2:] if tokens[1:2] == ["="] else tokens
    tokens = tokens[1:] if tokens[0] == "tail" and not keeps_tail else tokens
    for kind in (each for each in _PER_CALL if is_inlined and each in op.attachments):
        tokens[tokens.index(kind)] = "!annotation"
    return " ".join([names[op.name], "=", *tokens] if op.name else tokens)


def _can_inline(call: Call, callee: Function, source: Subject, is_in_loop: bool) -> bool:
    caller, module = source
    convention = callee.result_attributes.calling_convention
    if (call.function_type, call.convention) != (callee.function_type, convention):
        return False
    if call.function_type.vararg or call.bundles or call.is_musttail or call.fast_math:
        return False
    if callee.body.broken or callee.data or refusal_of(require_fixed_body, callee, module):
        return False
    in_memory = [each for each in ABI_ATTRIBUTES if each not in EXTENSION_ATTRIBUTES]
    if any(
        module.argument_attributes(call, e.index).first_of(in_memory) for e in callee.parameters
    ):
        return False
    if any(map(_is_bound_to_frame, callee.instructions)) or _meaning(callee, module) != _meaning(
        caller, module
    ):
        return False
    if not any(isinstance(each, Ret) for each in callee.instructions):
        return False
    # An endless loop would become undefined in a caller that must make progress.
    loops, is_bound = loop_forest(callee), "mustprogress" in module.expand(callee.attributes)
    may_spin = (loops.loops or loops.irreducible) and not is_bound
    return not (
        may_spin
        and ("mustprogress" in module.expand(caller.attributes) or is_in_loop)
        and not _loops_progress(callee, module)
    )


def _loops_progress(function: Function, module: Module) -> bool:
    loops = loop_forest(function)
    return not loops.irreducible and all(must_progress(each, module) for each in loops.loops)


def _is_bound_to_frame(op: Instruction) -> bool:
    is_odd_call = isinstance(op, CallBase) and (op.is_musttail or op.is_notail or op.assembly)
    return bool(is_odd_call) or isinstance(op, IndirectBr) or calls_intrinsic(op, *_OF_THE_FRAME)


def _meaning(function: Function, module: Module) -> set[str]:
    """The attributes that change what the instructions of a body mean."""
    return {
        str(each)
        for name, each in module.expand(function.attributes).items()
        if treatment(name) is Treatment.FIXED
        or name in ("null_pointer_is_valid", "vscale_range", *FAST_MATH_ATTRIBUTES)
        if not name.startswith(_MAY_DIFFER) and name not in LINKER_PROPERTIES
    }
