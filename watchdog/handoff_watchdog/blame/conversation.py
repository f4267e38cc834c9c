"""Traceback over a conversation, where each message may draw on all those before it."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from handoff_watchdog.blame.changes import is_garbled
from handoff_watchdog.blame.objection import objection_clues
from handoff_watchdog.blame.result import Clue, Step
from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import clip
from handoff_watchdog.payload.written import Value
from handoff_watchdog.provenance.material import Material

WEIGHTS: Mapping[str, float] = {
    "garbled": 0.85,
    "answer": 0.3,
    "unsupported": 0.3,
    "trouble": 0.3,
    "repeated": 0.3,
    "asked_again": 0.3,
    "guess": 0.3,
    "spoke": 0.1,
    "later_turn": 0.85,
    "seen_before": 0.6,
    "not_a_worker": 0.15,
}
"""A weight for each signal. The last three multiply the others."""

_EXIT_REPORT = regex(r"\b(?:exit ?(?:code|status)|exited with)\b\D{0,20}(-?\d{1,3})", re.I)
_CRASH = regex(
    r"Traceback \(most recent call last\)|\b[A-Z]\w{2,40}(?:Error|Exception):"
    r"|(?i:^\W{0,3}(?:error|fatal|failed)\b|\b(?:40[0-4]|429|50[0-4]) (?:client |server )?"
    r"(?:error|forbidden|not found|unauthorized|bad)|\baccess denied|\btimed out\b)"
)
_STALL = regex(
    r"\b(?:no|not|without)(?: \w{1,12}){0,2} progress"
    r"|progress\w{0,20}[\"':= ]{1,4}(?:\{[^{}]{0,600}?)?false\b"
    r"|\b(?:stuck|stalled) ",
    re.IGNORECASE,
)
_GUESS = regex(
    r"\b(?:(?:let's|let us|we|i|will|'ll) assume|assum(?:ed|ing)|hypothetical\w{0,2}|simulat\w{1,4}"
    r"|mock|made[- ]up|fabricat\w{1,4}|dummy|guess\w{0,3}|from memory|manually)\b",
    re.IGNORECASE,
)
_QUOTES_A_SOURCE = regex(r"https?://|file://")
_CODE = regex(r"```[^`]*(?:```|$)")
_MOST_VALUES = 150
_SHORT_MESSAGE = 600


class Conversation:
    def __init__(self, steps: Sequence[Step], task: str) -> None:
        self.steps, self.task = steps, Material(task)
        self._objection = objection_clues(steps, task)
        self.said = [Material(step.content) for step in steps]
        self.runners = {s.agent for s in steps if _EXIT_REPORT.search(s.content[:100])} - {
            step.agent for step in steps if "```" in step.content[:_SHORT_MESSAGE]
        }
        lines = Counter((step.agent, step.content) for step in steps)
        spoken = Counter(step.agent for step in steps)
        self.runners |= {
            agent
            for (agent, _), count in lines.items()
            if count == spoken[agent] > 1 and len(spoken) > 2
        }
        """Those who only report how others' code ended, or only ever give one stock reply."""
        self.turns = [
            index
            for index, step in enumerate(steps)
            if step.role == "agent" and step.agent not in self.runners and step.content.strip()
        ]

    @cached_property
    def coordinator(self) -> str | None:
        """One who speaks between all the others, and far more often, hands out the work."""
        agents = [self.steps[index].agent for index in self.turns]
        counts = Counter(agents).most_common()
        if len(counts) < 2 or agents[0] != counts[0][0] or counts[0][1] < 3:
            return None
        hub = agents[0]
        between = all(hub in pair for pair in itertools.pairwise(agents))
        own = [self.steps[i].content for i in self.turns if self.steps[i].agent == hub]
        writes_code = 3 * sum("```" in content for content in own) > len(own)
        leads = len(counts) > 2 or counts[0][1] > 2 * counts[1][1]
        return hub if between and leads and not writes_code else None

    @cached_property
    def new_values(self) -> list[list[Value]]:
        """For each step, the values that stand neither in the task nor in a step before it."""
        found, keys = [], set(self.task.keys)
        for index, material in enumerate(self.said):
            fresh = {v.key: v for v in material.values if (v.kind, v.key) not in keys}
            earlier = [self.task, *self.said[max(index - 20, 0) : index]]
            distinctive = [value for value in fresh.values() if value.is_distinctive]
            found.append(
                [
                    value
                    for value in distinctive[:_MOST_VALUES]
                    if not any(source.holds(value) for source in earlier)
                    and not (index and self.said[index - 1].operands(value))
                ]
            )
            keys |= material.keys
        return found

    def _is_taken_up(self, value: Value, index: int) -> bool:
        return any(
            self.steps[later].agent != self.steps[index].agent or later == self._conclusion
            for later in self._places[value.kind, value.key]
            if later > index
        )

    @cached_property
    def _places(self) -> dict[tuple[str, str], list[int]]:
        places: dict[tuple[str, str], list[int]] = defaultdict(list)
        for index, material in enumerate(self.said):
            for key in material.keys:
                places[key].append(index)
        return places

    @cached_property
    def _conclusion(self) -> int:
        """The last step that says anything specific."""
        specific = (i for i in reversed(self.turns) if self.said[i].values)
        return next(specific, len(self.steps) - 1)

    def signals(self, index: int) -> Iterator[tuple[str, float, str]]:
        """Each signal's name, strength and evidence."""
        step, new = self.steps[index], self.new_values[index]
        taken_up = [value for value in new if self._is_taken_up(value, index)]
        yield from self._garbled(index, taken_up)
        # One who quotes a page or a file has a source for what is new.
        own = 0.4 if _QUOTES_A_SOURCE.search(_CODE.sub(" ", step.content[:_SHORT_MESSAGE])) else 1
        if final := [v for v in taken_up if self.said[self._conclusion].holds(v)]:
            words = f"{_listed(final)} in the run's conclusion first appeared here."
            yield "answer", own * min(len(final) / 2, 1), words
        if step.role != "agent":
            return
        if taken_up:
            words = f"Later steps take up {_listed(taken_up)}, which nothing before it supports."
            yield "unsupported", own * min(len(taken_up) / 4, 1), words
        if trouble := self._trouble(index):
            yield "trouble", 1.0, trouble
        if repeated := self._repeated(index):
            yield "repeated", 1.0, repeated
        if asked_again := self._asked_again(index):
            yield "asked_again", 1.0, asked_again
        if new and (guess := _GUESS.search(step.content)):
            around = step.content[max(guess.start() - 30, 0) : guess.end() + 50]
            yield "guess", 1.0, f'It admits to going without data: "{" ".join(around.split())}".'

    def _garbled(self, index: int, taken_up: list[Value]) -> Iterator[tuple[str, float, str]]:
        # Among many new values, some resemble an old one by chance.
        if len(self.new_values[index]) > 4:
            return
        sources = [*reversed(self.said[max(index - 3, 0) : index]), *self.said[:1], self.task]
        known = [value for source in sources for value in source.values[:_MOST_VALUES]]
        for value in taken_up:
            for old in known if value.kind != "name" else ():
                if is_garbled(value, old) and not self.said[index].holds(old):
                    yield "garbled", 1.0, f"It was given {old} and passed on {value}."
                    return

    def _trouble(self, index: int) -> str | None:
        if index + 1 == len(self.steps):
            return None
        reply = self.steps[index + 1]
        opening = reply.content[:_SHORT_MESSAGE]
        status = _EXIT_REPORT.search(opening[:100])
        is_output = index + 1 not in self.turns
        if is_output and ((status and int(status[1])) or _CRASH.search(opening)):
            return f"What it ran failed at step {index + 1}: {clip(reply.preview, 100)}"
        if reply.agent != self.steps[index].agent and _STALL.search(
            " ".join(reply.content[:3000].split())
        ):
            return f"Step {index + 1} reports no progress after it."
        return None

    def _asked_again(self, index: int) -> str | None:
        """The coordinator's orders before and after it are much the same."""
        if not self.coordinator or self.steps[index].agent == self.coordinator:
            return None
        after = (i for i in self.turns if i > index and self.steps[i].agent != self.coordinator)
        if (end := next(after, None)) is None:
            return None
        for first, second in ((1, 1), (2, 2)):
            if index - first >= 0 and end - second > index:
                ours, theirs = (
                    {word for word in self.said[i].vocabulary if len(word) > 3}
                    for i in (index - first, end - second)
                )
                if len(ours) > 3 and len(ours & theirs) >= 0.4 * len(ours | theirs):
                    return f"Step {end - second} has to ask for the same work again."
        return None

    def _repeated(self, index: int) -> str | None:
        agent, words = self.steps[index].agent, self.said[index].vocabulary
        earlier = [i for i in self.turns if i < index and self.steps[i].agent == agent]
        for other in earlier[-3:] if len(words) > 8 else ():
            theirs = self.said[other].vocabulary
            if len(words & theirs) >= 0.7 * len(words | theirs):
                return f"It brings little that step {other} had not."
        return None

    @cached_property
    def _signals(self) -> dict[int, list[tuple[str, float, str]]]:
        tools = [index for index, step in enumerate(self.steps) if step.role == "tool"]
        return {index: list(self.signals(index)) for index in sorted(self.turns + tools)}

    def clues(self, weights: Mapping[str, float] = WEIGHTS) -> Iterator[Clue]:
        traced = [clue for clue in self._objection if clue.step in self._signals]
        yield from traced
        turn, seen = 0, Counter[str]()
        for index, signals in self._signals.items():
            step = self.steps[index]
            # The decisive fault is the first one, and what follows it often looks wrong too.
            factor = weights["later_turn"] ** turn * (0.3 if traced else 1)
            is_a_worker = step.role == "agent" and step.agent != self.coordinator and index > 0
            # An opening message sets the task, whoever it is filed under.
            factor *= 1 if is_a_worker else weights["not_a_worker"]
            turn += is_a_worker
            for name, strength, words in signals:
                if any(
                    clue.step == index and clue.evidence[:-1].startswith(words[:-1])
                    for clue in traced
                ):
                    continue
                if name != "garbled":
                    strength *= factor * weights["seen_before"] ** seen[name]
                    seen[name] += is_a_worker
                yield Clue(index, weights[name] * strength, words)
            if not signals:
                yield Clue(index, weights["spoke"] * factor, "Only its place points at it.")


def _listed(values: Sequence[Value]) -> str:
    shown = ", ".join(str(value) for value in values[:3])
    return shown + (f" and {len(values) - 3} more" if len(values) > 3 else "")
