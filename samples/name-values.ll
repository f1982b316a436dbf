; Try:  irls --apply name-values --diff samples/name-values.ll

@format = private constant [4 x i8] c"%d\0A\00"

declare i32 @printf(ptr, ...)

; The sum of the numbers below %0, numbered as a release build of clang would.
define i32 @triangle(i32 %0) {
  br label %2

2:                                                ; preds = %6, %1
  %3 = phi i32 [ 0, %1 ], [ %8, %6 ]
  %4 = phi i32 [ 0, %1 ], [ %7, %6 ]
  %5 = icmp slt i32 %3, %0
  br i1 %5, label %6, label %9

6:                                                ; preds = %2
  %7 = add i32 %4, %3
  %8 = add i32 %3, 1
  br label %2

9:                                                ; preds = %2
  ret i32 %4
}

define i32 @main() {
  %1 = call i32 @triangle(i32 10)
  %2 = call i32 (ptr, ...) @printf(ptr @format, i32 %1)
  ret i32 0
}
