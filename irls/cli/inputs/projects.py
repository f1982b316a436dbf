"""What each file's `irls.toml` means for a command."""

import os
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from irls.cli.commands import Invocation
from irls.cli.status import UsageError, tell
from irls.settings.layers import settings_for
from irls.settings.options import Settings
from irls.settings.project import Project, project_of, unknown_codes


def settings_of(invocation: Invocation, path: str) -> Settings:
    """Standard input belongs to the current folder. Raises UsageError."""
    wanted = invocation.command.options
    project = _sound_project_in(_folder_of(path)) if wanted else None
    settings, notice = settings_for(path, project, invocation.given, wanted)
    if notice:
        _tell_once(notice)
    if settings.format in ("sarif", "github") and invocation.command.flag != "--check":
        return replace(settings, format="text")
    return settings


def included(paths: Iterator[str]) -> Iterator[str]:
    """For the files that were found in a folder. One that the user names is never excluded."""
    for path in paths:
        if not ((project := _sound_project_in(_folder_of(path))) and project.excludes(path)):
            yield path


def _folder_of(path: str) -> str:
    return path if os.path.isdir(path) else os.path.dirname(path)


@cache
def _sound_project_in(folder: str) -> Project | None:
    if project := project_of(folder):
        from irls.verify.codes import CODES

        if mistakes := sorted([*project.mistakes, *unknown_codes(project, CODES)]):
            name = min(project.file, os.path.relpath(project.file), key=len)
            lines = (f"{name}:{line}: {message}" for line, message in mistakes)
            raise UsageError("\nirls: ".join(lines))
    return project


@cache
def _tell_once(notice: str) -> None:
    tell(f"irls: {notice}")
