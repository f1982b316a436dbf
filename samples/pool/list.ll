; ModuleID = 'list.c'
source_filename = "list.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@.str = private unnamed_addr constant [19 x i8] c"first %d, sum %ld\0A\00", align 1

; Function Attrs: noinline nounwind uwtable
define dso_local noundef i32 @main() local_unnamed_addr #0 {
entry:
  br label %for.body

for.cond.cleanup:                                 ; preds = %for.body
  %call1 = tail call fastcc ptr @reverse(ptr noundef %call)
  %tobool.not21 = icmp eq ptr %call1, null
  br i1 %tobool.not21, label %for.cond.cleanup3, label %for.body4

for.body:                                         ; preds = %entry, %for.body
  %i.020 = phi i32 [ 1, %entry ], [ %inc, %for.body ]
  %list.019 = phi ptr [ null, %entry ], [ %call, %for.body ]
  %mul = mul nuw nsw i32 %i.020, %i.020
  %call = tail call fastcc ptr @push(ptr noundef %list.019, i32 noundef %mul)
  %inc = add nuw nsw i32 %i.020, 1
  %exitcond.not = icmp eq i32 %inc, 1001
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body, !llvm.loop !8

for.cond.cleanup3:                                ; preds = %for.body4, %for.cond.cleanup
  %sum.0.lcssa = phi i64 [ 0, %for.cond.cleanup ], [ %add, %for.body4 ]
  %0 = load i32, ptr %call1, align 8, !tbaa !11
  %call8 = tail call i32 (ptr, ...) @printf(ptr noundef nonnull dereferenceable(1) @.str, i32 noundef %0, i64 noundef %sum.0.lcssa)
  tail call fastcc void @destroy(ptr noundef nonnull %call1)
  ret i32 0

for.body4:                                        ; preds = %for.cond.cleanup, %for.body4
  %node.023 = phi ptr [ %2, %for.body4 ], [ %call1, %for.cond.cleanup ]
  %sum.022 = phi i64 [ %add, %for.body4 ], [ 0, %for.cond.cleanup ]
  %1 = load i32, ptr %node.023, align 8, !tbaa !11
  %conv = sext i32 %1 to i64
  %add = add nsw i64 %sum.022, %conv
  %next = getelementptr inbounds nuw i8, ptr %node.023, i64 8
  %2 = load ptr, ptr %next, align 8, !tbaa !15
  %tobool.not = icmp eq ptr %2, null
  br i1 %tobool.not, label %for.cond.cleanup3, label %for.body4, !llvm.loop !16
}

; Function Attrs: mustprogress nofree noinline nounwind willreturn memory(write, argmem: none, inaccessiblemem: readwrite, target_mem0: none, target_mem1: none) uwtable
define internal fastcc noalias noundef ptr @push(ptr noundef %list, i32 noundef %value) unnamed_addr #1 {
entry:
  %call = tail call noalias dereferenceable_or_null(16) ptr @malloc(i64 noundef 16) #7
  store i32 %value, ptr %call, align 8, !tbaa !11
  %next = getelementptr inbounds nuw i8, ptr %call, i64 8
  store ptr %list, ptr %next, align 8, !tbaa !15
  ret ptr %call
}

; Function Attrs: nofree noinline norecurse nosync nounwind memory(readwrite, inaccessiblemem: none, target_mem0: none, target_mem1: none) uwtable
define internal fastcc ptr @reverse(ptr noundef %list) unnamed_addr #2 {
entry:
  %tobool.not7 = icmp eq ptr %list, null
  br i1 %tobool.not7, label %while.end, label %while.body

while.body:                                       ; preds = %entry, %while.body
  %list.addr.09 = phi ptr [ %0, %while.body ], [ %list, %entry ]
  %reversed.08 = phi ptr [ %list.addr.09, %while.body ], [ null, %entry ]
  %next1 = getelementptr inbounds nuw i8, ptr %list.addr.09, i64 8
  %0 = load ptr, ptr %next1, align 8, !tbaa !15
  store ptr %reversed.08, ptr %next1, align 8, !tbaa !15
  %tobool.not = icmp eq ptr %0, null
  br i1 %tobool.not, label %while.end, label %while.body, !llvm.loop !17

while.end:                                        ; preds = %while.body, %entry
  %reversed.0.lcssa = phi ptr [ null, %entry ], [ %list.addr.09, %while.body ]
  ret ptr %reversed.0.lcssa
}

; Function Attrs: nofree nounwind
declare noundef i32 @printf(ptr noundef readonly captures(none), ...) local_unnamed_addr #3

; Function Attrs: noinline nounwind memory(readwrite, target_mem0: none, target_mem1: none) uwtable
define internal fastcc void @destroy(ptr noundef captures(address_is_null) %list) unnamed_addr #4 {
entry:
  %tobool.not4 = icmp eq ptr %list, null
  br i1 %tobool.not4, label %while.end, label %while.body

while.body:                                       ; preds = %entry, %while.body
  %list.addr.05 = phi ptr [ %0, %while.body ], [ %list, %entry ]
  %next1 = getelementptr inbounds nuw i8, ptr %list.addr.05, i64 8
  %0 = load ptr, ptr %next1, align 8, !tbaa !15
  tail call void @free(ptr noundef %list.addr.05) #8
  %tobool.not = icmp eq ptr %0, null
  br i1 %tobool.not, label %while.end, label %while.body, !llvm.loop !18

while.end:                                        ; preds = %while.body, %entry
  ret void
}

; Function Attrs: mustprogress nofree nounwind willreturn allockind("alloc,uninitialized") allocsize(0) memory(inaccessiblemem: readwrite)
declare noalias noundef ptr @malloc(i64 noundef) local_unnamed_addr #5

; Function Attrs: mustprogress nounwind willreturn allockind("free") memory(argmem: readwrite, inaccessiblemem: readwrite)
declare void @free(ptr allocptr noundef captures(none)) local_unnamed_addr #6

attributes #0 = { noinline nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { mustprogress nofree noinline nounwind willreturn memory(write, argmem: none, inaccessiblemem: readwrite, target_mem0: none, target_mem1: none) uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #2 = { nofree noinline norecurse nosync nounwind memory(readwrite, inaccessiblemem: none, target_mem0: none, target_mem1: none) uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #3 = { nofree nounwind "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #4 = { noinline nounwind memory(readwrite, target_mem0: none, target_mem1: none) uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #5 = { mustprogress nofree nounwind willreturn allockind("alloc,uninitialized") allocsize(0) memory(inaccessiblemem: readwrite) "alloc-family"="malloc" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #6 = { mustprogress nounwind willreturn allockind("free") memory(argmem: readwrite, inaccessiblemem: readwrite) "alloc-family"="malloc" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #7 = { nounwind allocsize(0) }
attributes #8 = { nounwind }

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
!8 = distinct !{!8, !9, !10}
!9 = !{!"llvm.loop.mustprogress"}
!10 = !{!"llvm.loop.unroll.disable"}
!11 = !{!12, !5, i64 0}
!12 = !{!"node", !5, i64 0, !13, i64 8}
!13 = !{!"p1 _ZTS4node", !14, i64 0}
!14 = !{!"any pointer", !6, i64 0}
!15 = !{!12, !13, i64 8}
!16 = distinct !{!16, !9, !10}
!17 = distinct !{!17, !9, !10}
!18 = distinct !{!18, !9, !10}
