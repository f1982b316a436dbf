"""The upgrade of a file, entity by entity: what takes more than one statement to decide."""

import re
from functools import cache, partial
from itertools import count

from irls.analysis.refusal import refuse
from irls.ir.module import Module
from irls.ir.old_debug_forms import MAY_BE_OLD_DEBUG_INFO, old_debug_forms
from irls.ir.old_forms import old_forms, old_grammar, removed_expressions
from irls.rewrite.rewriter import removal
from irls.syntax.names import canonical, is_numbered
from irls.syntax.outline import Entity, Kind, Place
from irls.syntax.statements import parse_statements
from irls.syntax.text import Edit, apply_edits
from irls.syntax.tokens import find_in_code
from irls.transforms.upgrade.calls import Calls
from irls.transforms.upgrade.constants import with_instructions
from irls.transforms.upgrade.debug_info import upgrade_debug_info
from irls.transforms.upgrade.intrinsics import renamed_intrinsics
from irls.transforms.upgrade.splice import Splice
from irls.transforms.upgrade.statements import alias_type, upgrade_statement

_REMOVED_INSTRUCTIONS = {
    "malloc": "call @malloc",
    "free": "call @free",
    "unwind": "use 'landingpad' and 'resume'",
}
# Metadata is most of a file with debug info, and hardly any of it has a value or an old form.
_MAY_CHANGE = re.compile(r"[*@]|metadata|x86_mmx|deplibs|global|constant|[a-z] \(")
_OLD_DEBUG_NODE = r"!MD[A-Z]\w+(?=\s*\()"
_DEBUG_USE = r"!dbg\b|!llvm\.dbg\.\w+\b(?!\s*=\s*!\{\s*\})"


def upgraded_texts(module: Module) -> dict[Entity, str]:
    """The new text of each entity that changes. Raises Refusal."""
    _refuse_old_debug_info(module)
    has_old_nodes = _has_old_nodes(module)
    entities = {
        entity: _read(entity, module)
        for entity in module.entities
        if entity.kind is not Kind.METADATA or has_old_nodes or _MAY_CHANGE.search(entity.text)
    }
    everything = [splice for each in entities.values() for splice in each]
    upgrader = _Upgrader(module, everything)
    kept = {entity: upgrader.upgrade(entity, splices) for entity, splices in entities.items()}
    if has_old_nodes:  # This comes last, as a `!dbg` follows whatever else a header gains.
        upgrade_debug_info(everything)
    texts = {entity: _text_of(entity, *kept[entity], module) for entity in entities}
    return {entity: text for entity, text in texts.items() if text != entity.text}


def _has_old_nodes(module: Module) -> bool:
    return any(
        next(old_debug_forms(statement), None)
        for entity in module.entities
        if entity.kind is Kind.METADATA and MAY_BE_OLD_DEBUG_INFO.search(entity.text)
        for _, statement in parse_statements(entity.text, old_grammar())
    )


def _refuse_old_debug_info(module: Module) -> None:
    has_new = any("!DI" in entity.text for entity in module.entities)
    pattern, hints = (_OLD_DEBUG_NODE, ["!MD"])
    if not has_new:
        pattern, hints = f"{pattern}|{_DEBUG_USE}", [*hints, "dbg"]
    for entity in module.entities:
        if any(hint in entity.text for hint in hints):
            for match in find_in_code(pattern, entity.text):
                reason = (
                    "debug metadata from before LLVM 3.7 has no equivalent today: "
                    "remove it first, with 'strip-debug-info'"
                )
                refuse(Place(entity, *match.span()), reason)


def _read(entity: Entity, module: Module) -> list[Splice]:
    splices = []
    for offset, statement in parse_statements(entity.text, old_grammar()):
        if fault := statement.fault:
            at = 2 if len(statement.tokens) > 2 and statement.tokens[1] == "=" else 0
            span, reason = (
                fault.span,
                f"the statement is in no syntax that irls knows: {fault.message}",
            )
            if advice := _REMOVED_INSTRUCTIONS.get(opcode := statement.tokens[at]):
                span = statement.token_span(at)
                reason = f"the '{opcode}' instruction was gone by LLVM 3.1: {advice} instead"
            refuse(entity.place(span.shifted(offset)), reason)
        splices.append(Splice(entity, offset, statement, module.types))
    return splices


