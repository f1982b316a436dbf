"""The settings under `irls`."""

from dataclasses import dataclass, field
from typing import Any

from irls.transforms.base import Options


@dataclass(frozen=True)
class Settings:
    #: An `llvm-as` to judge with, in place of the embedded LLVM.
    llvm: str | None = None
    #: An `opt` to preview passes with, which takes any pipeline.
    opt: str | None = None
    ignore: frozenset[str] = frozenset()
    options: Options = field(default_factory=Options)

    @classmethod
    def read(cls, section: Any) -> "Settings":
        """A value of the wrong type counts as not set."""
        given = section if isinstance(section, dict) else {}
        given = given["irls"] if isinstance(given.get("irls"), dict) else given

        def text(key: str) -> str | None:
            return given[key] or None if isinstance(given.get(key), str) else None

        def texts(key: str) -> tuple[str, ...]:
            return tuple(map(str, given[key])) if isinstance(given.get(key), list) else ()

        options = Options(
            aggregate_args=given.get("aggregateArgs") is True,
            check_functions=texts("checkFunctions"),
            whole_program=given.get("wholeProgram") is True,
        )
        return cls(
            llvm=text("llvm"), opt=text("opt"), ignore=frozenset(texts("ignore")), options=options
        )
