"""One-line declarations of what cannot be guessed about an edge."""

import datetime
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.core.handoff import Evidence, Handoff
from handoff_watchdog.core.paths import START, Path, last_key, parse_pattern
from handoff_watchdog.core.text import key_words, shown
from handoff_watchdog.payload.ids import is_id_key
from handoff_watchdog.payload.plain import leaves
from handoff_watchdog.payload.values import is_empty, likeness
from handoff_watchdog.text.numerals import as_number

# Seconds since 1970 stay under this until the year 5000; milliseconds passed it in 1973.
_MILLISECONDS_FROM = 1e11
_MOST_FINDINGS = 5

_Fault = tuple[str, str] | None


@dataclass(frozen=True)
class Declaration:
    """`judge` gives a message and what was expected, for a value that is wrong."""

    code: str
    path: str
    judge: Callable[[Any, Handoff], _Fault] | None = None
    ignore: tuple[str, ...] = ()
    compared_with: str | None = None
    """The path of the other values that `judge` reads."""
    is_optional: bool = False
    """The field may be missing."""

    def __post_init__(self) -> None:
        parse_pattern(self.path)

    def is_about(self, data: Any) -> bool:
        """Whether all that it reads is in this data, which holds the arguments of a call."""
        if self.judge is None or parse_pattern(self.path).steps[:1] == ():
            return False
        paths = [self.path, *filter(None, [self.compared_with])]
        # A field is compared with the argument of its own name only in a result.
        is_trivial = len({parse_pattern(path).steps for path in paths}) < len(paths)
        return not is_trivial and all(
            any(parse_pattern(path).find(data)) or _has_no_rows(path, data) for path in paths
        )

    def may_read(self, argument: str) -> bool:
        """Whether a path begins with that argument. `[*].price` is about the rows of a result."""
        patterns = map(parse_pattern, filter(None, (self.path, self.compared_with)))
        return any(
            not pattern.text.lstrip("$.").startswith(("[*", "[]", "*"))
            and pattern.advance(START, argument)
            for pattern in patterns
        )

    def evidence(self, handoff: Handoff) -> Iterator[Evidence]:
        if self.judge is None:
            return
        pattern, reported = parse_pattern(self.path), 0
        found = list(pattern.find(handoff.payload))
        if not (found or self.is_optional or _has_no_rows(self.path, handoff.payload)):
            steps: Path = tuple(step for step in pattern.steps if isinstance(step, str | int))
            yield Evidence(self.code, steps, "a declared field is missing", "a value", "nothing")
        for path, value in found:
            if fault := self.judge(value, handoff):
                yield Evidence(self.code, path, *fault, shown(value))
                if (reported := reported + 1) == _MOST_FINDINGS:
                    return


def _has_no_rows(path: str, payload: Any) -> bool:
    """Whether the path leads into an empty list or a null, so that nothing is there to judge."""
    pattern = parse_pattern(path)
    return any(
        value in ([], None)
        for length in range(len(pattern.steps))
        for _, value in type(pattern)(path, pattern.steps[:length]).find(payload)
        if value is not None or length
    )


def not_empty(path: str = "$") -> Declaration:
    """The value at `path` is never null, blank, or an empty list or object."""
    return Declaration("empty_result", path, _must_hold_something)


def may_be_empty(path: str = "$") -> Declaration:
    """An empty value at `path` is an honest result."""
    return Declaration("empty_result", path, ignore=(f"empty_result:{path}",))


def equals(path: str, argument: str | None = None) -> Declaration:
    """Every value at `path` equals the request's `argument`, by default the one of its name."""
    steps = parse_pattern(path).steps
    argument = argument or next((step for step in reversed(steps) if isinstance(step, str)), "$")
    code = "wrong_entity" if is_id_key(key_words(argument)) else "ignored_constraint"
    judge = partial(_must_equal, parse_pattern(argument).text)
    return Declaration(code, path, judge, compared_with=argument)


