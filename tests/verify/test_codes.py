import pytest

from irls.verify.codes import CODES
from tests.helpers.ir import diagnostics


@pytest.mark.parametrize("name", [name for name, code in CODES.items() if code.example])
def test_the_example_draws_its_code_alone(name):
    assert {each.code for each in diagnostics(CODES[name].example)} == {name}
