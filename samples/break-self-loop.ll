; Try:  irls --apply break-self-loop --diff samples/break-self-loop.ll

@format = private constant [4 x i8] c"%d\0A\00"

declare i32 @printf(ptr, ...)

define i32 @main() {
entry:
  br label %halve

; Both of the switch's edges back to this block go to the new latch.
halve:
  %n = phi i32 [ 1000, %entry ], [ %half, %halve ], [ %half, %halve ]
  %half = lshr i32 %n, 1
  %low = and i32 %half, 3
  switch i32 %low, label %exit [
    i32 0, label %halve
    i32 2, label %halve
  ]

exit:
  call i32 (ptr, ...) @printf(ptr @format, i32 %half)
  ret i32 0
}
