"""How an option is declared: as a dataclass field, with an `About` in its annotation."""

from collections.abc import Callable, Iterable
from dataclasses import fields
from typing import Any, NamedTuple, get_args, get_origin


class About(NamedTuple):
    """What a field's name, type and default leave unsaid."""

    #: A sentence of Markdown that is true of the flag and of the editor's setting alike.
    help: str
    #: What the help calls its value.
    metavar: str = ""
    #: Its key under `irls` in an editor's settings, if editors have it.
    editor: str = ""
    #: Its flag, if that is not its name with dashes.
    flag: str = ""
    #: Reads one value from text, or raises ValueError with a message for the user.
    parse: Callable[[str], object] = str
    choices: tuple[str, ...] = ()
    #: Whether irls runs what it names, so that it may come only from a trusted place.
    is_program: bool = False
    #: Options that give the same word here cannot be used together.
    one_of: str = ""
    #: Whether it says what one run is to do, so that a project cannot set it.
    is_per_run: bool = False
    #: For a list: whether one value may hold several, between commas.
    takes_commas: bool = False


class Option(NamedTuple):
    name: str
    type: Any
    default: object
    about: About

    @property
    def flag(self) -> str:
        return self.about.flag or f"--{self.name.replace('_', '-')}"

    @property
    def is_switch(self) -> bool:
        return self.type is bool

    @property
    def is_list(self) -> bool:
        return get_origin(self.type) is tuple

    @property
    def is_number(self) -> bool:
        return self.type in (int, int | None, float | None)

    @property
    def usage(self) -> str:
        return f"{self.flag} {'|'.join(self.about.choices) or self.about.metavar}".rstrip()

    def parse(self, text: str) -> object:
        """One value, or one item of a list. Raises ValueError with a message for the user."""
        if self.about.choices and text not in self.about.choices:
            raise ValueError(f"{text!r} is not one of {', '.join(self.about.choices)}")
        return self.about.parse(text)

    def items(self, texts: Iterable[str]) -> tuple[object, ...]:
        """The value of a list."""
        pieces = (
            (each for text in texts for each in text.split(","))
            if self.about.takes_commas
            else texts
        )
        return tuple(self.parse(each.strip(" ")) for each in pieces)


def options_of(declarations: Any) -> dict[str, Option]:
    """The options that a dataclass declares, by name."""
    found = {}
    for each in fields(declarations):
        value_type, about = get_args(each.type)
        found[each.name] = Option(each.name, value_type, each.default, about)
    return found
