"""Writes a region as a pair of small functions, so that the ordinary prover can check it."""

from collections.abc import Callable, Container, Mapping, Sequence
from typing import NamedTuple

from irls.ir.instructions import Division, Instruction, Phi
from irls.ir.values import Value
from irls.prover.proof import NotModelled
from irls.prover.regions.alignment import is_pure, makes_choice
from irls.syntax.text import Edit, apply_edits

#: The names of the two functions, chosen not to clash with any in the module.
OLD, NEW = '@"the old code"', '@"the new code"'
_MAX_LINES = 200


class Matching(NamedTuple):
    #: Maps both values of each matching pair to the old one.
    old_of: Mapping[Value, Value]
    #: Matched values that are recomputed inside the region, instead of becoming its parameters.
    unfolded: Container[Value] = ()


class RegionWriter:
    """Writes the old or the new function of a region.

    Values are named in order, so that equal regions have equal text and are proved only once.
    """

    def __init__(self, matches: Matching, inputs: dict[Value, str]) -> None:
        self._matches, self._inputs = matches, inputs
        self._names: dict[Value, str] = {}
        self._lines: list[str] = []
        self._depth = 0
        #: The values of the original function that became parameters.
        self.leaves: list[Value] = []

    def value(self, value: Value) -> str:
        """Return the value's spelling in the region, after writing any code that computes it."""
        if not value.is_local:
            return str(value)
        if value not in self._names:
            old = self._matches.old_of.get(value)
            is_known = is_pure(value) or isinstance(value, Division)
            if (
                isinstance(value, Instruction)
                and is_known
                and (not old or old in self._matches.unfolded)
            ):
                if makes_choice(value) and self._is_shared(value):
                    raise NotModelled(f"{value.description}, whose users must all see one result")
                return self.compute(value)
            self.leaves.append(value)
            self._names[value] = self.input(old or value)
        return self._names[value]

    def _is_shared(self, op: Instruction) -> bool:
        """Whether the instruction may be copied into several regions, or into one of a loop."""
        users = [use.user for use in op.uses if not use.user.is_debug]
        passing = (each for each in users if is_pure(each) and each not in self._matches.old_of)
        may_repeat = any(each.block is not op.block and not isinstance(each, Phi) for each in users)
        return len(users) > 1 or may_repeat or any(map(self._is_shared, passing))

    def input(self, key: Value) -> str:
        return self._inputs.setdefault(key, f"%in{len(self._inputs)}")

    def compute(self, op: Instruction) -> str:
        self._names[op] = self.write(op, self.value)
        return self._names[op]

    def write(self, op: Instruction, spell: Callable[[Value], str]) -> str:
        """Append the instruction, with operands spelt by `spell`. Return its result's name."""
        self._depth += 1
        if self._depth > _MAX_LINES:
            raise NotModelled(f"a changed region of more than {_MAX_LINES} instructions")
        start = op.statement.span(op.syntax.node).start
        edits = [
            Edit(*written.span.shifted(-start), spell(operand))
            for written, operand in zip(op.syntax.operands, op.operands, strict=True)
            if operand.is_local
        ]
        text = apply_edits(op.statement.text_of(op.syntax.node), edits)
        text += "".join(f", {k} {v}" for k, v in op.attachments.items() if k != "!dbg")
        return self._add(text, has_result=op.name is not None)

    def _add(self, text: str, has_result: bool = True) -> str:
        name = f"%v{len(self._lines)}"
        self._lines.append(f"{name} = {text}" if has_result else text)
        return name

    def function(self, name: str, results: Sequence[tuple[Value, str]], attributes: str) -> str:
        """Return the function's text. Both versions must be written first, as they share
        parameters.
        """
        type_, whole = "{ " + ", ".join(str(value.type) for value, _ in results) + " }", "poison"
        if len(results) == 1:
            type_, whole = str(results[0][0].type), results[0][1]
        elif results:
            for index, (value, text) in enumerate(results):
                whole = self._add(f"insertvalue {type_} {whole}, {value.type} {text}, {index}")
        else:
            type_, whole = "void", ""
        parameters = ", ".join(f"{value.type} {text}" for value, text in self._inputs.items())
        header = f"define {type_} {name}({parameters}) {attributes} {{"
        return "\n".join([header, *self._lines, f"ret {type_} {whole}", "}"])
