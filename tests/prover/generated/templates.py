"""Modules with sites for annotations, which are written `<site>` or `<site:default>`.

`T` stands for a type. Few promises hold of these bodies: a value may be anything, and a callee may
do anything.
"""

import re

_CALLING = """
declare <callee-metadata> <callee-linkage> <callee-convention> <callee-result> T
    @callee(T <callee-parameter>) <callee-address> <callee> <callee-field>
define <linkage> <convention> <result> T @f(T <parameter> %x)
    <address> <function> <field> <function-metadata> {
  %v = call <call-flag> <call-result> T
      @callee(T <argument> %x) <call> <call-metadata>
  ret T %v
}"""
_ACCESSING = """
define T @f(ptr <accessing-parameter> %p, ptr %q, i1 %c) <accessing-function> {
  %own = alloca T <alloca-metadata>
  %v = load T, ptr %p <load-metadata>
  store T %v, ptr %q <store-metadata>
  store ptr %p, ptr %p
  br i1 %c, label %one, label %other <branch-metadata>
one:
  ret T %v
other:
  ret T zeroinitializer
}"""
_COMPUTING = """
define float @f(float %x, float %y) <computing-function> {
  %v = fdiv <flag> float %x, %y <operation-metadata>
  ret float %v
}"""
#: The second round reads what the first wrote, so the rounds are not parallel.
_LOOPING = """
define void @f(ptr %p) {
entry:
  br label %loop
loop:
  %is_first = phi i1 [ true, %entry ], [ false, %loop ]
  %old = load i8, ptr %p, !llvm.access.group !7
  %new = add i8 %old, 1
  store i8 %new, ptr %p, !llvm.access.group !7
  br i1 %is_first, label %loop, label %done <loop-metadata>
done:
  ret void
}"""
_REACHING = """
<module>
@variable = <variable-linkage> <variable-address>
    <kind:global [1 x i8] zeroinitializer> <variable-field>
@declared = <declared-linkage:external> <declared-address> global i8 <declared-field>
@indirect = <indirect-linkage> <indirect-address> constant i8 0 <indirect-field>
@table = constant ptr @indirect
declare void @take(ptr, ptr, ptr)
define void @f() {
  call void @take(ptr @variable, ptr @declared, ptr @table)
  ret void
}"""
#: Neither callee has a declaration, which a call would have to match.
_CALLING_UNDECLARED = """
define void @f(ptr %p) {
  call <call-convention> void %p()
  call void asm <assembly> "", "*m"(ptr <operand:elementtype(i8)> %p)
  ret void
}"""
#: For annotations that LLVM accepts only without a result, or without a use.
_IDLING = """
define <idle-convention> void @f(i1 %c, ptr <idle-parameter> %p) <idle-function> {
  ret void
}"""
TEMPLATES = _CALLING, _ACCESSING, _COMPUTING, _LOOPING, _REACHING, _CALLING_UNDECLARED, _IDLING
TYPES = "ptr", "i8", "float"

#: What annotations may name.
_SUPPORT = """
$group = comdat any
@anchor = global i8 0
declare void @other()
define ptr @resolver() { ret ptr @other }
!0 = !{}
!1 = !{!2, !2, i64 0}
!2 = !{!"type", !3, i64 0}
!3 = !{!"root"}
!5 = distinct !{!5, !6}
!6 = distinct !{!6}
!7 = distinct !{}
!8 = distinct !{!8, !{!"llvm.loop.parallel_accesses", !7}}
!9 = distinct !DIAssignID()
"""
_SITE = re.compile(r"<([a-z-]+)(?::([^>]*))?>")


def template_of(site):
    (found,) = (each for each in TEMPLATES if site in dict(_SITE.findall(each)))
    return found


def filled(template, type_, annotations):
    """`annotations` has the text for some of the sites."""
    text = _SITE.sub(lambda match: annotations.get(match[1], match[2] or ""), template)
    return re.sub(r"\bT\b", type_, re.sub(r"\n {4,}", " ", text)) + _SUPPORT
