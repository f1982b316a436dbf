"""The options that another package's transformation declares, as `--set` gives them."""

from collections.abc import Iterable
from dataclasses import asdict

from irls.transforms.base import Transformation

_SWITCH_VALUES = {"true": True, "false": False}


class OptionError(Exception):
    """The message is for the user."""


def defaults_of(transformation: Transformation) -> dict[str, object]:
    """By the names that `--set` takes, which have dashes."""
    defaults = asdict(transformation.own_options()) if transformation.own_options else {}
    return {name.replace("_", "-"): value for name, value in defaults.items()}


def read_own_options(transformation: Transformation, assignments: Iterable[str]) -> object:
    """Assignments to other transformations are passed over. Raises OptionError."""
    defaults, values = defaults_of(transformation), {}
    for assignment in assignments:
        target, equals, text = assignment.partition("=")
        name, _, option = target.partition(".")
        if name != transformation.name:
            continue
        if option not in defaults:
            known = ", ".join(defaults) or "none"
            raise OptionError(f"{name} has no option '{option}'. It has {known}")
        if not equals:
            raise OptionError(f"{target} needs a value, as in {target}=VALUE")
        values[option.replace("-", "_")] = _value_of(text, defaults[option], target)
    try:
        return transformation.own_options(**values) if transformation.own_options else None
    except ValueError as error:  # The dataclass may check its values in `__post_init__`.
        raise OptionError(f"{transformation.name}: {error}") from None


def _value_of(text: str, default: object, target: str) -> object:
    """It has the type of the default."""
    try:
        if isinstance(default, bool):
            return _SWITCH_VALUES[text.lower()]
        return type(default)(text) if isinstance(default, int | float) else text
    except (KeyError, ValueError):
        wanted = "true or false" if isinstance(default, bool) else f"a number such as {default}"
        raise OptionError(f"{target} takes {wanted}, not '{text}'") from None
