"""How well a chat model alone tells good handoffs from bad, and what each answer costs."""

import argparse
import json
import time
from pathlib import Path
from random import Random
from statistics import median

import numpy as np

from benchmarks.chat_model import chat_gguf
from benchmarks.held_out import held_out_handoffs
from handoff_watchdog import Handoff
from handoff_watchdog.checks.examine import examine
from handoff_watchdog.config.settings import Policy
from handoff_watchdog.core.files import json_lines
from handoff_watchdog.graders import GraderError, LocalChatGrader
from handoff_watchdog.tuning.adaptation import auroc

_PARTS = ("edge", "purpose", "request", "payload", "sources")
_LONGEST_CASE = 2500


def short_rows(path: Path, most: int, family: str | None) -> list[dict]:
    """A seeded sample of the short cases of a file: good and bad in turn, up to `most` of each."""
    rows = [row for _, row in json_lines(path) if family in (None, row.get("family"))]
    rows = [r for r in rows if len(json.dumps([r.get(part) for part in _PARTS])) <= _LONGEST_CASE]
    Random(0).shuffle(rows)
    good, bad = ([row for row in rows if row["ok"] is side][:most] for side in (True, False))
    return [row for pair in zip(good, bad, strict=False) for row in pair]


def as_case(row: dict) -> tuple[Handoff, bool]:
    return examine(Handoff(**{part: row.get(part) for part in _PARTS})), row["ok"]


def answer(grader: LocalChatGrader, handoff: Handoff) -> tuple[float, float]:
    """The confidence, and the seconds of CPU that it took."""
    started = time.process_time()
    try:
        confidence = grader.grade(handoff).confidence
    except GraderError:
        # The gate halts such a handoff as unchecked.
        confidence = 0.0
    return confidence, time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.chat_grader", description=__doc__)
    parser.add_argument("model", nargs="?", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("quantisation", nargs="?", default="Q8_0")
    parser.add_argument("pairs", nargs="?", type=int, default=40)
    parser.add_argument("--cases", type=Path, help="labelled cases, in place of the written pairs")
    parser.add_argument("--family", help="only the cases of this family")
    options = parser.parse_args()
    grader = LocalChatGrader(chat_gguf(options.model, options.quantisation), threads=1)
    if options.cases:
        cases = [as_case(row) for row in short_rows(options.cases, options.pairs, options.family)]
    else:
        cases = held_out_handoffs(options.pairs)
    scores, seconds = np.array([answer(grader, handoff) for handoff, _ in cases]).T
    is_good, is_halted = np.array([ok for _, ok in cases]), scores < Policy.floor
    print(f"{grader.name}: AUROC {auroc(scores, is_good):.2f}, {sum(scores == 0)} unanswered")
    print(f"caught {is_halted[~is_good].sum()} of {(~is_good).sum()} bad handoffs")
    print(f"halted {is_halted[is_good].sum()} of {is_good.sum()} good handoffs")
    print(f"median {median(seconds):.1f} s of CPU")


if __name__ == "__main__":
    main()
