"""The small functions of any pipeline: they return a number, a flag, a label or nothing."""

from typing import Any

from handoff_watchdog.core.text import spelled_key
from handoff_watchdog.tuning.cases import Case
from training.data.material import spoiled
from training.data.records import Maker, stored

_NOTHING: tuple[Any, ...] = (None, {}, [], "")
_ACKNOWLEDGEMENTS: tuple[Any, ...] = (None, {}, True, "OK", "done", {"ok": True}, {"done": 1})
_RESULTS: dict[str, tuple[Any, ...]] = {
    "Delete the {}.": _ACKNOWLEDGEMENTS,
    "Save the {}.": _ACKNOWLEDGEMENTS,
    "Send the {} on.": _ACKNOWLEDGEMENTS,
    "Mark the {} as seen.": _ACKNOWLEDGEMENTS,
    "Count the {}s.": (0, 0, 3, 41, {"count": 0}, {"count": 12}),
    "Check whether the {} exists.": (True, False, {"exists": False}),
    "Score the {}.": (0, 0.0, 0.87, 72, {"score": 0.4}),
    "Route the {} to a team.": ("billing", "support", {"next": "reviewer"}, "END"),
    "Classify the {}.": ("other", "urgent", {"label": "neutral", "confidence": 0.6}),
    "Review the {}.": ({"approved": True, "issues": []}, {"approved": False, "score": 2}),
    "Find problems in the {}.": ([], {"problems": []}, {"valid": True, "errors": []}),
    "": (*_NOTHING, *_ACKNOWLEDGEMENTS, 0, 7, [1, 2], {"value": 0}),
}
_DEEDS = (
    "book booked", "cancel cancelled", "charge charged", "create created", "delete deleted",
    "pay paid", "publish published", "refund refunded", "reserve reserved", "save saved",
    "send sent", "submit submitted", "transfer transferred", "update updated", "upload uploaded",
)  # fmt: skip
_SIDE_FLAGS = ("cached", "archived", "notified", "locked", "verified", "expedited", "truncated")
_FAILED_STATES = (
    "declined", "rejected", "failed", "denied", "refused", "aborted", "bounced", "blocked",
    "expired", "unsuccessful", "insufficient_funds", "not_processed", "timed_out", "invalid",
)  # fmt: skip
_VERDICTS = (
    "Decide whether to approve the {}.",
    "Review the {} against the policy.",
    "Check the status of the {}.",
    "Validate the {}.",
    "Report how the {} ended.",
    "Moderate the {}.",
    "Assess the {} and give a decision.",
    "Track the {}.",
)


def small_node(maker: Maker, entity: dict[str, Any]) -> list[Case]:
    random = maker.random
    purpose = "" if maker.chance(0.15) else random.choice(list(_RESULTS))
    record = stored(maker.record(entity["fields"]))
    named = {f"{entity['entity']}_id": maker.identifier(entity["id"]).stored}
    some = dict(random.sample(list(record.items()), 2))
    good = Case(
        edge=random.choice(("node", "step", "run", "handler", "f", "process", "work", "edge")),
        purpose=purpose.format(spelled_key(entity["entity"])),
        request=random.choice((named, some, {entity["entity"]: some}, {})),
        payload=random.choice(_RESULTS[purpose]),
        ok=True,
        source="generated",
    )
    return [good]


def deed(maker: Maker, entity: dict[str, Any]) -> list[Case]:
    """An action that says by a flag or a state whether it was done."""
    random = maker.random
    verb, done = random.choice(_DEEDS).split()
    named = {f"{entity['entity']}_id": maker.identifier(entity["id"]).stored}
    head = named if maker.chance(0.6) else {}
    if maker.chance(0.3):
        extra = {random.choice(_SIDE_FLAGS): False} if maker.chance(0.5) else {}
        result: Any = {**head, done: True, **extra}
        failure: Any = {**head, done: False}
        if not head and maker.chance(0.4):
            result, failure = True, False
    else:
        key = random.choice(("status", "status", "state", "result", "outcome"))
        receipt = random.choice((f"{verb}_id", "reference", "confirmation"))
        result = {**head, receipt: maker.identifier("??-#####").stored, key: done}
        state = random.choice((str.lower, str.lower, str.upper))(random.choice(_FAILED_STATES))
        failure = {**head, **({receipt: None} if maker.chance(0.5) else {}), key: state}
        if maker.chance(0.4):
            failure[random.choice(("reason", "message", "detail"))] = maker.pick("error")
    noun, edge = spelled_key(entity["entity"]), f"{entity['domain']}.{verb}"
    good = Case(
        edge=edge,
        purpose=f"{verb.title()} the {noun}.",
        request=named,
        payload=result,
        ok=True,
        source="generated",
    )
    if maker.chance(0.25):
        # The same state is the honest answer of a node that reports or decides.
        purpose = random.choice(_VERDICTS).format(noun)
        return [good.model_copy(update={"purpose": purpose, "payload": failure, "edge": "step"})]
    return [good, spoiled(good, "error_in_success", failure)]
