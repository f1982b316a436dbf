; Try:  irls --apply strip-debug-info --diff samples/strip-debug-info.ll

@format = private constant [4 x i8] c"%d\0A\00"
@limit = global i32 3

declare i32 @printf(ptr, ...)

define i32 @main() !dbg !4 {
entry:
  %limit = load i32, ptr @limit, !dbg !8, !tbaa !12 ; !tbaa stays
  br label %loop, !dbg !8

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
    #dbg_value(i32 %i, !7, !DIExpression(), !8)
  call i32 (ptr, ...) @printf(ptr @format, i32 %i), !dbg !9
  %next = add i32 %i, 1, !dbg !8
  %done = icmp eq i32 %next, %limit, !dbg !8
  br i1 %done, label %exit, label %loop, !dbg !8, !llvm.loop !10 ; the hint stays

exit:
  ret i32 0, !dbg !9
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "count.c", directory: ".")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !{i32 1, !"wchar_size", i32 4}
!4 = distinct !DISubprogram(name: "main", file: !1, line: 3, type: !5, spFlags: DISPFlagDefinition, unit: !0)
!5 = !DISubroutineType(types: !{!6})
!6 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!7 = !DILocalVariable(name: "i", scope: !4, file: !1, line: 4, type: !6)
!8 = !DILocation(line: 4, column: 3, scope: !4)
!9 = !DILocation(line: 5, column: 5, scope: !4)
!10 = distinct !{!10, !8, !9, !11}
!11 = !{!"llvm.loop.mustprogress"}
!12 = !{!13, !13, i64 0}
!13 = !{!"int", !14, i64 0}
!14 = !{!"Simple C/C++ TBAA"}
