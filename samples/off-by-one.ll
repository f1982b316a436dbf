; The loop runs one past its array. Compiled, it exits with whatever lies there.
;
;   irls --run samples/off-by-one.ll

define i32 @sum(ptr %numbers, i64 %count) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %total = phi i32 [ 0, %entry ], [ %added, %loop ]
  %address = getelementptr inbounds i32, ptr %numbers, i64 %i
  %number = load i32, ptr %address
  %added = add nsw i32 %total, %number
  %next = add nuw i64 %i, 1
  %more = icmp ule i64 %next, %count    ; should be ult
  br i1 %more, label %loop, label %done

done:
  ret i32 %added
}

define i32 @main() {
  %numbers = alloca [4 x i32]
  store [4 x i32] [i32 1, i32 2, i32 3, i32 4], ptr %numbers
  %sum = call i32 @sum(ptr %numbers, i64 4)
  ret i32 %sum
}
