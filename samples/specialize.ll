; Try:  irls --apply specialize --diff samples/specialize.ll

@format = private constant [7 x i8] c"%d %d\0A\00"

declare i32 @printf(ptr, ...)

define i32 @twice(i32 %x) {
  %result = mul i32 %x, 2
  ret i32 %result
}

define i32 @square(i32 %x) {
  %result = mul i32 %x, %x
  ret i32 %result
}

; Hover on %f lists the functions that it receives.
define i32 @repeat(ptr %f, i32 %x, i32 %times) {
entry:
  %done = icmp eq i32 %times, 0
  br i1 %done, label %exit, label %again

again:
  %next = call i32 %f(i32 %x) ; a direct call in each clone
  %left = sub i32 %times, 1
  %result = call i32 @repeat(ptr %f, i32 %next, i32 %left) ; each clone calls itself
  ret i32 %result

exit:
  ret i32 %x
}

define i32 @main() {
  %doubled = call i32 @repeat(ptr @twice, i32 5, i32 3)
  %squared = call i32 @repeat(ptr @square, i32 5, i32 2)
  call i32 (ptr, ...) @printf(ptr @format, i32 %doubled, i32 %squared)
  ret i32 0
}
