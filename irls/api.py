"""What `import irls` offers: see docs/python.md.

Nothing here changes the caller's process. LLVM, the interpreter and the solver each run in a
process of their own, and each function imports what it needs when it is first called.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from types import NoneType
from typing import TYPE_CHECKING, Any, NamedTuple

from irls.ir.module import Module
from irls.llvm.verifier import Verifier, open_verifier
from irls.settings.options import Options, Settings
from irls.support.caches import kept
from irls.support.process import NoAnswerError
from irls.support.scratch import NoRoomError
from irls.support.serving import RequestError
from irls.verify.diagnostic import Diagnostic
from irls.verify.findings import Finding, finding_of, locate
from irls.verify.inputs import InputError, read_input

if TYPE_CHECKING:
    from irls.analysis.refusal import Placed
    from irls.ide.captured_run import Run
    from irls.transforms.base import Query, Transformation

__all__ = [
    "Error", "Finding", "Module", "Proof", "Site",
    "apply", "check", "line_of", "load", "parse", "prove", "run", "sites",
]  # fmt: skip

_ALSO_TAKEN: dict[type, type] = {float: int, tuple: list}


class Error(Exception):
    """Bad input: a file that cannot be read, IR with errors, an unknown name, or a refusal."""

    def __init__(self, message: str, diagnostics: Sequence[Finding] = ()) -> None:
        super().__init__(message)
        #: The module's errors, if they are the cause.
        self.diagnostics = diagnostics


class Site(NamedTuple):
    """A place where a transformation applies, or nearly does."""

    transformation: str
    line: int
    column: int
    title: str
    #: Why it does not apply there. None if it does.
    refusal: str | None


class Proof(NamedTuple):
    #: The name of the source, such as `@src`.
    function: str
    #: `proved`, `bounded`, `wrong` or `unknown`.
    verdict: str
    reason: str
    #: If it is wrong, arguments that show it, such as `{"%x": "i8 127"}`.
    counterexample: Mapping[str, str] | None


def load(path: str | os.PathLike[str]) -> Module:
    """Read a `.ll` or `.bc` file. It may have errors, which `check` lists."""
    _require_type("path", path, str, os.PathLike)
    name = os.fsdecode(path)
    with _reported():
        module = read_input(os.path.join(os.curdir, name) if name == "-" else name, _llvm()).module
    return _named(module, name)


def parse(text: str, name: str = "<string>") -> Module:
    """`name` stands for the file in messages. The text may have errors, which `check` lists."""
    _require_type("text", text, str)
    with _reported():
        _llvm()  # It knows what a triple implies for the layout, which the module may ask.
    return _named(Module.of(text.removeprefix("\ufeff")), name)


def line_of(module: Module, part: "Placed") -> int:
    """The line of one of its instructions or functions, from 1."""
    return module.source.position_of(part.place).line + 1


def check(module: Module) -> list[Finding]:
    """Its errors, warnings and hints, in the order of the text, as `irls --check` finds them."""
    from irls.verify.silencing import not_silenced

    found = not_silenced(_diagnose(module, lints=True), module.source, ())
    return [finding_of(each, _name_of(module), module.source) for each in found]


def sites(module: Module, transformation: "str | Transformation", **options: Any) -> list[Site]:
    """Where it applies, and where it is refused and why, as `irls --list --all` shows."""
    from irls.transforms.engine import find_sites

    chosen, found = _transformation(transformation), []
    with _reported():
        for site in find_sites([chosen], _query(module, chosen, None, options)):
            at = locate(site.place, "", module.source)
            reason = site.refusal.reason if site.refusal else None
            found.append(Site(chosen.name, at.line, at.column, site.title, reason))
    return found


def apply(
    module: Module, transformation: "str | Transformation", at: int | None = None, **options: Any
) -> Module:
    """A new module, transformed at every eligible site, or else at the one on line `at`.

    Raises Error if the site at that line is refused, or if the module has errors that remain.
    """
    from irls.analysis.refusal import Refusal
    from irls.rewrite.render import RewriteError
    from irls.transforms.engine import apply_sites, choose_sites
    from irls.verify.gate import GateError

    chosen = _transformation(transformation)
    query, name = _query(module, chosen, at, options), _name_of(module)
    result, diagnostics = module, query.diagnostics
    try:
        with _reported():
            if eligible := choose_sites(chosen, query)[0]:
                outcome = apply_sites(eligible, query, _llvm())
                result, diagnostics = _named(outcome.module, name), outcome.diagnostics
    except Refusal as refusal:
        where = locate(refusal.place, name, module.source)
        raise Error(f"{where}: {chosen.name}: refused: {refusal.reason}") from None
    except (GateError, RewriteError) as error:
        raise Error(f"{name}: {error}") from None
    _require_no_errors(result, diagnostics)
    return result


def run(
    module: Module,
    args: Sequence[str] = (),
    stdin: bytes = b"",
    *,
    call: str | None = None,
    max_steps: int | None = None,
    files: str | os.PathLike[str] | None = None,
) -> "Run":
    """Interpret `@main` with those arguments, or else a call such as `@f(i8 127)`.

    Undefined behaviour raises nothing: the run stops, and its `fault` says where and why.
    """
    from irls.ide.captured_run import RunRequest

    _require_type("args", args, list, tuple)
    _require_type("stdin", stdin, bytes)
    _require_type("call", call, str, NoneType)
    _require_type("files", files, str, os.PathLike, NoneType)
    _require_positive(max_steps=max_steps)
    if files is not None and not os.path.isdir(files):
        raise Error(f"{os.fsdecode(files)} is not a folder")
    _require_no_errors(module, _diagnose(module))
    argv, folder = [_name_of(module), *map(str, args)], files and os.fsdecode(files)
    with _reported():
        return RunRequest(module.text, argv, stdin, call, max_steps, folder or None).carry_out()


def prove(
    module: Module,
    against: Module | None = None,
    *,
    unroll: int = Settings.unroll,
    timeout: float | None = None,
    no_undef: bool = False,
) -> list[Proof]:
    """Whether each `@tgt` may replace its `@src`, or each function of `against` its namesake.

    `timeout` is in seconds for each pair, and `unroll` is how many rounds of a loop are followed.
    `no_undef` takes arguments, memory and the results of calls to hold no `undef`.
    """
    from irls.prover.pairs import pairs_between, pairs_in
    from irls.prover.proof import Limits
    from irls.prover.prover import Prover

    _require_positive(unroll=unroll, timeout=timeout)
    for each in (module,) if against is None else (module, against):
        _require_no_errors(each, _diagnose(each))
    pairs = list(pairs_between(module, against) if against else pairs_in(module))
    if not pairs:
        raise Error("there is nothing to prove: define @src and @tgt, or give `against`")
    limits = Limits.of(Settings(unroll=unroll, timeout=timeout, no_undef=no_undef))
    with _reported(), closing(Prover()) as prover:
        proofs = prover.prove(pairs, module, against or module, limits)
    return [
        Proof(pair.source.name, verdict.value, reason, example.arguments if example else None)
        for pair, (verdict, reason, example, _) in zip(pairs, proofs, strict=True)
    ]


def _llvm() -> Verifier:
    return open_verifier(is_shared=True)


@contextmanager
def _reported() -> Iterator[None]:
    """Turns what can go wrong below into the one exception that callers know."""
    try:
        yield
    except (InputError, NoRoomError, RequestError) as error:
        raise Error(str(error)) from None
    except NoAnswerError as error:
        raise Error(f"a process of irls {error}") from None
    except RecursionError:
        raise Error("the module is nested too deeply: raise sys.setrecursionlimit") from None


@kept
def _names(module: Module) -> list[str]:
    """A module does not know its file, so the name is kept beside it."""
    return []


def _named(module: Module, name: str) -> Module:
    _names(module).append(name)
    return module


def _name_of(module: Module) -> str:
    return next(iter(_names(module)), "<string>")


def _diagnose(module: Module, lints: bool = False) -> list[Diagnostic]:
    from irls.verify.diagnose import diagnose

    _require_type("module", module, Module)
    with _reported():
        return diagnose(module, _llvm(), lints=lints)


def _require_type(name: str, value: object, *types: type) -> None:
    if not isinstance(value, types):
        raise Error(f"`{name}` takes {types[0].__name__}, not {type(value).__name__}")


def _require_positive(**numbers: float | None) -> None:
    for name, number in numbers.items():
        _require_type(name, number, int, float, NoneType)
        if number is not None and number <= 0:
            raise Error(f"`{name}` must be more than 0")


def _require_no_errors(module: Module, diagnostics: Sequence[Diagnostic]) -> None:
    errors = [finding_of(e, _name_of(module), module.source) for e in diagnostics if e.is_error]
    if errors:
        raise Error(str(errors[0]), errors)


def _transformation(given: "str | Transformation") -> "Transformation":
    from irls.transforms.base import Transformation
    from irls.transforms.registry import TRANSFORMATIONS

    _require_type("transformation", given, str, Transformation)
    if isinstance(given, str) and given not in TRANSFORMATIONS:
        raise Error(f"'{given}' is not a transformation. There are: {', '.join(TRANSFORMATIONS)}")
    return TRANSFORMATIONS[given] if isinstance(given, str) else given


def _query(
    module: Module, transformation: "Transformation", line: int | None, options: dict[str, Any]
) -> "Query":
    """`options` are those that all transformations share, and the transformation's own."""
    from irls.syntax.text import Span
    from irls.transforms.base import Query

    diagnostics, focus = _diagnose(module), None
    _require_type("at", line, int, NoneType)
    if line is not None:
        if not 1 <= line <= module.source.line_count:
            raise Error(f"{_name_of(module)} has no line {line}")
        start = module.source.line_start(line - 1)
        focus = Span(start, start + len(module.source.line_text(line - 1)))
    declared = transformation.own_options
    own_defaults = vars(declared()) if declared else {}
    defaults = vars(Options()) | own_defaults
    for name, value in options.items():
        if name not in defaults:
            raise Error(f"{transformation.name} has no option '{name}'")
        wanted = type(defaults[name])
        _require_type(name, value, wanted, _ALSO_TAKEN.get(wanted, wanted))
    own = {name: options.pop(name) for name in own_defaults.keys() & options.keys()}
    try:
        own_options = declared(**own) if declared else None
    except ValueError as error:
        raise Error(f"{transformation.name}: {error}") from None
    return Query(module, diagnostics, Options(**options), focus, own_options=own_options)
