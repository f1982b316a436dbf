"""What a misspelt word was meant to be."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

_LONGEST = 200  # Nobody types a longer name.
#: It stands after the last letter of a word.
_END = ""
_ALL_WORDS = -1


def near_misses(word: str, known: Iterable[str], most: int | None = None) -> list[str]:
    """The known words within `most` slips of the finger, nearest first. Case is free."""
    if most is None:
        most = min(max(len(word) // 3, 1), 3)
    if len(word) > _LONGEST:
        return []
    folded = word.lower()
    letters = set(folded)
    ranked = [
        (slips, each)
        for each in known
        if each != word
        and abs(len(each) - len(word)) <= most
        and len(letters.difference(each.lower())) <= most
        and (slips := _slips(folded, each.lower(), most)) <= most
    ]
    return [each for _, each in sorted(ranked, key=lambda pair: pair[0])]


class Vocabulary:
    """Known words, indexed for when many misspelt words are looked up.

    A set of words is a bit mask, so the edit distance is worked out for all of them at once.
    """

    def __init__(self, words: Iterable[str]) -> None:
        self._words = [each for each in words if len(each) <= 2 * _LONGEST]
        masks: dict[tuple[int, str], bytearray] = defaultdict(
            lambda: bytearray(len(self._words) // 8 + 1)
        )
        for index, word in enumerate(self._words):
            for position_and_letter in enumerate([*word.lower(), _END]):
                masks[position_and_letter][index // 8] |= 1 << index % 8
        self._masks = {key: int.from_bytes(mask, "little") for key, mask in masks.items()}

    def near_misses(self, word: str, most: int) -> Iterator[str]:
        """What the function of this name gives, found only as far as it is asked for."""
        folded = word.lower()

        @cache
        def within(slips: int, ours: int, theirs: int) -> int:
            """The words whose first `theirs` letters are so near to the first `ours` of `word`."""
            if abs(ours - theirs) > slips:
                return 0
            if ours == 0 or theirs == 0:
                return _ALL_WORDS
            last = folded[ours - 1]
            found = self._having(theirs - 1, last) & within(slips, ours - 1, theirs - 1)
            if slips:
                found |= within(slips - 1, ours - 1, theirs - 1)
                found |= within(slips - 1, ours - 1, theirs) | within(slips - 1, ours, theirs - 1)
            if slips and ours > 1 and theirs > 1:
                swapped = self._having(theirs - 2, last) & self._having(
                    theirs - 1, folded[ours - 2]
                )
                found |= swapped & within(slips - 1, ours - 2, theirs - 2)
            return found

        given = 0
        for slips in range(most + 1) if len(word) <= _LONGEST else ():
            near = 0
            for length in range(max(len(folded) - slips, 0), len(folded) + slips + 1):
                if ending := self._having(length, _END):
                    near |= ending & within(slips, len(folded), length)
            yield from (each for each in self._members(near & ~given) if each != word)
            given = near

    def _having(self, position: int, letter: str) -> int:
        return self._masks.get((position, letter), 0)

    def _members(self, mask: int) -> Iterator[str]:
        while mask:
            lowest = mask & -mask
            yield self._words[lowest.bit_length() - 1]
            mask ^= lowest


def _slips(one: str, other: str, most: int) -> int:
    """Edit distance in which swapping neighbours counts once. `difflib` ranks those badly.

    Any distance above `most` comes out as `most + 1`.
    """
    same, shorter = 0, min(len(one), len(other))
    while same < shorter and one[same] == other[same]:
        same += 1
    difference = abs(len(one) - len(other))
    if same == shorter or most == 0 or difference > most:
        return min(difference, most + 1) if same == shorter else most + 1
    one, other = one[same:], other[same:]
    rests = [(one[1:], other[1:]), (one[1:], other), (one, other[1:])]
    if one[1::-1] == other[:2]:
        rests.append((one[2:], other[2:]))
    return 1 + min(_slips(*rest, most - 1) for rest in rests)
