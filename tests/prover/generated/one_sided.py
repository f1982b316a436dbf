"""Puts each annotation that LLVM knows into one of two modules that are otherwise the same.

The names come from LLVM. The tables here add how to spell each, and where it can stand.
"""

from typing import NamedTuple

from tests.helpers.ir import embedded_llvm
from tests.prover.generated import llvm_names
from tests.prover.generated.templates import TYPES, filled, template_of

_GLOBALS = "variable", "declared", "indirect"
_LINKAGE = ["linkage", "callee-linkage", *(f"{each}-linkage" for each in _GLOBALS)]
_ADDRESS = ["address", "callee-address", *(f"{each}-address" for each in _GLOBALS)]
_FIELD, _VARIABLE_FIELD = ["field", "callee-field"], [f"{each}-field" for each in _GLOBALS]
_RESULTS = ["result", "call-result", "callee-result"]
_ATTRIBUTE_SITES = {
    "Fn": ["function", "accessing-function", "computing-function", "call", "callee"],
    "Param": ["parameter", "accessing-parameter", "argument", "callee-parameter"],
    "Ret": _RESULTS,
}
_ON_INSTRUCTION = [
    f"{e}-metadata" for e in ("load", "store", "call", "operation", "alloca", "branch")
]

#: What follows the name of an attribute, if anything does.
_ARGUMENTS = {
    **dict.fromkeys(["byval", "byref", "inalloca", "preallocated", "sret"], "(i8)"),
    **dict.fromkeys(["dereferenceable", "dereferenceable_or_null", "alignstack"], "(8)"),
    **dict.fromkeys(['"denormal-fp-math"', '"denormal-fp-math-f32"'], '="preserve-sign"'),
    "align": " 8",
    "allockind": '("alloc")',
    "allocsize": "(0)",
    "captures": "(none)",
    "elementtype": "(i16)",
    "initializes": "((0, 1))",
    "memory": "(none)",
    "nofpclass": "(nan)",
    "range": "(i8 0, 4)",
    "vscale_range": "(1, 2)",
}
#: A node for each kind of metadata that does not take an empty one.
_NODES = {
    **dict.fromkeys(["!align", "!dereferenceable", "!dereferenceable_or_null"], "!{i64 8}"),
    **dict.fromkeys(["!alias.scope", "!noalias"], "!{!5}"),
    **dict.fromkeys(["!associated", "!implicit.ref"], "!{ptr @anchor}"),
    **dict.fromkeys(["!nontemporal", "!kcfi_type", "!nofpclass"], "!{i32 1}"),
    "!DIAssignID": "!9",
    "!absolute_symbol": "!{i64 0, i64 256}",
    "!alloc_token": '!{!"int", i1 false}',
    "!annotation": '!{!"note"}',
    "!callee_type": '!{!{i64 0, !"f.generalized"}}',
    "!callees": "!{ptr @other}",
    "!callsite": "!{i64 1}",
    "!captures": '!{!"address"}',
    "!fpmath": "!{float 2.5}",
    "!llvm.access.group": "!7",
    "!llvm.loop": "!8",
    "!memprof": '!{!{!{i64 1}, !"cold"}}',
    "!noalias.addrspace": "!{i32 5, i32 6}",
    "!prof": '!{!"branch_weights", i32 1, i32 2}',
    "!range": "!{i8 0, i8 4}",
    "!tbaa": "!1",
    "!type": '!{i64 0, !"class"}',
}
_OF_AN_ADDRESS = "align", "dereferenceable", "dereferenceable_or_null", "nonnull", "noundef"
_ONLY_AT = {
    # These mean nothing at the other sites where LLVM lets them stand.
    **dict.fromkeys(["!nonnull", "!noundef", "!align", "!dereferenceable"], ("load-metadata",)),
    "!dereferenceable_or_null": ("load-metadata",),
    "!range": ("load-metadata", "call-metadata"),
    "!llvm.loop": ("loop-metadata",),
    "null_pointer_is_valid": ("function", "accessing-function"),
    # These are true of the bodies at the other sites.
    **dict.fromkeys(_OF_AN_ADDRESS, ("parameter", "argument", "callee-parameter", *_RESULTS)),
    **dict.fromkeys(["nounwind", "willreturn"], ("function", "call", "callee")),
    "memory": ("function", "accessing-function", "call", "callee"),
    # These need a site of their own.
    "elementtype": ("operand",),
    "naked": ("idle-function", "call", "callee"),
    "sret": ("idle-parameter", "argument"),
    "swifterror": ("idle-parameter",),
}
#: What both sides need, for LLVM to accept an annotation. It goes to the same site, or a named one.
_COMPANIONS = {"optnone": ("", "noinline"), "jumptable": ("address", "unnamed_addr")}

