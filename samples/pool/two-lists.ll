; ModuleID = 'two-lists.c'
source_filename = "two-lists.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@.str = private unnamed_addr constant [5 x i8] c"%ld \00", align 1
@.str.1 = private unnamed_addr constant [5 x i8] c"%ld\0A\00", align 1

; Function Attrs: noinline nounwind uwtable
define dso_local noundef i32 @main() local_unnamed_addr #0 {
entry:
  %call = tail call fastcc ptr @multiples(i32 noundef 2, i32 noundef 500)
  %call1 = tail call fastcc ptr @multiples(i32 noundef 3, i32 noundef 400)
  %call2 = tail call fastcc i64 @consume(ptr noundef %call)
  %call3 = tail call i32 (ptr, ...) @printf(ptr noundef nonnull dereferenceable(1) @.str, i64 noundef %call2)
  %call4 = tail call fastcc i64 @consume(ptr noundef %call1)
  %call5 = tail call i32 (ptr, ...) @printf(ptr noundef nonnull dereferenceable(1) @.str.1, i64 noundef %call4)
  ret i32 0
}

; Function Attrs: nofree noinline nounwind memory(write, argmem: none, inaccessiblemem: readwrite, target_mem0: none, target_mem1: none) uwtable
define internal fastcc noundef ptr @multiples(i32 noundef range(i32 2, 4) %step, i32 noundef range(i32 400, 501) %count) unnamed_addr #1 {
entry:
  br label %while.body

while.body:                                       ; preds = %entry, %while.body
  %count.addr.06 = phi i32 [ %count, %entry ], [ %dec, %while.body ]
  %list.05 = phi ptr [ null, %entry ], [ %call, %while.body ]
  %call = tail call noalias dereferenceable_or_null(16) ptr @malloc(i64 noundef 16) #6
  %dec = add nsw i32 %count.addr.06, -1
  %mul = mul nuw nsw i32 %count.addr.06, %step
  store i32 %mul, ptr %call, align 8, !tbaa !8
  %next = getelementptr inbounds nuw i8, ptr %call, i64 8
  store ptr %list.05, ptr %next, align 8, !tbaa !12
  %cmp = icmp sgt i32 %count.addr.06, 1
  br i1 %cmp, label %while.body, label %while.end, !llvm.loop !13

while.end:                                        ; preds = %while.body
  ret ptr %call
}

; Function Attrs: nofree nounwind
declare noundef i32 @printf(ptr noundef readonly captures(none), ...) local_unnamed_addr #2

; Function Attrs: noinline nounwind memory(readwrite, target_mem0: none, target_mem1: none) uwtable
define internal fastcc i64 @consume(ptr noundef captures(address_is_null) %list) unnamed_addr #3 {
entry:
  %tobool.not6 = icmp eq ptr %list, null
  br i1 %tobool.not6, label %while.end, label %while.body

while.body:                                       ; preds = %entry, %while.body
  %list.addr.08 = phi ptr [ %0, %while.body ], [ %list, %entry ]
  %sum.07 = phi i64 [ %add, %while.body ], [ 0, %entry ]
  %next1 = getelementptr inbounds nuw i8, ptr %list.addr.08, i64 8
  %0 = load ptr, ptr %next1, align 8, !tbaa !12
  %1 = load i32, ptr %list.addr.08, align 8, !tbaa !8
  %conv = sext i32 %1 to i64
  %add = add nsw i64 %sum.07, %conv
  tail call void @free(ptr noundef %list.addr.08) #7
  %tobool.not = icmp eq ptr %0, null
  br i1 %tobool.not, label %while.end, label %while.body, !llvm.loop !16

while.end:                                        ; preds = %while.body, %entry
  %sum.0.lcssa = phi i64 [ 0, %entry ], [ %add, %while.body ]
  ret i64 %sum.0.lcssa
}

; Function Attrs: mustprogress nofree nounwind willreturn allockind("alloc,uninitialized") allocsize(0) memory(inaccessiblemem: readwrite)
declare noalias noundef ptr @malloc(i64 noundef) local_unnamed_addr #4

; Function Attrs: mustprogress nounwind willreturn allockind("free") memory(argmem: readwrite, inaccessiblemem: readwrite)
declare void @free(ptr allocptr noundef captures(none)) local_unnamed_addr #5

attributes #0 = { noinline nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { nofree noinline nounwind memory(write, argmem: none, inaccessiblemem: readwrite, target_mem0: none, target_mem1: none) uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #2 = { nofree nounwind "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #3 = { noinline nounwind memory(readwrite, target_mem0: none, target_mem1: none) uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #4 = { mustprogress nofree nounwind willreturn allockind("alloc,uninitialized") allocsize(0) memory(inaccessiblemem: readwrite) "alloc-family"="malloc" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #5 = { mustprogress nounwind willreturn allockind("free") memory(argmem: readwrite, inaccessiblemem: readwrite) "alloc-family"="malloc" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #6 = { nounwind allocsize(0) }
attributes #7 = { nounwind }

!llvm.module.flags = !{!0, !1, !2, !3}
!llvm.errno.tbaa = !{!4}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 8, !"PIC Level", i32 2}
!2 = !{i32 7, !"PIE Level", i32 2}
!3 = !{i32 7, !"uwtable", i32 2}
!4 = !{!5, !5, i64 0}
!5 = !{!"int", !6, i64 0}
!6 = !{!"omnipotent char", !7, i64 0}
!7 = !{!"Simple C/C++ TBAA"}
!8 = !{!9, !5, i64 0}
!9 = !{!"node", !5, i64 0, !10, i64 8}
!10 = !{!"p1 _ZTS4node", !11, i64 0}
!11 = !{!"any pointer", !6, i64 0}
!12 = !{!9, !10, i64 8}
!13 = distinct !{!13, !14, !15}
!14 = !{!"llvm.loop.mustprogress"}
!15 = !{!"llvm.loop.unroll.disable"}
!16 = distinct !{!16, !14, !15}
