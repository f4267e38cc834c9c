"""How near one value is to another. Calls, runs and blame all tell a slip by this."""

from collections.abc import Iterable
from itertools import takewhile


def is_a_swap(ours: str, theirs: str) -> bool:
    """Two characters have changed places."""
    if len(ours) != len(theirs):
        return False
    differing = [(a, b) for a, b in zip(ours, theirs, strict=True) if a != b]
    return len(differing) == 2 and differing[0] == differing[1][::-1]


def is_a_slip(ours: str, theirs: str) -> bool:
    """One character wrong, missing or extra, or two swapped. Short values are alike by chance."""
    if abs(len(ours) - len(theirs)) > 1 or min(len(ours), len(theirs)) < 4:
        return False
    left, right = _difference(ours.lower(), theirs.lower())
    return max(len(left), len(right)) == 1 or is_a_swap(left, right)


def nearest(value: str, known: Iterable[str]) -> str | None:
    """The latest of those that differ least."""

    def distance(other: str) -> tuple[bool, float]:
        left, right = _difference(value.lower(), other.lower())
        return not is_a_slip(value, other), len(left + right) / len(value + other)

    return min(reversed(list(known)), key=distance, default=None)


def _difference(ours: str, theirs: str) -> tuple[str, str]:
    """What is left of each once their common start and end are taken off."""
    start = _shared(ours, theirs)
    ours, theirs = ours[start:], theirs[start:]
    end = _shared(ours[::-1], theirs[::-1])
    return ours[: len(ours) - end], theirs[: len(theirs) - end]


def _shared(ours: str, theirs: str) -> int:
    return len(list(takewhile(bool, map(str.__eq__, ours, theirs))))
