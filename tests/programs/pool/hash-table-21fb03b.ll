; ModuleID = 'hash-table.c'
source_filename = "hash-table.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@.str = private unnamed_addr constant [4 x i8] c"w%d\00", align 1
@.str.1 = private unnamed_addr constant [28 x i8] c"%u words, at most %d times\0A\00", align 1
@size = internal unnamed_addr global i32 0, align 4
@capacity = internal unnamed_addr global i32 0, align 4
@buckets = internal unnamed_addr global ptr null, align 8
@pool = internal global [16 x ptr] zeroinitializer
@pool.1 = internal global [16 x ptr] zeroinitializer
@pool.2 = internal global [16 x ptr] zeroinitializer
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 0, ptr @pool.init, ptr null }]

; Function Attrs: noinline nounwind uwtable
define dso_local noundef i32 @main() local_unnamed_addr #0 {
entry:
  %word = alloca [16 x i8], align 16
  br label %for.body

for.cond.cleanup:                                 ; preds = %for.body
  %0 = load i32, ptr @size, align 4, !tbaa !4
  %call4 = tail call i32 (ptr, ...) @printf(ptr noundef nonnull dereferenceable(1) @.str.1, i32 noundef %0, i32 noundef %spec.select)
  tail call fastcc void @clear()
  ret i32 0

for.body:                                         ; preds = %entry, %for.body
  %most.011 = phi i32 [ 0, %entry ], [ %spec.select, %for.body ]
  %i.010 = phi i32 [ 0, %entry ], [ %inc, %for.body ]
  call void @llvm.lifetime.start.p0(ptr nonnull %word) #12
  %mul = mul nuw nsw i32 %i.010, %i.010
  %rem = urem i32 %mul, 701
  %call = call i32 (ptr, i64, ptr, ...) @snprintf(ptr noundef nonnull dereferenceable(1) %word, i64 noundef 16, ptr noundef nonnull @.str, i32 noundef %rem) #12
  %call2 = call fastcc i32 @count(ptr noundef %word)
  %spec.select = tail call i32 @llvm.smax.i32(i32 %call2, i32 %most.011)
  call void @llvm.lifetime.end.p0(ptr nonnull %word) #12
  %inc = add nuw nsw i32 %i.010, 1
  %exitcond.not = icmp eq i32 %inc, 3000
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body, !llvm.loop !8
}

; Function Attrs: mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p0(ptr captures(none)) #1

; Function Attrs: nofree nounwind
declare noundef i32 @snprintf(ptr noalias noundef writeonly captures(none), i64 noundef, ptr noundef readonly captures(none), ...) local_unnamed_addr #2

; Function Attrs: noinline nounwind memory(readwrite, target_mem0: none, target_mem1: none) uwtable
define internal fastcc i32 @count(ptr noundef nonnull readonly captures(none) %key) unnamed_addr #17 {
entry:
  %0 = load i32, ptr @size, align 4, !tbaa !4
  %1 = load i32, ptr @capacity, align 4, !tbaa !4
  %cmp = icmp eq i32 %0, %1
  br i1 %cmp, label %if.then, label %if.end

if.then:                                          ; preds = %entry
  tail call fastcc void @grow()
  br label %if.end

if.end:                                           ; preds = %if.then, %entry
  %2 = load ptr, ptr @buckets, align 8, !tbaa !11
  %call = tail call fastcc i32 @hash(ptr noundef nonnull %key)
  %3 = load i32, ptr @capacity, align 4, !tbaa !4
  %rem = urem i32 %call, %3
  %idxprom = zext i32 %rem to i64
  %arrayidx = getelementptr inbounds nuw ptr, ptr %2, i64 %idxprom
  br label %for.cond

for.cond:                                         ; preds = %for.body, %if.end
  %entry1.0.in = phi ptr [ %arrayidx, %if.end ], [ %entry1.0, %for.body ]
  %entry1.0 = load ptr, ptr %entry1.0.in, align 8, !tbaa !15
  %tobool.not = icmp eq ptr %entry1.0, null
  br i1 %tobool.not, label %cleanup, label %for.body

for.body:                                         ; preds = %for.cond
  %key2 = getelementptr inbounds nuw i8, ptr %entry1.0, i64 8
  %4 = load ptr, ptr %key2, align 8, !tbaa !17
  %call3 = tail call i32 @strcmp(ptr noundef nonnull dereferenceable(1) %4, ptr noundef nonnull dereferenceable(1) %key) #13
  %cmp4 = icmp eq i32 %call3, 0
  br i1 %cmp4, label %if.then5, label %for.cond, !llvm.loop !20

