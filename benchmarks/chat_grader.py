"""How well a SmolLM2 model alone tells good handoffs from bad.

python -m benchmarks.chat_grader [MODEL [QUANTISATION [PAIRS]]]
"""

import statistics
import sys
import time

import numpy as np

from benchmarks.chat_model import chat_gguf
from benchmarks.held_out import held_out_handoffs
from handoff_watchdog.config.settings import Policy
from handoff_watchdog.graders import GraderError, LocalChatGrader
from handoff_watchdog.tuning.adaptation import auroc


def main(
    model: str = "HuggingFaceTB/SmolLM2-135M-Instruct",
    quantisation: str = "Q8_0",
    pairs: str = "40",
) -> None:
    grader = LocalChatGrader(chat_gguf(model, quantisation), threads=1)
    cases = held_out_handoffs(int(pairs))
    confidences, seconds, unanswered = [], [], 0
    for handoff, _ in cases:
        started = time.perf_counter()
        try:
            confidences.append(grader.grade(handoff).confidence)
        except GraderError:
            # The gate halts such a handoff as unchecked.
            confidences.append(0.0)
            unanswered += 1
        seconds.append(time.perf_counter() - started)
    scores, is_good = np.array(confidences), np.array([ok for _, ok in cases])
    is_halted = scores < Policy.floor
    print(f"{grader.name}: AUROC {auroc(scores, is_good):.2f}, {unanswered} unanswered")
    print(f"caught {is_halted[~is_good].sum()} of {(~is_good).sum()} bad handoffs")
    print(f"halted {is_halted[is_good].sum()} of {is_good.sum()} good handoffs")
    print(f"median {statistics.median(seconds):.2f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
