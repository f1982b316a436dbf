"""The two ways to find near misses agree."""

from hypothesis import given
from hypothesis import strategies as st

from irls.syntax.spelling import Vocabulary, near_misses

words = st.text("abcA", min_size=1, max_size=7)


def test_the_nearest_come_first_and_a_swap_is_one_slip():
    known = ["mount", "Cuont", "count", "cont", "amount", "cuont"]
    assert near_misses("cuont", known, most=1) == ["Cuont", "count", "cont"]
    assert near_misses("cuont", known, most=2) == ["Cuont", "count", "cont", "mount"]


@given(words, st.lists(words, unique=True, max_size=60), st.integers(0, 3))
def test_the_index_finds_what_a_search_finds(word, known, most):
    assert list(Vocabulary(known).near_misses(word, most)) == near_misses(word, known, most)
