"""Turn the log's records into a run's timeline."""

import json
from collections.abc import Iterable, Sequence

from handoff_watchdog.blame.result import Step
from handoff_watchdog.log.record import Record


def in_order(records: Iterable[Record]) -> list[Record]:
    """Each decision once, with its data if any line has it. Processes count steps apart."""
    merged: dict[str, Record] = {}
    for record in records:
        if record.kept or record.id not in merged:
            merged[record.id] = record
    return sorted(merged.values(), key=lambda r: (r.time.timestamp(), r.run.step if r.run else 0))


def as_step(record: Record) -> Step:
    payload = record.payload
    text = payload if isinstance(payload, str) else json.dumps(payload, ensure_ascii=False)
    return Step(
        agent=record.run.agent if record.run else record.edge,
        content=text if record.kept else "",
        edge=record.edge,
        request=record.request,
        payload=payload,
        sources=record.sources,
        purpose=record.purpose,
        outcome=record.outcome,
        findings=record.findings,
        reason=record.reason,
        record_id=record.id,
        is_recorded=record.kept is not None,
        kind=record.kind or "result",
    )


def failed_step(records: Sequence[Record]) -> int | None:
    """The first failure that no retry mended, or else the last failure."""
    failures = [index for index, record in enumerate(records) if record.outcome == "reject"]
    failures = failures or [i for i, record in enumerate(records) if record.outcome != "pass"]
    for index in failures:
        failure = records[index]
        if not any(
            later.outcome == "pass"
            and (later.edge, later.request) == (failure.edge, failure.request)
            for later in records[index + 1 :]
        ):
            return index
    return failures[-1] if failures else None
