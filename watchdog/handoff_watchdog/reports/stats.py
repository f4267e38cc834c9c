"""Figures for each edge, gathered in memory that does not grow with the log."""

import datetime
import math
import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from handoff_watchdog.config.settings import tuned_name
from handoff_watchdog.core.odds import binomial_cdf
from handoff_watchdog.core.verdict import Finding
from handoff_watchdog.log.record import Record

BINS = 20
_RECENT = 100
_LATENCY_STEP = math.log(1.03)
_MOST_REASONS = 500
_CHANCE_OF_A_FALSE_WARNING = 0.001


@dataclass
class Tally:
    """Counts and latencies of a set of records."""

    volume: int = 0
    halted: int = 0
    would_have_halted: int = 0
    unchecked: int = 0
    warned: int = 0
    """Passed, with warnings."""
    approved: int = 0
    refused: int = 0
    missed: int = 0
    latencies: Counter[int] = field(default_factory=Counter)

    def add(self, record: Record) -> None:
        self.volume += 1
        self.halted += record.halted
        self.would_have_halted += record.outcome == "reject" and not (
            record.halted or record.review
        )
        self.warned += record.outcome == "pass" and bool(record.warnings)
        self.approved += record.review == "approved"
        self.refused += record.review == "refused"
        self.missed += record.missed or 0
        self.unchecked += record.outcome == "unchecked"
        self.latencies[round(math.log(max(record.duration_ms, 0.01)) / _LATENCY_STEP)] += 1

    @property
    def share_halted(self) -> float:
        """The share that halted, or would have if the edge did not only observe."""
        return (self.halted + self.would_have_halted) / self.volume

    def merge(self, other: "Tally") -> None:
        for name, value in vars(other).items():
            setattr(self, name, getattr(self, name) + value)

    def latency(self, quantile: float) -> float:
        """In milliseconds, to within 2%."""
        remaining = quantile * self.volume
        for step, count in sorted(self.latencies.items()):
            if (remaining := remaining - count) <= 0:
                return round(math.exp(step * _LATENCY_STEP), 2)
        return 0.0


@dataclass
class EdgeStats:
    """All that `stats` and the report show of one edge."""

    total: Tally = field(default_factory=Tally)
    hours: dict[datetime.datetime, Tally] = field(default_factory=lambda: defaultdict(Tally))
    reasons: Counter[str] = field(default_factory=Counter)
    doubts: Counter[str] = field(default_factory=Counter)
    confidences: list[int] = field(default_factory=lambda: [0] * BINS)
    floor: float = 0.0
    stopped: int = 0
    escalations: Counter[bool] = field(default_factory=Counter)
    recent: deque[bool] = field(default_factory=lambda: deque(maxlen=_RECENT))

    def add(self, record: Record, by_hour: bool) -> None:
        self.total.add(record)
        if by_hour:
            self.hours[record.time.replace(minute=0, second=0, microsecond=0)].add(record)
        self.floor = record.floor
        self.stopped += record.outcome != "pass"
        self.recent.append(record.outcome != "pass")
        if record.escalated is not None:
            self.escalations[record.escalated] += 1
        if record.grader:
            self.confidences[min(int(record.confidence * BINS), BINS - 1)] += 1
        self.reasons = _with_first(record.findings, self.reasons)
        self.doubts = _with_first(record.warnings, self.doubts)

    @property
    def notes(self) -> list[str]:
        notes = [f"Warned of {what} ({count:,})" for what, count in self.doubts.most_common(3)]
        if self.total.approved or self.total.refused:
            notes.append(
                f"On review, {self.total.approved:,} approved and {self.total.refused:,} refused."
            )
        return notes

    @property
    def warning(self) -> str | None:
        """Set when the latest handoffs fail far more often than those before them."""
        for size in (min(_RECENT, self.total.volume // 2), 20):
            earlier = self.total.volume - size
            if size < 10 or earlier < 20:
                continue
            now = sum(list(self.recent)[-size:])
            usual = (self.stopped - now + 1) / (earlier + 2)
            is_unlikely = 1 - binomial_cdf(now - 1, size, usual) < _CHANCE_OF_A_FALSE_WARNING
            if now >= 5 and now / size >= 2 * usual and is_unlikely:
                before = (self.stopped - now) / earlier
                return (
                    f"The rate jumped: {now} of the last {size} did not pass, against "
                    f"{before:.1%} before."
                )
        return None

    def as_json(self) -> dict[str, Any]:
        counts = {name: value for name, value in vars(self.total).items() if name != "latencies"}
        return {
            **counts,
            "p50_ms": self.total.latency(0.5),
            "p95_ms": self.total.latency(0.95),
            "share_escalated": (
                self.escalations[True] / self.escalations.total() if self.escalations else None
            ),
            "top_reasons": dict(self.reasons.most_common(3)),
            "top_warnings": dict(self.doubts.most_common(3)),
            "warning": self.warning,
        }


def _with_first(findings: Sequence[Finding], counts: Counter[str]) -> Counter[str]:
    for finding in findings[:1]:
        rows_as_one = re.sub(r"\[\d+\]", "[*]", finding.path)
        counts[f"{finding.code} at {rows_as_one}"] += 1
    is_full = len(counts) > _MOST_REASONS
    return Counter(dict(counts.most_common(_MOST_REASONS // 2))) if is_full else counts


def fate(record: Record) -> str:
    """The outcome, and what became of the handoff if that does not follow from it."""
    if record.review:
        return f"{record.outcome} ({record.review} on review)"
    is_let_through = record.outcome != "pass" and not record.halted
    return f"{record.outcome} (let through)" if is_let_through else record.outcome


def gather_stats(records: Iterable[Record], by_hour: bool = False) -> dict[str, EdgeStats]:
    """An edge's calls are counted apart from its results, as `EDGE:call`."""
    edges: dict[str, EdgeStats] = defaultdict(EdgeStats)
    for record in records:
        edges[tuned_name(record.edge, record.kind)].add(record, by_hour)
    return dict(sorted(edges.items()))
