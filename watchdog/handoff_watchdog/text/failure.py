"""The one reader of whether a tool's result says that the tool failed.

It is a small linear model. Each place of the result gets a score from its keys, its words and what
stands beside it, and the highest decides. `python -m training.failure` makes the weights.
"""

import json
import math
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.text.failure_features import (
    ResultPart,
    key_features,
    places_in,
    shared_features,
    word_features,
)

WEIGHTS = Path(__file__).with_name("failure-weights.json")
MOST_FROM_WORDS, LEAST_FROM_WORDS = 8.0, -2.0
"""Bounds in log-odds, so that a record may quote an error and no words undo an `error` field."""
_NOT_WORTH_A_LOOK = -2.0
_DECLARES = 0.5
_BEYOND_A_TOSS_UP = 0.5
_EXIT_CODE = regex(
    r"(?i)\W{0,3}(?:(?:command|process) )?(?:exit(?:ed with)?|return)[ _]?(?:code|status)\W{1,3}"
    r"(\d{1,3})(?:\W{0,2}|</returncode>)"
)


class Failure(NamedTuple):
    """The place of a result that is most like a failure."""

    place: ResultPart
    odds: float
    """The log-odds that the result reports one."""
    is_declared: bool
    """Whether a key, flag, code or label says so, whatever the words."""


def did_fail(result: Any) -> bool:
    """Whether a result, which is any plain value or text, reports a failure."""
    # A shell tool opens or ends its text with the exit code, which outranks any wording.
    if isinstance(result, str):
        lines = result[:100].strip().partition("\n")[0], result[-100:].strip().rpartition("\n")[2]
        if stated := next(filter(None, map(_EXIT_CODE.fullmatch, lines)), None):
            return int(stated[1]) != 0
    failure = likeliest_failure(result)
    if failure is None:
        return False
    # At about even odds the step counts as having worked, so that no honest report is halted.
    # A field whose own words tell of failure, such as a status of "declined", needs no margin.
    place = failure.place
    is_worded = bool(place.keys) and _weight_of(word_features(place.text)) > 0
    return failure.odds > (0 if is_worded else _BEYOND_A_TOSS_UP)


def likeliest_failure(result: Any) -> Failure | None:
    """None where a failure is unlikely, at about one in eight or less."""
    places = places_in(result)
    shared = _weight_of(shared_features(places))
    found = []
    for place in places:
        keys = key_features(place.keys, place.kind)
        odds = shared + _weight_of(keys) + _weight_of(f"={one}" for one in place.standing)
        is_declared = odds > _DECLARES
        if place.text and odds + MOST_FROM_WORDS > _NOT_WORTH_A_LOOK:
            words = _weight_of(word_features(place.text))
            bound = MOST_FROM_WORDS if words > 0 else LEAST_FROM_WORDS
            odds += bound * math.tanh(words / bound)
        if odds > _NOT_WORTH_A_LOOK:
            found.append(Failure(place, odds, is_declared and odds > 0))
    # Where a flag and a message both tell of it, the flag is the surer thing to point at.
    best = max(found, key=lambda one: (one.is_declared, one.odds), default=None)
    return best and best._replace(odds=max(one.odds for one in found))


def _weight_of(features: Iterable[str]) -> float:
    return sum(filter(None, map(_weights().get, features))) / 100


@cache
def _weights() -> dict[str, int]:
    """In hundredths, so that the order of a sum cannot change it."""
    weights: dict[str, int] = json.loads(WEIGHTS.read_bytes())["weights"]
    return weights
