; Try:  irls --apply duplicate-loop-checks samples/duplicate-loop-checks.ll -o out.ll
;       clang out.ll $(irls --runtime) -pthread && ./a.out
; With an argument, the program reads one element too many, and the checking thread aborts it.

@pool = internal global [16 x ptr] zeroinitializer
@digits = internal global [9 x i32] [i32 3, i32 1, i32 4, i32 1, i32 5, i32 9, i32 2, i32 6, i32 0]
@format = private constant [4 x i8] c"%d\0A\00"

declare i32 @printf(ptr, ...)
declare void @poolregister(ptr, ptr, i64)
declare void @poolunregister(ptr, ptr)
declare void @poolcheck(ptr, ptr)
declare ptr @boundscheck(ptr, ptr, ptr)

define i32 @sum(ptr %array, i32 %length) {
entry:
  %empty = icmp eq i32 %length, 0
  br i1 %empty, label %exit, label %loop

; Hover on this label. The loop gets a preheader, and an exit block of its own.
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %total = phi i32 [ 0, %entry ], [ %added, %loop ] ; the job needs no total
  %slot = getelementptr i32, ptr %array, i32 %i
  call ptr @boundscheck(ptr @pool, ptr %array, ptr %slot)
  call void @poolcheck(ptr @pool, ptr %slot)
  %value = load i32, ptr %slot
  %added = add i32 %total, %value
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %length
  br i1 %more, label %loop, label %exit

exit:
  %result = phi i32 [ 0, %entry ], [ %added, %loop ]
  ret i32 %result
}

define i32 @main(i32 %argc) {
  call void @poolregister(ptr @pool, ptr @digits, i64 32) ; eight elements
  %length = add i32 %argc, 7
  %total = call i32 @sum(ptr @digits, i32 %length)
  call void @poolunregister(ptr @pool, ptr @digits)
  call i32 (ptr, ...) @printf(ptr @format, i32 %total)
  ret i32 0
}
