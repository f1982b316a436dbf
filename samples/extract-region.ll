; Try:  irls --apply extract-region --at 14-25 --diff samples/extract-region.ll
; or select the lines between the two marks in your editor.

@format = private constant [10 x i8] c"%d %d %d\0A\00"

declare i32 @printf(ptr, ...)

define i32 @collatz_step(i32 %n) {
entry:
  %done = icmp eq i32 %n, 1
  br i1 %done, label %exit, label %step

; <|>
step:
  %odd = trunc i32 %n to i1
  br i1 %odd, label %up, label %down

up:
  %tripled = mul i32 %n, 3
  %raised = add i32 %tripled, 1
  br label %exit

down:
  %halved = lshr i32 %n, 1
  br label %exit
; <|>

exit:
  ; The two entries from the region are merged inside the new function.
  %result = phi i32 [ 1, %entry ], [ %raised, %up ], [ %halved, %down ]
  ret i32 %result
}

define i32 @main() {
  %a = call i32 @collatz_step(i32 1)
  %b = call i32 @collatz_step(i32 7)
  %c = call i32 @collatz_step(i32 10)
  call i32 (ptr, ...) @printf(ptr @format, i32 %a, i32 %b, i32 %c)
  ret i32 0
}
