"""What a misspelt word was meant to be."""

from collections.abc import Iterable

_LONGEST = 200  # Comparing takes the product of the lengths, and nobody types a longer name.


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
        and (slips := _slips(folded, each.lower())) <= most
    ]
    return [each for _, each in sorted(ranked, key=lambda pair: pair[0])]


def _slips(one: str, other: str) -> int:
    """Edit distance in which swapping neighbours counts once. `difflib` ranks those badly."""
    before: list[int] = []
    above = list(range(len(other) + 1))
    for i, a in enumerate(one, 1):
        row = [i]
        for j, b in enumerate(other, 1):
            cost = min(above[j] + 1, row[-1] + 1, above[j - 1] + (a != b))
            if i > 1 and j > 1 and a == other[j - 2] and b == one[i - 2]:
                cost = min(cost, before[j - 2] + 1)
            row.append(cost)
        before, above = above, row
    return above[-1]
