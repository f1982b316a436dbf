"""Completion of pass names in a RUN line."""

import re

from irls.ide.completion.items import Completion, Sort
from irls.ir.module import Module
from irls.syntax.outline import Place
from irls.syntax.pass_names import ANALYSES, PASSES
from irls.syntax.pipelines import names_in, pipelines

_LEVELS = ("O0", "O1", "O2", "O3", "Os", "Oz")


def complete_pass(module: Module, offset: int) -> tuple[Place, list[Completion]] | None:
    """The word to replace, and what can stand there. None outside a pipeline."""
    entity, cursor, _ = module.source.place_at(offset)
    if "RUN:" not in entity.text and "DEFINE:" not in entity.text:
        return None
    found = (each for each, _ in pipelines(module.source) if each.entity is entity)
    pipeline = next((each for each in found if each.start <= cursor <= each.end), None)
    if pipeline is None:
        return None
    words = (each.place for each in names_in(pipeline))
    word = next((e for e in words if e.start <= cursor <= e.end), Place(entity, cursor, cursor))
    before = entity.text[pipeline.start : word.start]
    if before.count("<") == before.count(">"):
        names = PASSES
    elif re.search(r"(?:require|invalidate)<$", before):
        names = dict.fromkeys(ANALYSES, "analysis")
    elif re.search(r"(?:default|lto|lto-pre-link)<$", before):
        names = dict.fromkeys(_LEVELS, "level")
    else:
        opener = re.split(r"""[,('"]""", before)[-1]  # As in `print<`.
        names = {
            n[len(opener) : -1]: kind
            for n, kind in PASSES.items()
            if opener and n.startswith(opener)
        }
    return word, [Completion(name, Sort.FUNCTION, 0, kind) for name, kind in sorted(names.items())]
