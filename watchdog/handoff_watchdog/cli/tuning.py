"""`learn`, `calibrate` and `replay`."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from handoff_watchdog.cli.selection import (
    AsJson,
    EdgeFilter,
    LogsOrCases,
    Since,
    Until,
    is_on_edge,
    samples_in,
)
from handoff_watchdog.cli.terminal import errors, plain, print_json, print_table, say, with_progress
from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.core.text import clip, counted
from handoff_watchdog.tuning.calibration import Advice, advise, keeping_faults_halted, write_floors
from handoff_watchdog.tuning.known_faults import KnownFaults
from handoff_watchdog.tuning.rehearsal import Rehearsal
from handoff_watchdog.tuning.replay import ChangedVerdict, replayed
from handoff_watchdog.tuning.samples import Sample
from handoff_watchdog.tuning.scores import gather
from handoff_watchdog.tuning.teaching import Lesson, Teacher, by_edge
from handoff_watchdog.watchdog import Watchdog, usual_place

_CHANGES_SHOWN = 10


def _samples(
    paths: list[Path] | None,
    edge: str | None,
    since: str | None = None,
    until: str | None = None,
    bad: list[Sample] | None = None,
) -> Iterator[Sample]:
    """`bad` collects what is labelled bad, on every edge."""
    found = False
    for sample in samples_in(paths, None, since, until):
        if bad is not None and sample.case.ok is False:
            bad.append(sample)
        if is_on_edge(sample.case.edge, sample.case.kind, edge):
            found = True
            yield sample
    if not found:
        raise WatchdogUsageError(
            f"There are no handoffs{f' on edge {edge!r}' if edge else ''} to read."
        )


def _describe(change: ChangedVerdict) -> str:
    label = {None: "", True: " (labelled good)", False: " (labelled bad)"}[change.label]
    return f"{change.id}  {change.before} -> {change.after}{label}: {clip(change.reason, 200)}"


def learn(
    paths: LogsOrCases = None,
    edge: EdgeFilter = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Write nothing.")] = False,
    as_json: AsJson = False,
    since: Since = None,
    until: Until = None,
) -> None:
    """Learn each edge's rules and floor from its traffic. Labels are optional."""
    gate = Watchdog(log_dir=None)._find_gate()
    learned = False
    edges = by_edge(_samples(paths, edge, since, until))
    for name, traffic in with_progress(list(edges.items()), "Learning"):
        lesson = Teacher(Rehearsal(gate, remembers=True), name, traffic).teach()
        learned |= lesson.profile is not None
        file = (
            lesson.profile.save(usual_place("PROFILES")) if lesson.profile and not dry_run else None
        )
        if as_json:
            profile = lesson.profile and lesson.profile.model_dump(mode="json", exclude_none=True)
            print_json({**asdict(lesson), "profile": profile, "file": file and str(file)})
        else:
            _print_lesson(lesson, file)
    raise typer.Exit(0 if learned else 1)


def _print_lesson(lesson: Lesson, file: Path | None) -> None:
    say(lesson.edge, "bold")
    if profile := lesson.profile:
        firm = sum(rule.halts for rule in profile.rules)
        floor = "the floor stays" if profile.floor is None else f"floor {profile.floor:g}"
        say(
            f"  From {counted(profile.learned_from, 'handoff')}: {counted(firm, 'rule')} "
            "to halt on, "
            f"{len(profile.rules) - firm} softer, {floor}."
        )
        for entry in profile.ignore:
            say(f"  Silenced, because of a record labelled good: {entry}")
        if adapter := profile.adapter:
            say(
                f"  Adapted the grader: AUROC {adapter.auroc_before} -> "
                f"{adapter.auroc_after}, cross-validated."
            )
        say(f"  {counted(len(lesson.changes), 'verdict')} would change.")
        # Those that go against their label come first, and none of them is left out.
        shown = max(_CHANGES_SHOWN, sum(change.is_against_its_label for change in lesson.changes))
        for change in lesson.changes[:shown]:
            say(f"    {_describe(change)}", "red" if change.is_against_its_label else "")
        if rest := lesson.changes[shown:]:
            passing = sum(change.after == "pass" for change in rest)
            say(f"    … and {len(rest)} more, of which {passing} would pass; --json lists all.")
        say(f"  Wrote {file}" if file else "  Dry run: nothing was written.", "dim")
    for note in lesson.notes:
        say(f"  {note}", "yellow")
    for refusal in lesson.refusals:
        say(f"  {refusal}", "red")


