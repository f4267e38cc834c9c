"""Turn cases into what the encoder will see at run time, and keep those that it can learn from."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from random import Random

from handoff_watchdog.checks.examine import examine
from handoff_watchdog.checks.survey import Survey
from handoff_watchdog.core.handoff import Evidence, Handoff
from handoff_watchdog.graders.confidence import MESSAGE_FAULTS, suspected_faults
from handoff_watchdog.graders.digest import render
from handoff_watchdog.tuning.cases import Case

# The checks stop these before the grader, which needs only enough of them to stand alone.
_SHARE_OF_PROVEN = 0.1
_SHARE_OF_UNSUSPECTED = 0.4
_FEW_FIELDS = 4
# A sign of one of these shows a fault that was labelled as another of them.
_ALIKE = (
    {"wrong_entity", "ignored_constraint", "wrong_unit", "off_topic", "stale"},
    {"empty_result", "default_fallback", "placeholder", "error_in_success", "refusal"},
    {"truncated", "contradiction", "empty_result"},
    {"unsupported_claim", "wrong_entity", "contradiction"},
)


@dataclass(frozen=True)
class Example:
    text: str
    label: str
    source: str
    is_proven: bool
    signs: tuple[Evidence, ...]
    suspected: frozenset[str]
    """The faults that the encoder is asked about at run time."""
    is_short: bool


def example(case: Case) -> Example:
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
        render(handoff).text,
        "ok" if case.ok else case.fault or "off_topic",
        case.source or "",
        any(evidence.weight == "proof" for evidence in handoff.evidence),
        tuple(evidence for evidence in handoff.evidence if evidence.code),
        suspected_faults(handoff),
        len(Survey(handoff).substance) <= _FEW_FIELDS,
    )


def _shown_fault(bad: Example, good: Example | None) -> str | None:
    """A fault that no sign shows would teach the encoder to guess, and so to halt good work."""
    if good and good.text == bad.text:
        return None
    # An empty result is the same sign on either twin, and the rest of the digest tells them apart.
    new = [s for s in bad.signs if not good or s not in good.signs or s.code == "empty_result"]
    is_of_the_context = good is not None and good.text.split(" | ")[0] != bad.text.split(" | ")[0]
    shown = {sign.code for sign in (bad.signs if is_of_the_context else new)} & bad.suspected
    # The reader of failure may send it any short result, and a written text may hold any fault.
    is_a_message = bad.label == "error_in_success" or (bad.is_short and bad.label in MESSAGE_FAULTS)
    is_written = bad.source == "written" and any(sign.role == "message" for sign in bad.signs)
    if bad.label in shown or is_a_message or is_written:
        return bad.label
    alike = {fault for group in _ALIKE if bad.label in group for fault in group}
    return next((sign.code for sign in new if sign.code in alike & shown), None)


def labelled(families: Iterable[list[Case]]) -> Iterator[tuple[Example, bool]]:
    """Every case, and whether the encoder is asked about it for a reason that it can see."""
    for family in families:
        made = [example(case) for case in family]
        good = made[0] if made[0].label == "ok" else None
        for one in made:
            if one is good:
                yield one, bool(one.suspected) or one.is_short
            else:
                fault = _shown_fault(one, good)
                yield replace(one, label=fault or one.label), fault is not None


def examples(families: Iterable[list[Case]], seed: int) -> list[Example]:
    random = Random(seed)

    def share_kept(one: Example) -> float:
        if one.is_proven:
            # A good case that the checks reject is mostly a typo in a service's documentation.
            return 0 if one.label == "ok" else _SHARE_OF_PROVEN
        is_scarce = one.suspected or one.source in ("written", "replies")
        return 1 if is_scarce else _SHARE_OF_UNSUSPECTED

    distinct = {one.text: one for one, is_asked in labelled(families) if is_asked}
    return [one for one in distinct.values() if random.random() < share_kept(one)]
