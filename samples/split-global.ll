; Try:  irls --apply split-global --diff samples/split-global.ll

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"

%stats = type { i32, i64, [4 x i32] }

@format = private constant [11 x i8] c"%d %ld %d\0A\00" ; Refused: its address escapes.
@stats = internal global %stats { i32 0, i64 100, [4 x i32] zeroinitializer }, align 8

declare i32 @printf(ptr, ...)

define void @record(i64 %value) {
  store i32 1, ptr @stats ; The bare global is its first field.
  %total.address = getelementptr inbounds %stats, ptr @stats, i32 0, i32 1
  %total = load i64, ptr %total.address
  %sum = add i64 %total, %value
  store i64 %sum, ptr %total.address
  %bucket = and i64 %value, 3 ; This keeps the index within the array.
  %slot = getelementptr inbounds %stats, ptr @stats, i32 0, i32 2, i64 %bucket
  store i32 7, ptr %slot
  ret void
}

define i32 @main() {
  call void @record(i64 6)
  %seen = load i32, ptr @stats
  %total = load i64, ptr getelementptr inbounds (i8, ptr @stats, i64 8)
  %third = load i32, ptr getelementptr inbounds (i8, ptr @stats, i64 24)
  call i32 (ptr, ...) @printf(ptr @format, i32 %seen, i64 %total, i32 %third)
  ret i32 0
}
