"""How often blame names the origin, beside constant and simple guesses.

python -m benchmarks.blame [--runs 100] [--seed 1] [--recorded FILE]... [--method hybrid]

A FILE holds JSON Lines of runs, each with its `source`, its `steps` and its `culprit`.
"""

import argparse
import itertools
import logging
import random
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.blame_faults import Case, Stage
from benchmarks.blame_pipelines import SHAPES
from handoff_watchdog import HandoffRejectedError, Watchdog
from handoff_watchdog.audit.auditing import AuditedRun
from handoff_watchdog.blame.attribution import METHODS, blame_records, concluded
from handoff_watchdog.blame.result import Blame
from handoff_watchdog.config.settings import SettingsFile
from handoff_watchdog.core.files import json_lines, read_toml
from handoff_watchdog.graders.configured import build_grader
from handoff_watchdog.log.reader import LogReader
from handoff_watchdog.log.record import Record
from handoff_watchdog.trace.exports.recorded_run import RecordedRun

_MOST_TRIES = 5000


class Planted(NamedTuple):
    records: list[Record]
    victim: str
    fault: str


def play(case: Case, victim: str | None, chance: random.Random) -> tuple[list[Record], str | None]:
    """The records are read back from the log, as the command reads them."""
    with tempfile.TemporaryDirectory() as folder:
        dog = Watchdog(None, config=None, profiles=None, log_dir=folder)
        stage = Stage(dog, victim, chance)
        # A spoiled value may crash a node, which needs no blame.
        crashes = (LookupError, TypeError) if victim else ()
        with dog.run(task=case.task), suppress(HandoffRejectedError, *crashes):
            case.play(stage)
        return list(LogReader([Path(folder)]).records()), stage.fault


def planted_runs(
    shape: Callable[[random.Random], Case], seed: int, is_upstream: bool = True
) -> Iterator[Planted]:
    """Failed runs. A fault upstream passed its own gate, and another gate rejected its effect."""
    chance = random.Random(f"{shape.__name__} {seed}")
    healthy, _ = play(shape(chance), None, chance)
    if any(record.outcome != "pass" for record in healthy):
        raise RuntimeError(f"{shape.__name__} fails with no fault planted: {healthy[-1].reason}")
    victims = sorted({record.edge for record in (healthy[:-1] if is_upstream else healthy[-1:])})
    for _ in range(_MOST_TRIES):
        victim = chance.choice(victims)
        records, fault = play(shape(chance), victim, chance)
        rejected = [record.edge for record in records if record.outcome == "reject"]
        if fault and rejected and (victim not in rejected) == is_upstream:
            yield Planted(records, victim, fault)


def _nearest(blame: Blame, victim: str) -> int:
    return next((s.step for s in blame.ranking[:2] if s.agent == victim), blame.step)


def blame_steps(steps: list[dict[str, Any]], task: str = "") -> Blame:
    """What the command makes of a file of these steps, under default settings."""
    dog = Watchdog(None, config=None, profiles=None, log_dir=None)
    return AuditedRun(dog._find_gate(), RecordedRun(steps)).blame(task)


def _as_messages(blame: Blame) -> int:
    """The same run with no requests: the task, each output, and the rejection's words."""
    said = [("user", blame.task), *((step.agent, step.content) for step in blame.steps)]
    said.append(("system", f"Error: {blame.steps[blame.failed_step or 0].reason}"))
    return blame_steps([{"agent": agent, "content": text} for agent, text in said]).step - 1


def guarded(runs: int, seed: int, options: dict[str, Any], show_misses: bool) -> None:
    hits: dict[str, Counter[str]] = defaultdict(Counter)
    control: Counter[bool] = Counter()
    for shape in SHAPES:
        for run in itertools.islice(planted_runs(shape, seed), runs):
            blame = concluded(blame_records(run.records), **options)
            failed = blame.failed_step or 0
            guesses = {
                "blame": blame.step,
                "in top two": _nearest(blame, run.victim),
                "as messages": _as_messages(blame),
                "failed step": failed,
                "step before": max(failed - 1, 0),
                "first step": 0,
            }
            for row in (shape.__name__, "all"):
                hits[row]["runs"] += 1
                for name, guess in guesses.items():
                    hits[row][name] += blame.steps[guess].edge == run.victim
            if show_misses and blame.steps[blame.step].edge != run.victim:
                print(f"\n{shape.__name__}: {run.fault} at {run.victim}\n{blame}")
        # The control: a method that always looks further back would fail it.
        for run in itertools.islice(planted_runs(shape, seed, is_upstream=False), runs // 5):
            control[concluded(blame_records(run.records), **options).agent == run.victim] += 1
    hits["all"] = hits.pop("all")
    print(f"\n{'Guarded pipelines':<18}" + "".join(f"{name:>13}" for name in hits["all"]))
    for row, counts in hits.items():
        print(f"{row:<18}" + "".join(f"{count:>13}" for count in counts.values()))
    print(f"A fault in the very step that is rejected: {control[True]} of {control.total()}.")


def recorded(path: Path, options: dict[str, Any], show_misses: bool) -> None:
    """Blame sees only a run's steps, and must name exactly the labelled one."""
    hits: dict[str, Counter[str]] = defaultdict(Counter)
    for _, run in json_lines(path):
        if not run["culprit"] or run["culprit"]["step"] is None:
            continue
        blame, culprit = concluded(blame_steps(run["steps"]), **options), run["culprit"]
        spoken = [index for index, step in enumerate(blame.steps) if index and step.role == "agent"]
        marks = {
            "runs": True,
            "agent": blame.agent.casefold() == culprit["agent"].casefold(),
            "step": blame.step == culprit["step"],
            "in top three": culprit["step"] in [suspect.step for suspect in blame.ranking[:3]],
            "first step": spoken[0] == culprit["step"],
            "last step": spoken[-1] == culprit["step"],
        }
        hits[run["source"]].update({name: int(mark) for name, mark in marks.items()})
        if show_misses and not marks["step"]:
            print(f"\n{run['id']}: {culprit}\n{blame}")
    print(f"\n{path.name}")
    for source, counts in hits.items():
        print(f"  {source}: " + ", ".join(f"{name} {count}" for name, count in counts.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100, help="failed runs of each pipeline")
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--recorded", type=Path, action="append", default=[], metavar="FILE")
    parser.add_argument("--method", choices=METHODS, default="traceback")
    parser.add_argument("--config", type=Path, help="a watchdog.toml with a chat model")
    parser.add_argument("--misses", action="store_true", help="print each wrong blame")
    arguments = parser.parse_args()
    logging.getLogger("handoff_watchdog").addHandler(logging.NullHandler())
    model = arguments.config and build_grader(read_toml(arguments.config, SettingsFile).grader)
    options = {"method": arguments.method, "model": model}
    if arguments.runs:
        guarded(arguments.runs, arguments.seed, options, arguments.misses)
    for path in arguments.recorded:
        recorded(path, options, arguments.misses)


if __name__ == "__main__":
    main()
