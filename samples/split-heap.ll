; Try:  irls --apply split-heap --diff samples/split-heap.ll

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"

%item = type { i8, i64 }

@format = private constant [8 x i8] c"%c %ld\0A\00"
@items = internal global ptr null ; The action is here: 9 bytes an item in place of 16.

declare i32 @printf(ptr, ...)
declare ptr @calloc(i64, i64)
declare void @free(ptr)

define void @set(i64 %i, i8 %tag, i64 %weight) {
  %array = load ptr, ptr @items
  %item = getelementptr inbounds %item, ptr %array, i64 %i
  store i8 %tag, ptr %item
  %weight.address = getelementptr inbounds %item, ptr %item, i32 0, i32 1
  store i64 %weight, ptr %weight.address
  ret void
}

define i32 @main() {
entry:
  %new = call ptr @calloc(i64 10, i64 16)
  store ptr %new, ptr @items
  %failed = icmp eq ptr %new, null
  br i1 %failed, label %exit, label %work

work:
  call void @set(i64 3, i8 120, i64 42)
  %tag.address = getelementptr inbounds i8, ptr %new, i64 48 ; items[3].tag
  %tag = load i8, ptr %tag.address
  %weight.address = getelementptr inbounds i8, ptr %new, i64 56 ; items[3].weight
  %weight = load i64, ptr %weight.address
  %letter = zext i8 %tag to i32
  call i32 (ptr, ...) @printf(ptr @format, i32 %letter, i64 %weight)
  call void @free(ptr %new)
  br label %exit

exit:
  ret i32 0
}
