; Two lists built by one helper. Hover on the malloc: each list gets a pool of its own, in @main.
;
;   irls --apply pool-allocate samples/pool-allocate.ll -o pooled.ll
;   clang -O2 pooled.ll $(irls --runtime) -pthread && ./a.out

%node = type { i64, ptr }

@format = private constant [9 x i8] c"%ld %ld\0A\00"

declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @printf(ptr, ...)

; The list count, ..., 2, 1.
define internal ptr @countdown(i64 %count) {
entry:
  %is_empty = icmp eq i64 %count, 0
  br i1 %is_empty, label %empty, label %prepend

prepend:
  %fewer = sub i64 %count, 1
  %rest = call ptr @countdown(i64 %fewer)
  %head = call ptr @malloc(i64 16)
  store i64 %count, ptr %head
  %link = getelementptr %node, ptr %head, i64 0, i32 1
  store ptr %rest, ptr %link
  ret ptr %head

empty:
  ret ptr null
}

; Adds up a list, and frees it.
define internal i64 @consume(ptr %list) {
entry:
  br label %loop

loop:
  %head = phi ptr [ %list, %entry ], [ %rest, %step ]
  %sum = phi i64 [ 0, %entry ], [ %more, %step ]
  %is_empty = icmp eq ptr %head, null
  br i1 %is_empty, label %done, label %step

step:
  %value = load i64, ptr %head
  %more = add i64 %sum, %value
  %link = getelementptr %node, ptr %head, i64 0, i32 1
  %rest = load ptr, ptr %link
  call void @free(ptr %head)
  br label %loop

done:
  ret i64 %sum
}

define i32 @main() {
  %short = call ptr @countdown(i64 10)
  %long = call ptr @countdown(i64 100)
  %small = call i64 @consume(ptr %short)
  %large = call i64 @consume(ptr %long)
  %printed = call i32 (ptr, ...) @printf(ptr @format, i64 %small, i64 %large)
  ret i32 0
}
