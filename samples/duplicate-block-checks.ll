; Try:  irls --apply duplicate-block-checks samples/duplicate-block-checks.ll -o out.ll
;       clang out.ll $(irls --runtime) -pthread && ./a.out
; With an argument, the program swaps past the end of its array, and a check aborts it.

@pool = internal global [16 x ptr] zeroinitializer
@numbers = internal global [4 x i32] [i32 10, i32 20, i32 30, i32 0]
@format = private constant [4 x i8] c"%d\0A\00"

declare i32 @printf(ptr, ...)
declare void @poolregister(ptr, ptr, i64)
declare void @poolcheck(ptr, ptr)

define i32 @swap_with_next(ptr %array, i32 %i) {
swap:
  ; These two checks go into one function.
  %left = getelementptr i32, ptr %array, i32 %i
  call void @poolcheck(ptr @pool, ptr %left)
  %right = getelementptr i32, ptr %left, i32 1
  call void @poolcheck(ptr @pool, ptr %right)
  %a = load i32, ptr %left
  %b = load i32, ptr %right
  store i32 %b, ptr %left
  store i32 %a, ptr %right
  ; Memory is accessed in between, so this one gets another.
  %last = getelementptr i32, ptr %array, i32 2
  call void @poolcheck(ptr @pool, ptr %last)
  %result = load i32, ptr %last
  ret i32 %result
}

define i32 @main(i32 %argc) {
  call void @poolregister(ptr @pool, ptr @numbers, i64 12) ; three elements
  %last = call i32 @swap_with_next(ptr @numbers, i32 %argc)
  call i32 (ptr, ...) @printf(ptr @format, i32 %last)
  ret i32 0
}
