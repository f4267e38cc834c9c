"""A handoff as the rules of a run see it, and the little that they remember of it."""

import heapq
import itertools
import json
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from handoff_watchdog.core.handoff import Evidence, Handoff, proof_if
from handoff_watchdog.core.paths import Path
from handoff_watchdog.core.text import word_set
from handoff_watchdog.log.record import Record
from handoff_watchdog.payload.plain import REDACTED, UNREAD
from handoff_watchdog.payload.view import View
from handoff_watchdog.payload.words import tokens
from handoff_watchdog.runs.signals import Signals, is_for_polling

_MOST_SUBJECTS = 100
_MOST_SAMPLES = 8
_SHORTEST_SAMPLE = 6
_LONGEST_SAMPLE = 80
_SHORTEST_ESSAY = 400
_FEWEST_TASK_WORDS = 5
_COMMON = word_set(
    "that this these those they them their your have will would could should does then than also "
    "which what when where there about into more some each other with from were been find given"
)


@dataclass(frozen=True, slots=True)
class Step:
    """Its size does not depend on the payload's."""

    edge: str
    agent: str
    output: int | None
    """Equal for equal payloads. None where part of the payload could not be read."""
    mark: int | None
    """Equal for steps with the same edge, payload and request."""
    subjects: frozenset[int]
    samples: tuple[str, ...]
    own_samples: tuple[str, ...]
    """Pieces of the payload that the step did not merely pass on."""
    has_request: bool
    is_speech: bool
    """A sentence sent with no request, as messages are. A function's arguments are one."""
    polls: bool
    is_done: bool
    fails: bool
    on_task: float | None
    """The share of the task's words that it uses, if it is one long text."""
    follows: bool = False
    """Whether the output of the step before is part of its input."""
    number: int = 0
    halted: bool = False
    rejected_by: str | None = None

    def decided(self, number: int, record: Record) -> "Step":
        is_overruled = record.rejected_by == "run" or record.review == "approved"
        is_faulty = record.outcome == "reject" and not is_overruled
        return replace(
            self,
            number=number,
            halted=record.halted,
            rejected_by=record.rejected_by,
            fails=self.fails or is_faulty,
        )


class Turn:
    """The handoff under review."""

    def __init__(self, handoff: Handoff, agent: str) -> None:
        self.handoff, self.agent, self.edge = handoff, agent, handoff.edge
        self.payload = View(handoff.payload)
        self.given = View({"request": handoff.request, "sources": handoff.sources})
        self.signals = Signals(self.payload)

    def holds(self, samples: tuple[str, ...]) -> bool:
        """Whether an earlier step's output is part of this one's input."""
        return any(sample in self.given.text for sample in samples)

    @cached_property
    def step(self) -> Step:
        handoff = self.handoff
        # A set, so that a conversation which only grows by old messages stays the same.
        asked = frozenset(
            (c.keys, v) for c in self.given.columns for v in c.values if v is not None
        )
        written = json.dumps(self.payload.root, sort_keys=True)
        is_legible = not _hides_something(written)
        output = hash((self.edge, written)) if is_legible else None
        is_comparable = is_legible and not _hides_something(self.given.text)
        texts = (text for _, text in self.payload.texts if len(text) >= _SHORTEST_SAMPLE)
        longest = heapq.nlargest(_MOST_SAMPLES, texts, key=len)
        samples = tuple(text[-_LONGEST_SAMPLE:] for text in longest)
        values = (v for view in (self.given, self.payload) for c in view.content for v in c.values)
        return Step(
            edge=self.edge,
            agent=self.agent,
            output=output,
            mark=hash((output, asked)) if is_comparable else None,
            subjects=frozenset(map(hash, itertools.islice(filter(_names, values), _MOST_SUBJECTS))),
            samples=samples,
            own_samples=tuple(sample for sample in samples if not self.holds((sample,))),
            has_request=bool(asked),
            is_speech=handoff.request is None
            and any(text.count(" ", 0, 400) >= 3 for text in longest),
            polls=self.signals.waits or is_for_polling(self.edge, handoff.purpose),
            is_done=self.signals.is_done,
            fails=self.signals.fails,
            on_task=_share_used(handoff.task, self.payload.root),
        )


def _share_used(task: str, payload: Any) -> float | None:
    if not isinstance(payload, str) or len(payload) < _SHORTEST_ESSAY:
        return None
    asked = _stems(task)
    return len(asked & _stems(payload)) / len(asked) if len(asked) >= _FEWEST_TASK_WORDS else None


def _stems(text: str) -> set[str]:
    words = (word for word in tokens(text[:20_000]) if len(word) > 3 and word not in _COMMON)
    return {word[:5].removesuffix("s") for word in words}


def _hides_something(text: str) -> bool:
    return UNREAD in text or REDACTED in text


def _names(value: Any) -> bool:
    return type(value) in (str, int) and value != ""


def alarm(
    code: str, message: str, *, halts: object, path: Path = (), expected: str = "", seen: str = ""
) -> Evidence:
    """One that does not halt is a note. A message holds no value from a handoff."""
    return Evidence(code, path, message, expected, seen, proof_if(halts))
