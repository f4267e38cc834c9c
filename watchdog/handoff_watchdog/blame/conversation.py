"""Traceback over a conversation, where each message may draw on all those before it."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from handoff_watchdog.blame.changes import is_garbled
from handoff_watchdog.blame.result import Step
from handoff_watchdog.blame.values import Material, Value
from handoff_watchdog.core.text import clip

WEIGHTS: Mapping[str, float] = {
    "garbled": 0.85,
    "disputed": 0.7,
    "answer": 0.3,
    "unsupported": 0.3,
    "trouble": 0.3,
    "repeated": 0.3,
    "guess": 0.3,
    "spoke": 0.1,
    "later_turn": 0.9,
    "coordinator": 0.3,
}
"""A weight for each signal. The last two multiply the others."""

_EXIT_REPORT = re.compile(r"\b(?:exit ?(?:code|status)|exited with)\b\D{0,20}(-?\d{1,3})", re.I)
_CRASH = re.compile(
    r"Traceback \(most recent call last\)|\b[A-Z]\w{2,40}(?:Error|Exception):"
    r"|(?i:^\W{0,3}(?:error|fatal|failed)\b|\b(?:40[0-4]|429|50[0-4]) (?:client |server )?"
    r"(?:error|forbidden|not found|unauthorized|bad)|\baccess denied|\btimed out\b)"
)
_STALL = re.compile(
    r"\b(?:no|not|without)(?: \w{1,12}){0,2} progress|progress\w{0,20}.{0,400}?\bfalse\b"
    r"|\b(?:stuck|stalled) ",
    re.IGNORECASE,
)
_OBJECTION = re.compile(
    r"\b(?:wrong|incorrect|invalid|mismatch\w{0,2}|(?:does|do|did)(?: not|n't) (?:match|exist)"
    r"|not found|no such|unknown|rejected|exceeds|error|failed|cannot|could not)\b",
    re.IGNORECASE,
)
_GUESS = re.compile(
    r"\b(?:(?:let's|let us|we|i|will|'ll) assume|assum(?:ed|ing)|hypothetical\w{0,2}|simulat\w{1,4}"
    r"|mock|made[- ]up|fabricat\w{1,4}|dummy|guess\w{0,3}|from memory|manually)\b",
    re.IGNORECASE,
)
_CODE = re.compile(r"```[^`]{0,20000}```")
_MOST_VALUES = 150
_SHORT_MESSAGE = 600


class Conversation:
    def __init__(self, steps: Sequence[Step], task: str) -> None:
        self.steps, self.task = steps, Material(task)
        self.said = [Material(step.content) for step in steps]
        self.runners = {s.agent for s in steps if _EXIT_REPORT.search(s.content[:100])} - {
            step.agent for step in steps if "```" in step.content[:_SHORT_MESSAGE]
        }
        """Those who only run others' code and report how it ended."""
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
        between = all(hub in pair for pair in zip(agents, agents[1:], strict=False))
        return hub if between and (len(counts) > 2 or counts[0][1] > 2 * counts[1][1]) else None

    @cached_property
    def new_values(self) -> list[list[Value]]:
        """For each step, the values that stand neither in the task nor in a step before it."""
        found, keys = [], set(self.task.keys)
        for index, material in enumerate(self.said):
            fresh = {v.key: v for v in material.values if (v.kind, v.key) not in keys}
            earlier = [self.task, *self.said[:index]]
            distinctive = [value for value in fresh.values() if value.is_distinctive]
            found.append(
                [
                    value
                    for value in distinctive[:_MOST_VALUES]
                    if not any(source.holds(value) for source in earlier[-20:])
                    and not (index and self.said[index - 1].operands(value))
                ]
            )
            keys |= material.keys
        return found

    def _is_taken_up(self, value: Value, index: int) -> bool:
        return any((value.kind, value.key) in later.keys for later in self.said[index + 1 :])

    @cached_property
    def _conclusion(self) -> int:
        """The last step that says anything specific."""
        specific = (i for i in reversed(self.turns) if self.said[i].values)
        return next(specific, len(self.steps) - 1)

    @cached_property
    def _disputed(self) -> Material:
        """The values that a short, late message objects to."""
        late = [step.content for step in self.steps[-2:] if len(step.content) < _SHORT_MESSAGE]
        return Material([text for text in late if _OBJECTION.search(text)])

    def signals(self, index: int) -> Iterator[tuple[str, float, str]]:
        """Each signal's name, strength and evidence."""
        step, new = self.steps[index], self.new_values[index]
        taken_up = [value for value in new if self._is_taken_up(value, index)]
        yield from self._garbled(index, taken_up)
        if disputed := [value for value in taken_up if self._disputed.holds(value)]:
            words = f"{disputed[0]} first appears here, and the run ends objecting to it."
            yield "disputed", 1.0, words
        if final := [v for v in taken_up if self.said[self._conclusion].holds(v)]:
            words = f"{_listed(final)} in the run's conclusion first appeared here."
            yield "answer", min(len(final) / 2, 1), words
        if step.role != "agent":
            return
        if taken_up:
            words = f"Later steps take up {_listed(taken_up)}, which nothing before it supports."
            yield "unsupported", min(len(taken_up) / 4, 1), words
        if trouble := self._trouble(index):
            yield "trouble", 1.0, trouble
        if repeated := self._repeated(index):
            yield "repeated", 1.0, repeated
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

    def clues(self, weights: Mapping[str, float] = WEIGHTS) -> Iterator[tuple[int, float, str]]:
        """A step, how strongly this points at it (0 to 1), and the evidence in words."""
        turn = 0
        for index, signals in self._signals.items():
            step = self.steps[index]
            # The decisive fault is the first one, and what follows it often looks wrong too.
            factor = weights["later_turn"] ** turn
            if step.agent == self.coordinator or step.role == "tool" or self._is_briefing(index):
                factor *= weights["coordinator"]
            else:
                turn += 1
            for name, strength, words in signals:
                is_firm = name in ("garbled", "disputed")
                yield index, weights[name] * strength * (1 if is_firm else factor), words
            if not signals:
                yield index, weights["spoke"] * factor, "Nothing but its place points at it."

    def _is_briefing(self, index: int) -> bool:
        """An opening message with no user before it sets the task, whoever it is filed under."""
        return index == 0 and len(self.steps) > 1


def _listed(values: Sequence[Value]) -> str:
    shown = ", ".join(str(value) for value in values[:3])
    return shown + (f" and {len(values) - 3} more" if len(values) > 3 else "")
