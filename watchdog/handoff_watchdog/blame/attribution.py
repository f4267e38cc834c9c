"""Rank the steps of a run by their clues, and ask a chat model where the method has one."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from handoff_watchdog.blame.asking import Inquiry
from handoff_watchdog.blame.dataflow import Traceback, is_retried
from handoff_watchdog.blame.logs import as_step, in_order
from handoff_watchdog.blame.recorded import Halts, recorded_clues, steps_of
from handoff_watchdog.blame.result import Blame, Clue, Suspect, TimelineStep
from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.core.text import counted
from handoff_watchdog.graders.protocol import ChatModel
from handoff_watchdog.log.record import Record
from handoff_watchdog.trace.trace import Trace

_ASKING = {
    "all-at-once": Inquiry.all_at_once,
    "step-by-step": Inquiry.step_by_step,
    "binary-search": Inquiry.binary_search,
    "hybrid": Inquiry.hybrid,
}
METHODS = ("traceback", *_ASKING)
_MOST_TRACED = 300


def blame_records(records: Sequence[Record], task: str = "", failure: str | None = None) -> Blame:
    """Trace the records of one guarded run. `failure` is the id of the one to walk back from."""
    ordered = in_order(records)
    steps, places = tuple(map(as_step, ordered)), [record.run for record in ordered if record.run]
    if not steps:
        raise WatchdogUsageError("The run has no steps, so there is nothing to blame.")
    task = task or next((place.task for place in places if place.task), "")
    failures = [i for i, step in enumerate(steps) if step.record_id == failure]
    for outcome in ("reject", "unchecked"):
        failures = failures or [i for i, step in enumerate(steps) if step.outcome == outcome]
    # The first failure that no retry followed, or else the last.
    failed = next((i for i in failures if not is_retried(steps, i)), max(failures, default=None))
    end = len(steps) if failed is None else failed + 1
    start = max(end - _MOST_TRACED, 0)
    clues = (c._replace(step=start + c.step) for c in Traceback(steps[start:end], task).clues())
    blind = sum(not step.is_recorded for step in steps[start:end])
    notes = {
        "No handoff was rejected, so this walks back from the last one.": failed is None,
        f"Only the {_MOST_TRACED} steps up to the failure were traced.": start,
        f"The log holds no payload for {counted(blind, 'step')}, which may hide the origin.": blind,
        "This handoff is in no run. Use `with dog.run():` to keep the steps before.": not places,
    }
    blame = Blame(_ranked(steps, clues), steps, task=task, failed_step=failed)
    run_id = places[0].id if places else None
    return replace(blame, run_id=run_id, notes=tuple(filter(notes.get, notes)))


def blame_trace(trace: Trace, count: int, halts: Halts, task: str = "") -> Blame:
    """Trace a recorded run of `count` messages, in the light of what an audit of it found."""
    steps = tuple(steps_of(trace, count))
    task = task or next((s.content for s in steps if s.agent.lower() in ("user", "human")), "")
    if not (ranking := _ranked(steps, recorded_clues(trace, steps, task, halts))):
        raise WatchdogUsageError("No agent speaks in this run, so there is nothing to blame.")
    return Blame(ranking, steps, task=task)


def concluded(
    traced: Blame, method: str, model: ChatModel | None, aliases: Mapping[str, str] | None = None
) -> Blame:
    """Traceback's result under the agents' aliases, or what a chat model makes of it."""
    names = {name.casefold(): alias for name, alias in (aliases or {}).items()}
    steps = tuple(replace(s, agent=names.get(s.agent.casefold(), s.agent)) for s in traced.steps)
    ranking = tuple(replace(s, agent=steps[s.step].agent) for s in traced.ranking)
    traced, method = replace(traced, steps=steps, ranking=ranking), method.replace("_", "-")
    if method == "traceback":
        return traced
    if method not in METHODS:
        raise WatchdogUsageError(f"There is no method {method!r}. Use one of {', '.join(METHODS)}.")
    if not isinstance(model, ChatModel):
        raise WatchdogUsageError(
            f"The method {method} needs a chat model. Set one under [grader] in watchdog.toml, "
            "or use traceback, which needs none."
        )
    inquiry = Inquiry(model, traced)
    chosen, notes = tuple(_ASKING[method](inquiry)), list(traced.notes)
    if inquiry.was_cut:
        notes.append(f"The log was cut to fit the model's {model.prompt_characters:,} characters.")
    if not chosen:
        notes.append("The model named no step that an agent took, so this is traceback's result.")
    elif method == "step-by-step" and chosen[0].score <= 0.5:
        notes.append("The model called no step a mistake, so this is the one it doubted most.")
    result = replace(traced, ranking=chosen, method=method) if chosen else traced
    return replace(result, was_cut=inquiry.was_cut, notes=tuple(notes))


def _ranked(steps: Sequence[TimelineStep], clues: Iterable[Clue]) -> tuple[Suspect, ...]:
    """Clues add up as independent chances do. Of two equal steps, the earlier is first."""
    by_step: dict[int, list[Clue]] = defaultdict(list)
    for clue in sorted(clues, key=lambda clue: -clue.weight):
        by_step[clue.step].append(clue)
    suspects = []
    for index, found in by_step.items():
        score = round(1 - math.prod(1 - clue.weight for clue in found), 3)
        evidence = tuple(c.evidence for c in found if c.evidence) or (
            "Only its place points at it.",
        )
        suspects.append(Suspect(steps[index].agent, index, score, evidence))
    return tuple(sorted(suspects, key=lambda suspect: (-suspect.score, suspect.step)))
