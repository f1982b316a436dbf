"""Which checks are offered after a failure."""

import pytest

from irls.ide.failed_checks import Remedy, remedy_for
from irls.ir.module import Module
from irls.lit.results import CHECK_FAILED, RUN_FAILED
from irls.verify.diagnostic import error

RUN = "; RUN: opt -S < %s | FileCheck %s\n"
CHECKED = f"""{RUN}; CHECK: of the global
@g = global i8 0

; CHECK: above f
define void @f() {{
; CHECK: in f
  ret void
}}

define void @h() {{
; CHECK: in h
  ret void
}}
"""


@pytest.mark.parametrize(
    ("text", "code", "failed", "expected"),
    [
        (CHECKED, CHECK_FAILED, ["in h"], Remedy(["@h"])),
        (CHECKED, CHECK_FAILED, ["above f", "in f", "in h"], Remedy(["@f", "@h"])),
        (CHECKED, CHECK_FAILED, ["of the global", "in h"], Remedy()),
        (CHECKED, RUN_FAILED, ["RUN"], None),
        (RUN, RUN_FAILED, ["RUN"], Remedy(is_new=True)),
        (RUN, RUN_FAILED, [], None),
        ("; RUN: false\n", RUN_FAILED, ["RUN"], None),
    ],
)
def test_only_what_failed_is_offered(text, code, failed, expected):
    module = Module.of(text)
    failures = [error(module.source.place_at(text.index(each)), code, "") for each in failed]
    assert remedy_for(failures, module) == expected
