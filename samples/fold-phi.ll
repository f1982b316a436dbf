; Try:  irls --list --all samples/fold-phi.ll
;       irls --apply fold-phi --diff samples/fold-phi.ll

@format = private constant [7 x i8] c"%d %d\0A\00"
@reads = internal global i32 0

declare i32 @printf(ptr, ...)

; Both paths load, so one load after the join will do.
define i32 @pick(i1 %first, ptr %a, ptr %b) {
entry:
  br i1 %first, label %left, label %right

left:
  %x = load i32, ptr %a, align 4
  br label %join

right:
  %y = load i32, ptr %b, align 4
  br label %join

join:
  %value = phi i32 [ %x, %left ], [ %y, %right ] ; hover here
  ret i32 %value
}

; Here a store follows one of the loads, and might change what it read.
define i32 @pick_and_count(i1 %first, ptr %a, ptr %b) {
entry:
  br i1 %first, label %left, label %right

left:
  %x = load i32, ptr %a, align 4
  store i32 7, ptr @reads, align 4
  br label %join

right:
  %y = load i32, ptr %b, align 4
  br label %join

join:
  %value = phi i32 [ %x, %left ], [ %y, %right ] ; hover names the store
  ret i32 %value
}

define i32 @main() {
  %a = alloca i32, align 4
  %b = alloca i32, align 4
  store i32 10, ptr %a, align 4
  store i32 20, ptr %b, align 4
  %from_a = call i32 @pick(i1 true, ptr %a, ptr %b)
  %from_b = call i32 @pick(i1 false, ptr %a, ptr %b)
  call i32 (ptr, ...) @printf(ptr @format, i32 %from_a, i32 %from_b)
  store i32 15, ptr @reads, align 4
  store i32 17, ptr %b, align 4
  %old = call i32 @pick_and_count(i1 true, ptr @reads, ptr %b)
  %other = call i32 @pick_and_count(i1 false, ptr %a, ptr %b)
  call i32 (ptr, ...) @printf(ptr @format, i32 %old, i32 %other)
  ret i32 0
}
