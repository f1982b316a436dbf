import pytest

from irls.analysis.library import library_function
from irls.ir.module import Module


@pytest.mark.parametrize(
    ("above", "call", "name"),
    [
        ("declare ptr @malloc(i64)", "ptr @malloc(i64 1)", "malloc"),
        ("declare ptr @malloc(...)", "ptr (...) @malloc(i32 1)", "malloc"),
        ("declare ptr @malloc(ptr)", "ptr @malloc(ptr null)", None),
        ("define ptr @malloc(i64) {\n ret ptr null\n}", "ptr @malloc(i64 1)", None),
        ('module asm "malloc: ret"\ndeclare ptr @malloc(i64)', "ptr @malloc(i64 1)", None),
        ("declare i32 @unlink(ptr)", "i32 @unlink(ptr null)", "unlink"),
        ("declare void @unlink(ptr)", "void @unlink(ptr null)", None),
        ("declare i32 @__isoc99_scanf(ptr, ...)", "i32 @__isoc99_scanf(ptr null)", "scanf"),
    ],
)
def test_a_name_alone_is_not_a_meaning(above, call, name):
    module = Module.of(f"{above}\ndefine void @f() {{\n  call {call}\n  ret void\n}}")
    (found,) = module.function("@f").calls
    assert library_function(found, module) == name
