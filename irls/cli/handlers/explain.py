"""`irls --explain`."""

import difflib
import textwrap
from collections.abc import Iterable

from irls.cli.commands import Invocation
from irls.cli.status import Status, UsageError
from irls.execute.explanations import EXPLANATIONS
from irls.execute.faults import Code
from irls.transforms.own_options import defaults_of
from irls.transforms.registry import TRANSFORMATIONS
from irls.verify.codes import CODES


def run(invocation: Invocation) -> Status:
    name = invocation.operand
    if transformation := TRANSFORMATIONS.get(name):
        print(f"{name}: {transformation.documentation}".rstrip())
        for option, default in defaults_of(transformation).items():
            shown = str(default).lower() if isinstance(default, bool) else default
            print(f"--set {name}.{option}=VALUE (the default is {shown})")
    elif code := CODES.get(name):
        print(textwrap.fill(f"{name}: {code.explanation}", 100))
        if code.example:
            print(f"\nExample:\n\n{textwrap.indent(code.example, '    ')}".rstrip())
        if name in EXPLANATIONS:
            print(f"\n{_reason_to_stop(name)}")
    elif name in EXPLANATIONS:
        print(_reason_to_stop(name))
    else:
        raise unknown_name(
            name,
            "a transformation or a diagnostic code",
            dict.fromkeys([*TRANSFORMATIONS, *CODES, *map(str, EXPLANATIONS)]),
        )
    return Status.OK


def _reason_to_stop(name: str) -> str:
    return textwrap.fill(f"{name}: A reason for `--run` to stop. {EXPLANATIONS[Code(name)]}", 100)


def unknown_name(name: str, what: str, known: Iterable[str]) -> UsageError:
    close = difflib.get_close_matches(name, list(known), n=1)
    advice = f"Did you mean '{close[0]}'?" if close else f"There are: {', '.join(known)}."
    return UsageError(f"'{name}' is not {what}. {advice}")
