"""Learn from a file's `history` cases without their labels, and score its `live` ones."""

import argparse
import time
from pathlib import Path

from benchmarks.measuring import scratch_folder
from handoff_watchdog import Watchdog
from handoff_watchdog.config.configuration import Snapshot
from handoff_watchdog.core.files import json_lines
from handoff_watchdog.tuning.cases import Case
from handoff_watchdog.tuning.evaluation import Rate, Scorecard
from handoff_watchdog.tuning.rehearsal import Rehearsal
from handoff_watchdog.tuning.samples import Sample
from handoff_watchdog.tuning.teaching import Teacher, by_edge


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.learning", description=__doc__)
    parser.add_argument("file", type=Path, help="labelled cases, each with a `phase`")
    rows = [row for _, row in json_lines(parser.parse_args().file)]
    history = [Sample("", Case(**{**row, "ok": None})) for row in rows if row["phase"] == "history"]
    live = [Sample("", Case(**row)) for row in rows if row["phase"] == "live"]
    with scratch_folder():
        gate = Watchdog(log_dir=None)._find_gate()
        lessons = [
            Teacher(Rehearsal(gate, remembers=True), edge, traffic).teach()
            for edge, traffic in by_edge(history).items()
        ]
        learned = Snapshot(profiles={x.edge: x.profile for x in lessons if x.profile})
        print("| | Caught | False halts | Graded | Mean ms |\n|---|---|---|---|---|")
        for name, snapshot, trusts in (
            ("Before `learn`", Snapshot(), False),
            ("After", learned, False),
            ("After, with `trust_profile`", learned, True),
        ):
            evaluation, graded, started = Scorecard(), Rate(), time.perf_counter()
            for sample in live:
                result = Rehearsal(gate).judge(sample, snapshot, trust_profile=trusts)
                evaluation.add("", sample.case, result.verdict)
                graded.add(result.grading.unadapted is not None)
            mean = (time.perf_counter() - started) * 1000 / len(live)
            score = evaluation.overall
            print(f"| {name} | {score.caught} | {score.false_halts} | {graded} | {mean:.1f} |")


if __name__ == "__main__":
    main()