def calibrate(
    paths: LogsOrCases = None,
    max_false_halts: Annotated[
        float, typer.Option(min=1e-9, max=0.5, help="The share of good handoffs that may halt.")
    ] = 0.005,
    confidence: Annotated[
        float, typer.Option(min=0.5, max=0.9999, help="How sure the promise must be.")
    ] = 0.95,
    edge: EdgeFilter = None,
    write: Annotated[
        bool, typer.Option("--write", help="Put the floors in watchdog.toml.")
    ] = False,
    as_json: AsJson = False,
    since: Since = None,
    until: Until = None,
) -> None:
    """Recommend each edge's floor, with a bound on its false halts."""
    rehearsal = Rehearsal(Watchdog(log_dir=None)._find_gate())
    bad: list[Sample] = []
    edges = gather(rehearsal, with_progress(_samples(paths, edge, since, until, bad), "Scoring"))
    faults = KnownFaults(rehearsal, bad)
    advice = [
        keeping_faults_halted(
            advise(name, scores, max_false_halts, 1 - confidence), rehearsal.snapshot, faults
        )
        for name, scores in edges.items()
    ]
    for item in advice:
        print_json(asdict(item)) if as_json else _print_advice(item, max_false_halts, confidence)
    supported = [item for item in advice if item.floor is not None]
    if write and supported:
        write_floors(usual_place("CONFIG"), supported)
        errors.print(plain(f"Wrote {counted(len(supported), 'floor')} to {usual_place('CONFIG')}."))
    elif write:
        errors.print(plain("No floor was written.", "yellow"))
        raise typer.Exit(1)


def _print_advice(advice: Advice, rate: float, confidence: float) -> None:
    say(f"{advice.edge}: {advice.good:,} good or unlabelled, {advice.bad:,} labelled bad", "bold")
    rows = [
        (
            f"{point.floor:g}{'  <- recommended' if point.floor == advice.floor else ''}",
            f"{point.halted:,}",
            f"{point.false_halts_at_most:.2%}",
            f"{point.caught} of {advice.bad}" if advice.bad else "no labels",
        )
        for point in advice.curve
    ]
    if rows:
        print_table(("Floor", "Good halted", "False halts at most", "Bad caught"), rows)
    if advice.floor is not None:
        say(
            f"Floor {advice.floor:g} halts at most {rate:.2%} of good handoffs, with "
            f"{confidence:.0%} confidence.",
            "green",
        )
    for note in advice.notes:
        say(note, "yellow")
    for refusal in advice.refusals:
        say(refusal, "red")
    say()


def replay(
    paths: LogsOrCases = None,
    floor: Annotated[float | None, typer.Option(min=0, max=1, help="Try this floor.")] = None,
    config: Annotated[Path | None, typer.Option(help="Try this settings file.")] = None,
    edge: EdgeFilter = None,
    as_json: AsJson = False,
) -> None:
    """Show which recorded verdicts would change under today's settings and profiles, or others."""
    rehearsal = Rehearsal(Watchdog(config=config or "auto", log_dir=None)._find_gate())
    settings = {} if floor is None else {"floor": floor}
    total = changed = without_data = 0
    for sample in _samples(paths, edge):
        total += 1
        without_data += not sample.has_data
        if change := replayed(rehearsal, sample, None, **settings):
            changed += 1
            print_json(asdict(change)) if as_json else say(f"{change.edge}  {_describe(change)}")
    if not as_json:
        say(f"{changed:,} of {counted(total, 'verdict')} would change.", "bold")
        if without_data:
            say(
                f"{without_data:,} kept no payload, so only floors and silences were tried.",
                "dim",
            )