if.then5:                                         ; preds = %for.body
  %count = getelementptr inbounds nuw i8, ptr %entry1.0, i64 16
  %5 = load i32, ptr %count, align 8, !tbaa !21
  %inc = add nsw i32 %5, 1
  store i32 %inc, ptr %count, align 8, !tbaa !21
  br label %cleanup

cleanup:                                          ; preds = %for.cond, %if.then5
  %retval.0 = phi i32 [ %inc, %if.then5 ], [ undef, %for.cond ]
  br i1 %tobool.not, label %for.end, label %return

for.end:                                          ; preds = %cleanup
  %call8 = tail call noalias dereferenceable_or_null(24) ptr @poolalloc(ptr @pool, i64 24) #16
  %call9 = tail call i64 @strlen(ptr noundef nonnull dereferenceable(1) %key) #13
  %add = add i64 %call9, 1
  %call10 = tail call noalias ptr @poolalloc(ptr @pool.1, i64 %add) #16
  %call11 = tail call ptr @strcpy(ptr noundef nonnull dereferenceable(1) %call10, ptr noundef nonnull dereferenceable(1) %key) #12
  %key12 = getelementptr inbounds nuw i8, ptr %call8, i64 8
  store ptr %call10, ptr %key12, align 8, !tbaa !17
  tail call fastcc void @link_entry(ptr noundef %call8)
  %6 = load i32, ptr @size, align 4, !tbaa !4
  %inc13 = add i32 %6, 1
  store i32 %inc13, ptr @size, align 4, !tbaa !4
  %count14 = getelementptr inbounds nuw i8, ptr %call8, i64 16
  store i32 1, ptr %count14, align 8, !tbaa !21
  br label %return

return:                                           ; preds = %cleanup, %for.end
  %retval.1 = phi i32 [ 1, %for.end ], [ %retval.0, %cleanup ]
  ret i32 %retval.1
}

; Function Attrs: mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.end.p0(ptr captures(none)) #1

; Function Attrs: nofree nounwind
declare noundef i32 @printf(ptr noundef readonly captures(none), ...) local_unnamed_addr #2

; Function Attrs: noinline nounwind memory(readwrite, target_mem0: none, target_mem1: none) uwtable
define internal fastcc void @clear() unnamed_addr #17 {
entry:
  %0 = load i32, ptr @capacity, align 4, !tbaa !4
  %cmp15.not = icmp eq i32 %0, 0
  br i1 %cmp15.not, label %for.cond.cleanup, label %for.body

for.cond.cleanup:                                 ; preds = %for.cond.cleanup3, %entry
  %1 = load ptr, ptr @buckets, align 8, !tbaa !11
  tail call void @poolfree(ptr @pool.2, ptr %1) #12
  ret void

for.body:                                         ; preds = %entry, %for.cond.cleanup3
  %indvars.iv = phi i64 [ %indvars.iv.next, %for.cond.cleanup3 ], [ 0, %entry ]
  %2 = load ptr, ptr @buckets, align 8, !tbaa !11
  %arrayidx = getelementptr inbounds nuw ptr, ptr %2, i64 %indvars.iv
  %3 = load ptr, ptr %arrayidx, align 8, !tbaa !15
  %tobool.not13 = icmp eq ptr %3, null
  br i1 %tobool.not13, label %for.cond.cleanup3, label %for.body4

for.cond.cleanup3:                                ; preds = %for.body4, %for.body
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %4 = load i32, ptr @capacity, align 4, !tbaa !4
  %5 = zext i32 %4 to i64
  %cmp = icmp samesign ult i64 %indvars.iv.next, %5
  br i1 %cmp, label %for.body, label %for.cond.cleanup, !llvm.loop !22

for.body4:                                        ; preds = %for.body, %for.body4
  %entry1.014 = phi ptr [ %6, %for.body4 ], [ %3, %for.body ]
  %6 = load ptr, ptr %entry1.014, align 8, !tbaa !23
  %key = getelementptr inbounds nuw i8, ptr %entry1.014, i64 8
  %7 = load ptr, ptr %key, align 8, !tbaa !17
  tail call void @poolfree(ptr @pool.1, ptr %7) #12
  tail call void @poolfree(ptr @pool, ptr %entry1.014) #12
  %tobool.not = icmp eq ptr %6, null
  br i1 %tobool.not, label %for.cond.cleanup3, label %for.body4, !llvm.loop !24
}

