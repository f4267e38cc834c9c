"""A handoff as the rules of a run see it, and the little that they remember of it."""

import heapq
import itertools
import json
from dataclasses import dataclass
from functools import cached_property

from handoff_watchdog.core.handoff import Evidence, Handoff
from handoff_watchdog.core.paths import Path
from handoff_watchdog.payload.plain import REDACTED, UNREAD
from handoff_watchdog.payload.view import View
from handoff_watchdog.runs.sign_offs import shows_a_failure

_MOST_SUBJECTS = 100
_MOST_SAMPLES = 8
_SHORTEST_SAMPLE = 6
_LONGEST_SAMPLE = 80


@dataclass(slots=True)
class Footprint:
    """What a run remembers of a step. Its size does not depend on the payload's."""

    edge: str
    agent: str
    mark: int | None
    """Equal for steps with the same edge, payload and request. None if a part was unreadable."""
    subjects: frozenset[int]
    samples: tuple[str, ...]
    """Pieces of the payload, by which it is known again in a later step's request."""
    own_samples: tuple[str, ...]
    """Those that the step did not merely pass on."""
    has_request: bool
    fails: bool
    answers: bool = False
    """Whether it responds to the step before."""
    polls: bool = False
    number: int = 0
    halted: bool = False
    rejected_by: str | None = None


class Turn:
    """The handoff under review."""

    def __init__(self, handoff: Handoff, agent: str) -> None:
        self.handoff, self.agent, self.edge = handoff, agent, handoff.edge
        self.payload = View(handoff.payload)
        self.given = View({"request": handoff.request, "sources": handoff.sources})

    def holds(self, samples: tuple[str, ...]) -> bool:
        """Whether an earlier step's output is part of this one's input."""
        return any(sample in self.given.text for sample in samples)

    @cached_property
    def step(self) -> Footprint:
        # A set, so that a conversation which only grows by old messages stays the same.
        asked = frozenset(
            (c.keys, v) for c in self.given.columns for v in c.values if v is not None
        )
        written = json.dumps(self.payload.root, sort_keys=True)
        is_partial = any(gap in written or gap in self.given.text for gap in (UNREAD, REDACTED))
        texts = (text for _, text in self.payload.texts if len(text) >= _SHORTEST_SAMPLE)
        longest = heapq.nlargest(_MOST_SAMPLES, texts, key=len)
        samples = tuple(text[-_LONGEST_SAMPLE:] for text in longest)
        values = (v for view in (self.given, self.payload) for c in view.content for v in c.values)
        names = (value for value in values if type(value) in (str, int) and value != "")
        return Footprint(
            edge=self.edge,
            agent=self.agent,
            mark=None if is_partial else hash((self.edge, written, asked)),
            subjects=frozenset(map(hash, itertools.islice(names, _MOST_SUBJECTS))),
            samples=samples,
            own_samples=tuple(sample for sample in samples if not self.holds((sample,))),
            has_request=bool(asked),
            fails=shows_a_failure(self.payload),
        )


def breach(code: str, message: str, path: Path = (), wanted: str = "", seen: str = "") -> Evidence:
    """A failure mode that halts the handoff. The message holds no value from a payload."""
    return Evidence(code, path, message, wanted, seen)
