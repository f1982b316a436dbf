"""The `filecheck` package, for a machine without LLVM's FileCheck, and reporting as that does."""

import re
import sys
from difflib import get_close_matches

from filecheck.compiler import compile_uops
from filecheck.error import CheckError, ErrorOnMatch, ParseError
from filecheck.finput import FInput
from filecheck.matcher import Matcher
from filecheck.ops import CheckOp
from filecheck.options import parse_argv_options
from filecheck.parser import Parser

from irls.lit.programs import give_up

_WITHOUT_EFFECT = re.compile(r"--?(?:allow-unused-prefixes|dump-input|vv?$|color)")
_NEEDS_REAL = "needs LLVM's FileCheck: the filecheck package lacks it"


class _Matcher(Matcher):
    #: The check that it has got to.
    current: CheckOp | None = None

    def _pre_check(self, op: CheckOp) -> None:
        self.current = op
        super()._pre_check(op)

    def nearest_line(self) -> int:
        """From 1."""
        done = self.file.content.count("\n", 0, self.file.range.start)
        rest = self.file.content[self.file.range.start : self.file.range.end].split("\n")
        if self.current is None or self.current.name in ("SAME", "NEXT"):
            return (
                done
                + 1
                + (self.current is not None and self.current.name == "NEXT" and not rest[0])
            )
        wanted = re.sub(r"\[\[.*?\]\]|\{\{.*?\}\}", "", self.current.arg)
        return done + 1 + rest.index(get_close_matches(wanted, rest, n=1, cutoff=0)[0])

    def match_immediately(self, op: CheckOp) -> None:
        """The package takes the last match in a line, which leaves `[[LABEL:.*]]:` empty."""
        pattern, captures = compile_uops(op, self.ctx.live_variables, self.opts)
        leftmost = re.compile(
            pattern.pattern.replace(r"\n?[^\n]*", r"\n?[^\n]*?", 1), pattern.flags
        )
        if (match := self.file.match(leftmost)) is None:
            raise CheckError(f"{op.check_name}: expected string not found in input", op)
        self.file.move_to(match.end())
        self.capture_results(match, captures, op)


def main() -> None:
    words = [each for each in sys.argv if not _WITHOUT_EFFECT.match(each)]
    try:
        options = parse_argv_options(words.copy())
    except RuntimeError as error:
        unknown = re.search(r"'(-[-\w]+)", str(error))
        give_up(f"{unknown[1] if unknown else 'this command line'} {_NEEDS_REAL}")
    given = FInput.from_opts(options)
    try:
        list(Parser.from_opts(options))
        matcher = _Matcher(options, given, Parser.from_opts(options))
        status = matcher.run()
    except ParseError as error:
        give_up(f"line {error.line_no} {_NEEDS_REAL} ({error.message})")
    except (NotImplementedError, ValueError, CheckError, ErrorOnMatch) as error:
        give_up(f"a check {_NEEDS_REAL} ({error})")
    if status:
        print(
            f"<stdin>:{matcher.nearest_line()}:1: note: possible intended match here",
            file=sys.stderr,
        )
        lines = (f"{number}: {line} " for number, line in enumerate(given.content.splitlines(), 1))
        print("<<<<<<", *lines, ">>>>>>", sep="\n", file=sys.stderr)
    sys.exit(status)
