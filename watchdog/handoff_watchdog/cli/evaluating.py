"""`eval`."""

from pathlib import Path
from typing import Annotated

import typer

from handoff_watchdog.cli.selection import AsJson, EdgeFilter, samples_in
from handoff_watchdog.cli.terminal import errors, plain, print_json, print_table, say, with_progress
from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.core.text import counted
from handoff_watchdog.tuning.by_check import ByCheck
from handoff_watchdog.tuning.evaluation import Rate, Scorecard
from handoff_watchdog.tuning.rehearsal import Rehearsal
from handoff_watchdog.watchdog import Watchdog

_MOST_EDGES_SHOWN = 40


def evaluate(
    files: Annotated[
        list[Path], typer.Argument(help="Labelled cases, plain or gzip, or a log with labels.")
    ],
    min_catch: Annotated[
        float | None, typer.Option(min=0, max=1, help="Fail under this rate.")
    ] = None,
    max_false_halts: Annotated[
        float | None, typer.Option(min=0, max=1, help="Fail over this rate.")
    ] = None,
    floor: Annotated[float | None, typer.Option(min=0, max=1, help="Try this floor.")] = None,
    edge: EdgeFilter = None,
    source: Annotated[str | None, typer.Option(help="Only cases with this `source`.")] = None,
    grader: Annotated[bool, typer.Option(help="Without it, only the checks run.")] = True,
    mistakes: Annotated[
        bool, typer.Option("--mistakes", help="List the cases it got wrong.")
    ] = False,
    as_json: AsJson = False,
    by_check: Annotated[
        bool, typer.Option("--by-check", help="Count what each built-in check fired on.")
    ] = False,
) -> None:
    """Score labelled cases under the settings and profiles in this folder."""
    samples = [sample for sample in samples_in(files, edge) if source in (None, sample.case.source)]
    labelled = [sample for sample in samples if sample.case.ok is not None and sample.has_data]
    if not labelled:
        raise WatchdogUsageError('There are no labelled cases. Each needs "ok": true or false.')
    rehearsal = Rehearsal(Watchdog("configured" if grader else None, log_dir=None)._find_gate())
    settings = {} if floor is None else {"floor": floor}
    evaluation, checks = Scorecard(), ByCheck()
    for sample in with_progress(labelled, "Scoring"):
        ruling = rehearsal.judge(sample, None, False, **settings)
        evaluation.add(sample.id, sample.case, ruling.verdict)
        checks.add(bool(sample.case.ok), ruling)
    if as_json:
        print_json(evaluation.as_json() | ({"by_check": checks.as_json()} if by_check else {}))
    else:
        _print(evaluation, len(samples) - len(labelled), mistakes)
        if by_check:
            say()
            headers = ("Proof\ngood", "Proof\nbad", "Sign\ngood", "Sign\nbad", "Only\ncatch")
            rows = [(id, *counts.values()) for id, counts in checks.as_json().items()]
            print_table(("Check", *headers), rows)
    caught, false_halts = evaluation.overall.caught, evaluation.overall.false_halts
    failures = []
    if min_catch is not None and (caught.rate is None or caught.rate < min_catch):
        failures.append(f"Caught {caught}, but --min-catch is {min_catch:g}.")
    if max_false_halts is not None and (
        false_halts.rate is None or false_halts.rate > max_false_halts
    ):
        failures.append(f"False halts {false_halts}, but --max-false-halts is {max_false_halts:g}.")
    for failure in failures:
        errors.print(plain(failure, "red"))
    raise typer.Exit(1 if failures else 0)


def _with_interval(rate: Rate) -> str:
    low, high = rate.interval
    return f"{rate}, 95% interval {low:.1%} to {high:.1%}" if rate.of else str(rate)


def _print(evaluation: Scorecard, unlabelled: int, mistakes: bool) -> None:
    edges = sorted(evaluation.by_edge.items(), key=lambda item: (-item[1].mistakes, item[0]))
    rows = [(name, score.caught, score.false_halts) for name, score in edges[:_MOST_EDGES_SHOWN]]
    print_table(("Edge, worst first", "Caught", "False halts"), rows)
    if len(edges) > _MOST_EDGES_SHOWN:
        say(f"… and {counted(len(edges) - _MOST_EDGES_SHOWN, 'more edge')}; --json lists all.")
    say()
    kinds = sorted(evaluation.by_kind.items())
    print_table(("Kind of fault", "Caught"), [(kind, _with_interval(rate)) for kind, rate in kinds])
    say()
    for mistake in evaluation.mistakes if mistakes else ():
        say(
            f"{'False halt' if mistake['ok'] else 'Missed'}: {mistake['case']}: {mistake['reason']}"
        )
    say(f"Caught:      {_with_interval(evaluation.overall.caught)}", "bold")
    say(f"False halts: {_with_interval(evaluation.overall.false_halts)}", "bold")
    if evaluation.unchecked:
        say(
            f"{counted(evaluation.unchecked, 'case')} went unchecked, and count against it.",
            "yellow",
        )
    if unlabelled:
        say(f"Left out: {counted(unlabelled, 'case')} with no label.", "dim")
