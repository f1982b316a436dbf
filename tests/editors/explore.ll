target triple = "x86_64-unknown-linux-gnu"

define void @scan(ptr %a, i64 %n) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %a, i64 %i
  %old = load i32, ptr %at
  %new = call i32 @opaque(i32 %old)
  store i32 %new, ptr %at
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done

done:
  ret void
}

; Multiplies by eight, the long way.
define i32 @scale(i32 %x, i32 %y) {
  %slot = alloca i32
  store i32 %x, ptr %slot
  %kept = load i32, ptr %slot
  %eight = mul i32 %kept, 8
  %mixed = xor i32 %eight, %y
  ret i32 %mixed
}

declare i32 @opaque(i32)
