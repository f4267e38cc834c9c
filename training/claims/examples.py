"""A sentence with the tags that each of its words may have."""

from collections.abc import Iterable
from typing import NamedTuple

from handoff_watchdog.provenance.claims.roles import ROLES, TOPICS, Role, Topic


class Tagged(NamedTuple):
    """`labels` has a set of bits for each word: its allowed roles, then its allowed topics."""

    words: tuple[str, ...]
    labels: tuple[int, ...]


def label(roles: Iterable[Role], topics: Iterable[Topic] = ()) -> int:
    """A word with several roles may have any of them, and one with none teaches nothing."""
    places = [*map(ROLES.index, roles), *(len(ROLES) + TOPICS.index(topic) for topic in topics)]
    return sum(1 << place for place in set(places))


UNKNOWN, PLAIN = label([]), label(["none"])
