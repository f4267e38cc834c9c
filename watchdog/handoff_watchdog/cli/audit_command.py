"""`audit`."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

import typer
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from handoff_watchdog.audit.many_runs import PlacedAudit, audit_all
from handoff_watchdog.audit.summary import AuditSummary, Cause
from handoff_watchdog.cli.piped import rereadable
from handoff_watchdog.cli.terminal import console, errors, plain, print_json, say
from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.core.text import counted
from handoff_watchdog.core.threads import usable_cores
from handoff_watchdog.reports.audit_page import AuditPage
from handoff_watchdog.trace.exports.recorded_run import Damage
from handoff_watchdog.trace.exports.run_files import read_runs
from handoff_watchdog.watchdog import Watchdog

# Each process loads a grader of its own.
_MOST_PROCESSES = 8
_MOST_STRAYS_NAMED = 3
_WARNINGS_SHOWN = 1


def audit(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="PATH...", help="Files or folders of recorded runs, or - for standard input."
        ),
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print a line for each run.")] = False,
    html: Annotated[
        Path | None,
        typer.Option(metavar="FILE", dir_okay=False, help="Write a page of the runs' timelines."),
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, help="How many processes. Default: one a core, up to 8.")
    ] = None,
) -> None:
    """Show what the gate would have done in recorded runs. Exits with 1 if a step would halt."""

    paths = rereadable(paths)
    _refuse_bad_paths(paths, html)
    gate, summary, page = Watchdog(log_dir=None)._find_gate(), AuditSummary(), AuditPage()
    processes = jobs or min(usable_cores(), _MOST_PROCESSES)
    audits = audit_all(gate, read_runs(paths), processes, with_timelines=bool(html))
    # Lines of JSON on the screen are progress enough.
    shows_progress = errors.is_terminal and not (as_json and console.is_terminal)
    for run in _with_damage_told(audits, summary, shows_progress):
        summary.add(run)
        if html:
            page.add(run)
        if as_json:
            print_json(run.audit.as_json(), flush=True)
    if not summary.runs:
        raise WatchdogUsageError("No run was found that could be audited.")
    if not as_json:
        _print_summary(summary)
    if html:
        page.write(html, summary)
        errors.print(plain(f"Wrote {html}. It holds the runs' text, so share it with care."))
    raise typer.Exit(1 if summary.halted else 2 if summary.damaged else 0)


def _refuse_bad_paths(paths: list[Path], html: Path | None) -> None:
    """Before the work, so that a typo does not cost a long audit."""
    for path in paths:
        if not path.exists():
            raise WatchdogUsageError(f"There is no file or folder {path}.")
    if html and not html.parent.is_dir():
        raise WatchdogUsageError(f"There is no folder {html.parent} to write {html.name} in.")
    # In `--html runs/*.jsonl` the first of the runs would be overwritten.
    if html and html.is_file() and html.suffix.lower() not in (".html", ".htm"):
        raise WatchdogUsageError(f"--html would overwrite {html}. Give the name of a page.")


def _with_damage_told(
    audits: Iterable[PlacedAudit | Damage], summary: AuditSummary, shows_progress: bool
) -> Iterator[PlacedAudit]:

    columns = SpinnerColumn(), TextColumn("{task.description}"), TimeElapsedColumn()
    strays = 0
    with Progress(
        *columns, console=errors, transient=True, redirect_stdout=False, disable=not shows_progress
    ) as progress:
        task = progress.add_task("Reading")
        for found in audits:
            if not isinstance(found, Damage):
                yield found
            elif not found.is_stray:
                summary.damaged += 1
                errors.print(plain(found, "red"))
            elif (strays := strays + 1) <= _MOST_STRAYS_NAMED:
                errors.print(plain(f"Skipped {found}", "yellow"))
            progress.update(task, description=summary.headline if summary.runs else "Reading")
    if strays > _MOST_STRAYS_NAMED:
        more = strays - _MOST_STRAYS_NAMED
        errors.print(plain(f"Skipped {more:,} more that hold no run.", "yellow"))


def _print_summary(summary: AuditSummary) -> None:
    say(summary.headline, "bold red" if summary.halted else "bold green")
    say(summary.extent, "dim")
    for cause in summary.causes:
        say()
        _print_cause(cause)
    if summary.causes:
        say()
        say("--html FILE shows each run's timeline, and --json lists every finding.", "dim")


def _print_cause(cause: Cause) -> None:
    counts = f"{counted(cause.findings, 'finding')} in {counted(cause.runs, 'run')}"
    title = f"{'Halts' if cause.halts else 'Warns'} on {cause.code} in {cause.steps}: {counts}"
    say(title, "bold red" if cause.halts else "yellow")
    examples = cause.examples if cause.halts else cause.examples[:_WARNINGS_SHOWN]
    for run, finding in examples:
        place = f" ({run.place})" if run.place != run.audit.run else ""
        tool = f", {finding.tool}" if finding.tool else ""
        say(f"  {run.audit.run}{place}, step {finding.step}{tool}", "bold")
        say(f"    {finding.message}")
        if cause.halts and (suspect := run.audit.blame):
            say(f"    Suspect: {suspect.agent} at step {suspect.step}.", "dim")
    if cause.runs > len(examples):
        say(f"  and {counted(cause.runs - len(examples), 'more run')}", "dim")
