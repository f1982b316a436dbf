from dataclasses import dataclass, replace
from typing import Annotated

import pytest

from irls.settings.declaration import About, options_of
from irls.settings.editor import EXTENSION_OPTIONS, SERVER_OPTIONS, read_section, schema_of
from irls.settings.options import OPTIONS, Options, Settings
from irls.settings.values import read_positive

RELEASED = {
    "llvm": "llvm-as-23",
    "opt": "opt-23",
    "ignore": ["undefined"],
    "aggregateArgs": True,
    "checkFunctions": ["my_*"],
    "wholeProgram": True,
}


@pytest.mark.parametrize("section", [RELEASED, {"irls": RELEASED}])
def test_an_editor_sets_them_under_their_keys(section):
    assert Settings(**read_section(section)) == Settings(
        llvm="llvm-as-23",
        opt="opt-23",
        ignore=("undefined",),
        aggregate_args=True,
        check_functions=("my_*",),
        whole_program=True,
    )


@pytest.mark.parametrize(
    "section",
    [
        None,
        ["llvm"],
        {"irls": None},
        {"llvm": "", "opt": 3, "ignore": "undefined", "aggregateArgs": 1, "wholeProgram": "true"},
        {"strict": True, "output": "a.ll", "aggregate_args": True, "path": "irls", "": True},
    ],
)
def test_what_is_empty_wrong_or_not_for_editors_is_not_set(section):
    assert read_section(section) == {}


def test_one_source_is_laid_over_another():
    below = Settings(llvm="llvm-as-23", whole_program=True, aggregate_args=True)
    above = read_section({"llvm": "", "wholeProgram": False})
    assert replace(below, **above) == Settings(llvm="llvm-as-23", aggregate_args=True)


def test_transformations_see_only_their_own():
    assert vars(Options(whole_program=True)) == {
        "aggregate_args": False,
        "check_functions": (),
        "whole_program": True,
        "assignments": (),
    }


def test_no_flag_or_key_is_declared_twice():
    flags = [each.flag for each in OPTIONS.values()]
    keys = [each.about.editor for each in (*SERVER_OPTIONS, *EXTENSION_OPTIONS)]
    assert (len(set(flags)), len(set(keys))) == (len(flags), len(keys))


def test_the_defaults_that_an_editor_sends_change_nothing():
    defaults = {each.about.editor: schema_of(each)["default"] for each in SERVER_OPTIONS}
    assert Settings(**read_section(defaults)) == Settings()


@dataclass(frozen=True)
class More:
    max_steps: Annotated[int, About("Stop.", "N", editor="maxSteps", parse=read_positive)] = 9
    style: Annotated[str, About("Syntax.", editor="style", choices=("att", "intel"))] = "att"


def test_one_declaration_gives_the_flag_the_schema_and_the_reading():
    steps, style = more = options_of(More).values()
    assert (steps.usage, style.usage) == ("--max-steps N", "--style att|intel")
    assert schema_of(steps) == {"type": "integer", "default": 9}
    assert schema_of(style) == {"type": "string", "enum": ["att", "intel"], "default": "att"}
    good = {"maxSteps": 5, "style": "intel"}
    assert read_section(good, more) == {"max_steps": 5, "style": "intel"}
    for wrong in (0, True, "5", 1.5):
        assert read_section({"maxSteps": wrong, "style": "other"}, more) == {}
