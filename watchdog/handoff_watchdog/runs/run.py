"""A run: the handoffs of one task, in order."""

import functools
import inspect
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ParamSpec, Self, TypeVar, cast
from weakref import WeakValueDictionary

from handoff_watchdog.core.errors import HandoffRejectedError, WatchdogUsageError
from handoff_watchdog.core.forks import reset_after_fork
from handoff_watchdog.core.handoff import Evidence, Handoff
from handoff_watchdog.core.text import clip
from handoff_watchdog.core.verdict import Finding, Verdict
from handoff_watchdog.graders.protocol import ChatModel
from handoff_watchdog.log.record import Record, RunPlace
from handoff_watchdog.payload.plain import REDACTED
from handoff_watchdog.payload.redaction import Redactor
from handoff_watchdog.runs import context
from handoff_watchdog.runs.contract import Contract
from handoff_watchdog.runs.host import Host
from handoff_watchdog.runs.ledger import Ledger, as_context, entry_for, logged_records
from handoff_watchdog.runs.memory import Memory
from handoff_watchdog.runs.referee import Referee
from handoff_watchdog.runs.reflection import Reflection, reflect_on
from handoff_watchdog.runs.reflection_store import save_reflection, take_reflection
from handoff_watchdog.runs.turn import Turn
from handoff_watchdog.trace.events import Said

if TYPE_CHECKING:
    from handoff_watchdog.blame.result import Blame

__all__ = ["Run", "current_run", "find_run", "miss_a_step_of_a_thread", "take_feedback"]

P = ParamSpec("P")
R = TypeVar("R")
Logs = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_LONGEST_TASK = 8000
_HOLDING_VALUES = ("request", "payload", "sources", "conversation", "purpose")
_NO_CONTRACT = Contract()

_open_runs: WeakValueDictionary[tuple[int, str], "Run"] = WeakValueDictionary()


