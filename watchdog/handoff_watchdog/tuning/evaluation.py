"""Catch rate and false halts on labelled cases."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from handoff_watchdog.config.settings import tuned_name
from handoff_watchdog.core.odds import upper_bound
from handoff_watchdog.core.verdict import Verdict
from handoff_watchdog.tuning.cases import Case

_RISK_EACH_SIDE = 0.025


@dataclass
class Rate:
    """How often something happened, out of how many cases."""

    count: int = 0
    of: int = 0

    def add(self, happened: bool) -> None:
        self.count += happened
        self.of += 1

    @property
    def rate(self) -> float | None:
        return self.count / self.of if self.of else None

    @property
    def interval(self) -> tuple[float, float]:
        """Exact, at 95%."""
        if not self.of:
            return 0.0, 1.0
        low = 1 - upper_bound(self.of - self.count, self.of, _RISK_EACH_SIDE)
        return max(low, 0.0), upper_bound(self.count, self.of, _RISK_EACH_SIDE)

    def as_json(self) -> dict[str, Any]:
        return {**vars(self), "rate": self.rate, "interval": [round(x, 4) for x in self.interval]}

    def __str__(self) -> str:
        return f"{self.count}/{self.of} ({self.count / self.of:.1%})" if self.of else "no cases"


@dataclass
class Score:
    """The bad cases that were caught, and the good ones that were halted."""

    caught: Rate = field(default_factory=Rate)
    false_halts: Rate = field(default_factory=Rate)

    def add(self, is_good: bool, verdict: Verdict) -> None:
        # An unchecked case is held against the gate either way.
        if is_good:
            self.false_halts.add(verdict.outcome != "pass")
        else:
            self.caught.add(verdict.outcome == "reject")

    @property
    def mistakes(self) -> int:
        return self.caught.of - self.caught.count + self.false_halts.count

    def as_json(self) -> dict[str, Any]:
        return {"caught": self.caught.as_json(), "false_halts": self.false_halts.as_json()}


class Scorecard:
    """The scores of `eval`: overall, by edge and by kind of fault."""

    def __init__(self) -> None:
        self.overall = Score()
        self.by_edge: dict[str, Score] = defaultdict(Score)
        self.by_kind: dict[str, Rate] = defaultdict(Rate)
        self.unchecked = 0
        self.mistakes: list[dict[str, Any]] = []

    def add(self, name: str, case: Case, verdict: Verdict) -> None:
        is_good = bool(case.ok)
        self.overall.add(is_good, verdict)
        self.by_edge[tuned_name(case.edge, case.kind)].add(is_good, verdict)
        self.unchecked += verdict.outcome == "unchecked"
        if not is_good:
            self.by_kind[case.fault or "unnamed"].add(verdict.outcome == "reject")
        if verdict.outcome != ("pass" if is_good else "reject"):
            self.mistakes.append(
                {"case": name, "edge": case.edge, "ok": is_good, "reason": verdict.reason}
            )

    def as_json(self) -> dict[str, Any]:
        return {
            **self.overall.as_json(),
            "unchecked": self.unchecked,
            "by_kind": {kind: rate.as_json() for kind, rate in sorted(self.by_kind.items())},
            "by_edge": {edge: score.as_json() for edge, score in sorted(self.by_edge.items())},
            "mistakes": self.mistakes,
        }
