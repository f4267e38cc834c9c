"""Stream records from many files and folders, in the order of their time."""

import gzip
import heapq
import itertools
import json
import re
import time
import zlib
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.core.files import unreadable
from handoff_watchdog.log.labels import LABELS_FILE, Label
from handoff_watchdog.log.record import LOG_VERSION, Record

_POLL_SECONDS = 0.25
_ROTATED = re.compile(r"handoffs-\d{4}-")


class LogReader:
    """`skipped` counts the lines that could not be read, such as one cut by a kill."""

    def __init__(self, places: Iterable[Path]) -> None:
        self.places = list(places)
        self.skipped = 0
        self._positions: dict[Path, int] = {}
        for place in self.places:
            if not place.exists():
                raise WatchdogUsageError(f"There is no log at {place}.")

    def files(self) -> list[Path]:
        found = {
            path.resolve()
            for place in self.places
            for path in (place.rglob("*.jsonl*") if place.is_dir() else [place])
            if path == place or path.name.endswith((".jsonl", ".jsonl.gz"))
        }
        return sorted(found)

    @cached_property
    def labels(self) -> dict[str, Label]:
        files = (path for path in self.files() if path.name.startswith(LABELS_FILE))
        labels = (label for path in files for label in self._parsed(path, Label))
        return {label.record.id: label for label in labels}

    def decisions(self) -> Iterator[Record]:
        return (record for record in self.records() if record.type == "decision")

    def records(self) -> Iterator[Record]:
        """Context lines too. Labelled records that retention has removed come first."""
        records = self._new_records()
        first = next(records, None)
        labelled = sorted((label.record for label in self.labels.values()), key=lambda r: r.time)
        for record in labelled:
            if first is None or (record.time < first.time and record.id != first.id):
                yield record.model_copy(update={"type": "decision"})
        yield from itertools.chain([first] if first else [], records)

    def follow(self) -> Iterator[Record]:
        """Decisions that are written after those already read. Never ends."""
        while True:
            yield from (
                r for r in self._new_records(wait_for_line_ends=True) if r.type == "decision"
            )
            time.sleep(_POLL_SECONDS)

    def find(self, id_or_prefix: str) -> Record:
        found: dict[str, Record] = {}
        for record in self.records():
            if record.id.startswith(id_or_prefix) and (record.kept or record.id not in found):
                found[record.id] = record
            if len(found) > 1:
                raise WatchdogUsageError(f"More than one record's id starts with {id_or_prefix!r}.")
        if not found:
            raise WatchdogUsageError(f"No record has the id {id_or_prefix!r}.")
        return found.popitem()[1]

    def _new_records(self, wait_for_line_ends: bool = False) -> Iterator[Record]:
        # One writer's files follow each other, so only one of them need be open at a time.
        series: dict[Path, list[Path]] = {}
        for path in self.files():
            if not path.name.startswith(LABELS_FILE):
                series.setdefault(path.parent if _ROTATED.match(path.name) else path, []).append(
                    path
                )
        streams = [
            (r for path in paths for r in self._parsed(path, Record, wait_for_line_ends))
            for paths in series.values()
        ]
        return iter(heapq.merge(*streams, key=lambda record: record.time))

    def _parsed(
        self, path: Path, model: type[Record] | type[Label], wait_for_line_ends: bool = False
    ) -> Iterator[Any]:
        for line in self._lines(path, wait_for_line_ends):
            data = None
            try:
                data = json.loads(line.decode("utf-8-sig"))
                yield model.model_validate(data)
            except (ValueError, RecursionError):
                version = data.get("version") if isinstance(data, dict) else None
                if isinstance(version, int) and version > LOG_VERSION:
                    raise WatchdogUsageError(
                        f"{path} has format version {version}. Upgrade handoff-watchdog to read it."
                    ) from None
                self.skipped += 1

    def _lines(self, path: Path, wait_for_line_ends: bool) -> Iterator[bytes]:
        if wait_for_line_ends and path.suffix == ".gz" and path in self._positions:
            return
        try:
            with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
                position = file.seek(self._positions.get(path, 0) if wait_for_line_ends else 0)
                for line in file:
                    is_whole = line.endswith(b"\n")
                    if wait_for_line_ends and not is_whole:
                        return
                    self._positions[path] = position = position + len(line) * is_whole
                    if line.strip():
                        yield line
        except FileNotFoundError:
            return  # Retention removed it after it was listed.
        except (OSError, EOFError, zlib.error) as error:
            raise unreadable(path, error) from error
