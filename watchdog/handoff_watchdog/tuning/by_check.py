"""What each built-in check does on labelled cases, so that evidence decides what may halt."""

from typing import Any

from handoff_watchdog.checks.examine import CHECKS
from handoff_watchdog.gate.ruling import Ruling

_COUNTS = ("proof_on_good", "proof_on_bad", "sign_on_good", "sign_on_bad", "only_catch")


class ByCheck:
    """Counts the good and bad cases on which each built-in check fired.

    A check that gives both a proof and a sign counts as a proof. `only_catch` counts the rejected
    bad cases on which no other check gave evidence of the same weight.
    """

    def __init__(self) -> None:
        self._counts = {check.id: dict.fromkeys(_COUNTS, 0) for check in CHECKS}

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
        return self._counts
