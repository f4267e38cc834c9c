"""What each built-in check does on labelled cases, so that evidence decides what may halt."""

from collections import Counter
from dataclasses import asdict, dataclass
from typing import Any

from handoff_watchdog.checks.examine import CHECKS
from handoff_watchdog.gate.ruling import Ruling


@dataclass
class CheckTally:
    """Counts of cases. Where a check gives both, it counts as a proof."""

    proof_on_good: int = 0
    proof_on_bad: int = 0
    sign_on_good: int = 0
    sign_on_bad: int = 0
    only_catch: int = 0
    """Rejected bad cases on which no other check gave evidence of the same weight."""


class ByCheck:
    """Counts the good and bad cases on which each built-in check fired."""

    def __init__(self) -> None:
        self._counts = {check.id: Counter[str]() for check in CHECKS}

    def add(self, is_good: bool, ruling: Ruling) -> None:
        handoff, label = ruling.inspection.handoff, "good" if is_good else "bad"
        evidence = [e for e in handoff.evidence if e.check and e.code] if handoff else []
        proofs = {item.check for item in evidence if item.weight == "proof"}
        signs = {item.check for item in evidence} - proofs
        for weight, ids in (("proof", proofs), ("sign", signs)):
            for id in ids:
                self._counts[id][f"{weight}_on_{label}"] += 1
        is_caught = not is_good and ruling.rejected_by in ("checks", "grader")
        if is_caught and len(decisive := proofs or signs) == 1:
            self._counts[decisive.pop()]["only_catch"] += 1

    def as_json(self) -> dict[str, Any]:
        return {id: asdict(CheckTally(**counts)) for id, counts in self._counts.items()}
