; RUN: opt -S -passes=instcombine < %s | FileCheck %s

; `irls --update-checks` writes this test's checks, and `irls --test` runs it.

define i32 @times_eight(i32 %x) {
  %product = mul i32 %x, 8
  ret i32 %product
}
