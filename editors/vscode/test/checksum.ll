define i32 @checksum(ptr %bytes, i64 %n, ptr %low, ptr %high) {
entry:
  br label %next

next:
  %i = phi i64 [ 0, %entry ], [ %i.next, %add ]
  %sum = phi i32 [ 0, %entry ], [ %total, %add ]
  %at = getelementptr i8, ptr %bytes, i64 %i
  %byte = load i8, ptr %at
  %is.high = icmp slt i8 %byte, 0
  br i1 %is.high, label %upper, label %lower

upper:
  %h = load i32, ptr %high
  br label %add

lower:
  %l = load i32, ptr %low
  br label %add

add:
  %weight = phi i32 [ %h, %upper ], [ %l, %lower ]
  %total = add i32 %sum, %weight
  %i.next = add nuw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %next, label %done

done:
  ret i32 %total
}
