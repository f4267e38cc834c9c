"""Find runs in a log, without holding the log in memory."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.log.reader import LogReader
from handoff_watchdog.log.record import Record


def has_failed(record: Record) -> bool:
    return record.outcome == "reject" or record.halted


def latest_failed_run(reader: LogReader) -> str:
    latest = None
    for record in reader.decisions():
        if record.run and has_failed(record):
            latest = record.run.id
    if latest is None:
        raise WatchdogUsageError(
            "The log holds no failed run. Handoffs form a run inside `with dog.run(task=...)`. "
            "To blame a conversation, name its file."
        )
    return latest


def run_named(reader: LogReader, id_or_prefix: str) -> str | None:
    found: set[str] = set()
    for record in reader.decisions():
        if record.run and record.run.id == id_or_prefix:
            return id_or_prefix
        if record.run and record.run.id.startswith(id_or_prefix) and len(found) < 2:
            found.add(record.run.id)
    if len(found) > 1:
        raise WatchdogUsageError(f"More than one run's id starts with {id_or_prefix!r}.")
    return found.pop() if found else None


def records_by_run(records: Iterable[Record], runs: Collection[str]) -> dict[str, list[Record]]:
    found = defaultdict(list)
    for record in records:
        if record.run and record.run.id in runs:
            found[record.run.id].append(record)
    return found
