import pytest

from irls.ir.survival import Change, function_survives, metadata_survives, result_survives


@pytest.mark.parametrize("change", list(Change))
def test_what_is_not_known_survives_nothing(change):
    assert not function_survives("unheardof", change)
    assert not metadata_survives("!unheard.of", change)


def test_a_promise_falls_only_to_the_changes_that_break_it():
    assert not result_survives("noalias", Change.POOLED)
    assert result_survives("noalias", Change.CLONED)
    assert not function_survives("nofree", Change.CLONED | Change.RUNTIME)
    assert function_survives('"target-cpu"', Change.OUTLINED)
    assert not function_survives('"interrupt"', Change.OUTLINED)
