; Set a breakpoint in the loop and press F5, or click Run above a function.
; @main asks for one square too many, so the debugger stops in @sum.

@squares = global [4 x i32] [i32 1, i32 4, i32 9, i32 16]
@format = constant [4 x i8] c"%d\0A\00"

declare i32 @printf(ptr, ...)

define i32 @sum(ptr %numbers, i32 %count) {
entry:
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %before = phi i32 [ 0, %entry ], [ %total, %loop ]
  %at = getelementptr i32, ptr %numbers, i32 %i
  %number = load i32, ptr %at
  %total = add nsw i32 %before, %number
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %count
  br i1 %more, label %loop, label %done

done:
  ret i32 %total
}

define i32 @main() {
  %four = call i32 @sum(ptr @squares, i32 4)
  call i32 (ptr, ...) @printf(ptr @format, i32 %four)
  %five = call i32 @sum(ptr @squares, i32 5)
  ret i32 %five
}
