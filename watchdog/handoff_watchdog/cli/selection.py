"""The options by which commands select logs, cases and records."""

import datetime
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated

import typer

from handoff_watchdog.cli.piped import rereadable
from handoff_watchdog.cli.terminal import errors, plain
from handoff_watchdog.config.settings import tuned_name
from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.core.handoff import Kind
from handoff_watchdog.core.text import counted
from handoff_watchdog.log.reader import LogReader, is_log
from handoff_watchdog.log.record import Record
from handoff_watchdog.tuning.samples import Sample, samples_of_cases, samples_of_log
from handoff_watchdog.watchdog import usual_place

Logs = Annotated[
    list[Path] | None,
    typer.Argument(
        help="Log files or folders, plain or gzip, or - for standard input. Default: .watchdog",
        show_default=False,
    ),
]
LogsOrCases = Annotated[
    list[Path] | None,
    typer.Argument(
        help="Files of cases, or logs, or - for standard input. Default: .watchdog",
        show_default=False,
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
EdgeFilter = Annotated[str | None, typer.Option("--edge", help="An edge's name, or a glob.")]
Since = Annotated[str | None, typer.Option(help="A time, or an age such as 30m, 2h or 7d.")]
Until = Annotated[str | None, typer.Option(help="A time, or an age.")]

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}


def places(given: list[Path] | None) -> list[Path]:
    if not given and not usual_place("LOG_DIR").exists():
        raise WatchdogUsageError(
            f"There is no log at {usual_place('LOG_DIR')}. Run this in the folder where your "
            "pipeline runs, or name the log's folder, or - for standard input."
        )
    return rereadable(given or ()) or [usual_place("LOG_DIR")]


@contextmanager
def open_log(given: list[Path] | None) -> Iterator[LogReader]:
    """A reader of the logs. A missing log in the usual place is read as an empty one."""
    usual = usual_place("LOG_DIR")
    reader = LogReader(rereadable(given or ()) or ([usual] if usual.exists() else []), [usual])
    yield reader
    if not reader.places:
        errors.print(plain(f"Nothing has been logged in {usual} yet."))
    elif given and not reader.has_records:
        errors.print(plain("No line there holds a record of a handoff.", "yellow"))
    if reader.skipped:
        errors.print(plain(f"Skipped {counted(reader.skipped, 'unreadable line')}.", "yellow"))


def samples_in(
    given: list[Path] | None, edge: str | None, since: str | None = None, until: str | None = None
) -> Iterator[Sample]:
    """The samples on an edge. The times filter only unlabelled ones, so labels always count."""
    is_in_time = _period(since, until)
    for sample in _all_samples(given):
        is_wanted = is_on_edge(sample.case.edge, sample.case.kind, edge)
        is_timeless = sample.case.ok is not None
        if is_wanted and (is_timeless or sample.record is None or is_in_time(sample.record)):
            yield sample


def _all_samples(given: list[Path] | None) -> Iterator[Sample]:
    logs = []
    for place in places(given):
        if is_log(place):
            logs.append(place)
        else:
            yield from samples_of_cases(place)
    if logs:
        with open_log(logs) as reader:
            yield from samples_of_log(reader)


def is_on_edge(edge: str, kind: Kind | None, wanted: str | None) -> bool:
    """`refund` takes in that edge's calls, and `refund:call` is those alone."""
    names = (edge, tuned_name(edge, kind))
    return wanted is None or any(name == wanted or fnmatchcase(name, wanted) for name in names)


def moment(text: str | None) -> datetime.datetime | None:
    """A time with no zone is local, as the log's times are when shown."""
    if text is None:
        return None
    try:
        if age := re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhdw])", text):
            span = datetime.timedelta(seconds=float(age[1]) * _SECONDS[age[2]])
            return datetime.datetime.now(datetime.UTC) - span
        return datetime.datetime.fromisoformat(text).astimezone()
    except (ValueError, OverflowError):
        raise WatchdogUsageError(
            f"{text!r} is not a time. Write it like 2026-03-01, 2026-03-01T14:30 or 2h."
        ) from None


def selected(
    records: Iterable[Record], edge: str | None, since: str | None, until: str | None = None
) -> Iterator[Record]:
    is_in_time = _period(since, until)
    return (r for r in records if is_in_time(r) and is_on_edge(r.edge, r.kind, edge))


def _period(since: str | None, until: str | None) -> Callable[[Record], bool]:
    first, last = moment(since), moment(until)
    return lambda record: (not first or record.time >= first) and (not last or record.time <= last)
