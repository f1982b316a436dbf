"""The table of library functions agrees with LLVM, and with the interpreter's models."""

import inspect
import re
from collections import Counter
from typing import NoReturn

import pytest

import irls.execute.library  # noqa: F401 (it registers the models)
from irls.analysis.libc.entry import Behaviour, CType, Kind, Trait
from irls.analysis.libc.table import ROWS, TABLE
from irls.analysis.library import is_known_to_llvm, library_type
from irls.execute.memory.objects import Pointer
from irls.execute.models import AnyPointer, Size, View, function_model
from irls.ir.module import Module
from tests.helpers.tools import optimized

LINUX = 'target triple = "x86_64-unknown-linux-gnu"\ntarget datalayout = "e-p:64:64"\n'
SIGNATURES = {name: entry.signature for name, entry in TABLE.items() if entry.signature}
KINDS = {
    **dict.fromkeys((Pointer, AnyPointer), Kind.POINTER),
    **dict.fromkeys((int, bool, Size), Kind.INTEGER),
    **dict.fromkeys((None, NoReturn), Kind.VOID),
    float: Kind.FLOAT,
}


def test_no_function_has_two_rows():
    counts = Counter(name for row in ROWS for name in row)
    assert [name for name, count in counts.items() if count > 1] == []


def test_each_position_names_a_parameter_of_the_right_kind():
    for name, signature in SIGNATURES.items():
        entry, kinds = TABLE[name], [each.kind for each in signature.parameters]
        integers = [each for each in (*entry.size, entry.alignment) if each is not None]
        assert all(kinds[index] is Kind.INTEGER for index in integers), name
        assert entry.frees is None or kinds[entry.frees] is Kind.POINTER, name
        assert entry.takes(CType.FORMAT) or not entry.traits & {Trait.PRINTS, Trait.SCANS}, name


def fits(annotation, type_):
    """An annotation such as `TypedValue` or `Datum` accepts any kind."""
    is_view = type(annotation) is type and issubclass(annotation, View)
    return KINDS.get(Pointer if is_view else annotation, type_.kind) is type_.kind


def disagreements(model, signature):
    own = inspect.signature(model)
    _, *parameters = own.parameters.values()
    fixed = [each for each in parameters if each.kind is not each.VAR_POSITIONAL]
    has_rest = len(fixed) < len(parameters)
    required = [each for each in fixed if each.default is each.empty]
    count = len(signature.parameters)
    if count < len(required) or (count > len(fixed) and not has_rest):
        yield f"takes {len(fixed)} arguments"
    if signature.is_variadic and not has_rest and len(fixed) == count:
        yield "takes no variable arguments"
    for parameter, type_ in zip(fixed, signature.parameters, strict=False):
        if not fits(parameter.annotation, type_):
            yield f"{parameter.name} is not {type_.value}"
    if not fits(own.return_annotation, signature.result):
        yield f"does not return {signature.result.value}"


def test_the_interpreters_models_have_the_tables_signatures():
    models = {name: model for name in SIGNATURES if (model := function_model(f"@{name}"))}
    assert {"malloc", "printf", "sinf", "_Znwm"} <= models.keys()
    found = {name: [*disagreements(model, SIGNATURES[name])] for name, model in models.items()}
    assert {name: each for name, each in found.items() if each} == {}


def test_a_model_that_disagrees_is_seen():
    def snprintf(machine, to: int, size: Size, text: Pointer) -> float: ...

    assert [*disagreements(snprintf, SIGNATURES["snprintf"])] == [
        "takes no variable arguments",
        "to is not ptr",
        "does not return int",
    ]


@pytest.fixture(scope="module")
def inferred():
    """Each C function as LLVM declares it once it has added what it knows, and its attributes."""
    empty = Module.of(LINUX)
    types = {name: library_type(f"@{name}", [], empty) for name in SIGNATURES}
    declarations = (
        f"declare {type_.result} @{name}{str(type_)[str(type_).index('(') :]}\n"
        for name, type_ in types.items()
        if type_
    )
    module = Module.of(optimized(LINUX + "".join(declarations), "inferattrs"))
    return {each.name[1:]: (each, module.expand(each.attributes)) for each in module.functions}


def test_llvm_knows_the_functions_that_the_table_says_it_knows(inferred):
    """LLVM infers attributes only where the signature is right, so this checks those too."""
    has_attributes = {name for name, (_, attributes) in inferred.items() if attributes}
    said = {name for name in inferred if Trait.UNKNOWN_TO_LLVM not in TABLE[name].traits}
    assert has_attributes - said == set()
    assert said - has_attributes == set()


def test_llvm_agrees_on_what_allocates_and_frees(inferred):
    for name, (function, attributes) in inferred.items():
        entry, text = TABLE[name], " ".join(map(str, attributes.values()))
        if sizes := re.search(r"allocsize\((.*?)\)", text):
            assert entry.size == tuple(map(int, sizes[1].split(","))), name
        if attributes:
            marked = {
                word: [i for i, each in enumerate(function.parameters) if word in each.attributes]
                for word in ("allocptr", "allocalign")
            }
            assert entry.frees == next(iter(marked["allocptr"]), None), name
            assert entry.alignment == next(iter(marked["allocalign"]), None), name
            assert (Trait.ALLOCATES in entry.traits) == (
                '"alloc-family"' in attributes and name != "free"
            ), name
    assert "allocsize" in inferred["calloc"][1]


def test_llvm_agrees_that_a_function_which_only_inspects_keeps_no_pointer(inferred):
    may_keep = {
        name
        for name, (function, attributes) in inferred.items()
        if attributes and TABLE[name].behaviour is Behaviour.INSPECTS
        for type_, parameter in zip(SIGNATURES[name].parameters, function.parameters, strict=True)
        if type_ in (CType.POINTER, CType.FORMAT) and not parameter.attributes.captures_nothing
    }
    assert may_keep == set()


@pytest.mark.parametrize(
    ("name", "is_known"),
    [
        *((name, True) for name in ("strlen", "acoshl", "fopen64", "fputc_unlocked", "_Znwm")),
        *((name, False) for name in ("rand", "statfs64", "poolfree", "use")),
    ],
)
def test_variants_of_a_name_are_known_to_llvm_as_the_name_is(name, is_known):
    assert is_known_to_llvm(name) is is_known