class Run:
    """Made by `dog.run()`. `parent` is the id of the run inside which this one began."""

    def __init__(self, host: Host, task: str, id: str | None, contract: Contract | None) -> None:
        self.task, self.id = task, id or os.urandom(6).hex()
        self.parent: str | None = None
        self.has_ended = False
        self._host, self._outer = host, list[Run]()
        self._contract = contract or _NO_CONTRACT
        self._referee = Referee(self._contract, host.is_off)
        self._ledger = Ledger()
        self.memory = Memory(self.id, task, id is not None, host.visits)
        self._steps = self._open_blocks = 0
        self._logged_task: str | None = None
        self._since = 0.0 if id else time.time()
        # A step in another process may fail, and this one will not hear of it.
        self._is_spread = id is not None
        self._lock = threading.RLock()
        reset_after_fork(self)

    def after_fork(self) -> None:
        self._lock, self._is_spread = threading.RLock(), True
        self.memory.after_fork()

    def __repr__(self) -> str:
        return f"Run(id={self.id!r}, steps={self._steps})"

    def __reduce__(self) -> tuple[object, ...]:
        """The contract stays here: a copy would not see the steps that satisfy it."""
        self._is_spread = self.memory.is_shared = True
        return _arrived, (self._host, self.task, self.id, self.parent, self._since)

    def __deepcopy__(self, memo: object) -> Self:
        """Frameworks copy the state that holds a run."""
        return self

    def __enter__(self) -> Self:
        if self._host.follows_threads:
            context.follow_threads()
        outer = current_run()
        with self._lock:
            if (
                outer
                and outer.id != self.id
                and not (self._steps or self._open_blocks or self.has_ended or self.parent)
            ):
                self.parent, self._outer = outer.id, [outer, *outer._outer]
                self.memory.begin_inside(outer.memory)
            is_joined = self._open_blocks > 0
            self._open_blocks += 1
            self.has_ended = False
            if not is_joined:
                context.opened(self)
        _open_runs[os.getpid(), self.id] = self
        context.enter(self, is_joined=is_joined)
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        with self._lock:
            self._open_blocks -= 1
            self.has_ended = not self._open_blocks
            if self.has_ended:
                context.closed(self)
            falls_short = self.has_ended and error is None and self._referee.clauses.undelivered()
            last_agent = next(reversed(self._referee.trail.agents), None)
        try:
            if falls_short:
                context.call_within(self, self._host.judge_end, last_agent)
        finally:
            context.leave(self)
            if isinstance(error, HandoffRejectedError):
                self._host.write(self._take_unwritten())
            elif self._is_spread:
                self._host.write(self._take_unwritten(self._host.may_write_early))

    async def __aenter__(self) -> Self:
        return self.__enter__()

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.__exit__(kind, error, traceback)

    @property
    def outermost_id(self) -> str:
        return self._outer[-1].id if self._outer else self.parent or self.id

    @property
    def findings(self) -> tuple[Finding, ...]:
        """The failure modes that rules have found so far, whether or not they halted a step."""
        with self._lock:
            return tuple(self._referee.findings)

    def user_said(self, text: str) -> None:
        """Add a later turn of the user's. Calls are traced to it, and `confirmed` reads it."""
        if not isinstance(text, str):
            raise WatchdogUsageError(f"user_said takes text, not a {type(text).__name__}.")
        redactor = self._redactor(text)
        self.memory.note_secrets(redactor.secrets)
        self.memory.add([Said("user", text)], [Said("user", redactor.text(text))])

    def bind(self, function: Callable[P, R]) -> Callable[P, R]:
        """The function, to run in this run on any thread or process. It pickles if that does."""
        is_async = inspect.iscoroutinefunction(function)
        call: Any = context.await_within if is_async else context.call_within
        return functools.partial(call, self, function)

    def blame(
        self,
        method: str = "traceback",
        *,
        model: ChatModel | None = None,
        aliases: Mapping[str, str] | None = None,
        logs: Logs = (),
    ) -> "Blame":
        """Rank the agents and steps that may have broken the run.

        `logs` are the files or folders of workers that do not write to this watchdog's log.
        """
        from handoff_watchdog.blame.attribution import concluded

        model = model or (None if method == "traceback" else self._host.chat_model())
        return concluded(self._traced(logs), method, model, aliases)

    def diagnose(self, *, model: ChatModel | None = None, logs: Logs = ()) -> tuple[Finding, ...]:
        """`findings`, and what a chat model finds in the whole run if there is one."""
        from handoff_watchdog.runs.questions import ask

        model = model or self._host.chat_model()
        if model is None:
            return self.findings
        return (*self.findings, *ask(model, self._traced(logs)))

    def reflect(self, blame: "Blame | None" = None) -> Reflection:
        """Store a note for the culprit alone, which `feedback()` gives it on its next call."""
        if blame is None and (blame := self.blame()).failed_step is None:
            raise WatchdogUsageError(
                f"No handoff of run {self.id} was rejected. If it went wrong all the same, "
                "call run.reflect(run.blame())."
            )
        # The blame may know the agent by an alias.
        agents = {step.record_id: step.agent for step in self._traced(()).steps}
        reflection = reflect_on(blame, agents.get(blame.steps[blame.step].record_id))
        save_reflection(self._host.log_dir, reflection, self.task, self.id)
        return reflection

    def rules_on_repeats_of(self, edge: str) -> bool:
        """Whether its contract says how often the edge may repeat itself."""
        return edge in self._contract.polls or self._contract.max_repeats is not None

    def review(self, handoff: Handoff, agent: str) -> list[Evidence]:
        """What is wrong with a handoff in the light of the steps before it."""
        turn = Turn(handoff, agent)
        with self._lock:
            return self._referee.review(turn)

    def add(
        self, record: Record, handoff: Handoff | None, agent: str, task: str | None, counts: bool
    ) -> list[Record]:
        """Give a decision its place, and return the lines to write now.

        An action's call that goes ahead is no step for the rules, since its result will be.
        """
        has_failed = record.outcome != "pass"
        is_held = record.kept == "for cause" and not has_failed
        is_early = is_held and self._is_spread and self._host.may_write_early(record)
        with self._lock:
            step, notes = self._referee.add(self._steps, record, handoff, agent, counts)
            # Each handoff knows only its own secrets, so the most redacted text is the safest.
            if task and task.count(REDACTED) >= (self._logged_task or "").count(REDACTED):
                self._logged_task = task
            record.run = RunPlace(
                id=self.id,
                step=self._steps,
                agent=agent,
                parent=self.parent,
                findings=self.memory.withheld.without(notes, set()),
            )
            if task and (has_failed or (record.kept == "routinely" and not self._steps)):
                record.run.task = clip(self._logged_task or task, _LONGEST_TASK)
            self._steps += 1
            entry = entry_for(record, is_written=is_early or not is_held)
            # Taken first, or a large rejected payload would push them out.
            earlier = self._ledger.take_unwritten() if has_failed else []
            self._ledger.keep(entry)
        for outer in self._outer:
            with outer._lock:
                earlier = (outer._take_own_unwritten() if has_failed else []) + earlier
                outer._ledger.keep(entry)
                if counts:
                    outer._referee.trail.add_of_child(step)
        if is_held:
            return [record.without_data(), *([as_context(record)] if is_early else [])]
        return [*map(self._redacted_anew, sorted(earlier, key=lambda line: line.time)), record]

    def _take_own_unwritten(self) -> list[Record]:
        """Not those of other children, which have nothing to do with the one that failed."""
        return self._take_unwritten(lambda record: bool(record.run and record.run.id == self.id))

    def _take_unwritten(self, only: Callable[[Record], bool] = lambda _: True) -> list[Record]:
        with self._lock:
            records = self._ledger.take_unwritten(only)
        return list(map(self._redacted_anew, records))

    def _redactor(self, *data: Any) -> Redactor:
        return Redactor(data, (), frozenset(), (), [self.memory.withheld.echoes])

    def _redacted_anew(self, record: Record) -> Record:
        """A step may hold a value that only a later step showed to be a secret."""
        if not self.memory.withheld.echoes.secrets:
            return record
        clean, fields = self._redactor(), vars(record)
        update = {name: clean.data(fields[name]) for name in _HOLDING_VALUES}
        update["warnings"] = tuple(
            replace(f, expected=clean.text(f.expected), seen=clean.text(f.seen))
            for f in record.warnings
        )
        return record.model_copy(update=update)

    def _traced(self, logs: Logs) -> "Blame":
        """Traceback over the records of every process, with a task that may leave this one."""
        from handoff_watchdog.blame.attribution import blame_records

        with self._lock:
            here = self._ledger.records
        elsewhere = logged_records(self._places(logs), self.id, self._since)
        records = list(map(self._redacted_anew, [*here, *elsewhere]))
        if not records:
            raise WatchdogUsageError(
                f"Run {self.id} has no handoffs. Call guarded functions inside its `with` block."
            )
        if any(record.outcome != "pass" for record in records):
            # The failure may have been in another process.
            self._host.write(self._take_unwritten())
        tasks = (record.run.task for record in records if record.run and record.run.task)
        task = self._redactor().text(self._logged_task or next(tasks, "") or self.task)
        return replace(blame_records(records, task), run_id=self.id)

    def _places(self, logs: Logs) -> Iterator[Path]:
        yield from map(Path, [logs] if isinstance(logs, str | os.PathLike) else logs)
        if (own := self._host.log_dir) and own.exists():
            yield own


def find_run(host: Host, task: str, id: str | None, contract: Contract | None) -> Run:
    """An id that is open in this process names that very run."""
    run = _open_runs.get((os.getpid(), id or ""))
    if run and not run.has_ended and contract is None and task in ("", run.task):
        return run
    return Run(host, task, id, contract)


def _arrived(host: Host, task: str, id: str, parent: str | None, since: float) -> Run:
    run = find_run(host, task, id, None)
    run.parent, run._since, run.memory.is_shared = parent, since, True
    if host.follows_threads:
        context.follow_threads()
    return run


def current_run() -> Run | None:
    return cast(Run | None, context.current_scope())


def miss_a_step_of_a_thread() -> None:
    """A step was taken outside any run. A run that may have started its thread has not seen all."""
    for run in context.runs_older_than_this_thread():
        cast(Run, run).memory.miss_a_step()


def take_feedback(log_dir: Path | None, agent: str) -> Verdict | None:
    """The reflection that waits for an agent in the current run."""
    run = current_run()
    return take_reflection(log_dir, agent, run.task if run else "", run.id if run else "")
