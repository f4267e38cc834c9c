"""A conversation that ends by objecting to a value is traced as a guarded run is."""

import re
from collections.abc import Sequence
from dataclasses import replace

from handoff_watchdog.blame.dataflow import Traceback
from handoff_watchdog.blame.result import Clue, Step
from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.verdict import Finding
from handoff_watchdog.provenance.material import Material
from handoff_watchdog.text.sentences import sentences

_OBJECTS = regex(
    r"\b(?:wrong|incorrect|invalid|mismatch\w{0,2}|(?:does|do|did)(?: not|n't) (?:match|exist)"
    r"|not found|no such|unknown|missing|rejected|exceeds|error|failed|cannot|could not)\b",
    re.IGNORECASE,
)
_PATH = regex(r"\$(?:\.\w{1,60}|\[\d{1,6}\]){1,20}")
_LONGEST_OBJECTION = 600
_LATEST = 3
_MOST_TRACED = 40


def objection_clues(steps: Sequence[Step], task: str) -> list[Clue]:
    """Empty unless one of the last messages is a short objection to something said earlier."""
    for end in range(max(len(steps) - _LATEST, 1), len(steps)):
        text = steps[end].content
        parts = [s.text for s in sentences(text)] if len(text) < _LONGEST_OBJECTION else []
        said = " ".join(s for s in parts if _OBJECTS.search(s) and "warning" not in s.lower())
        start = max(end - _MOST_TRACED, 0)
        if said and _is_specific(said, steps[start:end]):
            # Each message stands for a handoff whose input is the message before it.
            chain = [replace(s, payload=s.content, outcome="pass") for s in steps[start:end]]
            finding = Finding("objection", next(iter(_PATH.findall(said)), "$"), said)
            reason = f"step {end} says: {said}"
            chain[-1] = replace(chain[-1], outcome="reject", findings=(finding,), reason=reason)
            return [c._replace(step=start + c.step) for c in Traceback(chain, task).clues()]
    return []


def _is_specific(objection: str, earlier: Sequence[Step]) -> bool:
    before = Material([step.content for step in earlier])
    named = Material(objection)
    # A capitalised word in an error, such as `Error`, is rarely what it is about.
    values = (v for v in named.values if v.is_distinctive and (v.kind != "name" or " " in v.key))
    fields = (field for field in before.field_names if named.vocabulary.issuperset(field))
    return any(before.holds(value) for value in values) or any(fields)
