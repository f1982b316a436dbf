import pytest

from tests.helpers.dap import Session


@pytest.fixture
def dap(tmp_path):
    with Session(tmp_path) as session:
        yield session
