; replace-undef writes poison where that is proved to change nothing, and otherwise a zero.

define <2 x i8> @twice(i8 %x) {
  %one = insertelement <2 x i8> undef, i8 %x, i32 0 ; only lane 0 is read
  %both = shufflevector <2 x i8> %one, <2 x i8> undef, <2 x i32> zeroinitializer
  ret <2 x i8> %both
}

define i8 @low_bit(i8 %x) {
  %odd = or i8 undef, 1 ; with poison, this would no longer be odd
  %bit = and i8 %odd, %x
  ret i8 %bit
}
