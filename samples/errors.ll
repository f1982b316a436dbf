; Try:  irls --check samples/errors.ll
; llvm-as stops at the first of these five errors.

define i32 @misspelt(i32 %count) {
  %next = add i32 %cuont, 1
  ret i32 %next
}

define i64 @too_narrow(i32 %a) {
  %sum = add i64 %a, 1
  ret i64 %sum
}

define i32 @one_sided(i1 %c) {
entry:
  br i1 %c, label %left, label %right
left:
  %x = add i32 1, 2
  br label %join
right:
  br label %join
join:
  %y = phi i32 [ 1, %left ]
  ret i32 %x
}

; Only LLVM's verifier knows this rule, and it gives no line.
define i8 @odd_swap(i8 %byte) {
  %swapped = call i8 @llvm.bswap.i8(i8 %byte)
  ret i8 %swapped
}