#: Each keyword's spellings, with their sites. Without a spelling, it is the keyword alone.
_KEYWORDS = {
    **{
        each: {each: _LINKAGE}
        for each in """dso_local dso_preemptable private internal linkonce linkonce_odr weak
        weak_odr dllimport dllexport common available_externally default hidden protected
        extern_weak external appending""".split()  # noqa: SIM905
    },
    **{each: {each: _ADDRESS} for each in ("unnamed_addr", "local_unnamed_addr")},
    **{each: {each: _ADDRESS} for each in ("thread_local", "externally_initialized")},
    **{e: {f"thread_local({e})": _ADDRESS} for e in ("localdynamic", "initialexec", "localexec")},
    **{
        each: {f", {each}": _VARIABLE_FIELD}
        for each in """no_sanitize_address no_sanitize_hwaddress sanitize_address_dyninit
        sanitize_memtag""".split()  # noqa: SIM905
    },
    **{
        name: {spelling: _FIELD, f", {spelling}": _VARIABLE_FIELD}
        for name, spelling in {
            "section": 'section "special"',
            "partition": 'partition "part"',
            "comdat": "comdat($group)",
            "code_model": 'code_model "large"',
            "gc": 'gc "shadow-stack"',
            "prefix": "prefix i8 1",
            "prologue": "prologue i8 1",
            "personality": "personality ptr @other",
        }.items()
    },
    **{
        each: {each: ["flag", "call-flag"]}
        for each in ("nnan", "ninf", "nsz", "arcp", "contract", "reassoc", "afn", "fast")
    },
    **{each: {each: ["assembly"]} for each in ("sideeffect", "inteldialect", "unwind")},
    "addrspace": {"addrspace(1)": ["address"]},
    "constant": {"constant [1 x i8] zeroinitializer": ["kind"]},
    "alias": {"alias i8, ptr @anchor": ["kind"]},
    "ifunc": {"ifunc void (), ptr @resolver": ["kind"]},
    "triple": {'target triple = "aarch64-unknown-linux"': ["module"]},
    "datalayout": {'target datalayout = "E"': ["module"]},
    "module": {'module asm "nop"': ["module"]},
}
#: The names that are not placed, under the reason.
_LEFT_OUT = {
    "it is part of another's spelling": "declare define global target asm",
    "it is a constant": "zeroinitializer undef poison null none",
    "it is part of an instruction, and no annotation": """
        to caller within from tail musttail notail volatile atomic unordered monotonic acquire
        release acq_rel seq_cst syncscope nuw nsw nusw exact disjoint inbounds nneg samesign inrange
    """,
    "it names the file, for messages": "source_filename",
    "only an intrinsic may have it, and LLVM says which do": "immarg",
}
#: The numbered conventions are spelt with a number, and this one with an argument.
_CONVENTIONS = {"cc": "cc 200", "riscv_vls_cc": "riscv_vls_cc(128)"}


class Placed(NamedTuple):
    name: str
    site: str
    #: Two modules that LLVM accepts.
    bare: str
    annotated: str


def names():
    left_out = " ".join(_LEFT_OUT.values()).split()
    known = {*llvm_names.attributes(), *llvm_names.metadata_kinds()}
    known |= {*llvm_names.calling_conventions(), *llvm_names.header_keywords(), *_KEYWORDS}
    return sorted(known.difference(left_out))


def placements(name):
    """Yield one for each site that can take the annotation."""
    for spelling, site in _spellings(name):
        where, companion = _COMPANIONS.get(name, ("", ""))
        both = {where or site: companion} if companion else {}
        one = both | {site: f"{both.get(site, '')} {spelling}"}
        for type_ in TYPES:
            texts = [filled(template_of(site), type_, each) for each in (both, one)]
            if all(embedded_llvm().verify(each).accepts for each in reversed(texts)):
                yield Placed(name, site, *texts)
                break


def _spellings(name):
    """Yield each spelling with each site at which it might stand."""
    for spelling, sites in _KEYWORDS.get(name, {}).items():
        yield from ((spelling, each) for each in sites)
    if kinds := llvm_names.attributes().get(name):
        spelling = name + _ARGUMENTS.get(name, '="true"' if name[0] == '"' else "")
        sites = [site for kind in kinds for site in _ATTRIBUTE_SITES[kind]]
        yield from ((spelling, each) for each in _ONLY_AT.get(name, sites))
    if name == "align":
        yield from (("align 8", each) for each in _FIELD)
        yield from ((", align 8", each) for each in _VARIABLE_FIELD)
    if name in llvm_names.calling_conventions():
        sites = "convention", "call-convention", "callee-convention", "idle-convention"
        yield from ((_CONVENTIONS.get(name, name), each) for each in sites)
    if name[0] == "!":
        attachment = f"{name} {_NODES.get(name, '!0')}"
        for site in _ONLY_AT.get(name, [*_ON_INSTRUCTION, *_VARIABLE_FIELD]):
            yield f", {attachment}", site
        if name not in _ONLY_AT:
            yield from ((attachment, each) for each in ("function-metadata", "callee-metadata"))
