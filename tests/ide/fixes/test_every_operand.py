"""Every opcode with every type in every operand. LLVM must accept the line after each fix."""

from itertools import product

import pytest

from irls.ide.fixes import quick_fixes
from irls.ir.module import Module
from irls.ir.opcodes import FAMILIES, Family
from irls.syntax.text import Span, apply_edits
from irls.verify.diagnose import diagnose
from tests.helpers.fixes import fixes
from tests.helpers.ir import embedded_llvm
from tests.helpers.marks import slow

#: The parameters of the function under test, with their types.
VALUES = {
    "%c": "i1",
    "%i": "i32",
    "%l": "i64",
    "%f": "float",
    "%d": "double",
    "%p": "ptr",
    "%q": "ptr addrspace(1)",
    "%vc": "<2 x i1>",
    "%vi": "<2 x i32>",
    "%vw": "<4 x i32>",
    "%vf": "<2 x float>",
    "%vp": "<2 x ptr>",
    "%vs": "<vscale x 2 x i32>",
    "%s": "{ i32, ptr }",
}
CONSTANTS = ["8", "1.5", "null"]
OTHERS = [*CONSTANTS, "@g", "%slot", "%entry"]
TYPES = [*VALUES.values(), "i8", "half"]
CASTS = [opcode for opcode, family in FAMILIES.items() if family is Family.CAST]
BINARY = [
    opcode
    for opcode, family in FAMILIES.items()
    if family in (Family.INTEGER_BINARY, Family.FLOAT_BINARY)
]
#: `T` is a written type, `V` a value, and `W` a value of the type `T`.
COMMON = [
    *(f"%r = {opcode} T V, 8" for opcode in ("add", "icmp ult", "fcmp olt")),
    *("%r = sub nsw T V, W", "%r = fadd fast T W, V", "%r = zext T V to i64"),
    *("store i32 %i, T V", "%r = select T V, i32 %i, i32 1", "call void @takes(T V)", "ret T V"),
]
RARE = [
    *("%r = inttoptr T V to ptr", "%r = addrspacecast T V to ptr", "%r = ptrtoaddr T V to i32"),
    *(f"%r = {opcode} T V, W" for opcode in (*BINARY, "icmp eq", "fcmp une")),
    *(f"%r = {cast} T V to {to}" for cast in CASTS for to in ("i64", "<2 x float>")),
    *("%r = add T 8, V", "%r = mul T V, V", "%r = fneg T V", "%r = freeze T V"),
    *("%r = load i32, T V", "store T V, ptr %p", "store T V, i32 %i", "%r = alloca i8, T V"),
    *("store atomic T V, ptr %p seq_cst, align 8", "%r = va_arg T V, i32"),
    *(f"%r = atomicrmw {kind} ptr %p, T V seq_cst" for kind in ("add", "fadd", "xchg")),
    "%r = atomicrmw add T V, i32 1 seq_cst",
    "%r = cmpxchg T V, i32 1, i32 %i seq_cst seq_cst",
    "%r = cmpxchg ptr %p, T V, i32 %i seq_cst seq_cst",
    "%r = cmpxchg ptr %p, T W, T V seq_cst seq_cst",
    *("%r = getelementptr i8, T V, i64 1", "%r = getelementptr i8, ptr %p, T V"),
    *("%r = getelementptr i8, <2 x ptr> %vp, T V", "%r = getelementptr {i8}, ptr %p, i32 0, T V"),
    *("%r = select i1 %c, T V, T W", "%r = select i1 %c, i32 %i, T V"),
    *("%r = select <2 x i1> %vc, T V, T V", "%r = select nnan i1 %c, T V, T V"),
    "%r = select T V, <2 x i32> %vi, <2 x i32> %vi",
    *("%r = extractelement T V, i32 0", "%r = extractelement <2 x i32> %vi, T V"),
    *("%r = insertelement T V, i32 1, i32 0", "%r = insertelement <2 x i32> %vi, T V, i32 0"),
    "%r = insertelement <2 x i32> %vi, i32 1, T V",
    "%r = shufflevector T V, T W, <2 x i32> zeroinitializer",
    "%r = shufflevector <2 x i32> %vi, T V, <2 x i32> zeroinitializer",
    "%r = shufflevector <2 x i32> %vi, <2 x i32> %vi, T V",
    *("%r = extractvalue T V, 1", "%r = insertvalue T V, i32 1, 0"),
    *("%r = insertvalue { i32, ptr } %s, T V, 1", "%r = phi T [ V, %entry ]"),
    *("%r = phi nnan T [ V, %entry ]", "call void V(T W)", "call void (i64) @takes(T V)"),
    *("call void @prints(T V, T V)", "call void (ptr, ...) @prints(ptr %p, T V)"),
    *(
        "call void %p(i32 signext V)",
        "call void %p(ptr nonnull V)",
        "%r = call i32 @llvm.ctpop(T V)",
    ),
    *("br T V, label %last, label %last", "indirectbr T V, [label %last]", "resume T V"),
    *(
        "switch T V, label %last [ T 1, label %last ]",
        "switch i32 %i, label %last [ T V, label %last ]",
    ),
]


def module_with(line):
    parameters = ", ".join(f"{type_} {name}" for name, type_ in VALUES.items())
    is_terminator = line.startswith(("ret", "br", "switch", "indirectbr", "resume"))
    ending = "" if is_terminator else "  br label %last\n"
    return (
        "@g = global i32 0\ndeclare void @takes(i64)\ndeclare void @prints(ptr, ...)\n"
        f"declare i32 @llvm.ctpop(i32)\ndefine i32 @f({parameters}) personality ptr null {{\n"
        f"entry:\n  %slot = alloca i64\n  br label %next\nnext:\n  {line}\n{ending}"
        "last:\n  ret i32 0\n}\n"
    )


def lines_of(template):
    of_type = {type_: name for name, type_ in VALUES.items()}
    for type_, value in product(TYPES if "T" in template else [""], [*VALUES, *OTHERS]):
        line = template.replace("W", of_type.get(type_, "poison"))
        yield line.replace("T", type_).replace("V", value)


def errors(text):
    return [e for e in diagnose(Module.of(text), embedded_llvm(), lints=False) if e.is_error]


@pytest.mark.parametrize("template", [COMMON[0], *slow(*COMMON[1:], *RARE)])
def test_no_fix_brings_an_error(template):
    wrong = []
    for line in lines_of(template):
        text = module_with(line)
        module = Module.of(text)
        found = diagnose(module, None)
        start = text.index(line)
        focus = Span(start, start + len(line))
        before = [each.message for each in found]
        for fix, fault, _ in quick_fixes(focus, found, module):
            if fault.code == "integer-overflow":
                continue  # It only spells the constant as LLVM reads it.
            left = errors(apply_edits(text, fix.edits))
            # The fix for a warning, or for one wrong constant, leaves the line's other errors.
            if len(before) > 1 and (fault.place.text in ("1", *CONSTANTS) or not fault.is_error):
                left = [each for each in left if each.message not in before]
            wrong += [f"{line}: {fix.title}: {each.message}" for each in left]
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("template", [each for each in COMMON if "= f" not in each])
def test_a_pointer_where_an_integer_is_written_has_a_fix(template):
    line = template.replace("W", "%i").replace("T", "i32").replace("V", "%p")
    assert fixes(module_with(line))
