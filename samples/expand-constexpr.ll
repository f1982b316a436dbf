; Try:  irls --apply expand-constexpr --diff samples/expand-constexpr.ll

@format = private constant [8 x i8] c"%d %ld\0A\00"
@primes = constant [4 x i32] [i32 2, i32 3, i32 5, i32 7]
@last = global ptr getelementptr (i32, ptr @primes, i64 3) ; An initializer must stay constant.

declare i32 @printf(ptr, ...)

define i32 @main(i32 %argc) {
entry:
  %alone = icmp eq i32 %argc, 1
  br i1 %alone, label %print, label %other ; The phi's GEP comes to stand before this branch.

other:
  br label %print

print:
  %address = phi ptr [ getelementptr inbounds (i32, ptr @primes, i64 2), %entry ], [ @primes, %other ]
  %prime = load i32, ptr %address
  ; Nested expressions are expanded from the inside out.
  call i32 (ptr, ...) @printf(ptr @format, i32 %prime, i64 ptrtoint (ptr getelementptr (i32, ptr null, i64 4) to i64))
  ret i32 0
}
