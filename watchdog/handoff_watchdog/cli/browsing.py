"""`logs` and `show`."""

import itertools
import sys
from collections import deque
from collections.abc import Iterable
from enum import StrEnum
from typing import Annotated

import typer
from rich.text import Text

from handoff_watchdog.cli.piped import STANDARD_INPUT
from handoff_watchdog.cli.selection import (
    AsJson,
    EdgeFilter,
    Logs,
    Since,
    Until,
    open_log,
    selected,
)
from handoff_watchdog.cli.terminal import OUTCOME_STYLES, console, plain, print_json, say
from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.core.verdict import Finding
from handoff_watchdog.log.reader import LogReader
from handoff_watchdog.log.record import Record
from handoff_watchdog.reports import marking
from handoff_watchdog.reports.stats import fate
from handoff_watchdog.watchdog import usual_place


class OutcomeChoice(StrEnum):
    PASS = "pass"
    REJECT = "reject"
    UNCHECKED = "unchecked"


def logs(
    paths: Logs = None,
    edge: EdgeFilter = None,
    outcome: Annotated[OutcomeChoice | None, typer.Option(help="Only this outcome.")] = None,
    since: Since = None,
    until: Until = None,
    last: Annotated[
        int | None, typer.Option("--last", "-n", min=0, help="Only the latest.")
    ] = None,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Wait for new records.")] = False,
    as_json: AsJson = False,
) -> None:
    """List decisions, oldest first."""

    def wanted(records: Iterable[Record]) -> Iterable[Record]:
        return (r for r in selected(records, edge, since, until) if outcome in (None, r.outcome))

    if follow and paths == [STANDARD_INPUT]:
        if last is not None:
            raise WatchdogUsageError("A stream that is followed has no last records. Drop -n.")
        lines = (line.decode(errors="replace") for line in sys.stdin.buffer)
        _list(wanted(LogReader([]).arriving(lines)), as_json, follow)
        return
    with open_log(paths) as reader:
        records = wanted(reader.decisions())
        records = records if last is None else deque(records, last)
        if follow:
            reader.places = reader.places or [usual_place("LOG_DIR")]
            records = itertools.chain(records, wanted(reader.follow()))
        _list(records, as_json, follow)


def _list(records: Iterable[Record], as_json: bool, flush: bool) -> None:
    for record in records:
        if as_json:
            print_json(record.as_json(), flush=flush)
        elif console.is_terminal:
            console.print(_summary(record), soft_wrap=True)
        else:
            print(_summary(record).plain, flush=flush)


def _outcome(record: Record) -> Text:
    return Text(fate(record).ljust(6), OUTCOME_STYLES[record.outcome])


def _summary(record: Record) -> Text:
    when = Text(f"{record.time.astimezone():%Y-%m-%d %H:%M:%S}", "dim")
    parts = (when, plain(record.id, "dim"), _outcome(record), plain(record.edge, "bold"))
    warnings = [plain(f"Warning: {warning}", "yellow") for warning in record.warnings[:1]]
    return Text("  ").join((*parts, plain(record.reason), *warnings))


def show(
    record_id: Annotated[str, typer.Argument(metavar="ID", help="A record's id, or its start.")],
    paths: Logs = None,
    as_json: AsJson = False,
) -> None:
    """Show one decision in full."""
    with open_log(paths) as reader:
        record = reader.find(record_id)
        label = reader.labels.get(record.id)
    if as_json:
        print_json(record.as_json())
        return
    print_record(record)
    if label:
        say()
        say(f"Labelled {'good' if label.ok else 'bad'}.")


def print_record(record: Record) -> None:
    console.print(Text("  ").join((plain(record.edge, "bold"), _outcome(record), plain(record.id))))
    say(
        f"{record.time.astimezone():%Y-%m-%d %H:%M:%S %Z}, {record.mode} mode, "
        f"{record.duration_ms:g} ms{f', judged as {record.kind}' if record.kind else ''}",
        "dim",
    )
    if record.grader:
        in_part = ", graded in part" if record.graded_in_part else ""
        say(
            f"Confidence {record.confidence:.2f}, floor {record.floor:g}, by "
            f"{record.grader}{in_part}",
            "dim",
        )
    if record.run:
        say(f"Run {record.run.id}, step {record.run.step}, agent {record.run.agent}", "dim")
        for note in record.run.findings:
            say(f"Noted in the run: {note}", "yellow")
    if record.purpose:
        say(f"Purpose: {record.purpose}")
    for finding in record.findings:
        _print_finding(finding, "", "bold red")
    if not record.findings:
        say()
        say(record.reason)
    for warning in record.warnings:
        _print_finding(warning, "Warning: ", "yellow")
    if not record.kept:
        say()
        say("The request and payload were not recorded. The edge's `record` setting decides that.")
        return
    for section in marking.inputs(record):
        _print_section(section, "bold blue")
    _print_section(marking.payload(record), "bold red")


def _print_finding(finding: Finding, prefix: str, style: str) -> None:
    say()
    say(f"{prefix}{finding.code} at {finding.path}", style)
    parts = {"": finding.message, "expected: ": finding.expected, "saw:      ": finding.seen}
    for name, text in parts.items():
        if text:
            say(f"  {name}{text}")


def _print_section(section: marking.Section, style: str) -> None:
    say()
    say(section.title, "bold")
    for line in section.lines:
        say(f"{'>' if line.is_marked else ' '} {line.text}", style if line.is_marked else "")
