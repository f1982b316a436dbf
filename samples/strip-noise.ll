; Try:  irls --apply strip-noise --diff samples/strip-noise.ll
; What the source said stays, such as noalias. So does signext, which is part of the ABI.

; ModuleID = 'first.c'
source_filename = "first.c"

@format = private unnamed_addr constant [4 x i8] c"%d\0A\00", align 1

; Function Attrs: mustprogress nofree nounwind willreturn memory(argmem: read) uwtable
define dso_local signext i8 @first(ptr noalias noundef readonly captures(none) %p) local_unnamed_addr #0 {
  %c = load i8, ptr %p, align 1, !tbaa !3
  ret i8 %c
}

; Function Attrs: noinline nounwind optnone uwtable
define dso_local noundef i32 @main() #1 {
  %c = call signext i8 @first(ptr noundef @format)
  %wide = sext i8 %c to i32
  %n = call i32 (ptr, ...) @printf(ptr noundef nonnull @format, i32 noundef %wide)
  ret i32 0
}

declare noundef i32 @printf(ptr noundef readonly captures(none), ...) local_unnamed_addr

attributes #0 = { mustprogress nofree nounwind willreturn memory(argmem: read) uwtable "no-trapping-math"="true" }
attributes #1 = { noinline nounwind optnone uwtable "frame-pointer"="all" }

!llvm.module.flags = !{!0, !1}
!llvm.ident = !{!2}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 7, !"uwtable", i32 2}
!2 = !{!"clang"}
!3 = !{!4, !4, i64 0}
!4 = !{!"omnipotent char", !5, i64 0}
!5 = !{!"Simple C/C++ TBAA"}
