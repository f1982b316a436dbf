; Try:  irls --apply renumber --diff samples/renumber.ll
; A line was deleted, so the numbers have a gap, which LLVM 18 and older reject.
; Now copy the `mul` line and make the copy use %5: renumber mends that too.

@format = private constant [4 x i8] c"%d\0A\00"

declare i32 @printf(ptr, ...)

define i32 @factorial(i32 %0) {
  br label %2

2:                                                ; preds = %2, %1
  %3 = phi i32 [ 1, %1 ], [ %7, %2 ]
  %4 = phi i32 [ 1, %1 ], [ %5, %2 ]
  %5 = mul i32 %4, %3
  %7 = add i32 %3, 1
  %8 = icmp sgt i32 %7, %0
  br i1 %8, label %9, label %2

9:                                                ; preds = %2
  ret i32 %5
}

define i32 @main() {
  %1 = call i32 @factorial(i32 5)
  call i32 (ptr, ...) @printf(ptr @format, i32 %1)
  ret i32 0
}