; Function Attrs: noinline nounwind memory(readwrite, target_mem0: none, target_mem1: none) uwtable
define internal fastcc void @grow() unnamed_addr #17 {
entry:
  %0 = load ptr, ptr @buckets, align 8, !tbaa !11
  %1 = load i32, ptr @capacity, align 4, !tbaa !4
  %mul = shl i32 %1, 1
  %add = add i32 %mul, 7
  store i32 %add, ptr @capacity, align 4, !tbaa !4
  %conv = zext i32 %add to i64
  %call = tail call noalias ptr @poolcalloc(ptr @pool.2, i64 %conv, i64 8) #16
  store ptr %call, ptr @buckets, align 8, !tbaa !11
  %cmp16.not = icmp eq i32 %1, 0
  br i1 %cmp16.not, label %for.cond.cleanup, label %for.body.preheader

for.body.preheader:                               ; preds = %entry
  %wide.trip.count = zext i32 %1 to i64
  br label %for.body

for.cond.cleanup:                                 ; preds = %for.cond.cleanup4, %entry
  tail call void @poolfree(ptr @pool.2, ptr %0) #12
  ret void

for.body:                                         ; preds = %for.body.preheader, %for.cond.cleanup4
  %indvars.iv = phi i64 [ 0, %for.body.preheader ], [ %indvars.iv.next, %for.cond.cleanup4 ]
  %arrayidx = getelementptr inbounds nuw ptr, ptr %0, i64 %indvars.iv
  %2 = load ptr, ptr %arrayidx, align 8, !tbaa !15
  %tobool.not14 = icmp eq ptr %2, null
  br i1 %tobool.not14, label %for.cond.cleanup4, label %for.body5

for.cond.cleanup4:                                ; preds = %for.body5, %for.body
  %indvars.iv.next = add nuw nsw i64 %indvars.iv, 1
  %exitcond.not = icmp eq i64 %indvars.iv.next, %wide.trip.count
  br i1 %exitcond.not, label %for.cond.cleanup, label %for.body, !llvm.loop !25

for.body5:                                        ; preds = %for.body, %for.body5
  %entry2.015 = phi ptr [ %3, %for.body5 ], [ %2, %for.body ]
  %3 = load ptr, ptr %entry2.015, align 8, !tbaa !23
  tail call fastcc void @link_entry(ptr noundef nonnull %entry2.015)
  %tobool.not = icmp eq ptr %3, null
  br i1 %tobool.not, label %for.cond.cleanup4, label %for.body5, !llvm.loop !26
}

; Function Attrs: nofree noinline norecurse nosync nounwind memory(argmem: read) uwtable
define internal fastcc i32 @hash(ptr noundef readonly captures(none) %key) unnamed_addr #4 {
entry:
  %0 = load i8, ptr %key, align 1, !tbaa !27
  %tobool.not3 = icmp eq i8 %0, 0
  br i1 %tobool.not3, label %while.end, label %while.body

while.body:                                       ; preds = %entry, %while.body
  %1 = phi i8 [ %2, %while.body ], [ %0, %entry ]
  %hash.05 = phi i32 [ %add, %while.body ], [ 5381, %entry ]
  %key.addr.04 = phi ptr [ %incdec.ptr, %while.body ], [ %key, %entry ]
  %mul = mul i32 %hash.05, 33
  %incdec.ptr = getelementptr inbounds nuw i8, ptr %key.addr.04, i64 1
  %conv = sext i8 %1 to i32
  %add = add i32 %mul, %conv
  %2 = load i8, ptr %incdec.ptr, align 1, !tbaa !27
  %tobool.not = icmp eq i8 %2, 0
  br i1 %tobool.not, label %while.end, label %while.body, !llvm.loop !28

while.end:                                        ; preds = %while.body, %entry
  %hash.0.lcssa = phi i32 [ 5381, %entry ], [ %add, %while.body ]
  ret i32 %hash.0.lcssa
}

; Function Attrs: mustprogress nocallback nofree nounwind willreturn memory(argmem: read)
declare i32 @strcmp(ptr noundef captures(none), ptr noundef captures(none)) local_unnamed_addr #5

; Function Attrs: mustprogress nofree nounwind willreturn allockind("alloc,uninitialized") allocsize(0) memory(inaccessiblemem: readwrite)
declare noalias noundef ptr @malloc(i64 noundef) local_unnamed_addr #6

; Function Attrs: mustprogress nocallback nofree nounwind willreturn memory(argmem: readwrite)
declare ptr @strcpy(ptr noalias noundef returned writeonly, ptr noalias noundef readonly captures(none)) local_unnamed_addr #7

; Function Attrs: mustprogress nocallback nofree nounwind willreturn memory(argmem: read)
declare i64 @strlen(ptr noundef captures(none)) local_unnamed_addr #5

