; Two peepholes. The first is right, and the second keeps a flag that it must drop.
;
;   irls --prove samples/prove.ll

define i8 @src_double(i8 %x) {
  %r = add nsw i8 %x, %x
  ret i8 %r
}

define i8 @tgt_double(i8 %x) {
  %r = shl nsw i8 %x, 1
  ret i8 %r
}

define i8 @src_negate(i8 %x, i8 %y) {
  %minus = sub i8 0, %y
  %r = add nsw i8 %x, %minus
  ret i8 %r
}

define i8 @tgt_negate(i8 %x, i8 %y) {
  %r = sub nsw i8 %x, %y
  ret i8 %r
}
