"""Give CrewAI's calls a thread and an id that last when `crew.replay` runs a task again."""

import threading
import weakref
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from crewai import Crew, Task
from crewai.hooks.dispatch import InterceptionPoint

from handoff_watchdog.actions.call_threads import join_thread
from handoff_watchdog.actions.fingerprints import fingerprint
from handoff_watchdog.integrations.crewai_runs import register_once


@dataclass
class _Kickoff:
    is_a_replay: bool
    """This process did not see it start. Only `kickoff` announces a start, and `replay` none."""
    thread: str | None = None
    calls: dict[str, Counter[str]] = field(default_factory=dict)
    """How often each call was made in the latest execution of each task."""


_kickoffs: dict[int, _Kickoff] = {}
_guarded: weakref.WeakValueDictionary[str, Crew] = weakref.WeakValueDictionary()
_lock = threading.Lock()


def listen_for_kickoffs(crew: Crew) -> None:
    """Register the hooks, unless they are there, and remember whose tasks these are."""
    _guarded.update({str(task.id): crew for task in crew.tasks})
    register_once(InterceptionPoint.EXECUTION_START, _note_kickoff)
    register_once(InterceptionPoint.PRE_STEP, _note_task)


def crew_of(task: Task | None) -> Crew | None:
    """In a replay with no kickoff before it, CrewAI's hooks name no crew."""
    return _guarded.get(str(task.id)) if task else None


def thread_and_call_id(
    crew: Crew, task: Task | None, log_dir: Path | None, tool: str, arguments: Any
) -> tuple[str, str | None]:
    """The first such call of a task that runs again is a replay, and a second one a repeat."""
    with _lock:
        kickoff = _kickoff_of(crew)
        kickoff.thread = kickoff.thread or _thread(crew, kickoff, log_dir)
        place = next((n for n, one in enumerate(crew.tasks) if one is task), None)
        if task is None or place is None:
            return kickoff.thread, None
        calls = kickoff.calls.setdefault(str(task.id), Counter())
        calls[call := fingerprint([tool, arguments])] += 1
        return kickoff.thread, f"{kickoff.thread} {place} {calls[call]}"


def _thread(crew: Crew, kickoff: _Kickoff, log_dir: Path | None) -> str:
    """CrewAI stores the ids of the last kickoff's tasks, so the thread is kept under the first."""
    first = crew.tasks[0]
    if not kickoff.is_a_replay:
        return join_thread(log_dir, str(first.id), f"{crew.id} {first.start_time}", ())
    stored = [output["task_id"] for output in crew._task_output_handler.load() or ()]
    return join_thread(log_dir, str(first.id), None, stored)


def _kickoff_of(crew: Crew) -> _Kickoff:
    if id(crew) not in _kickoffs:
        _kickoffs[id(crew)] = _Kickoff(is_a_replay=True)
        weakref.finalize(crew, _kickoffs.pop, id(crew), None)
    return _kickoffs[id(crew)]


def _note_kickoff(context: Any) -> None:
    if isinstance(crew := getattr(context, "crew", None), Crew):
        with _lock:
            _kickoff_of(crew)
            _kickoffs[id(crew)] = _Kickoff(is_a_replay=False)


def _note_task(context: Any) -> None:
    if isinstance(task := context.task, Task):
        for kickoff in list(_kickoffs.values()):
            kickoff.calls.pop(str(task.id), None)
