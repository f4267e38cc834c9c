"""Find runs in a log, without holding the log in memory, and turn their records into steps."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable

from handoff_watchdog.blame.result import TimelineStep
from handoff_watchdog.log.record import Record


def has_failed(record: Record) -> bool:
    return record.outcome == "reject" or record.halted


def records_by_run(records: Iterable[Record], runs: Collection[str]) -> dict[str, list[Record]]:
    found = defaultdict(list)
    for record in records:
        if record.run and record.run.id in runs:
            found[record.run.id].append(record)
    return found


def in_order(records: Iterable[Record]) -> list[Record]:
    """Each decision once, with its data if any line has it. Processes count steps apart."""
    merged: dict[str, Record] = {}
    for record in records:
        if record.id not in merged or (record.kept and not merged[record.id].kept):
            merged[record.id] = record
    return sorted(merged.values(), key=lambda r: (r.time, r.run.step if r.run else 0))


def as_step(record: Record) -> TimelineStep:
    payload = record.payload
    text = payload if isinstance(payload, str) else json.dumps(payload, ensure_ascii=False)
    return TimelineStep(
        agent=record.run.agent if record.run else record.edge,
        content=text if record.kept else "",
        edge=record.edge,
        request=record.request,
        payload=payload,
        sources=record.sources,
        outcome=record.outcome,
        findings=record.findings,
        reason=record.reason,
        record_id=record.id,
        is_recorded=record.kept is not None,
    )