class _Upgrader:
    def __init__(self, module: Module, everything: list[Splice]) -> None:
        self._module = module
        self._is_before_3_7 = cache(partial(_is_before_3_7, everything, module))
        self._aliases = {
            each.entity.name: alias_type(each) for each in everything if each.tree.rule == "alias"
        }
        self._renamed = renamed_intrinsics(module)
        self._declared = {name for name in self._renamed.values() if module.entity(name)}
        self._global_numbers = count()

    def upgrade(self, entity: Entity, splices: list[Splice]) -> tuple[list[Splice], list[Edit]]:
        """The statements that stay, and the others' removal. Entities must come in order."""
        if entity.name and entity.name[0] == "@" and is_numbered(entity.name):
            next(self._global_numbers)
        calls = Calls(splices, self._module, self._aliases, self._is_before_3_7)
        edits, kept = [], []
        for splice in splices:
            if splice.tree.rule == "deplibs" or self._is_declared_already(splice):
                end = splice.offset + len(splice.statement.text)
                edits.append(removal(entity.text, splice.offset, end))
                continue
            if splice.tree.rule == "unnamed_variable":
                splice.before(splice.tree, f"@{next(self._global_numbers)} = ")
            upgrade_statement(splice)
            self._rename_intrinsics(splice)
            calls.upgrade(splice)
            kept.append(splice)
        _move_personality(kept)
        return kept, edits

    def _is_declared_already(self, splice: Splice) -> bool:
        """Whether it declares an intrinsic whose new name another declaration has taken."""
        new = self._renamed.get(splice.entity.name or "")
        if new is None or splice.tree.rule != "declare":
            return False
        is_taken = new in self._declared
        self._declared.add(new)
        return is_taken

    def _rename_intrinsics(self, splice: Splice) -> None:
        for node in splice.tree.descendants("GLOBAL"):
            if new := self._renamed.get(canonical(splice.statement.token(node))):
                splice.replace(node, new)


def _text_of(entity: Entity, kept: list[Splice], removals: list[Edit], module: Module) -> str:
    edits = removals + [
        Edit(start + splice.offset, end + splice.offset, text)
        for splice in kept
        for start, end, text in splice.edits()
    ]
    if list(filter(_needs_instructions, kept)):
        return with_instructions(entity, edits, module)
    return apply_edits(entity.text, edits)


def _is_before_3_7(splices: list[Splice], module: Module) -> bool:
    forms = (form for each in splices for form in old_forms(each.statement, module))
    return any(form.gone_in == "3.7" for form in forms)


def _move_personality(splices: list[Splice]) -> None:
    personality = None
    for splice in splices:
        for node in splice.tree.descendants("personality"):
            named = [splice.statement.token(each) for each in node.descendants("global")]
            if personality is None:
                personality = named
                header = splices[0]
                if header.tree.rule != "define":
                    raise splice.refusal("the landingpad is in no function", node)
                following = header.tree.child("attachment", "LBRACE")
                assert following
                header.before(following, f"{splice.text_of(node)} ")
            elif named != personality:
                raise splice.refusal("a function can have only one personality", node)
            splice.remove(node.first, node.last)


def _needs_instructions(splice: Splice) -> bool:
    """Whether it has a removed constant expression. Outside an instruction, that is refused."""
    removed = removed_expressions(splice.statement, splice.tree)
    if removed and (splice.tree.rule != "instruction" or splice.entity.kind is not Kind.DEFINE):
        opcode = removed[0].children[0]
        reason = (
            f"LLVM has removed the constant expression '{splice.statement.token(opcode)}', "
            "and no instruction can take its place here"
        )
        raise splice.refusal(reason, opcode)
    return bool(removed)
