"""Makes a module of one dump in a pass dump.

LLVM prints a function without the globals, attribute groups and metadata that it names. Globals and
types are taken from the nearest dump of the whole module. Groups and metadata cannot be: LLVM
numbers them anew for each dump, so `!5` may be another node there.
"""

import re
from collections.abc import Iterator

from irls.explore.extraction import extract
from irls.ide.actions import ActionError
from irls.ide.fixes.base import Fix, Problem
from irls.ide.fixes.declarations import everything_missing, missing_declaration
from irls.ir.module import Module, per_module
from irls.syntax.dumps import Dump, dumps_in, first_banner
from irls.syntax.outline import Kind
from irls.syntax.passages import divide
from irls.syntax.text import apply_edits
from irls.verify.diagnose import diagnose
from irls.verify.diagnostic import Diagnostic, error

#: The comment above a function lists its attributes, except for those that are strings.
_COMMENTED_ATTRIBUTES = re.compile(
    r"^; Function Attrs: (?P<attributes>.*)\n(?P<header>(?:define|declare) .*) #[0-9]+\b",
    re.MULTILINE,
)
_BORROWED = (Kind.PROPERTY, Kind.TYPE, Kind.COMDAT, Kind.GLOBAL, Kind.DECLARE, Kind.DEFINE)
_ADVICE = "Add -print-module-scope to the command, and each dump is a whole module."


def dump_notice(module: Module) -> Diagnostic | None:
    """The only diagnostic of a pass dump. None if the file is not one."""
    if (banner := first_banner(module.source)) is None:
        return None
    message = "this file is a pass dump: to check, run or transform a dump, open it as a module"
    return error(module.source.place_at(*banner), "not-ir", message)


@per_module
def dumps_of(module: Module) -> list[Dump]:
    return list(dumps_in(module.source))


def dump_at(offset: int, module: Module) -> Dump | None:
    return next((each for each in reversed(dumps_of(module)) if each.banner.start <= offset), None)


def can_open(dump: Dump) -> bool:
    return dump.is_module or dump.has_function


def dump_as_module(offset: int, module: Module) -> str:
    """The text of a module for the dump at an offset. Raises ActionError."""
    if (dump := dump_at(offset, module)) is None:
        raise ActionError("Put the cursor in a dump, below a banner such as *** IR Dump After.")
    banner = module.source.slice(*dump.banner).strip("; \t#")
    body = _body(dump, module)
    if not can_open(dump):
        raise ActionError(_why_not(body))
    if dump.is_module:
        return f"; {banner.strip('* ')}\n{body}"

    notes = [
        banner.strip("* "),
        "Metadata and attribute groups were not in the dump.",
    ]
    context = ""
    if whole := _nearest_module(dump, module):
        line = module.source.position(whole.banner.start).line + 1
        notes.append(f"Globals and types are from the dump on line {line}, or else guessed.")
        context = _body(whole, module)
    else:
        notes.append("Globals and types are guessed from their uses.")
    heading = "".join(f"; {each}\n" for each in [*notes, _ADVICE])
    return f"{heading}\n{_completed(_with_context(body, context)).lstrip()}"


def _body(dump: Dump, module: Module) -> str:
    return module.source.slice(*dump.body).replace("\r\n", "\n").strip("\n") + "\n"


def _why_not(body: str) -> str:
    if not body.strip():
        return "LLVM printed no IR under this banner. Choose a dump that has some."
    if "# Machine code for function" in body:
        return "This dump is machine IR, which irls does not read. Choose an earlier dump."
    if "; Loop:" in body:
        return f"This dump has only the blocks of one loop. {_ADVICE}"
    return "This dump has no whole function. Use -print-after-all, or a plain -print-changed."


def _nearest_module(dump: Dump, module: Module) -> Dump | None:
    """The last one before it, since a later pass may have removed a global. Or else the next."""
    modules = [each for each in dumps_of(module) if each.is_module]
    earlier = [each for each in modules if each.banner < dump.banner]
    return earlier[-1] if earlier else next(iter(modules), None)


def _with_context(body: str, context: str) -> Module:
    """The dump's functions, and what they name in the other module."""
    own, other = (
        Module.of(_COMMENTED_ATTRIBUTES.sub(r"\g<header> \g<attributes>", each))
        for each in (body, context)
    )
    borrowed = [
        each
        for each in other.entities
        if each.kind in _BORROWED and not (each.name and own.entity(each.name))
    ]
    functions = [each for each in own.entities if each.kind in (Kind.DEFINE, Kind.DECLARE)]
    # Whatever else the program wrote to standard error follows a function, and is dropped here.
    codes = (divide(each.text)[0] for each in borrowed)
    bodies = (re.split(r"(?m)(?<=^\}\n)", each.text)[0] for each in functions)
    joined = Module.of("".join(codes) + "".join(f"\n{each}" for each in bodies))
    defined = [each for each in joined.definitions if own.entity(each.name)]
    return Module.of(extract(joined, defined))


def _completed(module: Module) -> str:
    """Declares what is missing and drops unknown metadata, like the quick fix for pasted code."""
    fix = next(_fixes_for_missing_names(module), None)
    return apply_edits(module.source.text, sorted(fix.edits)) if fix else module.source.text


def _fixes_for_missing_names(module: Module) -> Iterator[Fix]:
    found = diagnose(module, None, lints=False)
    for first in [each for each in found if each.code in ("undefined", "undefined-attributes")][:1]:
        problem = Problem(first, module)
        # Declarations are added above the first of these, and must follow the target's lines.
        code = [each for each in module.entities if each.kind not in (Kind.PREAMBLE, Kind.PROPERTY)]
        yield from everything_missing(problem, code)
        yield from missing_declaration(problem)
