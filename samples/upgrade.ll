; Try:  irls --apply upgrade --diff samples/upgrade.ll
; This is the syntax of LLVM 3.6. Comments keep their i8* and their "load i32* %p".

%struct.point = type { i32, i32 }

@format = private constant [12 x i8] c"i32* %d %d\0A\00" ; So do strings.
@origin = global %struct.point { i32 3, i32 4 }

declare i32 @printf(i8*, ...)
declare void @llvm.memcpy.p0i8.p0i8.i64(i8*, i8*, i64, i1)

define i32 @sum(%struct.point* byval %p) {
  %x.address = getelementptr inbounds %struct.point* %p, i32 0, i32 0
  %y.address = getelementptr inbounds %struct.point* %p, i32 0, i32 1
  %x = load i32* %x.address
  %y = load i32* %y.address
  %sum = add i32 %x, %y
  ret i32 %sum
}

define i32 @main() {
  %copy = alloca %struct.point
  %bytes = bitcast %struct.point* %copy to i8*
  call void @llvm.memcpy.p0i8.p0i8.i64(i8* %bytes, i8* bitcast (%struct.point* @origin to i8*), i64 8, i1 false)
  %sum = call i32 @sum(%struct.point* byval %copy)
  ; LLVM no longer has "mul" as a constant expression, so it becomes an instruction.
  call i32 (i8*, ...)* @printf(i8* getelementptr ([12 x i8]* @format, i32 0, i32 0), i32 %sum, i32 mul (i32 6, i32 7))
  ret i32 0
}
