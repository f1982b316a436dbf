import re
import sys
from contextlib import closing

import pytest

from irls.llvm.lookup import data_layout, describe_intrinsics
from irls.llvm.requests.intrinsics import DescribeIntrinsics, Intrinsic
from irls.llvm.requests.printing import Reprint
from irls.llvm.requests.reading import Verify
from irls.llvm.verdict import LLVMError
from irls.llvm.worker import start_worker
from irls.support.worker import CrashError
from tests.helpers.tools import need, run

BAD_LOAD = "define void @f() {\n  load i8, ptr null, !nonnull !{}\n  ret void\n}\n"
BAD_DEBUG_INFO = """
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = !{}
"""
TRIPLES = """
    x86_64-unknown-linux-gnu x86_64-pc-windows-msvc x86_64-w64-mingw32 x86_64-apple-macosx14.0
    x86_64-linux-gnux32 i686-pc-linux-gnu i686-pc-windows-msvc i386-apple-darwin aarch64-linux-gnu
    arm64-apple-ios aarch64_be-linux-gnu arm64_32-apple-watchos armv7-linux-gnueabihf
    thumbv7m-none-eabi riscv32 riscv64-unknown-linux-gnu powerpc64le-linux-gnu powerpc64-ibm-aix
    s390x-linux-gnu mips-linux-gnu mips64el-linux-gnuabi64 sparcv9 wasm32-unknown-unknown
    nvptx64-nvidia-cuda amdgcn-amd-amdhsa bpfel hexagon loongarch32 avr msp430 spirv64
"""


@pytest.fixture(scope="module")
def worker():
    with closing(start_worker()) as worker:
        yield worker


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("; dbg\n", [[]]),
        (BAD_LOAD, [["nonnull applies only to pointer types"]]),
        (BAD_DEBUG_INFO, [["invalid compile unit"], []]),
    ],
)
def test_a_second_verdict_follows_only_if_debug_info_may_be_to_blame(worker, text, expected):
    with worker.stream(Verify(text), seconds=60) as verdicts:
        assert [[each.message for each in verdict.errors] for verdict in verdicts] == expected


def test_only_valid_text_is_reprinted(worker):
    assert worker.ask(Reprint("@g = global  i8 255"), seconds=60).endswith("@g = global i8 -1\n")
    with pytest.raises(LLVMError, match="nonnull applies only"):
        worker.ask(Reprint(BAD_LOAD), seconds=60)


def test_the_attributes_of_intrinsics():
    barrier, copy, thread, old, bare = describe_intrinsics(
        [
            "declare void @llvm.amdgcn.s.barrier() cold",
            "declare void @llvm.memcpy.p0.p0.i64(ptr, ptr nonnull, i64, i1) #4",
            "declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()",
            "declare void @llvm.memset.p0i8.i64(i8*, i8, i64, i1)",
            "declare void @llvm.experimental.deoptimize.isVoid(...)",
        ]
    )
    plain = ("nocallback", "nofree", "nounwind", "willreturn")
    assert barrier == Intrinsic("llvm.amdgcn.s.barrier", ("convergent", *plain), (), ())
    assert copy == Intrinsic(
        "llvm.memcpy.p0.p0.i64",
        (*plain, "memory(argmem: readwrite)"),
        (),
        (
            ("noalias", "writeonly", "captures(none)"),
            ("noalias", "readonly", "captures(none)"),
            (),
            ("immarg",),
        ),
    )
    assert thread.result == ("noundef", "range(i32 0, 1024)")
    assert (old.name, old.function[-1]) == ("llvm.memset.p0.i64", "memory(argmem: write)")
    assert bare == Intrinsic("llvm.experimental.deoptimize.isVoid", (), (), ())


@pytest.mark.parametrize(
    "bad",
    [
        "",
        "nonsense",
        "declare void @f() nounwind",
        "declare void @llvm.nothing() nounwind",
        "declare i8 @llvm.trap(i32) nounwind",
        "declare void @llvm.trap() ; \udcff",
        "declare void @llvm.dbg.value(metadata, metadata, metadata)",
        "declare void @llvm.memcpy.p0.p0.i64(i8, i8, i8, i8, i8)",
    ],
)
def test_a_bad_declaration_spoils_no_other(bad):
    found = describe_intrinsics(["declare void @llvm.trap()", bad, "declare void @llvm.assume(i1)"])
    assert [each and each.name for each in found] == ["llvm.trap", None, "llvm.assume"]


@pytest.mark.parametrize("triple", TRIPLES.split())
def test_the_data_layout_is_the_one_that_opt_infers(triple):
    printed = run(need("opt-22"), "-S", stdin=f'target triple = "{triple}"').stdout
    assert data_layout(triple) == re.search('datalayout = "(.+)"', printed)[1]


@pytest.mark.parametrize(
    "triple", ["", "nonsense", "x86_64\0", "\udcff", "aarch64-unknown-linux-xcoff"]
)
def test_an_unknown_target_has_no_data_layout(triple):
    assert data_layout(triple) is None


def test_the_worker_imports_little_of_irls():
    modules = "irls.llvm.requests.reading, irls.llvm.requests.printing, irls.support.serving"
    loaded = run(sys.executable, "-c", f"import sys, {modules}; print(*sys.modules)").stdout.split()
    assert not {"dataclasses", "subprocess", "lark", "llvmlite", "irls.syntax"} & set(loaded)


def test_a_declaration_that_crashes_llvm_spoils_no_other(worker):
    fatal, good = "declare void @llvm.objectsize.i32()", "declare void @llvm.trap()"
    with pytest.raises(CrashError):
        worker.ask(DescribeIntrinsics((fatal,)), seconds=60)
    found = describe_intrinsics([good, fatal, good, fatal])
    assert [each and each.name for each in found] == ["llvm.trap", None, "llvm.trap", None]
