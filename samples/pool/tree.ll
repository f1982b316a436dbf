; ModuleID = 'tree.c'
source_filename = "tree.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@.str = private unnamed_addr constant [11 x i8] c"height %d\0A\00", align 1

; Function Attrs: noinline nounwind uwtable
define dso_local noundef i32 @main() local_unnamed_addr #0 {
entry:
  br label %for.body

for.cond.cleanup:                                 ; preds = %for.body
  %call1 = tail call fastcc i32 @height(ptr noundef %call)
  %call2 = tail call i32 (ptr, ...) @printf(ptr noundef nonnull dereferenceable(1) @.str, i32 noundef %call1)
  tail call fastcc void @destroy(ptr noundef %call)
  ret i32 0

for.body:                                         ; preds = %entry, %for.body
  %i.08 = phi i32 [ 1, %entry ], [ %inc, %for.body ]
  %tree.07 = phi ptr [ null, %entry ], [ %call, %for.body ]
  %mul = mul i32 %i.08, -1640531535
  %shr = lshr i32 %mul, 16
  %call = tail call fastcc ptr @insert(ptr noundef %tree.07, i32 noundef %shr)
  %inc = add nuw nsw i32 %i.08, 1
  %exitcond.not = icmp eq i32 %inc, 1001
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body, !llvm.loop !8
}

; Function Attrs: nofree noinline nounwind memory(readwrite, target_mem0: none, target_mem1: none) uwtable
define internal fastcc noundef ptr @insert(ptr noundef captures(address_is_null, ret: address, provenance) %tree, i32 noundef range(i32 0, 65536) %key) unnamed_addr #1 {
entry:
  %tobool.not = icmp eq ptr %tree, null
  br i1 %tobool.not, label %if.then, label %if.else

if.then:                                          ; preds = %entry
  %call = tail call noalias dereferenceable_or_null(24) ptr @calloc(i64 noundef 1, i64 noundef 24) #8
  %key1 = getelementptr inbounds nuw i8, ptr %call, i64 16
  store i32 %key, ptr %key1, align 8, !tbaa !11
  br label %common.ret

if.else:                                          ; preds = %entry
  %key2 = getelementptr inbounds nuw i8, ptr %tree, i64 16
  %0 = load i32, ptr %key2, align 8, !tbaa !11
  %cmp = icmp ult i32 %key, %0
  br i1 %cmp, label %if.then3, label %if.else6

common.ret:                                       ; preds = %if.then, %if.else6, %if.then9, %if.then3
  %common.ret.op = phi ptr [ %tree, %if.then3 ], [ %tree, %if.then9 ], [ %call, %if.then ], [ %tree, %if.else6 ]
  ret ptr %common.ret.op

if.then3:                                         ; preds = %if.else
  %1 = load ptr, ptr %tree, align 8, !tbaa !15
  %call4 = tail call fastcc ptr @insert(ptr noundef %1, i32 noundef %key)
  store ptr %call4, ptr %tree, align 8, !tbaa !15
  br label %common.ret

if.else6:                                         ; preds = %if.else
  %cmp8 = icmp ugt i32 %key, %0
  br i1 %cmp8, label %if.then9, label %common.ret

if.then9:                                         ; preds = %if.else6
  %right = getelementptr inbounds nuw i8, ptr %tree, i64 8
  %2 = load ptr, ptr %right, align 8, !tbaa !16
  %call10 = tail call fastcc ptr @insert(ptr noundef %2, i32 noundef %key)
  store ptr %call10, ptr %right, align 8, !tbaa !16
  br label %common.ret
}

; Function Attrs: nofree nounwind
declare noundef i32 @printf(ptr noundef readonly captures(none), ...) local_unnamed_addr #2

; Function Attrs: nofree noinline nosync nounwind memory(read, inaccessiblemem: none, target_mem0: none, target_mem1: none) uwtable
define internal fastcc i32 @height(ptr noundef readonly captures(address_is_null) %tree) unnamed_addr #3 {
entry:
  %tobool.not = icmp eq ptr %tree, null
  br i1 %tobool.not, label %common.ret, label %if.end

common.ret:                                       ; preds = %entry, %if.end
  %common.ret.op = phi i32 [ %add, %if.end ], [ 0, %entry ]
  ret i32 %common.ret.op

if.end:                                           ; preds = %entry
  %0 = load ptr, ptr %tree, align 8, !tbaa !15
  %call = tail call fastcc i32 @height(ptr noundef %0)
  %right2 = getelementptr inbounds nuw i8, ptr %tree, i64 8
  %1 = load ptr, ptr %right2, align 8, !tbaa !16
  %call3 = tail call fastcc i32 @height(ptr noundef %1)
  %cond = tail call i32 @llvm.smax.i32(i32 %call, i32 %call3)
  %add = add nsw i32 %cond, 1
  br label %common.ret
}

; Function Attrs: noinline nounwind memory(readwrite, target_mem0: none, target_mem1: none) uwtable
define internal fastcc void @destroy(ptr noundef captures(address_is_null) %tree) unnamed_addr #4 {
entry:
  %tobool.not = icmp eq ptr %tree, null
  br i1 %tobool.not, label %common.ret, label %if.end

common.ret:                                       ; preds = %entry, %if.end
  ret void

if.end:                                           ; preds = %entry
  %0 = load ptr, ptr %tree, align 8, !tbaa !15
  tail call fastcc void @destroy(ptr noundef %0)
  %right = getelementptr inbounds nuw i8, ptr %tree, i64 8
  %1 = load ptr, ptr %right, align 8, !tbaa !16
  tail call fastcc void @destroy(ptr noundef %1)
  tail call void @free(ptr noundef %tree) #9
  br label %common.ret
}

; Function Attrs: mustprogress nofree nounwind willreturn allockind("alloc,zeroed") allocsize(0,1) memory(inaccessiblemem: readwrite)
declare noalias noundef ptr @calloc(i64 noundef, i64 noundef) local_unnamed_addr #5

; Function Attrs: mustprogress nounwind willreturn allockind("free") memory(argmem: readwrite, inaccessiblemem: readwrite)
declare void @free(ptr allocptr noundef captures(none)) local_unnamed_addr #6

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.smax.i32(i32, i32) #7

attributes #0 = { noinline nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { nofree noinline nounwind memory(readwrite, target_mem0: none, target_mem1: none) uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #2 = { nofree nounwind "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #3 = { nofree noinline nosync nounwind memory(read, inaccessiblemem: none, target_mem0: none, target_mem1: none) uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #4 = { noinline nounwind memory(readwrite, target_mem0: none, target_mem1: none) uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #5 = { mustprogress nofree nounwind willreturn allockind("alloc,zeroed") allocsize(0,1) memory(inaccessiblemem: readwrite) "alloc-family"="malloc" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #6 = { mustprogress nounwind willreturn allockind("free") memory(argmem: readwrite, inaccessiblemem: readwrite) "alloc-family"="malloc" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #7 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
attributes #8 = { nounwind allocsize(0,1) }
attributes #9 = { nounwind }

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
!11 = !{!12, !5, i64 16}
!12 = !{!"tree", !13, i64 0, !13, i64 8, !5, i64 16}
!13 = !{!"p1 _ZTS4tree", !14, i64 0}
!14 = !{!"any pointer", !6, i64 0}
!15 = !{!12, !13, i64 0}
!16 = !{!12, !13, i64 8}
