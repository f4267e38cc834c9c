"""Blame a run by the method asked for."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from handoff_watchdog.blame.asking import Inquiry
from handoff_watchdog.blame.conversation import Conversation
from handoff_watchdog.blame.dataflow import Traceback
from handoff_watchdog.blame.records import as_step, failed_step, in_order
from handoff_watchdog.blame.result import Blame, Clue, Step, Suspect
from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.core.text import counted
from handoff_watchdog.graders.protocol import ChatModel
from handoff_watchdog.log.record import Record

_ASKING = {
    "all-at-once": Inquiry.all_at_once,
    "step-by-step": Inquiry.step_by_step,
    "binary-search": Inquiry.binary_search,
    "hybrid": Inquiry.hybrid,
}
METHODS = ("traceback", *_ASKING)
_MOST_TRACED = 300


def blame_records(
    records: Sequence[Record],
    *,
    task: str = "",
    method: str = "traceback",
    model: ChatModel | None = None,
    aliases: Mapping[str, str] | None = None,
    failure: str | None = None,
) -> Blame:
    """Blame the records of one run. `failure` is the id of the record to walk back from."""
    ordered = in_order(records)
    places = [record.run for record in ordered if record.run]
    ids = [record.id for record in ordered]
    blame = blame_steps(
        [as_step(record) for record in ordered],
        task=task or next((place.task for place in places if place.task), ""),
        method=method,
        model=model,
        aliases=aliases,
        failed_step=ids.index(failure) if failure in ids else failed_step(ordered),
    )
    return replace(blame, run_id=places[0].id if places else None)


def blame_steps(
    steps: Sequence[Step],
    *,
    task: str = "",
    method: str = "traceback",
    model: ChatModel | None = None,
    aliases: Mapping[str, str] | None = None,
    failed_step: int | None = None,
) -> Blame:
    """Blame a timeline of handoffs or of messages."""
    method = method.replace("_", "-")
    if method not in METHODS:
        raise WatchdogUsageError(f"There is no method {method!r}. Use one of {', '.join(METHODS)}.")
    if not steps:
        raise WatchdogUsageError("The run has no steps, so there is nothing to blame.")
    names = {name.casefold(): alias for name, alias in (aliases or {}).items()}
    steps = tuple(replace(s, agent=names.get(s.agent.casefold(), s.agent)) for s in steps)
    traced = _traceback(steps, task, failed_step)
    if method == "traceback":
        return traced
    if not isinstance(model, ChatModel):
        raise WatchdogUsageError(
            f"The method {method} needs a chat model. Set one under [grader] in watchdog.toml, "
            "or use traceback, which needs none."
        )
    return _asked(traced, method, model)


def ranked(steps: Sequence[Step], clues: Iterable[Clue]) -> tuple[Suspect, ...]:
    """Clues add up as independent chances do. Of two equal steps, the earlier is first."""
    by_step: dict[int, list[tuple[float, str]]] = defaultdict(list)
    for index, weight, evidence in clues:
        by_step[index].append((weight, evidence))
    scores = {i: 1 - math.prod(1 - weight for weight, _ in found) for i, found in by_step.items()}
    return tuple(
        Suspect(
            steps[index].agent,
            index,
            round(scores[index], 3),
            tuple(words for _, words in sorted(by_step[index], key=lambda clue: -clue[0])),
        )
        for index in sorted(scores, key=lambda index: (-scores[index], index))
    )


def _traceback(steps: tuple[Step, ...], task: str, failed: int | None) -> Blame:
    notes = []
    if steps[0].edge:
        end = len(steps) if failed is None else failed + 1
        start = max(end - _MOST_TRACED, 0)
        found = Traceback(steps[start:end], task).clues()
        clues = [clue._replace(step=start + clue.step) for clue in found]
        if failed is None:
            notes.append("No handoff was rejected, so this walks back from the last one.")
        if start:
            notes.append(f"Only the {_MOST_TRACED} steps up to the failure were traced.")
        if blind := sum(not step.is_recorded for step in steps[start:end]):
            notes.append(
                f"The log holds no payload for {counted(blind, 'step')}, which may hide the origin."
            )
    else:
        clues = list(Conversation(steps, task).clues())
    if not clues:
        raise WatchdogUsageError("No agent speaks in this run, so there is nothing to blame.")
    return Blame(ranked(steps, clues), steps, "traceback", task, failed, notes=tuple(notes))


def _asked(traced: Blame, method: str, model: ChatModel) -> Blame:
    steps, suspects = traced.steps, list(traced.ranking)
    if steps[0].edge:
        steps = steps if traced.failed_step is None else steps[: traced.failed_step + 1]
        known = {suspect.step for suspect in suspects}
        suspects += [Suspect(s.agent, i, 0.0, ()) for i, s in enumerate(steps) if i not in known]
    inquiry = Inquiry(model, steps, traced.task, suspects)
    chosen, notes = _ASKING[method](inquiry), list(traced.notes)
    if inquiry.was_cut:
        notes.append(f"The log was cut to fit the model's {model.prompt_characters:,} characters.")
    if not chosen:
        notes.append("The model named no step that an agent took, so this is traceback's result.")
        return replace(traced, was_cut=inquiry.was_cut, notes=tuple(notes))
    if method == "step-by-step" and chosen[0].score <= 0.5:
        notes.append("The model called no step a mistake, so this is the one it doubted most.")
    return replace(
        traced, ranking=tuple(chosen), method=method, was_cut=inquiry.was_cut, notes=tuple(notes)
    )
