"""The arguments of a call that must be copied from somewhere: ids, addresses, paths, names."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any
from weakref import WeakKeyDictionary

from handoff_watchdog.checks.registry import check
from handoff_watchdog.checks.survey import Survey
from handoff_watchdog.core.handoff import Evidence
from handoff_watchdog.core.paths import Path
from handoff_watchdog.core.text import shown
from handoff_watchdog.payload.words import fold
from handoff_watchdog.tracing.amounts import Amounts
from handoff_watchdog.tracing.call import Call
from handoff_watchdog.tracing.constraints import Constraints
from handoff_watchdog.tracing.dates import Dates
from handoff_watchdog.tracing.doubt import CERTAIN, LIKELY, Doubt
from handoff_watchdog.tracing.identifiers import Untraced, untraced
from handoff_watchdog.tracing.mixups import mixups
from handoff_watchdog.tracing.placeholders import slot_in

MOST_FAULTS = 10
_CALLS: WeakKeyDictionary[Survey, Call] = WeakKeyDictionary()
_FAULTS = {
    "slip": ("wrong_entity", "is nearly, but not, a value from the conversation"),
    "sample": ("placeholder", "is a sample value, which neither the user nor a tool gave"),
    "unsourced": ("unsupported_claim", "was given by neither the user nor a tool"),
}


def call_in(survey: Survey) -> Call:
    if survey not in _CALLS:
        _CALLS[survey] = Call(survey.handoff, survey.payload.root)
    return _CALLS[survey]


def user_says(text: str) -> list[dict[str, Any]]:
    return [{"role": "user", "content": text}]


def weighed(
    code: str,
    path: Path,
    message: str,
    expected: str,
    seen: str,
    chance: float,
    *,
    may_be_unseen: bool = False,
) -> Evidence:
    """`may_be_unseen`: what would clear it may lie in a part of the conversation that we lack."""
    if may_be_unseen:
        message += ", in the part of the conversation that was seen"
    if may_be_unseen or chance < LIKELY:
        return Evidence(code, path, message, expected, seen, "warning")
    if chance == CERTAIN:
        return Evidence(code, path, message, expected, seen)
    return Evidence(code, path, message, expected, seen, "sign", chance=chance)


def untraced_evidence(call: Call, path: Path, item: Untraced) -> Evidence:
    code, message = _FAULTS[item.fault]
    expected = "a value from the user or a look-up"
    if item.nearest:
        expected = (
            shown(item.nearest)
            if item.fault == "slip"
            else f"{expected}; the nearest is {shown(item.nearest)}"
        )
    may_be_unseen = item.fault == "unsourced" and not call.handoff.is_conversation_whole
    return weighed(
        code, path, message, expected, shown(item.value), item.chance, may_be_unseen=may_be_unseen
    )


@check(
    "placeholder_argument",
    code="placeholder",
    fires={"order_id": "<order id>"},
    quiet={"order_id": "ORD-7"},
    kinds=("call",),
    kind="call",
)
def placeholders(survey: Survey) -> Iterator[Evidence]:
    """An argument that stands in for a value, or a text with an unfilled slot."""
    call = call_in(survey)
    slots = ((given, slot) for given in call.arguments if (slot := slot_in(given)))
    for given, slot in islice(slots, MOST_FAULTS):
        is_in_text = slot != given.text
        if is_in_text and call.writes_verbatim:
            continue
        # A template may be asked for, and an odd id may be real.
        if (
            fold(slot) in call.origins.folded
            and (is_in_text or slot[0].isalnum())
            and call.is_vouched_for(slot)
        ):
            continue
        item = (
            next(untraced(call, given), None)
            if call.conversation.is_known and not is_in_text
            else None
        )
        expected = (
            f"a real value; the nearest is {shown(item.nearest)}"
            if item and item.nearest
            else "a real value"
        )
        message = "has an unfilled slot" if is_in_text else "is a placeholder"
        yield Evidence("placeholder", given.path, message, expected, shown(slot))


@check(
    "untraced_argument",
    code="wrong_entity",
    fires={"order_id": "ORD-1024"},
    quiet={"order_id": "ORD-1042"},
    kinds=("call",),
    kind="call",
    conversation=user_says("Refund ORD-1042."),
)
def untraced_arguments(survey: Survey) -> Iterator[Evidence]:
    """An id, address, path or name that nobody gave, or that just misses one that was given."""
    call = call_in(survey)
    arguments = call.traced(
        "id", "secret", "email", "phone", "link", "path", "person", "street", "text"
    )
    found = (
        untraced_evidence(call, given.path, item)
        for given in arguments
        if not (given.sort == "text" and call.writes_verbatim) and slot_in(given) != given.text
        for item in untraced(call, given)
    )
    yield from islice(found, MOST_FAULTS)


def as_evidence(call: Call, doubts: Iterable[Doubt | None]) -> Iterator[Evidence]:
    for d in islice(filter(None, doubts), MOST_FAULTS):
        may_be_unseen = d.rests_on_absence and not call.handoff.is_conversation_whole
        yield weighed(
            d.code, d.path, d.message, d.expected, d.seen, d.chance, may_be_unseen=may_be_unseen
        )


@check(
    "untraced_amount",
    code="wrong_unit",
    fires={"amount": 4990},
    quiet={"amount_cents": 4990},
    kinds=("call",),
    kind="call",
    conversation=user_says("Refund $49.90."),
)
def untraced_amounts(survey: Survey) -> Iterator[Evidence]:
    """An amount that is a hundred times off, or that follows from nothing that was said."""
    call = call_in(survey)
    amounts = Amounts(call)
    yield from as_evidence(call, map(amounts.of_argument, call.traced("amount")[:50]))
    for given in call.traced("text")[:20] if not (call.only_reads or call.writes_verbatim) else ():
        yield from as_evidence(call, amounts.in_text(given.text, given.path))


@check(
    "wrong_day",
    code="ignored_constraint",
    fires={"date": "2025-03-06"},
    quiet={"date": "2025-03-07"},
    kinds=("call",),
    kind="call",
    conversation=user_says("Today is 2025-03-03. Book it for Friday."),
)
def wrong_days(survey: Survey) -> Iterator[Evidence]:
    """A date or a time that is not the one that the user meant."""
    call = call_in(survey)
    dates = Dates(call)
    yield from as_evidence(
        call, (dates.of_argument(a) or dates.time_of(a) for a in call.traced("date", "time")[:50])
    )


@check(
    "another_record",
    code="wrong_entity",
    fires={"order_id": "ORD-8"},
    quiet={"order_id": "ORD-7"},
    kinds=("call",),
    kind="call",
    conversation=[*user_says("Refund ORD-7."), {"role": "tool", "content": "ORD-7, ORD-8"}],
)
def other_records(survey: Survey) -> Iterator[Evidence]:
    """A real value, but from another record than the one that was asked about."""
    call = call_in(survey)
    yield from as_evidence(call, mixups(call))


@check(
    "dropped_constraint",
    code="ignored_constraint",
    fires={"city": "Rome"},
    quiet={"city": "Rome", "max_price": 200},
    kinds=("call",),
    kind="call",
    parameters={"properties": {"city": {"type": "string"}, "max_price": {"type": "number"}}},
    conversation=user_says("Find a hotel in Rome under $200."),
)
def dropped_constraints(survey: Survey) -> Iterator[Evidence]:
    """A limit, option, count or title that the user stated, and the call leaves out or changes."""
    call = call_in(survey)
    constraints = Constraints(call)
    yield from as_evidence(call, [*constraints.dropped(), *constraints.contradicted()])
