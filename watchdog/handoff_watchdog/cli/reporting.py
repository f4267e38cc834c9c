"""`stats` and `report`."""

from pathlib import Path
from typing import Annotated

import typer

from handoff_watchdog.cli.options import AsJson, EdgeFilter, Logs, Since, Until, open_log, selected
from handoff_watchdog.cli.terminal import print_json, print_table, say
from handoff_watchdog.log.reader import LogReader
from handoff_watchdog.reports.report import write_report
from handoff_watchdog.reports.stats import gather_stats


def stats(
    paths: Logs = None,
    edge: EdgeFilter = None,
    since: Since = None,
    until: Until = None,
    as_json: AsJson = False,
) -> None:
    """Volume, halts, top reasons and latency for each edge."""
    with open_log(paths) as reader:
        edges = gather_stats(selected(reader.decisions(), edge, since, until))
    figures = {name: edge_stats.as_json() for name, edge_stats in edges.items()}
    if as_json:
        for name, row in figures.items():
            print_json({"edge": name, **row})
        return
    columns = {
        "Handoffs": "volume",
        "Halted": "halted",
        "Would halt": "would_have_halted",
        "Unchecked": "unchecked",
        "p50 ms": "p50_ms",
        "p95 ms": "p95_ms",
    }
    rows = [(name, *(f"{row[key]:,}" for key in columns.values())) for name, row in figures.items()]
    print_table(("Edge", *columns), rows)
    for name, row in figures.items():
        if row["top_reasons"] or row["warning"] or row["share_escalated"] is not None:
            say()
            say(f"{name}", "bold")
        for reason, count in row["top_reasons"].items():
            say(f"  {count:>6,}  {reason}")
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
        whole_log = LogReader(reader.places).records()
        write_report(output, selected(reader.decisions(), edge, since, until), whole_log)
    say(f"Wrote {output}. It holds payloads, so share it as you would the log.")
