"""`irls --help`, and `irls --COMMAND --help`."""

from textwrap import fill

from irls.cli.commands import COMMANDS, USAGE, Command
from irls.settings.declaration import Option
from irls.settings.options import OPTIONS

_WIDTH = 80
_PATHS = "A path is a .ll or .bc file, a folder, or - for standard input."
_CLOSING = """\
irls COMMAND --help shows a command's options and the paths that it takes.
Exit status: 0 done; 1 errors or a refusal; 2 wrong usage; 3 a bug in irls."""


def help_for(command: Command | None) -> str:
    return "\n\n".join(filter(None, _details(command) if command else _overview()))


def meaning_of(option: Option) -> str:
    """As a flag, in Markdown."""
    return option.about.help + (" Repeat it for more." if option.is_list else "")


def _overview() -> list[str]:
    jobs = list(dict.fromkeys(each.job for each in COMMANDS))
    width = max(map(len, jobs))
    rows = []
    for job in jobs:
        for index, each in enumerate(each for each in COMMANDS if each.job == job):
            rows.append((f"{'' if index else job:{width}}  {each.flag} {each.operand}", each.help))
    purpose = "Check and transform LLVM IR, or serve it to an editor."
    return [f"usage: {USAGE}\n{purpose}", _columns(rows), _CLOSING]


def _details(command: Command) -> list[str]:
    options = [OPTIONS[name] for name in command.options]
    rows = [(f"  {each.usage}", meaning_of(each).replace("`", "")) for each in options]
    usage = f"usage: irls {'[OPTION...] ' if options else ''}{command.usage}\n{command.help}."
    return [usage, _columns(rows), _PATHS if command.paths == "PATH..." else ""]


def _columns(rows: list[tuple[str, str]]) -> str:
    width = max((len(left) + 2 for left, _ in rows), default=0)
    return "\n".join(
        fill(right, _WIDTH, initial_indent=left.ljust(width), subsequent_indent=" " * width)
        for left, right in rows
    )
