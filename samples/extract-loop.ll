; Try:  irls --apply extract-loop --diff samples/extract-loop.ll
; and the same with --aggregate-args.

@primes = private constant [6 x i32] [i32 2, i32 3, i32 5, i32 7, i32 11, i32 13]
@format = private constant [7 x i8] c"%d %d\0A\00"

declare i32 @printf(ptr, ...)

define i32 @index_of(ptr %table, i32 %length, i32 %wanted) {
entry:
  br label %search

; Hover on this label. The loop has two exits, so its function returns which one it took.
search:
  %i = phi i32 [ 0, %entry ], [ %next, %advance ]
  %slot = getelementptr i32, ptr %table, i32 %i
  %value = load i32, ptr %slot
  %hit = icmp eq i32 %value, %wanted
  br i1 %hit, label %found, label %advance

advance:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %length
  br i1 %more, label %search, label %missing

found:
  ret i32 %i ; comes back through a slot

missing:
  ret i32 -1
}

define i32 @main() {
  %seven = call i32 @index_of(ptr @primes, i32 6, i32 7)
  %nine = call i32 @index_of(ptr @primes, i32 6, i32 9)
  call i32 (ptr, ...) @printf(ptr @format, i32 %seven, i32 %nine)
  ret i32 0
}
