"""`make test` leaves out what is marked `slow`, and `make test-all` runs it."""

import pytest


def slow(*values):
    """Values for `parametrize`. A case of a matrix is slow if any of its values is."""
    return [
        pytest.param(*(each if isinstance(each, tuple) else [each]), marks=pytest.mark.slow)
        for each in values
    ]
