"""The small functions of any pipeline: they return a number, a flag, a label or nothing."""

from typing import Any

from handoff_watchdog.core.text import spelled_key
from handoff_watchdog.tuning.cases import Case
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
