"""How near one value is to another. Calls, runs and blame all tell a slip by this."""

from collections.abc import Iterable
from itertools import takewhile
from string import ascii_lowercase, digits

_LETTERS = ascii_lowercase + digits + "_.+-"
_LONGEST_ID = 80
_MOST_COMPARED = 40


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


def slips_of(value: str) -> set[str]:
    """Each lower-case id that is one slip away. Looking these up is quicker than comparing all."""
    if not 4 <= len(value) <= _LONGEST_ID:
        return set()
    cuts = [(value[:at], value[at:]) for at in range(len(value) + 1)]
    slips = {a + letter + b[gone:] for a, b in cuts for letter in _LETTERS for gone in (0, 1)}
    slips |= {a + b[at] + b[1:at] + b[0] + b[at + 1 :] for a, b in cuts for at in range(1, len(b))}
    return (slips | {a + b[1:] for a, b in cuts if len(value) > 4}) - {value}


def nearest(value: str, known: Iterable[str]) -> str | None:
    """Of the latest known values, the one that differs least."""

    def distance(other: str) -> tuple[bool, float]:
        left, right = _difference(value.lower(), other.lower())
        return not is_a_slip(value, other), len(left + right) / len(value + other)

    return min(reversed(list(known)[-_MOST_COMPARED:]), key=distance, default=None)


def _difference(ours: str, theirs: str) -> tuple[str, str]:
    """What is left of each once their common start and end are taken off."""
    start = _shared(ours, theirs)
    ours, theirs = ours[start:], theirs[start:]
    end = _shared(ours[::-1], theirs[::-1])
    return ours[: len(ours) - end], theirs[: len(theirs) - end]


def _shared(ours: str, theirs: str) -> int:
    return len(list(takewhile(bool, map(str.__eq__, ours, theirs))))
