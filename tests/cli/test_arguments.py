"""The table of commands: the grammar, the help, and options that a command does not use."""

import re
from importlib import import_module
from inspect import signature

import pytest

from irls.cli.arguments import parse
from irls.cli.commands import COMMANDS, Command
from irls.cli.status import UsageError
from irls.settings.options import OPTIONS, Settings
from irls.settings.values import At
from tests.helpers.tools import SAMPLES, irls

FOLD = SAMPLES / "fold-phi.ll"
RUN = Command("--run", "Run", "Run it", "", ("ignore",), paths="FILE", passes_arguments=True)
each_command = pytest.mark.parametrize("command", COMMANDS, ids=lambda each: each.flag)


def test_options_and_paths_come_in_any_order():
    words = "a.ll --check-function f* --apply=x,y --at 3-5 b.ll --check-function g -o c.ll"
    invocation = parse(words.split())
    assert (invocation.command.flag, invocation.operand) == ("--apply", "x,y")
    assert invocation.paths == ["a.ll", "b.ll"]
    assert invocation.settings == Settings(
        check_functions=("f*", "g"), at=At(3, None, 5), output="c.ll"
    )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--check --list a.ll", "--list: not allowed with argument --check"),
        ("--apply x --diff -o b a.ll", "-o: not allowed with argument --diff"),
        ("--check --jobs 0 a.ll", "'0' is not a positive number"),
        ("--check --format xml a.ll", "'xml' is not one of text, json, sarif, github"),
        ("--check --stri a.ll", "unrecognized arguments: --stri"),
        ("--list --format sarif a.ll", "--format sarif is only for --check"),
        ("--cfg f --in-place a.ll", "takes no --in-place"),
        ("--version a.ll", "what should be done with a.ll?"),
    ],
)
def test_what_is_refused(words, message):
    done = irls(*words.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_every_option_has_a_command():
    assert {name for each in COMMANDS for name in each.options} == set(OPTIONS)


@each_command
def test_its_module_runs_it(command):
    parameters = list(signature(import_module(command.module).run).parameters)
    assert parameters == ["invocation", "verifier"][: 1 + command.needs_verifier]


def test_the_help_is_one_screen_grouped_by_job():
    done = irls("--help")
    lines = done.stdout.splitlines()
    assert (done.returncode, done.stderr) == (0, "")
    assert len(lines) <= 24
    assert max(map(len, lines)) <= 80
    assert re.search(r"^Transform +--list .*\n +--apply NAME", done.stdout, re.M)
    assert all(each.flag in done.stdout for each in COMMANDS)
    assert irls("-h").stdout == done.stdout


@each_command
def test_a_command_has_help_with_just_its_options(command):
    done = irls(command.flag, "--help")
    assert (done.returncode, done.stderr) == (0, "")
    assert command.help in done.stdout
    listed = re.findall(r"^  (-[\w-]+)", done.stdout, re.M)
    assert listed == [OPTIONS[name].flag for name in command.options]
    assert max(map(len, done.stdout.splitlines())) <= 80


@pytest.mark.parametrize(
    ("command", "unused"),
    [
        (["--check", SAMPLES / "errors.ll"], ["--at", "999"]),
        (["--list", FOLD], ["--strict"]),
        (["--apply", "fold-phi", FOLD], ["--format", "json"]),
        (["--cfg", "pick", FOLD], ["--diff"]),
        (["--passes", "sroa", FOLD], ["--whole-program"]),
        (["--explain", "fold-phi"], ["--llvm", "no-such-program"]),
        (["--runtime"], ["--format", "sarif"]),
        (["--version"], ["--jobs", "2"]),
        (["--stdio"], ["--no-llvm"]),
    ],
)
def test_an_unused_option_is_an_error(command, unused):
    done = irls(*command, *unused)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr == f"irls: {command[0]} does not use {unused[0]}\n"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--explain", "syntax", "a.ll"], "--explain takes no path"),
        (["--check", "--diff", "a.ll"], "--check does not use --diff without --fix"),
        (["--run", "--strict", "a.ll"], "--run does not use --strict"),
        (
            ["--check", "a.ll", "--ignore=syntax,undefnied"],
            "--ignore 'undefnied' is not a diagnostic code. Did you mean 'undefined'?",
        ),
        (
            ["--apply", "renumber", "a.ll", "--ignore=\x1b"],
            r"--ignore '\x1b' is not a diagnostic code",
        ),
    ],
)
def test_a_slip_in_a_script_is_an_error(words, message):
    with pytest.raises(UsageError) as raised:
        parse(words)
    assert str(raised.value) == message


def test_the_words_after_two_dashes_are_paths_or_a_programs_own():
    assert parse(["--check", "a.ll", "--", "b.ll"]).paths == ["a.ll", "b.ll"]
    invocation = parse(["--run", "a.ll", "--", "--help", "--", "--check"], [RUN])
    assert (invocation.paths, invocation.arguments) == (["a.ll"], ["--help", "--", "--check"])
