; RUN: opt -S -passes=instcombine < %s | FileCheck %s

define i32 @scale(i32 %x, i32 %limit) {
; CHECK-LABEL: @scale(
; CHECK: shl i32 %x, 2
entry:
  %slot = alloca i32
  store i32 %x, ptr %slot
  %over = icmp sgt i32 %x, %limit
  br i1 %over, label %done, label %grow
grow:
  %wide = mul i32 %x, 8
  store i32 %wide, ptr %slot
  br label %done
done:
  %result = load i32, ptr %slot
  ret i32 %result
}

define i8 @src(i8 %x, i8 %y) {
entry:
  %minus = sub i8 0, %y
  %r = add nsw i8 %x, %minus
  ret i8 %r
}

define i8 @tgt(i8 %x, i8 %y) {
entry:
  %r = sub nsw i8 %x, %y
  ret i8 %r
}
