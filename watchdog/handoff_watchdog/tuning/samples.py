"""Handoffs from a log or from a file of cases, in one form."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from handoff_watchdog.core.files import read_lines
from handoff_watchdog.log.reader import LogReader
from handoff_watchdog.log.record import Record
from handoff_watchdog.tuning.cases import Case, read_cases


@dataclass(frozen=True, eq=False)
class Sample:
    id: str
    case: Case
    record: Record | None = None

    @property
    def has_data(self) -> bool:
        return self.record is None or self.record.kept is not None

    @property
    def is_routine(self) -> bool:
        """Whether it is here whatever its verdict was, and so is a fair sample of traffic."""
        return self.record is None or self.record.kept == "routinely"


def is_log(place: Path) -> bool:
    if place.is_dir():
        return True
    # The first line of a log may be one that a kill cut short.
    for line in islice(filter(str.strip, read_lines(place)), 2):
        with suppress(ValueError, AttributeError, RecursionError):
            return json.loads(line).get("type") in ("decision", "context", "label")
    return False


def read_samples(places: Sequence[Path]) -> Iterator[Sample]:
    logs = [place for place in places if is_log(place)]
    for place in places:
        if place not in logs:
            for number, case in enumerate(read_cases(place), 1):
                yield Sample(f"{place.name} case {number}", case)
    reader = LogReader(logs)
    for record in reader.decisions():
        label = reader.labels.get(record.id)
        record = label.record if label and not record.kept else record
        case = Case.model_construct(
            edge=record.edge,
            purpose=record.purpose,
            request=record.request,
            payload=record.payload,
            sources=record.sources,
            ok=label.ok if label else None,
        )
        yield Sample(record.id, case, record)
