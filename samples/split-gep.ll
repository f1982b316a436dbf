; Try:  irls --apply split-gep --diff samples/split-gep.ll

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"

@format = private constant [4 x i8] c"%d\0A\00"
@grid = constant [3 x [3 x i32]] [[3 x i32] [i32 1, i32 2, i32 3], [3 x i32] [i32 4, i32 5, i32 6], [3 x i32] [i32 7, i32 8, i32 9]]

declare i32 @printf(ptr, ...)

; grid[y - 1][x] + grid[y + 1][x + 1]: afterwards both start from &grid[y][x].
define i32 @neighbours(i64 %y, i64 %x) {
  %above = sub i64 %y, 1
  %first = getelementptr inbounds [3 x i32], ptr @grid, i64 %above, i64 %x
  %a = load i32, ptr %first
  %below = add i64 %y, 1
  %right = add i64 %x, 1
  %second = getelementptr inbounds [3 x i32], ptr @grid, i64 %below, i64 %right
  %b = load i32, ptr %second
  %sum = add i32 %a, %b
  ret i32 %sum
}

define i32 @wrapping(i32 %i) {
  %next = add i32 %i, 1
  %p = getelementptr i32, ptr @grid, i32 %next ; Refused: hover says why.
  %x = load i32, ptr %p
  ret i32 %x
}

define i32 @main() {
  %sum = call i32 @neighbours(i64 1, i64 1)
  call i32 (ptr, ...) @printf(ptr @format, i32 %sum)
  ret i32 0
}
