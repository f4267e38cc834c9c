"""Handoffs from a log or from a file of cases, in one form."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from handoff_watchdog.config.settings import tuned_name
from handoff_watchdog.log.reader import LogReader
from handoff_watchdog.log.record import Record
from handoff_watchdog.tuning.cases import Case, read_cases

# These stages need the pipeline's own code, so their rejections stand.
_NOT_REPLAYABLE = ("schema", "own checks", "run", "once", "rules")


@dataclass(frozen=True, eq=False)
class Sample:
    """One handoff to tune on. `record` is None if it comes from a file of cases."""

    id: str
    case: Case
    record: Record | None = None

    @property
    def edge(self) -> str:
        """The name that it is tuned under."""
        return tuned_name(self.case.edge, self.case.kind)

    @property
    def has_data(self) -> bool:
        return self.record is None or self.record.kept is not None

    @property
    def is_routine(self) -> bool:
        """Whether it is here whatever its verdict was, and so is a fair sample of traffic."""
        return self.record is None or self.record.kept == "routinely"

    @property
    def is_replayable(self) -> bool:
        return self.record is None or self.record.rejected_by not in _NOT_REPLAYABLE

    @property
    def is_an_exception(self) -> bool:
        """Whether a review settled it and it has no label. Such a handoff teaches nothing."""
        return self.case.ok is None and bool(self.record and self.record.review)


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
