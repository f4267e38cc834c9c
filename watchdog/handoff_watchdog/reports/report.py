"""The HTML report."""

import datetime
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from handoff_watchdog.blame.attribution import blame_records
from handoff_watchdog.blame.logs import has_failed, records_by_run
from handoff_watchdog.blame.result import Blame
from handoff_watchdog.blame.timeline import timeline
from handoff_watchdog.log.record import Record
from handoff_watchdog.reports import marking
from handoff_watchdog.reports.html_page import write_page
from handoff_watchdog.reports.stats import EdgeStats, Tally, fate, gather_stats

MOST_REJECTIONS = 500
MOST_WARNED = 200
MOST_RUNS = 50
_MOST_PERIODS = 48
_HOUR = datetime.timedelta(hours=1)


def write_report(path: Path, records: Iterable[Record], whole_log: Iterable[Record] = ()) -> None:
    """`records` are the decisions to report. Their runs' other steps come from `whole_log`."""
    rejections: deque[Record] = deque(maxlen=MOST_REJECTIONS)
    warned: deque[Record] = deque(maxlen=MOST_WARNED)

    def noting_rejections() -> Iterator[Record]:
        for record in records:
            if record.outcome != "pass":
                rejections.append(record)
            elif record.warnings:
                warned.append(record)
            yield record

    edges = gather_stats(noting_rejections(), by_hour=True)
    latest_first = list(reversed(rejections))
    total = Tally()
    for stats in edges.values():
        total.merge(stats.total)
    write_page(
        path,
        "report.html",
        {"timeline": timeline, "payload": marking.payload, "inputs": marking.inputs, "fate": fate},
        edges=edges,
        total=total,
        periods=_periods(edges),
        rejections=latest_first,
        warned=list(reversed(warned)),
        runs=_failed_runs(latest_first, whole_log),
        stopped=sum(stats.stopped for stats in edges.values()),
        written=datetime.datetime.now(datetime.UTC),
    )


def _failed_runs(
    rejections: list[Record], whole_log: Iterable[Record]
) -> list[tuple[Record, Blame]]:
    """The latest failed runs, each with its latest rejection."""
    latest: dict[str, Record] = {}
    for record in rejections:
        if record.run and has_failed(record) and len(latest) < MOST_RUNS:
            latest.setdefault(record.run.id, record)
    runs = records_by_run(whole_log, latest) if latest else {}
    return [(record, blame_records(runs[run])) for run, record in latest.items() if run in runs]


def _periods(edges: dict[str, EdgeStats]) -> dict[str, list[dict[str, Any]]]:
    """Every edge's hours, merged into the same few periods."""
    hours = [hour for stats in edges.values() for hour in stats.hours]
    if not hours:
        return {}
    first, last = min(hours).astimezone(datetime.UTC), max(hours)
    width = -(-((last - first) // _HOUR + 1) // _MOST_PERIODS) * _HOUR
    periods = {}
    for name, stats in edges.items():
        merged: dict[int, Tally] = defaultdict(Tally)
        for hour, tally in stats.hours.items():
            merged[(hour - first) // width].merge(tally)
        periods[name] = [
            _period(first + index * width, width, merged[index])
            for index in range((last - first) // width + 1)
        ]
    return periods


def _period(start: datetime.datetime, width: datetime.timedelta, tally: Tally) -> dict[str, Any]:
    return {
        "start": start,
        "end": start + width,
        "tally": tally,
        # A halt for want of a grade is both halted and unchecked, so those two never stack.
        "rejected": tally.halted + tally.would_have_halted,
        "stopped": max(tally.halted + tally.would_have_halted, tally.unchecked),
        "p50": tally.latency(0.5),
        "p95": tally.latency(0.95),
    }
