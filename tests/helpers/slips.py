"""Slips with their quick fix. In each text `«wrong¦right»` marks what the fix changes."""

import re
from typing import NamedTuple

_CHANGE = re.compile("«(.*?)¦(.*?)»", re.DOTALL)


class Slip(NamedTuple):
    title: str
    marked: str

    @property
    def before(self):
        return _CHANGE.sub(r"\1", self.marked)

    @property
    def after(self):
        return _CHANGE.sub(r"\2", self.marked)


def function(title, *lines, header="i32 @f(i32 %count, i64 %wide, i1 %c, ptr %p)", above=""):
    body = "".join(f"{line}\n" if line.endswith(":") else f"  {line}\n" for line in lines)
    return Slip(title, f"{above}define {header} {{\n{body}}}\n")


RET = "ret i32 0"
PRINTF = "declare i32 @printf(ptr, ...)\n"
DIAMOND = ("entry:", "br i1 %c, label %left, label %join", "left:", "br label %join", "join:")

SLIPS = {
    # Spelling
    "value": function("Change to %count", "ret i32 «%cuont¦%count»"),
    "label": function("Change to %exit", "br label «%exti¦%exit»", "exit:", RET),
    "global": function(
        "Change to @printf", "call i32 (ptr, ...) «@pritnf¦@printf»(ptr %p)", RET, above=PRINTF
    ),
    "sigil": function("Change to @g", "store i8 0, ptr «%g¦@g»", RET, above="@g = global i8 0\n"),
    "no sigil": function("Change to %count", "ret i32 «count¦%count»"),
    "type name": function(
        "Change to %node", "%x = alloca «%ndoe¦%node»", RET, above="%node = type { i8 }\n"
    ),
    "opcode": function("Change to add", "%x = «addd¦add» i32 %count, 1", RET),
    "opcode without result": function("Change to store", "«stroe¦store» i32 0, ptr %p", RET),
    "opcode after a call": function("Change to ret", "call void %p()", "«return¦ret» i32 0"),
    "opcode from C": function("Change to udiv", "%x = «div¦udiv» i32 %count, 2", RET),
    "type from C": function("Change to i32", "%x = alloca «int¦i32»", RET),
    "predicate": function("Change to slt", "%x = icmp «lt¦slt» i32 %count, 2", RET),
    "keyword": Slip("Change to declare", "«declar¦declare» void @g()\n"),
    "comma": function("Insert the missing comma", "%x = add i32 %count«¦,» 1", RET),
    "label keyword": function("Insert the missing 'label'", "br «¦label »%exit", "exit:", RET),
    "intrinsic": function(
        "Change to @llvm.ctpop.i32",
        "%x = call i32 «@llvm.ctpo.i32¦@llvm.ctpop.i32»(i32 1)",
        RET,
        above="declare i32 «@llvm.ctpo.i32¦@llvm.ctpop.i32»(i32)\n",
    ),
    "undeclared intrinsic": function(
        "Change to @llvm.smax.i32",
        "%x = call i32 «@llvm.smx.i32¦@llvm.smax.i32»(i32 1, i32 2)",
        RET,
    ),
    "label's colon": function("Make exit a label", "br label %exit", "exit«¦:»", RET),
    "brace": Slip("Close the function", "define void @f() {\n  ret void ; done«¦\n}»\n"),
    # Declarations
    "function": function(
        "Add 'declare fastcc zeroext i8 @g(ptr byval(i64), i16 signext)'",
        "%x = call fastcc noundef zeroext i8 @g(ptr byval(i64) %p, i16 noundef signext 1)",
        RET,
        above="«¦declare fastcc zeroext i8 @g(ptr byval(i64), i16 signext)\n\n»",
    ),
    "variadic function": function(
        "Add 'declare i32 @printf(ptr, ...)'",
        "call i32 (ptr, ...) @printf(ptr %p, i32 1)",
        RET,
        above=f"«¦{PRINTF}\n»",
    ),
    "variable": function(
        "Add '@total = external global i64'",
        "store i64 1, ptr @total",
        RET,
        above="«¦@total = external global i64\n\n»",
    ),
    "attribute group": function("Remove the uses of #3 from @f", "call void %p()« #3¦»", RET),
    "attachment": function("Remove the uses of !7 from @f", "store i8 0, ptr %p«, !tbaa !7¦»", RET),
    "all at once": function(
        "Declare or drop all 4 names that are missing",
        "call void @g(i32 1)« #1¦»",
        "%x = load i32, ptr @h«, !tbaa !5¦»",
        RET,
        above="«¦declare void @g(i32)\n@h = external global i32\n\n»",
    ),
    # Control flow
    "missing entry": function(
        "Add an entry for %entry", *DIAMOND, "%x = phi i32 [ 1, %left ]«¦, [ poison, %entry ]»", RET
    ),
    "second edge": function(
        "Add an entry for %entry",
        *("entry:", "br i1 %c, label %join, label %join", "join:"),
        "%x = phi i32 [ 7, %entry ]«¦, [ 7, %entry ]»",
        RET,
    ),
    "stale entry": function(
        "Remove the entry for %join",
        *DIAMOND,
        "%x = phi i32 [ 1, %left ]«, [ 2, %join ]¦», [ 3, %entry ]",
        RET,
    ),
    "entry of a deleted block": function(
        "Remove the entry for %gone",
        *DIAMOND,
        "%x = phi i32 «[ 2, %gone ], ¦»[ 1, %left ], [ 3, %entry ]",
        RET,
    ),
    "wrong entry": function(
        "Change to %entry", *DIAMOND, "%x = phi i32 [ 1, %left ], [ 2, «%join¦%entry» ]", RET
    ),
    "fall through": function(
        "End the block with 'br label %exit'",
        "%x = alloca i8 ; why«¦\n  br label %exit»",
        "exit:",
        RET,
    ),
    "no return": function("End the block with 'ret i32 0'", "%x = alloca i8«¦\n  ret i32 0»"),
    "empty block": Slip(
        "End the block with 'ret void'", "define void @f() {\nentry:«¦\n  ret void»\n}\n"
    ),
    "empty body": Slip(
        "End the block with 'unreachable'", "define void @f() {«¦\n  unreachable»\n}\n"
    ),
    "block": function("Add the block %failure", "br label %failure«¦\n\nfailure:\n  unreachable»"),
    "numbering": function(
        "Renumber @f", "%1 = add i32 1, 2", "«%1¦%2» = mul i32 %1, 3", "ret i32 «%1¦%2»"
    ),
    "entry block's number": function("Renumber @f", "«%0¦%1» = add i32 1, 2", "ret i32 «%0¦%1»"),
    "assigned twice": function(
        "Rename this %x and its uses to %x.1",
        "%x = add i32 1, 2",
        "«%x¦%x.1» = mul i32 %x, 3",
        "ret i32 «%x¦%x.1»",
    ),
    "assigned twice on one path": function(
        "Rename this %count and its uses to %count.1",
        *("br i1 %c, label %left, label %right", "left:"),
        *("«%count¦%count.1» = add i32 %count, 1", "ret i32 «%count¦%count.1»"),
        *("right:", "ret i32 %count"),
    ),
    "alloca": function(
        "Move %x to the entry block",
        "«¦%x = alloca i8\n  »br label %loop",
        "loop:",
        "«%x = alloca i8\n  ¦»br label %loop",
    ),
    # Types
    "string length": Slip(
        "Change to [4 x i8]", '@s = constant «[5 x i8]¦[4 x i8]» c"\\C3\\A9\\0A\\00"\n'
    ),
    "string in a struct": Slip(
        "Change to [2 x i8]", '@s = constant { [2 x i8] } { «[3 x i8]¦[2 x i8]» c"a\\00" }\n'
    ),
    "string terminator": Slip("End the string with \\00", '@s = constant [3 x i8] c"hi«¦\\00»"\n'),
    "array length": Slip(
        "Change to [2 x i32]", "@a = global «[3 x i32]¦[2 x i32]» [i32 1, i32 2]\n"
    ),
    "br on i32": function(
        "Compare %count with zero",
        "«¦%count.bool = icmp ne i32 %count, 0\n  »"
        "br «i32 %count¦i1 %count.bool», label %a, label %a",
        "a:",
        RET,
    ),
    "br on an i32 called i1": function(
        "Compare %1 with zero",
        "%1 = add i32 1, 2",
        "«br i1 %1¦%bool = icmp ne i32 %1, 0\n  br i1 %bool», label %a, label %a",
        "a:",
        RET,
    ),
    "too narrow": function(
        "Convert %count with sext",
        "«¦%count.sext = sext i32 %count to i64\n  »%x = add i64 %wide, «%count¦%count.sext»",
        RET,
    ),
    "too wide": function(
        "Convert %wide with trunc",
        "«ret i64 %wide¦%wide.trunc = trunc i64 %wide to i32\n  ret i32 %wide.trunc»",
    ),
    "wrong width written": function("Change to i32", "store «i64¦i32» %count, ptr %p", RET),
    "wrong width in a phi": function(
        "Convert %count with zext",
        *("entry:", "«¦%count.zext = zext i32 %count to i64\n  »br label %next", "next:"),
        "%x = phi i64 [ «%count¦%count.zext», %entry ]",
        RET,
    ),
    "returned constant": function("Change to i32 7", "ret «i64¦i32» 7"),
    "no result": function("Change to i32 0", "ret «void¦i32 0»"),
    "double 2": function("Change to 2.0", "store double «2¦2.0», ptr %p", RET),
    "float 0.1": function(
        "Change to 0x3FB99999A0000000, the nearest float",
        "%x = fadd float 1.5, «0.1¦0x3FB99999A0000000»",
        RET,
    ),
    "float 0.1 in an array": Slip(
        "Change to 0x3FB99999A0000000, the nearest float",
        "@a = global [1 x float] [float «0.1¦0x3FB99999A0000000»]\n",
    ),
    "ptr 0": function("Change to null", "store ptr «0¦null», ptr %p", RET),
    "add of floats": function("Change to fadd", "%x = «add¦fadd» double 1.0, 2.0", RET),
    "void result": function("Remove '%x ='", "«%x = ¦»call void %p()", RET),
    # Lints
    "overflow": Slip("Change to 44", "@g = global i8 «300¦44»\n"),
    "variadic call": function(
        "Change to i32 (ptr, ...)", "call i32«¦ (ptr, ...)» @printf(ptr %p)", RET, above=PRINTF
    ),
    "argument": function(
        "Convert %count with sext",
        "«¦%count.sext = sext i32 %count to i64\n  »call void @g(«i32 %count¦i64 %count.sext»)",
        RET,
        above="declare void @g(i64)\n",
    ),
    "convention": function(
        "Use the convention of @g",
        "%x = call nnan «¦fastcc »noundef float @g()",
        RET,
        above="declare fastcc float @g()\n",
    ),
    "stray convention": function(
        "Use the convention of @g", "call «coldcc ¦»void @g()", RET, above="declare void @g()\n"
    ),
    "directive": Slip(
        "Change to CHECK-NEXT", "; RUN: FileCheck %s\n; «CHECK-NETX¦CHECK-NEXT»: x\n"
    ),
    "colon": Slip("Change to CHECK-NOT:", "; RUN: FileCheck %s\n; CHECK-NOT«¦:» x\n"),
}
