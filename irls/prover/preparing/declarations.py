"""Gives the source's declarations of library functions the attributes that they have anyway."""

from contextlib import suppress
from functools import cache

from irls.ir.attributes import Attributes
from irls.ir.function import Function
from irls.ir.module import Module
from irls.llvm.requests.library_functions import InferAttributes
from irls.llvm.verdict import LLVMError
from irls.llvm.worker import has_embedded_llvm, shared_worker, time_limit
from irls.prover.pairs import Subject
from irls.support.process import NoAnswerError
from irls.syntax.text import Edit


def with_library_attributes(source: Subject, target: Subject) -> Subject:
    """Only the declarations that the target spells differently are looked up."""
    function, module = source
    if module is target.module or not has_embedded_llvm():
        return source
    if any(each.startswith('"no-builtin') for each in module.expand(function.attributes)):
        return source
    calls = [each for each in function.calls if not each.intrinsic]
    barred = {e.callee_name for e in calls if "nobuiltin" in module.call_attributes(e)}
    for name in {each.callee_name for each in calls} - barred:
        old, new = module.function(name), target.module.function(name)
        if (
            old
            and new
            and not old.is_definition
            and _spelt(old, module) != _spelt(new, target.module)
        ):
            with suppress(NoAnswerError, LLVMError):
                text = _inferred(
                    _spelt(old, module), old.name, module.triple, module.layout.description
                )
                start = module.source.start_of(old.entity)
                module, _ = module.edited(Edit(start, start + len(old.entity.text), f"{text}\n"))
    return source if module is source.module else Subject(function, module)


@cache
def _inferred(declaration: str, name: str, triple: str | None, layout: str) -> str:
    lines = [f'target triple = "{triple or ""}"', f'target datalayout = "{layout}"', declaration]
    text = "\n".join([*lines, f'@"keeps it" = global ptr {name}\n'])
    module = Module.of(shared_worker().ask(InferAttributes(text), seconds=time_limit(len(text))))
    found = module.function(name)
    assert found
    return _spelt(found, module)


def _spelt(declaration: Function, module: Module) -> str:
    """On one line, with its groups of attributes written out."""

    def expanded(token: str) -> str:
        if token[0] != "#":
            return token
        return " ".join(map(str, module.expand(Attributes.of(token)).values()))

    return " ".join(map(expanded, declaration.statement.tokens))
