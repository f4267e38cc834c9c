"""Clues in a conversation among several agents, which has no requests to trace values through."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence

from handoff_watchdog.blame.contents import Contents
from handoff_watchdog.blame.result import Clue, TimelineStep
from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import clip
from handoff_watchdog.payload.words import tokens
from handoff_watchdog.text.failure import did_fail

_EXIT_REPORT = regex(r"(?i)\b(?:exit ?(?:code|status)|exited with)\b\D{0,20}(\d)")
_STALL = regex(
    r"(?i)\b(?:no|not|without)(?: \w{1,12}){0,2} progress|\b(?:stuck|stalled) "
    r"|progress\w{0,20}[\"':= ]{1,4}(?:\{[^{}]{0,600}?)?false\b"
)
# The decisive fault is the first one, and what follows it often looks wrong too.
_LATER_TURN = 0.7


def team_clues(steps: Sequence[TimelineStep], said: Sequence[Contents]) -> Iterator[Clue]:
    """The first piece of work that visibly went badly, or else the first piece of work."""
    runners = _runners(steps)
    turns = [i for i, s in enumerate(steps) if s.role == "agent" and s.agent not in runners]
    hub = _coordinator([steps[index] for index in turns])
    # An opening message sets the task, whoever it is filed under.
    work = [index for index in turns if index and steps[index].agent != hub]
    yield from (Clue(index, 0.0, "") for index in turns)
    sources = _sources_of_the_conclusion(said[: max(turns, default=0) + 1])
    for turn, index in enumerate(work):
        later = work[turn + 1] if hub and turn + 1 < len(work) else 0
        signs = filter(None, (_trouble(steps, index), _asked_again(steps, index, later)))
        yield Clue(
            index, (0.2 if index in sources else 0.1) * _LATER_TURN**turn, sources.get(index, "")
        )
        yield from (Clue(index, 0.3 * _LATER_TURN**turn, words) for words in signs)


def _sources_of_the_conclusion(said: Sequence[Contents]) -> dict[int, str]:
    """The steps that first brought up a value of the last message that holds any."""
    conclusion = next((contents for contents in reversed(said) if contents.values), None)
    first = {key: index for index in reversed(range(len(said))) for key in said[index].keys}
    values = (
        (v for v in conclusion.values if v.is_distinctive and not v.is_whole) if conclusion else ()
    )
    return {first[v.key]: f"{v} in the run's conclusion first appears here." for v in values}


def _runners(steps: Sequence[TimelineStep]) -> set[str]:
    """Tools, and those who report how others' code ended or only ever give one stock reply."""
    spoken, lines = Counter(s.agent for s in steps), Counter((s.agent, s.content) for s in steps)
    stock = {agent for (agent, _), n in lines.items() if n == spoken[agent] > 1 and len(spoken) > 2}
    reporters = {step.agent for step in steps if _EXIT_REPORT.search(step.content[:100])}
    coders = {step.agent for step in steps if "```" in step.content[:600]}
    return stock | (reporters - coders) | {step.agent for step in steps if step.role == "tool"}


def _coordinator(turns: Sequence[TimelineStep]) -> str | None:
    """One who speaks first, between all the others, and far more often, hands out the work."""
    counts = Counter(step.agent for step in turns).most_common()
    if len(counts) < 2 or turns[0].agent != counts[0][0]:
        return None
    hub, count = counts[0]
    is_between = all(hub in (a.agent, b.agent) for a, b in itertools.pairwise(turns))
    writes_code = 3 * sum("```" in step.content for step in turns if step.agent == hub) > count
    leads = count >= 3 and (len(counts) > 2 or count > 2 * counts[1][1])
    return hub if is_between and leads and not writes_code else None


def _trouble(steps: Sequence[TimelineStep], index: int) -> str:
    for reply in steps[index + 1 : index + 2]:
        status = _EXIT_REPORT.search(reply.content[:100])
        if (status and status[1] != "0") or (reply.role == "tool" and did_fail(reply.content)):
            return f"What it ran failed at step {index + 1}: {clip(reply.preview, 100)}"
        is_anothers = reply.agent != steps[index].agent
        if is_anothers and _STALL.search(" ".join(reply.content[:3000].split())):
            return f"Step {index + 1} reports no progress after it."
    return ""


def _asked_again(steps: Sequence[TimelineStep], index: int, later: int) -> str:
    """The coordinator's orders before this piece of work and before the next are much the same."""
    for back in (back for back in (1, 2) if index >= back and later - back > index):
        ours, theirs = (
            {word for word in tokens(steps[i - back].content[:20_000]) if len(word) > 3}
            for i in (index, later)
        )
        if len(ours) > 3 and len(ours & theirs) >= 0.4 * len(ours | theirs):
            return f"Step {later - back} has to ask for the same work again."
    return ""
