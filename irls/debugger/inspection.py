"""The requests about a stopped program. The numbers that they hand out last until it moves."""

from collections.abc import Sequence
from typing import NamedTuple

from irls.debugger.engine.edits import function_at
from irls.debugger.engine.expressions import read_expression
from irls.debugger.engine.hovers import Hovered, frame_running, names_a_local, with_sigil
from irls.debugger.engine.pointer_uses import Clue
from irls.debugger.engine.terms import Context, Scope
from irls.debugger.engine.variables import Held, Item, LookError, Parts, Viewer
from irls.debugger.program import Program
from irls.debugger.source_file import name_in
from irls.debugger.wire import Json, RequestError, field
from irls.execute.frames import Frame
from irls.ide.running import in_source

#: The most frames or elements for a client that does not ask for them in pages.
_PAGE = 1000
_LARGEST_PAGE = 100 * _PAGE


class _Range(NamedTuple):
    parts: Parts
    indices: range


class Inspection:
    def __init__(self, program: Program, viewer: Viewer, stack: Sequence[Frame]) -> None:
        self._program, self._viewer, self._stack = program, viewer, stack
        self._ranges: list[_Range] = []

    def stack_trace(self, arguments: Json) -> Json:
        start = max(field(arguments, "startFrame", int, 0), 0)
        levels = max(field(arguments, "levels", int, 0), 0) or _PAGE
        frames = [
            {
                "id": number,
                "name": frame.function.name + in_source(frame.instruction, self._program.module),
                **self._program.file.locate(frame.instruction.place),
            }
            for number, frame in enumerate(self._stack[start : start + levels], start + 1)
        ]
        return {"stackFrames": frames, "totalFrames": len(self._stack)}

    def scopes(self, arguments: Json) -> Json:
        frame = self._frame(arguments)
        values = frame.values
        held = [
            (str(each), Held(each.type, values[each], Clue(each)))
            for each in frame.function.body.definitions
            if each in values
        ]
        variables = list(self._program.module.variables)

        def global_at(index: int) -> tuple[str, Item | LookError]:
            try:
                return variables[index].name, self._viewer.contents(variables[index])
            except LookError as error:
                return variables[index].name, error

        locals_ = self._refer(Parts(len(held), held.__getitem__))
        scopes = [{"name": "Locals", "presentationHint": "locals", "expensive": False, **locals_}]
        if variables:
            globals_ = self._refer(Parts(len(variables), global_at))
            scopes.append({"name": "Globals", "expensive": len(variables) > _PAGE, **globals_})
        return {"scopes": scopes}

    def variables(self, arguments: Json) -> Json:
        number = field(arguments, "variablesReference", int)
        if not 0 < number <= len(self._ranges):
            raise RequestError("this value is from an earlier stop")
        parts, indices = self._ranges[number - 1]
        if arguments.get("filter") == ("named" if parts.are_elements else "indexed"):
            return {"variables": []}
        start, length = (max(field(arguments, each, int, 0), 0) for each in ("start", "count"))
        indices = indices[start : start + length] if length else indices[start:]
        if parts.are_elements and len(indices) > (_LARGEST_PAGE if length else _PAGE):
            return {"variables": self._groups(parts, indices)}
        named = map(parts.at, indices)
        return {"variables": [{"name": name, **self._show(item, "value")} for name, item in named]}

    def evaluate(self, arguments: Json) -> Json:
        try:
            (text, is_ambiguous), frame = self._subject(arguments)
            scope = Scope(frame.function, self._program.module, self._program.verifier)
            item = read_expression(text, scope).evaluate(Context(self._viewer, frame))
        except LookError as error:
            raise RequestError(str(error)) from None
        shown = self._show(item, "result")
        name = f"{text} = " if is_ambiguous else ""
        return shown | {"result": name + self._viewer.guess_note(item) + shown["result"]}

    def _subject(self, arguments: Json) -> tuple[Hovered, Frame]:
        """What to evaluate, and where. A request with a line is about that line's function."""
        module, file, frame = self._program.module, self._program.file, self._frame(arguments)
        subject, nearby = Hovered(field(arguments, "expression", str)), frame.function.entity.text
        has_line, line = arguments.get("line") is not None, None
        if has_line:
            name = name_in(field(arguments, "source", dict, {"path": file.path}))
            shown = field(arguments, "line", int) - file.conventions.first_line
            if (line := file.running_line(name, shown)) is not None:
                nearby = module.source.line_text(line)
        if arguments.get("context") == "hover":
            subject = with_sigil(subject.expression, nearby, module)
        if has_line and names_a_local(subject.expression):
            function = None if line is None else function_at(line, module)
            frame = frame_running(function, self._stack, self._depth(arguments))
        return subject, frame

    def _frame(self, arguments: Json) -> Frame:
        return self._stack[self._depth(arguments)]

    def _depth(self, arguments: Json) -> int:
        if not 0 < (number := field(arguments, "frameId", int, 1)) <= len(self._stack):
            raise RequestError(f"the stack has no frame {number}")
        return number - 1

    def _show(self, item: Item | LookError, key: str) -> Json:
        if isinstance(item, LookError):
            return {key: f"<{item}>", "variablesReference": 0}
        parts = self._viewer.parts(item)
        shown = {key: self._viewer.text(item), "type": str(item.type)}
        return shown | (self._refer(parts) if parts else {"variablesReference": 0})

    def _refer(self, parts: Parts, indices: range | None = None) -> Json:
        indices = indices or range(parts.length)
        self._ranges.append(_Range(parts, indices))
        kind = "indexedVariables" if parts.are_elements else "namedVariables"
        return {"variablesReference": len(self._ranges), kind: len(indices)}

    def _groups(self, parts: Parts, indices: range) -> list[Json]:
        size = _PAGE
        while len(indices) > size * _PAGE:
            size *= _PAGE
        groups = (indices[start : start + size] for start in range(0, len(indices), size))
        return [
            {"name": f"[{each[0]}..{each[-1]}]", "value": "", **self._refer(parts, each)}
            for each in groups
        ]
