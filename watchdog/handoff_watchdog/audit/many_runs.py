"""Audit many runs in their order, on several cores, with only a few in memory at a time."""

import multiprocessing
import signal
import time
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, replace

from handoff_watchdog.audit.auditing import AuditedRun
from handoff_watchdog.audit.run_audit import Audit
from handoff_watchdog.audit.shown_steps import ShownStep, shown_steps
from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.gate.chain import Gate
from handoff_watchdog.payload.redaction import redacted
from handoff_watchdog.trace.exports.recorded_run import Damage, RecordedRun

# Each process takes about this long to start, so a small audit is quicker without them.
_SECONDS_ALONE = 2.0
_WAITING_PER_PROCESS = 4

_gate_of_this_process: Gate


@dataclass(frozen=True)
class PlacedAudit:
    """A run's audit, where the run was read from, and its timeline if that was asked for."""

    audit: Audit
    place: str
    timeline: tuple[ShownStep, ...]


def audit_all(
    gate: Gate, runs: Iterable[RecordedRun | Damage], processes: int, with_timelines: bool
) -> Iterator[PlacedAudit | Damage]:
    runs, start = iter(runs), time.process_time()
    for run in runs:
        yield _audit_one(gate, run, with_timelines)
        if processes > 1 and time.process_time() - start > _SECONDS_ALONE:
            yield from _in_processes(gate, runs, processes, with_timelines)


def _in_processes(
    gate: Gate, runs: Iterator[RecordedRun | Damage], processes: int, with_timelines: bool
) -> Iterator[PlacedAudit | Damage]:
    waiting: deque[Future[PlacedAudit | Damage]] = deque()
    pool = ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), _begin, (gate,))
    try:
        for run in runs:
            waiting.append(pool.submit(_audit_here, run, with_timelines))
            if len(waiting) >= processes * _WAITING_PER_PROCESS:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    except BrokenProcessPool:
        raise WatchdogUsageError(
            "A process of the audit was killed, perhaps for lack of memory. Try --jobs 1."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _begin(gate: Gate) -> None:
    global _gate_of_this_process
    _gate_of_this_process = gate
    # Ctrl-C reaches every process, and is for the first one to answer.
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _audit_here(run: RecordedRun | Damage, with_timeline: bool) -> PlacedAudit | Damage:
    return _audit_one(_gate_of_this_process, run, with_timeline)


def _audit_one(gate: Gate, run: RecordedRun | Damage, with_timeline: bool) -> PlacedAudit | Damage:
    if isinstance(run, RecordedRun):
        try:
            audited = AuditedRun(gate, run)
            timeline = shown_steps(audited) if with_timeline else ()
            return PlacedAudit(audited.audit, redacted(run.place), timeline)
        except WatchdogUsageError as error:
            run = Damage(run.place, str(error))
        except Exception as error:
            # One strange run must not cost the audit of all the others.
            run = Damage(run.place, f"It could not be audited ({type(error).__name__}: {error}).")
    return replace(run, place=redacted(run.place), problem=redacted(run.problem))
