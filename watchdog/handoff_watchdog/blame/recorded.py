"""Traceback over a recorded run: what the gate would have halted, slips, and the first effect."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from handoff_watchdog.blame.changes import is_garbled
from handoff_watchdog.blame.contents import Contents
from handoff_watchdog.blame.dataflow import Traceback
from handoff_watchdog.blame.result import Clue, Role, TimelineStep
from handoff_watchdog.blame.teams import team_clues
from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import key_words
from handoff_watchdog.core.verdict import Finding
from handoff_watchdog.payload.ids import is_id_key
from handoff_watchdog.payload.json_text import as_text
from handoff_watchdog.provenance.tool_effects import effect_of
from handoff_watchdog.text.failure import did_fail
from handoff_watchdog.trace.events import Call, Event, Outcome, Result, Said
from handoff_watchdog.trace.scribe import SPEAKERS
from handoff_watchdog.trace.trace import Trace

Halts = Sequence[tuple[int, str]]
"""The steps that the gate would have halted, in order, each with the gate's words."""

_OBJECTS = regex(
    r"(?i)\b(?:wrong|incorrect|invalid|mismatch\w*|missing|rejected|error|failed|exceeds|no such"
    r"|not found|(?:does|do|did)(?: not|n't) (?:match|exist))\b"
)
_LONGEST_OBJECTION = 600
_MOST_TRACED = 40
_MOST_READ = 300


def steps_of(trace: Trace, count: int) -> list[TimelineStep]:
    """One step for each of a run's messages, also for those that show nothing."""
    steps = [TimelineStep("", "", "user")] * count
    for event in trace.events:
        if part := _part(event):
            agent, role, text = part
            # A system prompt that the format keeps apart shares its place with the first message.
            before = "" if steps[event.step].agent == "system" else steps[event.step].content
            steps[event.step] = TimelineStep(agent, f"{before}\n{text}".strip(), role)
    return steps


def _part(event: Event) -> tuple[str, Role, str] | None:
    if isinstance(event, Result):
        return event.call.tool, "tool", event.text
    if isinstance(event, Call):
        name, text = event.agent or "assistant", f"{event.tool}({as_text(event.arguments)})"
    elif isinstance(event, Said):
        name, text = event.agent or event.speaker.replace("agent", "assistant"), event.text
    else:
        return None
    # Group chats file other agents' messages under the role `user`, with their names.
    return name, "agent" if SPEAKERS.get(name.lower(), "agent") == "agent" else "user", text


def recorded_clues(
    trace: Trace, steps: Sequence[TimelineStep], task: str, halts: Halts
) -> Iterator[Clue]:
    failed = {call.step for call in trace.calls if trace.outcome_of(call) is Outcome.FAILED}
    for place, (step, words) in enumerate(dict(halts).items()):
        # A call that failed changed nothing. A log with no calls hides what its agents did.
        weight = 0.02 if not trace.calls else 0.4 if step in failed else 0.9
        yield Clue(step, weight * 0.9**place, f"The gate halts: {words}")
    said = [Contents(step.content) for step in steps[:_MOST_READ]]
    yield from _slips(steps, said, Contents(task))
    calls = [call for call in trace.calls if steps[call.step].role == "agent"]
    callers = {steps[call.step].agent for call in calls}
    # The second voice may be a customer's.
    if len(callers) != 1 or len({step.agent for step in steps if step.role == "agent"}) > 2:
        yield from _objection(steps, task)
        yield from team_clues(steps, said)
        return
    own = [index for index, step in enumerate(steps) if step.agent in callers]
    yield from (Clue(index, 0.0, "") for index in own)
    effects = (call for call in calls if _changes_something(call) and call.step not in failed)
    for place, (step, call) in enumerate({call.step: call for call in effects}.items()):
        words = f"{call.tool} is {'a later' if place else 'the first'} change that took effect."
        yield Clue(step, 0.5 * 0.7**place, words)
    yield Clue(own[-1], 0.2, "It is the agent's last step.")


def _changes_something(call: Call) -> bool:
    """A tool whose name tells nothing is taken to change the record that it is given the id of."""
    effect = effect_of(call.tool, call.arguments, call.description)
    names_a_record = any(is_id_key(key_words(str(key))) for key in effect.arguments)
    return not effect.is_trial and bool(effect.verbs or (effect.is_open and names_a_record))


def _slips(steps: Sequence[TimelineStep], said: list[Contents], task: Contents) -> Iterator[Clue]:
    """A new value that later steps take up, in the place of one that it closely resembles."""
    latest = {key: index for index, contents in enumerate(said) for key in contents.keys}
    known = set(task.keys)
    for index, contents in enumerate(said):
        new = {v.key: v for v in contents.values if v.is_distinctive and v.key not in known}
        known |= contents.keys
        # Among many new values, some resemble an old one by chance.
        if not index or steps[index].role != "agent" or len(new) > 4:
            continue
        sources = [*said[max(index - 3, 0) : index], said[0], task]
        given = [value for source in sources for value in source.values[:150]]
        # The numbers in a call or in code are often the agent's own choice.
        is_code = any(mark in steps[index].content for mark in ("({", "```"))
        kinds = ("id",) if is_code else ("id", "number")
        taken_up = [v for v in new.values() if v.kind in kinds and latest[v.key] > index]
        for value, old in itertools.product(taken_up, given):
            if is_garbled(value, old) and not (
                contents.holds(old) or said[index - 1].operands(value)
            ):
                yield Clue(index, 0.45, f"It was given {old} and passed on {value}.")
                break


def _objection(steps: Sequence[TimelineStep], task: str) -> Iterator[Clue]:
    """A run that ends by objecting to a value or a field is traced as a guarded run is."""
    for end in range(max(len(steps) - 3, 1), len(steps)):
        text, start = steps[end].content, max(end - _MOST_TRACED, 0)
        if len(text) > _LONGEST_OBJECTION or "warning" in text.lower():
            continue
        before = Contents([step.content for step in steps[start:end]])
        values = (v for v in Contents(text).values if v.kind != "name" or " " in v.key)
        is_specific = any(v.is_distinctive and before.holds(v) for v in values) or any(
            map(set(key_words(text)).issuperset, before.field_names)
        )
        if is_specific and (did_fail(text) if steps[end].role == "tool" else _OBJECTS.search(text)):
            # Each message stands for a handoff whose input is the message before it.
            chain = [
                replace(step, payload=step.content, outcome="pass") for step in steps[start:end]
            ]
            objection = Finding("objection", "$", text)
            reason = f"step {end} says: {text}"
            chain[-1] = replace(chain[-1], outcome="reject", findings=(objection,), reason=reason)
            clues = (c._replace(step=start + c.step) for c in Traceback(chain, task).clues())
            yield from (clue for clue in clues if steps[clue.step].role != "user")
            return
