"""`stats` and `report`."""

from pathlib import Path
from typing import Annotated

import typer

from handoff_watchdog.cli.selection import (
    AsJson,
    EdgeFilter,
    Logs,
    Since,
    Until,
    open_log,
    selected,
)
from handoff_watchdog.cli.terminal import errors, plain, print_json, print_table, say
from handoff_watchdog.core.text import counted
from handoff_watchdog.reports.report import write_report
from handoff_watchdog.reports.stats import EdgeStats, Tally, gather_stats


def stats(
    paths: Logs = None,
    edge: EdgeFilter = None,
    since: Since = None,
    until: Until = None,
    as_json: AsJson = False,
    fail_above: Annotated[
        float | None,
        typer.Option(
            min=0,
            max=1,
            metavar="RATE",
            help="Exit with 1 if an edge halts, or would halt, more than this share, such as 0.02.",
        ),
    ] = None,
) -> None:
    """Volume, halts, warnings, top reasons and latency for each edge."""
    with open_log(paths) as reader:
        edges = gather_stats(selected(reader.decisions(), edge, since, until))
    if as_json:
        for name, edge_stats in edges.items():
            print_json({"edge": name, **edge_stats.as_json()})
    else:
        _print(edges)
    if missed := sum(edge_stats.total.missed for edge_stats in edges.values()):
        message = f"Sinks missed {counted(missed, 'record')}, which these figures lack."
        errors.print(plain(message, "yellow"))
    if fail_above is not None:
        _fail_above(fail_above, {name: edge_stats.total for name, edge_stats in edges.items()})


def _fail_above(rate: float, totals: dict[str, Tally]) -> None:
    over = {name: total for name, total in totals.items() if not total.share_halted <= rate}
    for name, total in over.items():
        verb = "halted or would have halted" if total.would_have_halted else "halted"
        message = (
            f"{name} {verb} {total.halted + total.would_have_halted:,} of {total.volume:,} "
            f"({total.share_halted:.1%}), but --fail-above is {rate:g}."
        )
        errors.print(plain(message, "red"))
    raise typer.Exit(1 if over else 0)


def _print(edges: dict[str, EdgeStats]) -> None:
    figures = {name: edge_stats.as_json() for name, edge_stats in edges.items()}
    columns = {
        "Handoffs": "volume",
        "Halted": "halted",
        "Would\nhalt": "would_have_halted",
        "Unchecked": "unchecked",
        "Warned": "warned",
        "p50 ms": "p50_ms",
        "p95 ms": "p95_ms",
    }
    rows = [(name, *(f"{row[key]:,}" for key in columns.values())) for name, row in figures.items()]
    print_table(("Edge", *columns), rows)
    for name, row in figures.items():
        notes = edges[name].notes
        if row["top_reasons"] or notes or row["warning"] or row["share_escalated"] is not None:
            say()
            say(name, "bold")
        for reason, count in row["top_reasons"].items():
            say(f"  {count:>6,}  {reason}")
        for note in notes:
            say(f"  {note}")
        if row["share_escalated"] is not None:
            say(f"  {row['share_escalated']:.1%} of graded handoffs went to the larger grader.")
        if row["warning"]:
            say(f"  Warning: {row['warning']}", "yellow")


def report(
    paths: Logs = None,
    output: Annotated[Path, typer.Option("--output", "-o")] = Path("watchdog-report.html"),
    edge: EdgeFilter = None,
    since: Since = None,
    until: Until = None,
) -> None:
    """Write one HTML file that opens offline: trends, confidences and rejections."""
    with open_log(paths) as reader:
        whole_log = reader.records()
        write_report(output, selected(reader.decisions(), edge, since, until), whole_log)
    say(f"Wrote {output}. It holds payloads, so share it as you would the log.")