def in_range(path: str, low: float = -math.inf, high: float = math.inf) -> Declaration:
    """Every number at `path` lies from `low` to `high`. Nulls are left alone."""
    if not low <= high:
        raise WatchdogUsageError(f"in_range({path!r}): low, {low}, is above high, {high}.")
    return Declaration("out_of_range", path, partial(_must_lie_within, low, high))


def unit(path: str, name: str) -> Declaration:
    """The field at `path` names this unit or currency, alone or after a number."""
    return Declaration("wrong_unit", path, partial(_must_name_unit, name))


def max_age(
    path: str,
    age: datetime.timedelta | float,
    *,
    clock: Callable[[], datetime.datetime | float] | None = None,
) -> Declaration:
    """The time at `path` is at most `age` (or so many seconds) old. No zone means UTC."""
    limit = age if isinstance(age, datetime.timedelta) else datetime.timedelta(seconds=age)
    return Declaration("stale", path, partial(_must_be_fresh, limit, clock))


def sums_to(parts: str, total: str, *, tolerance: float = 0.01) -> Declaration:
    """The numbers at `parts` add up to the one at `total`."""
    judge = partial(_must_be_sum, parse_pattern(parts).text, tolerance)
    return Declaration("contradiction", total, judge, compared_with=parts)


def _must_hold_something(value: Any, _: Handoff) -> _Fault:
    return ("is empty", "content") if is_empty(value) else None


def _must_equal(argument: str, value: Any, handoff: Handoff) -> _Fault:
    found = list(parse_pattern(argument).find(handoff.request))
    if not found:
        raise WatchdogUsageError(f"checks.equals names {argument!r}, which the request lacks")
    is_id = is_id_key(key_words(last_key(found[0][0])))
    wanted = [leaf for _, asked in found for leaf in leaves(asked) if leaf is not None]
    if not wanted or all(
        any(likeness(asked, got, is_id=is_id) == "same" for asked in wanted)
        for got in leaves(value)
    ):
        return None
    return f"differs from the request's {argument}", " or ".join(map(shown, wanted[:4]))


def _must_lie_within(low: float, high: float, value: Any, _: Handoff) -> _Fault:
    numbers = [as_number(leaf) for leaf in leaves(value) if leaf is not None]
    if all(number is not None and low <= number <= high for number in numbers):
        return None
    bounds = [
        f"{word} {n:g}" for word, n in (("at least", low), ("at most", high)) if math.isfinite(n)
    ]
    return "is out of range", " and ".join(bounds) or "a number"


def _must_name_unit(name: str, value: Any, _: Handoff) -> _Fault:
    from handoff_watchdog.checks.builtin.measures import same_unit

    return None if same_unit(name, str(value)) else ("is in another unit", shown(name))


def _moment(value: Any) -> datetime.datetime:
    if not isinstance(value, datetime.datetime):
        if (seconds := as_number(value)) is not None:
            scale = 1000 if seconds > _MILLISECONDS_FROM else 1
            return datetime.datetime.fromtimestamp(seconds / scale, datetime.UTC)
        from dateutil import parser

        value = parser.parse(str(value)[:100])
    moment: datetime.datetime = value if value.tzinfo else value.replace(tzinfo=datetime.UTC)
    return moment


def _must_be_fresh(
    limit: datetime.timedelta, clock: Callable[[], Any] | None, value: Any, _: Handoff
) -> _Fault:
    now = _moment(clock()) if clock else datetime.datetime.now(datetime.UTC)
    expected = f"{now - limit:%Y-%m-%d %H:%M:%S %Z} or later"
    try:
        return ("is too old", expected) if now - _moment(value) > limit else None
    except (ValueError, OverflowError, OSError):
        return "is not a time", expected


def _must_be_sum(parts: str, tolerance: float, value: Any, handoff: Handoff) -> _Fault:
    found = parse_pattern(parts).find(handoff.payload)
    expected = math.fsum(as_number(leaf) or 0 for _, part in found for leaf in leaves(part))
    total = as_number(value)
    if total is not None and round(abs(total - expected), 9) <= tolerance:
        return None
    return f"is not the sum of {parts}", f"{expected:.10g}"
