"""The diagnostic codes. Users script against them, so a code is never renamed or reused."""

from textwrap import dedent
from typing import NamedTuple


class Code(NamedTuple):
    explanation: str
    #: A module that draws this diagnostic and no other. The tests check that it does.
    example: str


def _code(explanation: str, example: str = "") -> Code:
    return Code(" ".join(explanation.split()), dedent(example).lstrip("\n"))


CODES = {
    "syntax": _code(
        "The statement is not well formed. irls reads on from the next one.",
        """
        define i32 @f(i32 %a) {
          %x = add i32 %a 1
          ret i32 %x
        }
        """,
    ),
    "undefined": _code(
        "A value, label, global, type, comdat or metadata node is used and never defined.",
        """
        define i32 @f(i32 %count) {
          ret i32 %cuont
        }
        """,
    ),
    "redefinition": _code(
        "A name is defined twice. Values and labels of a function share one name space.",
        """
        define i32 @f(i32 %x) {
          %x = add i32 1, 2
          ret i32 %x
        }
        """,
    ),
    "numbering": _code(
        """Unnamed values and blocks must be numbered in rising order. Unnamed parameters, an entry
        block without a label and a result that is not assigned each take a number too.""",
        """
        define i32 @f(i32) {
          %1 = add i32 %0, 1   ; the entry block is %1
          ret i32 %1
        }
        """,
    ),
    "type": _code(
        "An operand's type is not the one that its definition has or that the instruction needs.",
        """
        define i64 @f(i32 %a) {
          %x = add i64 %a, 1
          ret i64 %x
        }
        """,
    ),
    "return-type": _code(
        "A `ret` does not return the type that the function's header states.",
        """
        define i32 @f() {
          ret void
        }
        """,
    ),
    "terminator": _code(
        """Each block must end in a terminator such as `br` or `ret`: control does not fall through
        to the next label. Nothing may branch to the entry block.""",
        """
        define void @f() {
        entry:
          %slot = alloca i32
        exit:
          ret void
        }
        """,
    ),
    "phi": _code(
        """Phis come first in their block and have one entry for each edge into it. Entries from one
        block must agree.""",
        """
        define i32 @f(i1 %c) {
        entry:
          br i1 %c, label %left, label %join
        left:
          br label %join
        join:
          %x = phi i32 [ 1, %left ]
          ret i32 %x
        }
        """,
    ),
    "dominance": _code(
        """A value is used at a place that control can reach without passing its definition. Move
        the definition up, or merge the paths with a phi.""",
        """
        define i32 @f(i1 %c) {
        entry:
          br i1 %c, label %left, label %join
        left:
          %x = add i32 1, 2
          br label %join
        join:
          ret i32 %x
        }
        """,
    ),
    "llvm-parser": _code(
        """LLVM's parser rejects the statement. The message is LLVM's own, unless it stopped at an
        attribute, a field or a kind of node that it does not know.""",
        """
        @g = global i32 0, align 3
        """,
    ),
    "llvm-verifier": _code(
        "The module parses, but breaks a rule of LLVM's verifier. The message is LLVM's own.",
        """
        define i32 @f(ptr %p) {
          %x = load atomic i32, ptr %p acquire, align 4, !nonnull !{}
          ret i32 %x
        }
        """,
    ),
    "llvm-abort": _code(
        """LLVM dies as it reads the statement, without naming it. irls finds it by hiding parts of
        the module, and checks the rest. Most often it is a call of an intrinsic that LLVM cannot
        upgrade.""",
        """
        declare <2 x i8> @llvm.masked.load.v2i8.p0(ptr, i32, <2 x i1>, <2 x i8>)
        define <2 x i8> @f(ptr %p, <2 x i1> %m) {
          %x = call <2 x i8> @llvm.masked.load.v2i8.p0(ptr %p, i32 3, <2 x i1> %m, <2 x i8> poison)
          ret <2 x i8> %x
        }
        """,
    ),
    "too-many-errors": _code(
        """LLVM's parser stops at its first error, so irls hides that and asks again, 200 times at
        most. This warning stands where LLVM stopped last. Its verifier has not run."""
    ),
    "debug-info": _code(
        "The debug info is invalid. LLVM's tools accept the module, but drop all its debug info.",
        """
        !llvm.module.flags = !{!0}
        !llvm.dbg.cu = !{!1}
        !0 = !{i32 2, !"Debug Info Version", i32 3}
        !1 = !DIFile(filename: "a.c", directory: "/")
        """,
    ),
    "newer-syntax": _code(
        """The syntax is LLVM 23's, which the embedded LLVM 22 cannot read: a spelling of a float
        (`f0x3F800000`, `+inf`, `-qnan`, `0x1.8p+1`, a rounded `1.000000e-01`), a byte type such as
        `b8`, `denormal_fpenv(...)`, `nooutline`, `noipa`, `prefalign(N)`, `dead_on_return(N)` or
        `module asm(...)`. There is one warning for each kind, and the rest of the module is
        checked. What has a byte type is neither verified nor transformed. `--llvm PATH` names a
        newer `llvm-as`; if the one that it names rejects the syntax, that is an error.""",
        """
        @one = global float f0x3F800000
        """,
    ),
    "not-ir": _code(
        """The text is something other than one module of LLVM IR: C, MLIR, machine assembly, or the
        log of a pass dump with its banners.""",
        """
        *** IR Dump After SROAPass on f ***
        @g = global i8 0
        """,
    ),
    "encoding": _code(
        """The file has a byte order mark, is UTF-16 (which PowerShell's `>` writes), or has a form
        feed outside a comment. irls reads it and keeps that form, but LLVM's tools reject it."""
    ),
    "limit": _code(
        """The file is larger than 1,024 MB, or nests brackets more than 2,000 levels deep. irls
        does not read it, and the command line exits with status 2."""
    ),
    "old-syntax": _code(
        """The file is in a syntax that LLVM has dropped, such as that from before 3.7. This one
        error stands for all those that follow from it. The `upgrade` transformation mends it.""",
        """
        define i32 @f(i32* %p) {
          %x = load i32* %p
          ret i32 %x
        }
        """,
    ),
    "typed-pointers": _code(
        """The file has typed pointers, from before LLVM 15. LLVM still reads them, but most
        transformations are refused until `upgrade` has made them `ptr`. It is a hint.""",
        """
        define i32 @f(i32* %p) {
          %x = load i32, i32* %p
          ret i32 %x
        }
        """,
    ),
    "unknown-intrinsic": _code(
        """The name starts with `llvm.`, but LLVM does not know it. It takes such a function for an
        external one, so the mistake shows only when the program is linked.""",
        """
        declare double @llvm.sqroot.f64(double)
        """,
    ),
    "undefined-attributes": _code(
        """An attribute group is used and never defined. LLVM reads it as empty. The warning stands
        at its first use.""",
        """
        declare void @exit(i32) #0
        """,
    ),
    "integer-overflow": _code(
        "An integer fits its type neither as signed nor as unsigned. LLVM keeps its low bits.",
        """
        @limit = global i8 300
        """,
    ),
    "unreachable-block": _code(
        """No path from the entry leads to the block. Compilers leave such blocks behind, so in a
        module with a `source_filename`, only a block without a label is reported.""",
        """
        define i32 @f() {
          ret i32 0
        cleanup:
          ret i32 1
        }
        """,
    ),
    "call-type": _code(
        """A call's result or argument types are not its callee's. With opaque pointers LLVM accepts
        that, and the behaviour is undefined. A call of a variadic function must spell out the
        function's type, as in `call i32 (ptr, ...) @printf(...)`.""",
        """
        declare void @put(i64)
        define void @f() {
          call void @put(i32 1)
          ret void
        }
        """,
    ),
    "call-convention": _code(
        """A call's calling convention is not its callee's. The behaviour is undefined, and the
        optimizer replaces the call by `unreachable`.""",
        """
        declare fastcc void @g()
        define void @f() {
          call void @g()
          ret void
        }
        """,
    ),
    "call-attributes": _code(
        """An argument and its parameter differ in an attribute that decides how it is passed:
        `zeroext`, `signext`, `inreg`, `byval`, `byref`, `inalloca`, `preallocated`, `sret`, `nest`,
        `alignstack` or one of Swift's.""",
        """
        declare void @put(ptr byval(i64))
        define void @f(ptr %p) {
          call void @put(ptr %p)
          ret void
        }
        """,
    ),
    "oversized-access": _code(
        "A load, store, atomic operation, `memcpy` or `memset` is larger than its alloca.",
        """
        define void @f() {
          %slot = alloca i32
          store i64 0, ptr %slot
          ret void
        }
        """,
    ),
    "uninitialized-load": _code(
        "Before this load, nothing stores to the alloca and its address goes nowhere.",
        """
        define i32 @f() {
          %slot = alloca i32
          %x = load i32, ptr %slot
          ret i32 %x
        }
        """,
    ),
    "alloca-in-loop": _code(
        """An alloca of a fixed size is in a loop. Its memory is freed only on return, so the stack
        grows with each iteration, and `mem2reg` promotes only the allocas of the entry block.""",
        """
        define void @f() {
          br label %loop
        loop:
          %slot = alloca i32
          br label %loop
        }
        """,
    ),
    "invalid-pointer": _code(
        """An access or a call goes through null, `undef`, poison, the address 1 or -1, or the
        address of a block.""",
        """
        define void @f() {
          store i32 1, ptr null
          ret void
        }
        """,
    ),
    "out-of-bounds": _code(
        """An access at a constant offset is outside its alloca or global.""",
        """
        define void @f() {
          %array = alloca [4 x i32]
          %end = getelementptr [4 x i32], ptr %array, i64 0, i64 4
          store i32 1, ptr %end
          ret void
        }
        """,
    ),
    "misaligned": _code(
        """An access claims more alignment than its alloca or global has at that offset.""",
        """
        define void @f() {
          %slot = alloca i32, align 1
          store i32 1, ptr %slot, align 4
          ret void
        }
        """,
    ),
    "constant-write": _code(
        """A `constant` global, a function or a constant address space is written.""",
        """
        @limit = constant i32 1
        define void @f() {
          store i32 2, ptr @limit
          ret void
        }
        """,
    ),
    "overlapping-copy": _code(
        """The two sides of a `memcpy` overlap, and are not the very same. `memmove` allows
        that.""",
        """
        define void @f(ptr %p) {
          %next = getelementptr i8, ptr %p, i64 1
          call void @llvm.memcpy.p0.p0.i64(ptr %next, ptr %p, i64 8, i1 false)
          ret void
        }
        """,
    ),
    "dangling-alloca": _code(
        """A pointer to an alloca is returned, or is passed to a `tail` call. In both cases the
        frame may be gone when the pointer is used.""",
        """
        define ptr @f() {
          %slot = alloca i32
          ret ptr %slot
        }
        """,
    ),
    "division": _code(
        """A division is by zero, `undef` or poison, or is of the least number by -1.""",
        """
        define i32 @f(i32 %x) {
          %q = sdiv i32 %x, 0
          ret i32 %q
        }
        """,
    ),
    "undefined-result": _code(
        """A shift count or a vector index is out of range, which gives poison; or `undef` is
        subtracted from or xored with `undef`, which does not give zero.""",
        """
        define i32 @f(i32 %x) {
          %y = shl i32 %x, 32
          ret i32 %y
        }
        """,
    ),
    "undefined-branch": _code(
        """A branch depends on `undef` or on poison, which may be computed from constants; or an
        `indirectbr` goes to none of the blocks that it lists.""",
        """
        define void @f() {
          %sum = add nsw i8 127, 1
          %positive = icmp sgt i8 %sum, 0
          br i1 %positive, label %exit, label %exit
        exit:
          ret void
        }
        """,
    ),
    "filecheck-directive": _code(
        "A FileCheck directive or its modifier is misspelt, so FileCheck ignores or rejects it.",
        """
        ; RUN: opt -S %s | FileCheck %s
        ; CHECK: @a
        ; CHECK-NXET: @b
        """,
    ),
    "filecheck-colon": _code(
        "A FileCheck directive lacks its colon, so it checks nothing.",
        """
        ; RUN: opt -S %s | FileCheck %s
        ; CHECK: @a
        ; CHECK-NEXT @b
        """,
    ),
    "filecheck-prefix": _code(
        "No RUN line gives this prefix to FileCheck, so its lines check nothing.",
        """
        ; RUN: opt -S %s | FileCheck %s --check-prefix=FAST
        ; FAST: @a
        ; CHECK: @b
        """,
    ),
    "filecheck-label": _code(
        "A label looks for a function that the file does not have, and that no pass seems to make.",
        """
        ; RUN: opt -S %s | FileCheck %s
        ; CHECK-LABEL: @old(
        define void @new() {
          ret void
        }
        """,
    ),
    "filecheck-variable": _code(
        "A check uses a variable that no earlier check of that RUN line defines, and no `-D`.",
        """
        ; RUN: opt -S %s | FileCheck %s
        ; CHECK: [[SUM:%.*]] = add
        ; CHECK: ret i8 [[SUN]]
        """,
    ),
    "misspelt-pass": _code(
        "A RUN line names a pass that LLVM 22 lacks, and whose name is close to one that it has.",
        """
        ; RUN: opt -passes=instcombien -S %s | FileCheck %s
        """,
    ),
    "unknown-code": _code(
        "An `irls-ignore` comment names a code that irls does not have, so it silences nothing.",
        """
        ; irls-ignore: integer-overflw
        """,
    ),
    "check-failed": _code(
        """FileCheck did not find what this line expects, or found what it forbids. The message has
        the nearest line of the real output. Only running a test gives this."""
    ),
    "run-failed": _code(
        """A command of this RUN line failed, is not installed, or ran out of time. Only running a
        test gives this."""
    ),
    "wrong": _code(
        """A function `@tgt` may not replace its `@src`: on some input it is undefined, gives
        poison or does something else, where `@src` does not. An editor shows that input and the
        values that follow from it, and so does `--prove`. `--check` proves nothing."""
    ),
    "vacuous-proof": _code(
        """The `@src` of a pair is undefined, or gives poison, for every input. Any `@tgt` may
        replace it, so the proof says nothing. Only a proof gives this."""
    ),
    "llvm-unavailable": _code(
        """LLVM ran out of time, is not installed, could not be loaded, or crashed with no statement
        to blame. irls's own checks stand, but they leave attributes, intrinsics and debug info
        unchecked. On a call, it says that only such calls are unchecked: the embedded LLVM fails an
        assertion there, which a release build lacks. `--llvm PATH` names another `llvm-as`."""
    ),
}

#: The codes of `irls.verify.checks`.
OWN_CODES = frozenset(
    {"syntax", "undefined", "redefinition", "numbering", "type", "return-type"}
    | {"terminator", "phi", "dominance"}
)
