"""A region as a pair of small functions."""

from collections.abc import Callable, Container, Mapping, Sequence
from typing import NamedTuple

from irls.ir.instructions import Division, Instruction
from irls.ir.values import Value
from irls.prover.proof import NotModelled
from irls.prover.regions.alignment import is_pure, makes_choice
from irls.syntax.text import Edit, apply_edits

#: No one would give a function these names.
OLD, NEW = '@"the old code"', '@"the new code"'
_MAX_LINES = 200


class Matching(NamedTuple):
    #: Both members of each pair, with the old one.
    old_of: Mapping[Value, Value]
    #: Old values that are written out as their instructions, though they have a twin.
    unfolded: Container[Value] = ()


class RegionWriter:
    """One side of a region. Its values get names in order, so that equal regions read the same."""

    def __init__(self, matches: Matching, inputs: dict[Value, str]) -> None:
        self._matches, self._inputs = matches, inputs
        self._names: dict[Value, str] = {}
        self._lines: list[str] = []
        self._depth = 0
        #: The inputs that it uses, as its own function has them.
        self.leaves: list[Value] = []

    def value(self, value: Value) -> str:
        """How it is spelt here, once the lines that compute it are written."""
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
        """Whether it may be written out in several regions."""
        users = {use.user for use in op.uses if not use.user.is_debug}
        passing = (each for each in users if is_pure(each) and each not in self._matches.old_of)
        return len(users) > 1 or any(map(self._is_shared, passing))

    def input(self, key: Value) -> str:
        return self._inputs.setdefault(key, f"%in{len(self._inputs)}")

    def compute(self, op: Instruction) -> str:
        self._names[op] = self.write(op, self.value)
        return self._names[op]

    def write(self, op: Instruction, spell: Callable[[Value], str]) -> str:
        """Adds its line, and returns the name of the result."""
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
        """Call it when both sides are written. Each result comes with its spelling."""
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
