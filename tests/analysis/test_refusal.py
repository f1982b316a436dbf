import pytest

from irls.analysis.refusal import Refusal, prefaced, refusal_of, refuse, require, sized, uphold
from irls.ir.module import Module

MODULE = Module.of("%T = type opaque\n@g = external global %T\n")
GLOBAL = MODULE.variable("@g")


def test_a_rule_that_holds_gives_no_refusal():
    assert refusal_of(require, True, GLOBAL, "never said") is None


@pytest.mark.parametrize(
    ("at", "text"), [(GLOBAL, "@g = external global %T"), (GLOBAL.name_place, "@g")]
)
def test_a_refusal_is_at_a_place_or_at_what_has_one(at, text):
    refusal = refusal_of(require, [], at, "it is empty")
    assert (refusal.reason, refusal.place.text) == ("it is empty", text)


def test_a_kept_refusal_is_upheld_with_a_preface_each_time():
    kept = refusal_of(refuse, GLOBAL, "it is external")
    for _ in range(2):
        with pytest.raises(Refusal) as raised, prefaced("@g stays:"):
            uphold(kept)
        assert (raised.value.reason, raised.value.place) == ("@g stays: it is external", kept.place)


def test_a_type_without_a_size_refuses():
    with pytest.raises(Refusal, match="%T has no fixed size"), sized(GLOBAL):
        MODULE.layout.size(GLOBAL.stated_type)


def test_other_errors_are_no_refusals():
    with pytest.raises(ZeroDivisionError):
        refusal_of(divmod, 1, 0)
