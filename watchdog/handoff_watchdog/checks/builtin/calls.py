"""The arguments that a model chose for a tool, against the conversation."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import wraps
from itertools import islice
from typing import Any
from weakref import WeakKeyDictionary

from handoff_watchdog.checks.registry import Finder, check
from handoff_watchdog.checks.survey import Survey
from handoff_watchdog.core.handoff import Evidence, Kind
from handoff_watchdog.core.text import shown
from handoff_watchdog.provenance.amounts import Amounts
from handoff_watchdog.provenance.briefs import dropped_prohibitions
from handoff_watchdog.provenance.call import TracedCall
from handoff_watchdog.provenance.constraints import Constraints
from handoff_watchdog.provenance.day_origins import Dates
from handoff_watchdog.provenance.doubt import CERTAIN, POSSIBLE, Doubt
from handoff_watchdog.provenance.mixups import mixups
from handoff_watchdog.provenance.placeholders import slot_in
from handoff_watchdog.provenance.repeats import repeats
from handoff_watchdog.provenance.times import Times
from handoff_watchdog.provenance.untraced import COPIED, candidate_for, untraced

Doubts = Iterable[Doubt | None]

_MOST_FAULTS = 10
_MOST_WEIGHED = 50
_MOST_SEARCHED = 200
_CALLS: WeakKeyDictionary[Survey, TracedCall] = WeakKeyDictionary()


def traced(
    id: str, kind: Kind, *, asked: str = "", before: Iterable[Any] = (), **example: Any
) -> Callable[[Callable[[TracedCall], Doubts]], Finder]:
    """Register a check that reads the conversation. Its example's is `asked` and then `before`."""
    if asked:
        example["conversation"] = [{"role": "user", "content": asked}, *before]

    def register(trace: Callable[[TracedCall], Doubts]) -> Finder:
        @wraps(trace)
        def find(survey: Survey) -> Iterator[Evidence]:
            if survey not in _CALLS:
                _CALLS[survey] = TracedCall(survey.handoff, survey.payload.root)
            call = _CALLS[survey]
            if kind == "call" and call.is_all_code:
                return
            doubts = list(islice(filter(None, trace(call)), 10 * _MOST_FAULTS))
            if kind == "call" and call.only_reads:
                doubts = [_in_a_look_up(call, doubt) for doubt in doubts]
            found = (doubt.evidence(survey.handoff.is_conversation_whole) for doubt in doubts)
            # Warnings must not crowd out a fault.
            yield from sorted(found, key=lambda item: item.weight == "warning")[:_MOST_FAULTS]

        return check(id, kinds=(kind,), kind=kind, **example)(find)

    return register


def _in_a_look_up(call: TracedCall, doubt: Doubt) -> Doubt:
    """Looking is how an agent explores, so it may guess. A stand-in is not even a guess."""
    has_explored = bool(call.conversation.steps)
    if doubt.code == "placeholder" or (doubt.code == "ignored_constraint" and not has_explored):
        return doubt
    return replace(doubt, chance=POSSIBLE)


@traced(
    "placeholder_argument",
    "call",
    code="placeholder",
    fires={"order_id": "<order id>"},
    quiet={"order_id": "ORD-7"},
)
def placeholders(call: TracedCall) -> Doubts:
    """An argument that stands in for a value, or a text with an unfilled slot."""
    for given in call.arguments:
        if not (slot := slot_in(call, given)):
            continue
        message, expected = "has an unfilled slot", "a real value"
        if slot == given.text:
            message = "is a placeholder"
            if real := candidate_for(call, given):
                expected += f"; the nearest is {shown(real)}"
        yield Doubt("placeholder", given.path, message, expected, shown(slot), CERTAIN)


@traced(
    "untraced_argument",
    "call",
    code="wrong_entity",
    fires={"order_id": "ORD-1024"},
    quiet={"order_id": "ORD-1042"},
    asked="Refund ORD-1042.",
)
def untraced_arguments(call: TracedCall) -> Doubts:
    """An id, address, path or name that nobody gave, or that just misses one that was given."""
    for sort in COPIED:
        for given in islice(filter(call.needs_a_search, call.traced(sort)), _MOST_SEARCHED):
            if slot_in(call, given) != given.text:
                yield from (item.at(given.path) for item in untraced(call, given))


@traced(
    "untraced_amount",
    "call",
    code="wrong_unit",
    fires={"amount": 4990},
    quiet={"amount_cents": 4990},
    asked="Refund $49.90.",
)
def untraced_amounts(call: TracedCall) -> Doubts:
    """An amount that is a hundred times off, or that follows from nothing that was said."""
    amounts = Amounts(call)
    yield from map(amounts.of_argument, call.traced("amount")[:_MOST_WEIGHED])
    if not (call.only_reads or call.writes_verbatim):
        for given in call.traced("text")[:_MOST_WEIGHED]:
            yield from amounts.in_text(given.text, given.path)


@traced(
    "wrong_day",
    "call",
    code="ignored_constraint",
    fires={"date": "2025-03-06"},
    quiet={"date": "2025-03-07"},
    asked="Today is 2025-03-03. Book it for Friday.",
)
def wrong_days(call: TracedCall) -> Doubts:
    """A date or a time that is not the one that the user meant."""
    dates, times = Dates(call), Times(call)
    for given in call.traced("date", "time")[:_MOST_WEIGHED]:
        yield dates.of_argument(given) or times.of_argument(given)


@traced(
    "another_record",
    "call",
    code="wrong_entity",
    fires={"order_id": "ORD-8"},
    quiet={"order_id": "ORD-7"},
    asked="Refund ORD-7.",
    before=[{"role": "tool", "content": "ORD-7, ORD-8"}],
)
def other_records(call: TracedCall) -> Doubts:
    """A real value, but from another record than the one that was asked about."""
    return mixups(call)


@traced(
    "dropped_constraint",
    "call",
    code="ignored_constraint",
    fires={"city": "Rome"},
    quiet={"city": "Rome", "max_price": 200},
    parameters={"properties": {"max_price": {"type": "number"}}},
    asked="Find a hotel in Rome under $200.",
)
def dropped_constraints(call: TracedCall) -> Doubts:
    """A limit, option or count that the user stated, and the call leaves out or changes."""
    constraints = Constraints(call)
    return [*constraints.dropped(), *constraints.contradicted(), *dropped_prohibitions(call)]


@traced(
    "repeated_call",
    "call",
    code="duplicate_action",
    fires={"amount": 40},
    quiet={"amount": 60},
    edge="pay",
    asked="Pay $40 and $60.",
    before=[
        {"role": "assistant", "tool_calls": [{"name": "pay", "arguments": {"amount": 40}}]},
        {"role": "tool", "content": "Paid."},
    ],
)
def repeated_calls(call: TracedCall) -> Doubts:
    """An action that has already taken effect, or a value that the tool has already refused."""
    return repeats(call)
