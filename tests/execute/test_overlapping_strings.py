"""C leaves a copy between overlapping strings undefined, and LLVM relies on that."""

import io

import pytest

from irls.execute.machine import Streams
from irls.execute.session import Request, run
from irls.execute.written_call import read_call
from irls.ir.module import Module

PROGRAM = r"""
@s = constant [3 x i8] c"%s\00"
@buffer = global [16 x i8] c"abc\00def\00ghi\00\00\00\00\00"
declare i32 @sprintf(ptr, ptr, ...)
declare i32 @snprintf(ptr, i64, ptr, ...)
declare ptr @strncpy(ptr, ptr, i64)
declare ptr @strncat(ptr, ptr, i64)
define void @f(i64 %offset) {
  %at = getelementptr i8, ptr @buffer, i64 %offset
  call CALL
  ret void
}
"""


@pytest.mark.parametrize(
    ("call", "overlapping", "apart"),
    [
        ("i32 (ptr, ptr, ...) @sprintf(ptr %at, ptr @s, ptr @buffer)", 3, 4),
        ("i32 (ptr, ptr, ...) @sprintf(ptr @buffer, ptr %at)", 1, 4),
        ("i32 (ptr, i64, ptr, ...) @snprintf(ptr @buffer, i64 2, ptr @s, ptr %at)", 1, 2),
        ("ptr @strncpy(ptr @buffer, ptr %at, i64 8)", 7, 8),
        ("ptr @strncpy(ptr %at, ptr @buffer, i64 8)", 3, 4),
        ("ptr @strncat(ptr @buffer, ptr %at, i64 1)", 4, 5),
    ],
)
def test_the_run_stops_only_if_they_overlap(call, overlapping, apart):
    module = Module.of(PROGRAM.replace("CALL", call))
    for offset, status in ((overlapping, 125), (apart, 0)):
        request = Request(call=read_call(f"@f(i64 {offset})", module))
        streams = Streams(io.BytesIO(), io.BytesIO(), io.BytesIO())
        assert run(module, request, streams).status == status
