import pytest

from irls.ir import instructions as kinds
from irls.ir.constants import Global, Integer, Null
from irls.ir.instructions import Combiner, FastMath, FloatPredicate, IntPredicate, Ordering
from irls.ir.module import Module
from irls.ir.opcodes import FAMILIES, TERMINATORS
from irls.ir.types import I1, I8, I32, I64, UNKNOWN, ArrayType
from irls.ir.values import Local
from tests.helpers.ir import ir
from tests.helpers.tools import corpus, read

HEADER = "define void @f(i32 %a, i32 %b, ptr %p, float %x, i1 %c) {\nentry:\n"


def function_of(body):
    return Module.of(f"{HEADER}{body}\none:\nret void\ntwo:\nret void\n}}").function("@f")


def test_every_opcode_has_one_class():
    classes = [each for each in vars(kinds).values() if "opcode" in getattr(each, "__dict__", ())]
    classes = [each for each in classes if issubclass(each, kinds.Instruction)]
    assert sorted(each.opcode for each in classes) == sorted(FAMILIES)
    assert {each.opcode for each in classes if issubclass(each, kinds.Terminator)} == TERMINATORS


@pytest.mark.parametrize(
    ("text", "kind", "fields"),
    [
        ("sub nsw i32 %a, %b", kinds.Sub, {"lhs": "%a", "rhs": "%b", "nsw": True, "nuw": False}),
        ("ashr exact i32 %a, 2", kinds.AShr, {"rhs": Integer(I32, 2), "exact": True}),
        ("or disjoint i32 %a, %b", kinds.Or, {"disjoint": True}),
        ("fmul nnan nsz float %x, %x", kinds.FMul, {"fast_math": FastMath.nnan | FastMath.nsz}),
        ("icmp samesign ult i32 %a, 1", kinds.ICmp, {"predicate": IntPredicate.ULT, "type": I1}),
        ("fcmp fast true float %x, %x", kinds.FCmp, {"predicate": FloatPredicate.TRUE}),
        ("zext nneg i32 %a to i64", kinds.ZExt, {"source": "%a", "type": I64, "nneg": True}),
        ("select i1 %c, i32 %a, i32 %b", kinds.Select, {"condition": "%c", "if_false": "%b"}),
        ("alloca i8, i32 %a, align 4", kinds.Alloca, {"allocated_type": I8, "count": "%a"}),
        ("load volatile i8, ptr %p", kinds.Load, {"is_volatile": True, "alignment": None}),
        (
            'store atomic i32 %a, ptr %p syncscope("x") release, align 4',
            kinds.Store,
            {"value": "%a", "address": "%p", "ordering": Ordering.RELEASE, "accessed_type": I32},
        ),
        (
            "cmpxchg weak ptr %p, i32 %a, i32 %b acq_rel monotonic",
            kinds.CmpXchg,
            {"expected": "%a", "value": "%b", "failure_ordering": Ordering.MONOTONIC},
        ),
        (
            "atomicrmw volatile and ptr %p, i32 1 seq_cst",
            kinds.AtomicRMW,
            {"combiner": Combiner.AND},
        ),
        (
            "getelementptr inbounds [4 x i8], ptr %p, i32 0, i32 %a",
            kinds.Gep,
            {"source_type": ArrayType(4, I8), "base": "%p", "nusw": True, "nuw": False},
        ),
        ("insertvalue { [2 x i32] } poison, i32 %a, 0, 1", kinds.InsertValue, {"indices": [0, 1]}),
        (
            "musttail call fast fastcc float @llvm.fabs.f32(float %x)",
            kinds.Call,
            {"intrinsic": "fabs.f32", "convention": "fastcc", "fast_math": FastMath.fast},
        ),
        ("call void %p()", kinds.Call, {"callee": "%p", "callee_name": None, "assembly": None}),
        ("br i1 %c, label %one, label %two", kinds.Br, {"if_true": "%one", "if_false": "%two"}),
        ("switch i32 %a, label %two [ i32 1, label %one ]", kinds.Switch, {"default": "%two"}),
        ("invoke void @g() to label %one unwind label %two", kinds.Invoke, {"unwind": "%two"}),
        (
            "landingpad { ptr, i32 } cleanup catch ptr null",
            kinds.LandingPad,
            {"clauses": (Null(),)},
        ),
        ("ret void", kinds.Ret, {"value": None}),
    ],
)
def test_fields(text, kind, fields):
    function = function_of(text)
    instruction = next(function.instructions)
    assert type(instruction) is kind
    named = function.body.values
    expected = {k: named[v] if str(v)[0] == "%" else v for k, v in fields.items()}
    assert {name: getattr(instruction, name) for name in fields} == expected


def test_a_call_tells_its_arguments_from_its_bundles():
    call = next(function_of('call void @g(i32 zeroext %a) [ "x"(ptr %p), "y"() ]').instructions)
    a, _, p, *_ = call.function.parameters
    assert (call.callee, call.arguments) == (Global("@g"), (a,))
    assert call.bundles == [("x", (p,)), ("y", ())]
    assert [list(use.attributes) for use in call.argument_uses] == [["zeroext"]]


def test_a_use_knows_its_role_where_one_value_has_two():
    function = function_of("store ptr %p, ptr %p")
    assert [use.is_address for use in function.parameters[2].uses] == [False, True]
    first, second = (use.place.start for use in function.parameters[2].uses)
    assert second - first == len("%p, ptr ")


def test_a_phi_leads_to_definitions_and_blocks():
    function = Module.of(
        ir("""
        define void @f() {
          br label %loop
        loop:
          %i = phi i8 [ 0, %0 ], [ %"next", %loop ]
          %next = add i8 %i, 1
          br label %loop
        }
    """)
    ).function("@f")
    entry, loop = function.blocks
    phi, add, _ = loop.instructions
    assert phi.incoming == [(Integer(I8, 0), entry), (add, loop)]
    assert add.lhs is phi


def test_a_function_with_errors_can_still_be_read():
    add, part, *_ = function_of("add i32 %gone, 1.5\n%v = extractvalue i32 %a, 3").instructions
    assert add.lhs == Local(I32, "%gone")
    assert (add.rhs.signed, str(add.rhs)) == (None, "1.5")
    assert part.type is UNKNOWN


@pytest.mark.parametrize("predicate", IntPredicate)
def test_predicates_negate_and_swap(predicate):
    def holds(predicate, a, b):
        a, b = (each % 256 for each in (a, b)) if predicate.is_unsigned else (a, b)
        truths = {"eq": a == b, "ne": a != b, "lt": a < b, "le": a <= b, "gt": a > b, "ge": a >= b}
        return truths[predicate[-2:]]

    for a, b in ((1, 1), (1, 2), (2, 1), (-1, 1), (1, -1)):
        assert holds(predicate.negated, a, b) != holds(predicate, a, b)
        assert holds(predicate.swapped, b, a) == holds(predicate, a, b)


def test_every_field_of_valid_ir_can_be_read():
    """And every constant in it is understood."""
    seen = set()
    for path in corpus("valid")[::3]:
        for function in Module.of(read(path)).definitions:
            for each in function.instructions:
                assert each.type, (path, each)
                vague = [v for v in each.operands if type(v).__name__ in ("Constant", "Local")]
                assert not vague, (path, each)
                if (shape := (type(each), each.statement.tree)) not in seen:
                    seen.add(shape)
                    for name in set(dir(each)) - {"opcode"}:
                        getattr(each, name)
    assert len({kind for kind, _ in seen}) > 50
