"""The settings for one file: the defaults, then its project's, then what the user has given."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from irls.settings.options import OPTIONS, Settings
from irls.settings.project import Project


class Layered(NamedTuple):
    settings: Settings
    #: Tells the user of programs that were passed over for want of trust.
    notice: str | None = None


def settings_for(
    path: str,
    project: Project | None,
    given: Mapping[str, Any],
    wanted: Collection[str] = OPTIONS,
    trusted: Iterable[str] = (),
) -> Layered:
    """The project is asked only for the `wanted` options."""
    if project is None:
        return Layered(Settings(**given))
    from irls.settings.trust import is_trusted

    programs = {k: v for k, v in project.programs.items() if k in wanted and k not in given}
    notice = None
    if programs and not is_trusted(project.folder, trusted):
        notice = (
            f"{project.file} names programs ({', '.join(programs)}), which are passed over "
            f"until you trust its folder: irls --trust {project.folder}"
        )
        programs = {}
    values = {name: value for name, value in project.values.items() if name in wanted}
    settings = Settings(**{**values, **programs, **given})
    return Layered(replace(settings, ignore=settings.ignore + project.ignored_in(path)), notice)
