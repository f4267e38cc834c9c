"""How often blame names the origin, beside constant and simple guesses.

python -m benchmarks.blame [--runs 100] [--seed 1] [--who-and-when FOLDER] [--method hybrid]
"""

import argparse
import itertools
import json
import logging
import random
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.blame_faults import Case, Stage
from benchmarks.blame_pipelines import SHAPES
from handoff_watchdog import HandoffRejectedError, Watchdog
from handoff_watchdog.blame import Blame, Step, blame_records
from handoff_watchdog.blame.attribution import METHODS, blame_steps, ranked
from handoff_watchdog.blame.conversation import WEIGHTS, Conversation
from handoff_watchdog.blame.transcripts import read_transcript
from handoff_watchdog.config.settings import SettingsFile
from handoff_watchdog.core.files import read_toml
from handoff_watchdog.graders.configured import build_grader
from handoff_watchdog.log.reader import LogReader
from handoff_watchdog.log.record import Record

_MOST_TRIES = 5000
_VISIBLE_ERROR = re.compile(r"error|exception|traceback|failed", re.IGNORECASE)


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


def _as_messages(blame: Blame) -> int:
    """The same run with no requests: the task, each output, and the rejection's words."""
    steps = [Step(step.agent, step.content) for step in blame.steps]
    error = Step("gate", f"Error: {blame.steps[blame.failed_step or 0].reason}", "user")
    return blame_steps([Step("user", blame.task, "user"), *steps, error], task=blame.task).step - 1


def guarded(runs: int, seed: int, options: dict[str, Any], show_misses: bool) -> None:
    hits: dict[str, Counter[str]] = defaultdict(Counter)
    control: Counter[bool] = Counter()
    for shape in SHAPES:
        for run in itertools.islice(planted_runs(shape, seed), runs):
            blame = blame_records(run.records, **options)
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
            control[blame_records(run.records, **options).agent == run.victim] += 1
    hits["all"] = hits.pop("all")
    print(f"\n{'Guarded pipelines':<18}" + "".join(f"{name:>13}" for name in hits["all"]))
    for row, counts in hits.items():
        print(f"{row:<18}" + "".join(f"{count:>13}" for count in counts.values()))
    print(f"A fault in the very step that is rejected: {control[True]} of {control.total()}.")


class Labelled(NamedTuple):
    folder: str
    question: str
    steps: list[Step]
    task: str
    agent: str
    step: int


def labelled_logs(folder: Path) -> list[Labelled]:
    logs = []
    for path in sorted(folder.rglob("*.json")):
        labels = json.loads(path.read_text("utf-8-sig"))
        answer = labels["mistake_agent"], int(labels["mistake_step"])
        logs.append(
            Labelled(path.parent.name, labels["question_ID"], *read_transcript(path), *answer)
        )
    return logs


def _before_first_error(log: Labelled) -> int:
    errors = (
        i for i, step in enumerate(log.steps) if i > 1 and _VISIBLE_ERROR.search(step.content)
    )
    return next(errors, len(log.steps)) - 1


def _commonest_step(log: Labelled, logs: list[Labelled]) -> int:
    others = [o.step for o in logs if o.folder == log.folder and o.question != log.question]
    return min(Counter(others or [0]).most_common(1)[0][0], len(log.steps) - 1)


def cross_validated(logs: list[Labelled]) -> list[int]:
    """Each log's step, by the weights that do best on the logs of the other questions."""
    grid = {
        "later_turn": (0.7, 0.85, 1.0),
        "seen_before": (0.3, 0.6, 1.0),
        "answer": (0.1, 0.3),
        "unsupported": (0.1, 0.3, 0.5),
        "trouble": (0.1, 0.3, 0.5),
        "asked_again": (0.1, 0.3, 0.5),
        "guess": (0.1, 0.3, 0.5),
    }
    talks = [Conversation(log.steps, log.task) for log in logs]
    guesses = []
    for values in itertools.product(*grid.values()):
        weights = {**WEIGHTS, **dict(zip(grid, values, strict=True))}
        guesses.append([ranked(talk.steps, talk.clues(weights))[0].step for talk in talks])

    def merit(steps: list[int], left_out: str) -> int:
        pairs = [(log, s) for log, s in zip(logs, steps, strict=True) if log.question != left_out]
        return sum(sum(_is_right(log, step)) for log, step in pairs)

    return [
        max(guesses, key=lambda steps: merit(steps, log.question))[position]
        for position, log in enumerate(logs)
    ]


def _is_right(log: Labelled, step: int) -> tuple[bool, bool]:
    return log.steps[step].agent.casefold() == log.agent.casefold(), step == log.step


def who_and_when(folder: Path, options: dict[str, Any], show_misses: bool) -> None:
    logs = labelled_logs(folder)
    blames: list[Blame] = [blame_steps(log.steps, task=log.task, **options) for log in logs]
    guesses = {
        options["method"]: [blame.step for blame in blames],
        "traceback, cross-validated": cross_validated(logs),
        "before the first error": [_before_first_error(log) for log in logs],
        "commonest step elsewhere": [_commonest_step(log, logs) for log in logs],
        "always step 1": [1] * len(logs),
        "the last step": [len(log.steps) - 1 for log in logs],
    }
    folders = Counter(log.folder for log in logs)
    print(f"\n{'Who&When: agent / step':<28}{f'all {len(logs)}':>10}", end="")
    print("".join(f"{f'{name} {count}':>25}" for name, count in folders.items()))
    for name, steps in guesses.items():
        cells = []
        for chosen in (None, *folders):
            pairs = zip(logs, steps, strict=True)
            marks = [_is_right(log, step) for log, step in pairs if chosen in (None, log.folder)]
            cells.append(" / ".join(str(sum(column)) for column in zip(*marks, strict=True)))
        print(f"{name:<28}{cells[0]:>10}" + "".join(f"{cell:>25}" for cell in cells[1:]))
    if options["model"]:
        print(f"Cut to fit: {sum(blame.was_cut for blame in blames)}.", end=" ")
        print(f"No usable answer: {sum(b.method != options['method'] for b in blames)}.")
    for log, blame in zip(logs, blames, strict=True) if show_misses else ():
        if blame.step != log.step:
            print(f"\n{log.folder}: {log.agent} at step {log.step}\n{blame}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100, help="failed runs of each pipeline")
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--who-and-when", type=Path, metavar="FOLDER")
    parser.add_argument("--method", choices=METHODS, default="traceback")
    parser.add_argument("--config", type=Path, help="a watchdog.toml with a chat model")
    parser.add_argument("--misses", action="store_true", help="print each wrong blame")
    arguments = parser.parse_args()
    logging.getLogger("handoff_watchdog").addHandler(logging.NullHandler())
    model = arguments.config and build_grader(read_toml(arguments.config, SettingsFile).grader)
    options = {"method": arguments.method, "model": model}
    if arguments.runs:
        guarded(arguments.runs, arguments.seed, options, arguments.misses)
    if arguments.who_and_when:
        who_and_when(arguments.who_and_when, options, arguments.misses)


if __name__ == "__main__":
    main()
