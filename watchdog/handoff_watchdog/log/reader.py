"""Stream records from many files and folders, each once, in the order of their time."""

import heapq
import itertools
import json
import time
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.core.patterns import regex
from handoff_watchdog.log.envelopes import entries_in, may_hold_an_entry, rejoined
from handoff_watchdog.log.labels import LABELS_FILE, Label
from handoff_watchdog.log.lines import Lines
from handoff_watchdog.log.record import LOG_VERSION, Record
from handoff_watchdog.log.spool import Spool

_POLL_SECONDS = 0.25
_OWN_FILE = regex(r"handoffs-\d{4}-[\d-]+\.jsonl")
_LOG_FILE = regex(r"\.(?:jsonl?|ndjson|log|txt|out)(?:[.-]\d[\d._T-]*)?(?:\.gz)?$")
# Copies of a record have the same time, so remembering this many is enough to find them.
_REMEMBERED = 20_000
_OPEN_CONVERSATIONS = 2000


class LogReader:
    """Reads the gate's own files, and any other log that its lines were sent to.

    `labels_in` are more folders whose labels apply, besides those of the places.
    """

    def __init__(self, places: Iterable[Path], labels_in: Iterable[Path] = ()) -> None:
        self.places = list(places)
        self._label_folders = [*labels_in, *(p.parent for p in self.places if p.is_file())]
        self._lines = Lines()
        self._skipped = Counter[object]()
        self._found_labels: dict[str, Label] = {}
        self._recent: OrderedDict[object, None] = OrderedDict()
        self._conversations = OrderedDict[str, tuple[list[dict[str, Any]], bool]]()
        self.has_records = False
        for place in self.places:
            if not place.exists():
                raise WatchdogUsageError(f"There is no log at {place}.")

    @property
    def skipped(self) -> int:
        """The gate's lines that could not be read, such as one cut by a kill."""
        return self._skipped.total()

    def files(self) -> list[Path]:
        found = {
            path.resolve()
            for place in self.places
            for path in (place.rglob("*") if place.is_dir() else [place])
            if path == place or (_LOG_FILE.search(path.name) and path.is_file())
        }
        return sorted(found)

    @cached_property
    def labels(self) -> dict[str, Label]:
        _ = self._spool
        files = dict.fromkeys(folder / LABELS_FILE for folder in self._label_folders)
        beside = (entry for path in files if path.is_file() for entry in self._of(path.resolve()))
        return {e.record.id: e for e in beside if isinstance(e, Label)} | self._found_labels

    def decisions(self) -> Iterator[Record]:
        return (record for record in self.records() if record.type == "decision")

    def records(self) -> Iterator[Record]:
        """Decisions and context lines. Labelled records that retention has removed come first."""
        # One folder's files follow each other, so only one of them need be open at a time.
        series: dict[Path, list[Path]] = defaultdict(list)
        for path in filter(_is_own, self.files()):
            series[path.parent].append(path)
        streams = [iter(self._spool), *map(self._records_of, series.values())]
        records = iter(heapq.merge(*streams, key=lambda record: record.time))
        first = list(itertools.islice(records, 1))
        labelled = sorted((x.record for x in self._found_labels.values()), key=lambda r: r.time)
        expired = (
            record.model_copy(update={"type": "decision"})
            for record in labelled
            if not first or record.time < first[0].time
        )
        self._recent = OrderedDict()
        yield from self._once_each(itertools.chain(expired, first, records))

    def follow(self) -> Iterator[Record]:
        """Decisions that are written after those already read. Never ends."""
        while True:
            records = self._once_each(self._records_of(self.files(), only_new=True))
            yield from (record for record in records if record.type == "decision")
            time.sleep(_POLL_SECONDS)

    def arriving(self, lines: Iterable[str]) -> Iterator[Record]:
        """Decisions from a stream that may never end, in its own order."""
        entries = self._parsed(lines, Path("standard input"))
        records = self._once_each(entry for entry in entries if isinstance(entry, Record))
        return (record for record in records if record.type == "decision")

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

    @cached_property
    def _spool(self) -> Spool:
        """A collector's file holds many machines' lines, in any order."""
        return Spool(self._records_of(path for path in self.files() if not _is_own(path)))

    def _once_each(self, records: Iterable[Record]) -> Iterator[Record]:
        recent = self._recent
        for record in records:
            if (key := (record.id, record.type, record.time)) not in recent:
                recent[key] = None
                if len(recent) > _REMEMBERED:
                    recent.popitem(last=False)
                self.has_records = True
                yield record if record.conversation is None else self._with_all_messages(record)

    def _with_all_messages(self, record: Record) -> Record:
        """A line may hold only the messages that came after those of an earlier one."""
        follows = record.conversation_follows
        earlier, has_gap = self._conversations.pop(follows or "", ([], bool(follows)))
        messages = [*earlier, *(record.conversation or ())]
        self._conversations[record.id] = messages, has_gap
        if len(self._conversations) > _OPEN_CONVERSATIONS:
            self._conversations.popitem(last=False)
        joined: dict[str, Any] = {"conversation": messages, "conversation_follows": None}
        gap = {"is_conversation_whole": False} if has_gap else {}
        return record.model_copy(update=joined | gap)

    def _records_of(self, paths: Iterable[Path], only_new: bool = False) -> Iterator[Record]:
        for path in paths:
            for entry in self._of(path, only_new):
                if isinstance(entry, Label):
                    self._found_labels[entry.record.id] = entry
                else:
                    yield entry

    def _of(self, path: Path, only_new: bool = False) -> Iterator[Record | Label]:
        self._skipped[path] *= only_new
        return self._parsed(self._lines.of(path, only_new), path)

    def _parsed(self, lines: Iterable[str], path: Path) -> Iterator[Record | Label]:
        is_unmixed = _is_own(path) or path.name.startswith(LABELS_FILE)
        for line in filter(str.strip, lines if is_unmixed else rejoined(lines)):
            entries = _whole(line) if is_unmixed else entries_in(line) or _of_a_later_format(line)
            if not entries and (is_unmixed or (may_hold_an_entry(line) and "edge" in line)):
                self._skipped[path] += 1
            for data in entries:
                try:
                    yield (Label if data.get("type") == "label" else Record).model_validate(data)
                except (ValueError, RecursionError):
                    if isinstance(version := data.get("version"), int) and version > LOG_VERSION:
                        raise WatchdogUsageError(
                            f"{path} has format version {version}. "
                            "Upgrade handoff-watchdog to read it."
                        ) from None
                    self._skipped[path] += 1


def is_log(place: Path) -> bool:
    """Whether it holds the gate's records, rather than cases or a conversation that quote one."""
    if place.is_dir():
        return True
    for line in filter(entries_in, rejoined(Lines().of(place))):
        keys = next(iter(_whole(line)), {}).keys()
        if "outcome" in keys or not ({"edge", "payload"} <= keys or {"role", "content"} <= keys):
            return True
    return False


def _is_own(path: Path) -> bool:
    return _OWN_FILE.fullmatch(path.name) is not None


def _of_a_later_format(line: str) -> list[dict[str, Any]]:
    """An application's own lines may have a version too, but have other keys beside it."""
    objects = _whole(line) if '"version"' in line else []
    return [data for data in objects if data.keys() <= Record.model_fields.keys()]


def _whole(line: str) -> list[dict[str, Any]]:
    with suppress(ValueError, RecursionError):
        if isinstance(data := json.loads(line), dict):
            return [data]
    return []
