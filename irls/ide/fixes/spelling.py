"""Misspelt names and keywords, and other slips of syntax."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice

from irls.analysis.cfg import control_flow
from irls.analysis.dominators import dominators
from irls.ide.fixes.base import Fix, Problem, indentation
from irls.ide.wording.glossary import explain_intrinsic, glossary
from irls.ir.bindings import bindings
from irls.ir.function import Block, Definition, Function, per_function
from irls.ir.module import Module, per_module
from irls.ir.opcodes import FAMILIES, PREDICATES
from irls.ir.operation import read_operation
from irls.ir.types import FLOAT_BITS, PTR, PointerType
from irls.syntax.grammar import llvm_grammar
from irls.syntax.lit_keywords import KEYWORD
from irls.syntax.names import canonical, is_numbered
from irls.syntax.outline import Kind
from irls.syntax.spelling import Vocabulary, near_misses
from irls.syntax.statements import parse_statements
from irls.syntax.text import Edit, Span, apply_edits
from irls.verify.checks.opcodes import opcode_faults, type_span
from irls.verify.checks.operands import constant_faults

_SUGGESTIONS = 3
_SHORT_NAME = 4  # With its sigil. Such names are one slip apart by chance, as `%or` and `%xor` are.
_NUMBERS = re.compile(r"[0-9._]")
_LONGEST_STATEMENT = 200  # In tokens. Each repair that is tried parses the statement again.

_KEYWORDS = (
    *FAMILIES,
    *FLOAT_BITS,
    *("i1", "i8", "i16", "i32", "i64", "ptr", "void", "label", "to", "align", "unwind"),
    *("define", "declare", "global", "constant", "type", "attributes"),
    *("true", "false", "null", "undef", "poison", "zeroinitializer"),
)
# What people write who know C or assembly, and no count of slips would find.
_FOREIGN_WORDS = {
    "return": ("ret",),
    "jmp": ("br",),
    "goto": ("br",),
    "gep": ("getelementptr",),
    "cmp": ("icmp", "fcmp"),
    "div": ("sdiv", "udiv", "fdiv"),
    "rem": ("srem", "urem", "frem"),
    "mod": ("srem", "urem"),
    "shr": ("ashr", "lshr"),
    "int": ("i32",),
    "long": ("i64", "i32"),
    "char": ("i8",),
    "bool": ("i1",),
    "u8": ("i8",),
    "f32": ("float",),
    "f64": ("double",),
    "nullptr": ("null",),
}


def misspelt_name(problem: Problem) -> Iterator[Fix]:
    meant = names_alike(problem)
    for each in meant:
        yield problem.change_to(each, is_reading=len(meant) == 1 and _is_mistyped(problem, each))


def _is_mistyped(problem: Problem, meant: str) -> bool:
    """Not so if a definition may be missing: `%add1` beside `%add`, or `@sinh` beside `@sin`."""
    name = canonical(problem.place.text)
    if not problem.function or problem.is_about_a_type or name[0] != "%":
        return False
    if name[1:] == meant[1:]:
        return True
    if meant not in problem.function.body.values or not near_misses(name, [meant], most=1):
        return False
    if len(meant) <= _SHORT_NAME or _NUMBERS.sub("", name) == _NUMBERS.sub("", meant):
        return False
    is_unused = meant not in _used_names(problem.function)
    return sorted(name) == sorted(meant) or (len(name) != len(meant) and is_unused)


@per_function
def _used_names(function: Function) -> frozenset[str]:
    return frozenset(use.name for use in bindings(function))


def names_alike(problem: Problem) -> list[str]:
    """The first few defined names that an undefined one may stand for, the likeliest first."""
    name, module, function = canonical(problem.place.text), problem.module, problem.function
    if is_numbered(name):
        return []
    most = min(max((len(name) - 1) // 3, 1), 3, len(name) - 2)
    if problem.is_about_a_type or name[0] not in "%@":
        return list(islice(_module_names(module, name[0]).near_misses(name, most), _SUGGESTIONS))
    alike: Iterable[str] = ()
    if name[0] == "@":
        alike = _module_names(module, "@").near_misses(name, most)
    elif function:
        alike = _local_names(function).near_misses(name, most)
    spelt_alike = chain([f"%{name[1:]}", f"@{name[1:]}"], alike)
    return list(islice(filter(partial(_fits, problem), spelt_alike), _SUGGESTIONS))


@per_module
def _module_names(module: Module, sigil: str) -> Vocabulary:
    return Vocabulary(each for each in module.names.indices if each[0] == sigil)


@per_function
def _local_names(function: Function) -> Vocabulary:
    return Vocabulary(each for each in function.body.values if not is_numbered(each))


def _fits(problem: Problem, name: str) -> bool:
    """Whether it is the name of a value or block that could stand in the place of the fault."""
    module, operand = problem.module, problem.operand
    is_label = operand is not None and operand.kind == "block"
    if name[0] == "@":
        wanted = module.types.resolve(operand.type) if operand else PTR
        return name in module.names.indices and isinstance(wanted, PointerType)
    value = problem.function.body.values.get(name) if problem.function else None
    if value is None or isinstance(value, Block) != is_label:
        return False
    is_phi = problem.instruction is not None and problem.instruction.opcode == "phi"
    if value is problem.item and not is_phi:
        return False
    if operand and value.type and not module.types.same(value.type, operand.type):
        return False
    return _may_use(problem, value)


def _may_use(problem: Problem, value: Definition) -> bool:
    """Nothing may branch to the entry block, and a value must dominate its use."""
    user, operand = problem.instruction, problem.operand
    if user is None or user.function.body.broken:
        return True
    op, function = user.syntax, user.function
    if isinstance(value, Block):
        if op.opcode == "phi":
            return value in control_flow(function).predecessors[user.block]
        return value is not function.blocks[0]
    if op.opcode != "phi":
        return dominators(function).is_available(value, user)
    source = next((function.block(b.name) for each, b in op.incoming if each is operand), None)
    return source is None or dominators(function).is_available_on_edge(value, source, user.block)


def misspelt_intrinsic(problem: Problem) -> Iterator[Fix]:
    """Changes the declaration and all calls, and keeps the suffix that names the types."""
    name = problem.place.text
    if not name.startswith("@llvm.") or problem.place.entity.kind is Kind.GLOBAL:
        return
    words, known = name.split("."), [f"@llvm.{family}" for family in glossary()["intrinsics"]]
    if explain_intrinsic(name):  # LLVM objects to something other than its name.
        return
    for cut in range(len(words), 1, -1):
        for meant in near_misses(".".join(words[:cut]), known, most=2)[:_SUGGESTIONS]:
            if not problem.module.entity(new := ".".join([meant, *words[cut:]])):
                yield Fix(f"Change to {new}", list(_renaming(problem, name, new)))


def _renaming(problem: Problem, old: str, new: str) -> Iterator[Edit]:
    for entity in problem.module.mentions(old):
        for offset, statement in parse_statements(entity.text):
            for index in (i for i, token in enumerate(statement.tokens) if token == old):
                yield problem.replace(
                    entity.place(statement.token_span(index).shifted(offset)), new
                )


def misspelt_predicate(problem: Problem) -> Iterator[Fix]:
    op = problem.instruction.syntax if problem.instruction else None
    if op and op.predicate == problem.place.text:
        word, known = problem.place.text, PREDICATES[op.opcode]
        with_sign = [each for each in known if each[1:] in (word, word[1:])]
        alike = near_misses(word, known)
        for each in (sorted(with_sign) or alike)[:_SUGGESTIONS]:
            yield problem.change_to(each, is_reading=len({*with_sign, *alike}) == 1)


def broken_statement(problem: Problem) -> Iterator[Fix]:
    """Each small repair after which the statement parses."""
    statement = problem.located[1]
    if not statement.fault or len(statement.tokens) > _LONGEST_STATEMENT:
        return
    repairs = (
        Fix(title, [problem.replace(problem.at(Span(edit.start, edit.end)), edit.text)])
        for title, edit in _repairs(problem)
        if _is_repair(edit, problem)
    )
    found = list(islice(repairs, _SUGGESTIONS + 1))
    for fix in found[:_SUGGESTIONS]:  # With more, one that is left out might do as well.
        yield fix._replace(is_reading=len(found) <= _SUGGESTIONS)


def _is_repair(edit: Edit, problem: Problem) -> bool:
    """Whether the statement then parses, and the word that the edit puts in suits its types."""
    repaired = [each for _, each in parse_statements(apply_edits(problem.located[1].text, [edit]))]
    if any(each.fault for each in repaired):
        return False
    if edit.start == edit.end or repaired[0].rule != "instruction" or problem.function is None:
        return True
    op, types = read_operation(repaired[0]), problem.module.types
    if edit.start == op.statement.starts[op.node.first]:
        return not any(opcode_faults(op, types))
    faulted = {span for span, _ in opcode_faults(op, types)}
    for operand in op.operands:
        # An operand without a type of its own has that of the first, or the one that a phi states.
        is_phi = op.opcode == "phi" and edit.start < op.operands[0].span.start
        typed = operand if operand.whole.rule == "operand" else op.operands[0]
        if is_phi or edit.start in (operand.span.start, type_span(typed).start):
            value = problem.function.body.values.get(operand.name or "")
            if value and value.type and not types.same(value.type, operand.type):
                return False
            if type_span(operand) in faulted or any(constant_faults(operand, types)):
                return False
    return True


def _repairs(problem: Problem) -> Iterator[tuple[str, Edit]]:
    offset, statement = problem.located
    blamed = problem.place.start - offset
    words = [
        (word, statement.token_span(index))
        for index, word in enumerate(statement.tokens)
        if llvm_grammar().kind(word) == "WORD"
    ]
    for word, span in sorted(words, key=lambda pair: pair[1].start != blamed):
        for meant in dict.fromkeys(_meanings(word, problem)):
            yield f"Change to {meant}", Edit(*span, meant)
    first = statement.token_span(0)
    is_alone = (
        words and words[0][1] == first and statement.text[first.end : first.end + 1] in "\r\n"
    )
    if is_alone and not KEYWORD.search(f"{words[0][0]}:"):  # A test would obey `CHECK:`.
        yield f"Make {words[0][0]} a label", Edit(first.end, first.end, ":")
    before = len(statement.text[:blamed].rstrip())
    yield "Insert the missing comma", Edit(before, before, ",")
    yield "Insert the missing 'label'", Edit(blamed, blamed, "label ")


def _meanings(word: str, problem: Problem) -> Iterable[str]:
    if problem.function and f"%{word}" in problem.function.body.values:
        yield f"%{word}"
    if problem.module.entity(f"@{word}"):
        yield f"@{word}"
    yield from _FOREIGN_WORDS.get(word) or near_misses(word, _KEYWORDS, most=1 + (len(word) > 4))


def unclosed_function(problem: Problem) -> Iterator[Fix]:
    function = problem.function
    if function and function.body.close is None and "never closed" in problem.diagnostic.message:
        block = function.blocks[-1] if function.blocks else None
        last = (block.items[-1] if block.items else block) if block else function
        edit = problem.insert_after(last.place, "}", indentation(function.place) or "")
        yield Fix("Close the function", [edit], is_reading=True)