; Function Attrs: nofree noinline norecurse nosync nounwind memory(readwrite, inaccessiblemem: none, target_mem0: none, target_mem1: none) uwtable
define internal fastcc void @link_entry(ptr noundef initializes((0, 8)) %entry1) unnamed_addr #8 {
entry:
  %key = getelementptr inbounds nuw i8, ptr %entry1, i64 8
  %0 = load ptr, ptr %key, align 8, !tbaa !17
  %call = tail call fastcc i32 @hash(ptr noundef %0)
  %1 = load i32, ptr @capacity, align 4, !tbaa !4
  %rem = urem i32 %call, %1
  %2 = load ptr, ptr @buckets, align 8, !tbaa !11
  %idxprom = zext i32 %rem to i64
  %arrayidx = getelementptr inbounds nuw ptr, ptr %2, i64 %idxprom
  %3 = load ptr, ptr %arrayidx, align 8, !tbaa !15
  store ptr %3, ptr %entry1, align 8, !tbaa !23
  store ptr %entry1, ptr %arrayidx, align 8, !tbaa !15
  ret void
}

define internal void @pool.init() {
entry:
  call void @poolinit(ptr @pool, i64 24, i32 16)
  call void @poolinit(ptr @pool.1, i64 0, i32 16)
  call void @poolinit(ptr @pool.2, i64 0, i32 16)
  ret void
}

; Function Attrs: mustprogress nofree nounwind willreturn allockind("alloc,zeroed") allocsize(0,1) memory(inaccessiblemem: readwrite)
declare noalias noundef ptr @calloc(i64 noundef, i64 noundef) local_unnamed_addr #9

; Function Attrs: mustprogress nounwind willreturn allockind("free") memory(argmem: readwrite, inaccessiblemem: readwrite)
declare void @free(ptr allocptr noundef captures(none)) local_unnamed_addr #10

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.smax.i32(i32, i32) #11
declare void @poolinit(ptr, i64, i32)
declare ptr @poolalloc(ptr, i64)
declare ptr @poolcalloc(ptr, i64, i64)
declare void @poolfree(ptr, ptr)

attributes #0 = { noinline nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #2 = { nofree nounwind "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #3 = { noinline nounwind memory(readwrite, target_mem0: none, target_mem1: none) uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #4 = { nofree noinline norecurse nosync nounwind memory(argmem: read) uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #5 = { mustprogress nocallback nofree nounwind willreturn memory(argmem: read) "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #6 = { mustprogress nofree nounwind willreturn allockind("alloc,uninitialized") allocsize(0) memory(inaccessiblemem: readwrite) "alloc-family"="malloc" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #7 = { mustprogress nocallback nofree nounwind willreturn memory(argmem: readwrite) "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #8 = { nofree noinline norecurse nosync nounwind memory(readwrite, inaccessiblemem: none, target_mem0: none, target_mem1: none) uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #9 = { mustprogress nofree nounwind willreturn allockind("alloc,zeroed") allocsize(0,1) memory(inaccessiblemem: readwrite) "alloc-family"="malloc" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #10 = { mustprogress nounwind willreturn allockind("free") memory(argmem: readwrite, inaccessiblemem: readwrite) "alloc-family"="malloc" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #11 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
attributes #12 = { nounwind }
attributes #13 = { nounwind willreturn memory(read) }
attributes #14 = { nounwind allocsize(0) }
attributes #15 = { nounwind allocsize(0,1) }
attributes #16 = { nounwind }
attributes #17 = { noinline nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }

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
!11 = !{!12, !12, i64 0}
!12 = !{!"p2 _ZTS5entry", !13, i64 0}
!13 = !{!"any p2 pointer", !14, i64 0}
!14 = !{!"any pointer", !6, i64 0}
!15 = !{!16, !16, i64 0}
!16 = !{!"p1 _ZTS5entry", !14, i64 0}
!17 = !{!18, !19, i64 8}
!18 = !{!"entry", !16, i64 0, !19, i64 8, !5, i64 16}
!19 = !{!"p1 omnipotent char", !14, i64 0}
!20 = distinct !{!20, !9, !10}
!21 = !{!18, !5, i64 16}
!22 = distinct !{!22, !9, !10}
!23 = !{!18, !16, i64 0}
!24 = distinct !{!24, !9, !10}
!25 = distinct !{!25, !9, !10}
!26 = distinct !{!26, !9, !10}
!27 = !{!6, !6, i64 0}
!28 = distinct !{!28, !9, !10}
