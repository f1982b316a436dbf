from irls.ir.module import Module
from tests.helpers.tools import clang_ir


def loops(*flags):
    """As the front end leaves them."""
    return Module.of(clang_ir("loops.c", "-O2", "-Xclang", "-disable-llvm-passes", *flags))


def line_of(module, place):
    return module.source.line_text(module.source.position_of(place).line)


#: Valid, yet the first function pass of O2 gives up on it.
CRASHES_A_PASS = """define void @fine() {
  ret void
}
define void @f() "instrument-function-entry"="unheard-of" {
  ret void
}
"""
