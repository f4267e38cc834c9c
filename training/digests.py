"""Turn cases into what the grader will see at run time."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from random import Random

from handoff_watchdog.checks.examine import examine
from handoff_watchdog.core.handoff import Handoff
from handoff_watchdog.graders.digest import render
from handoff_watchdog.graders.head import CLASSES
from handoff_watchdog.tuning.cases import Case

# The checks stop these before the grader, which needs only enough of them to stand alone.
_SHARE_OF_PROVEN = 0.25
_A_CLAUSE = 25
# Seeing these with no sign and no added clause takes reasoning that a small encoder does not learn.
_NEED_A_SIGN = ("contradiction", "unsupported_claim", "wrong_unit", "ignored_constraint", "stale")


def _raw_json(handoff: Handoff) -> str:
    return f"{handoff.purpose} | {json.dumps(handoff.request)} | {json.dumps(handoff.payload)}"


RENDERINGS: dict[str, Callable[[Handoff], str]] = {
    "digest": lambda handoff: render(handoff).text,
    "no-evidence": lambda handoff: render(replace(handoff, evidence=())).text,
    "json": _raw_json,
}


@dataclass(frozen=True)
class Example:
    text: str
    label: int
    source: str
    is_proven: bool
    signs: frozenset[str]
    payload: str


def example(case: Case, rendering: str = "digest") -> Example:
    handoff = examine(
        Handoff(
            edge=case.edge,
            purpose=case.purpose or "",
            request=case.request,
            payload=case.payload,
            sources=case.sources,
        )
    )
    return Example(
        RENDERINGS[rendering](handoff),
        0 if case.ok else CLASSES.index(case.fault or "off_topic"),
        case.source or "",
        any(evidence.weight == "proof" for evidence in handoff.evidence),
        frozenset(
            f"{evidence.message} {evidence.seen}"
            for evidence in handoff.evidence
            if evidence.code or evidence.role == "absence"
        ),
        str(case.payload),
    )


def _shows_its_fault(twin: Example, good: Example) -> bool:
    if twin.source in ("written", "prose") and CLASSES[twin.label] in _NEED_A_SIGN:
        is_padded = len(twin.payload) > len(good.payload) + _A_CLAUSE
        return not twin.signs <= good.signs or (is_padded and twin.source == "prose")
    return twin.text != good.text


def examples(families: Iterable[list[Case]], rendering: str, seed: int) -> list[Example]:
    random, kept = Random(seed), []
    for family in families:
        first, *twins = (example(case, rendering) for case in family)
        if first.source == "summedits" and first.label and not (first.signs or first.is_proven):
            continue
        # A fault that the text does not show would only teach the grader to guess.
        visible = [first, *(twin for twin in twins if _shows_its_fault(twin, first))]
        # A good case that the checks reject is mostly a typo in a service's documentation.
        kept += [
            e
            for e in visible
            if not e.is_proven or (e.label and random.random() < _SHARE_OF_PROVEN)
        ]
    return kept
