"""Forty faults of different kinds in forty functions of one real module, found in one run."""

import re

import pytest

from irls.ir.module import Module
from irls.verify.diagnose import diagnose
from tests.helpers.ir import embedded_llvm
from tests.helpers.tools import clang_ir

FORK = "br i1 true, label %l, label %r; l:; %v = add i8 1, 2; br label %j; r:; br label %j; j:; "

# `>` marks the line to blame where a fault takes several.
OURS = [
    "%v = add i32 1 2",
    "%v = ad i32 1, 2",
    "%v = add int 1, 2",
    "%v = call i32 @abs(i32 1",
    "%v = add i32 %missing, 2",
    "call void @missing()",
    "%v = alloca %missing",
    "%v = alloca i8, !a !99999999",
    ">br label %missing; next:",
    "%v = add i8 1, 2; >%v = add i8 3, 4",
    "%99999 = add i8 1, 2; >%99998 = add i8 1, 2; ret void; last:",
    "%v = add i8 1, 2; >%w = add i16 %v, 2",
    "%v = fmul i32 1, 2",
    "%v = trunc i8 1 to i16",
    "%v = icmp less i8 1, 2",
    "store float 1, ptr null",
    "%v = fence seq_cst",
    ">br i8 1, label %next, label %next; next:",
    ">ret i77 0; next:",
    ">%v = add i8 1, 2; next:",
    FORK + ">%w = add i8 %v, 1",
    FORK + ">%w = phi i8 [ 1, %l ]",
    FORK + "%u = add i8 1, 1; >%w = phi i8 [ 1, %l ], [ 2, %r ]",
    "%v = add i8 %v, 1",
    "%v = atomicrmw fadd ptr null, i8 1 seq_cst",
    "%v = extractvalue { i8 } undef, 3",
    "%v = bitcast i8 1 to i16",
    "%v = getelementptr { i8 }, ptr null, i32 0, i32 5",
]
ONLY_LLVM = [
    "%v = load i8, ptr null, align 3",
    "%v = add exact i8 1, 2",
    "fence monotonic",
    "%v = load atomic i8, ptr null release, align 1",
    "%v = load i8, ptr null, !nonnull !{}",
    "%v = load i8, ptr null, !range !{i8 1, i8 1}",
    "%v = call i8 @llvm.bswap.i8(i8 1)",
    "%u = add i32 1, 2; >%v = call ptr @llvm.frameaddress.p0(i32 %u)",
    "%v = load atomic i3, ptr null acquire, align 1",
    "call void null(ptr zeroext null)",
    ">switch i8 0, label %next [ i8 1, label %next i8 1, label %next ]; next:",
    "%v = add i8 1, 2, !fpmath !{float 1.0}",
]


@pytest.mark.slow
def test_each_is_reported_on_its_line_and_nothing_else():
    faults = [*OURS, *ONLY_LLVM]
    assert len(faults) == 40
    text = clang_ir("images.c", "-O0", "-g")
    returns = list(re.finditer(r"^  ret void.*\n\}", text, re.M))[:40]
    assert len(returns) == 40
    for at, fault in reversed(
        list(zip(returns, faults[::3] + faults[1::3] + faults[2::3], strict=True))
    ):
        planted = (fault if ">" in fault else f">{fault}").replace("; ", "\n")
        text = f"{text[: at.start()]}{planted}\n{text[at.start() :]}"
    expected = [number for number, line in enumerate(text.split("\n")) if line.startswith(">")]

    module = Module.of(text.replace("\n>", "\n"))
    found = diagnose(module, embedded_llvm())
    assert [module.source.position_of(each.place).line for each in found] == expected
    assert sum(each.code.startswith("llvm-") for each in found) == len(ONLY_LLVM)
