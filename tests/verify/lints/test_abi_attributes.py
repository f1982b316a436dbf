"""An attribute that decides how an argument is passed must be on the call and on the callee."""

import pytest

from tests.helpers.ir import diagnostics


@pytest.mark.parametrize(
    "attribute", ["nest", "swiftself", "swiftasync", "alignstack(16)", "inreg"]
)
def test_a_call_that_lacks_one(attribute):
    def codes(passed):
        call = f"define void @f(ptr %p) {{\n  call void @g(ptr {passed} %p)\n  ret void\n}}\n"
        return [each.code for each in diagnostics(f"declare void @g(ptr {attribute})\n{call}")]

    assert (codes(""), codes(attribute)) == (["call-attributes"], [])
