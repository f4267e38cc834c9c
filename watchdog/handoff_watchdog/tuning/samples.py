"""Handoffs from a log or from a file of cases, in one form."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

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


def samples_of_cases(path: Path) -> Iterator[Sample]:
    for number, case in enumerate(read_cases(path), 1):
        yield Sample(f"{path.name} case {number}", case)


def samples_of_log(reader: LogReader) -> Iterator[Sample]:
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
            kind=record.kind,
            conversation=record.conversation,
            json_schema=record.parameters,
        )
        yield Sample(record.id, case, record)
