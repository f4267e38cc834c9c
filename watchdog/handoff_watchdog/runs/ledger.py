"""The latest records of a run with their payloads, in memory and in the logs."""

import gzip
import json
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from handoff_watchdog.core.files import unreadable
from handoff_watchdog.log.reader import LogReader
from handoff_watchdog.log.record import Record, json_line

MOST_RECORDS = 200
MOST_BYTES = 4_000_000
# File times are coarser than the clock, and a shared disk has a clock of its own.
_SECONDS_OF_SKEW = 300


@dataclass(slots=True)
class LedgerEntry:
    """A child run and its parents share one, so that it is written once."""

    record: Record
    size: int
    is_written: bool


def entry_for(record: Record, is_written: bool) -> LedgerEntry:
    size = len(json_line(record.as_json())) if record.kept else 0
    if size > MOST_BYTES // 2 and record.outcome == "pass":
        # It would push every other payload out.
        return LedgerEntry(record.without_data(), 0, is_written=True)
    return LedgerEntry(record, size, is_written)


class Ledger:
    """Not thread-safe: its run holds the lock."""

    def __init__(self) -> None:
        self._entries: deque[LedgerEntry] = deque()
        self._size = 0

    @property
    def records(self) -> list[Record]:
        return [entry.record for entry in self._entries]

    def keep(self, entry: LedgerEntry) -> None:
        self._entries.append(entry)
        self._size += entry.size
        while len(self._entries) > (1 if self._size > MOST_BYTES else MOST_RECORDS):
            self._size -= self._entries.popleft().size

    def take_unwritten(self, only: Callable[[Record], bool] = lambda _: True) -> list[Record]:
        entries = [e for e in self._entries if not e.is_written and only(e.record)]
        for entry in entries:
            entry.is_written = True
        return [as_context(entry.record) for entry in entries]


def as_context(record: Record) -> Record:
    return record.model_copy(update={"type": "context"})


def logged_records(places: Iterable[Path], run_id: str, since: float) -> Iterator[Record]:
    """Those of a run and of its children. Only lines that hold the id are parsed."""
    needle = json_line(run_id).strip()
    for path in LogReader(places).files():
        try:
            if path.stat().st_mtime < since - _SECONDS_OF_SKEW:
                continue
            with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
                lines = [line for line in file if needle in line]
        except FileNotFoundError:
            continue  # Retention removed it after it was listed.
        except (OSError, EOFError, zlib.error) as error:
            raise unreadable(path, error) from error
        for line in lines:
            # A label, or a line that is still being written.
            with suppress(ValueError, RecursionError):
                record = Record.model_validate(json.loads(line.decode("utf-8-sig")))
                if record.run and run_id in (record.run.id, record.run.parent):
                    yield record
