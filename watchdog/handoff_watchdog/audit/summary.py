"""The totals of an audit, with its findings grouped by their cause."""

from dataclasses import dataclass, field

from handoff_watchdog.audit.many_runs import PlacedAudit
from handoff_watchdog.audit.run_audit import AuditFinding
from handoff_watchdog.core.text import counted

_MOST_EXAMPLES = 5


@dataclass
class Cause:
    """The findings of one code on one kind of step. Each example is from another run."""

    code: str
    kind: str
    halts: bool
    runs: int = 0
    findings: int = 0
    examples: list[tuple[PlacedAudit, AuditFinding]] = field(default_factory=list)

    @property
    def steps(self) -> str:
        """What it was found in."""
        return {"call": "calls", "reply": "replies"}.get(self.kind, "results")


@dataclass
class AuditSummary:
    runs: int = 0
    steps: int = 0
    halted: int = 0
    damaged: int = 0
    _causes: dict[tuple[str, str, bool], Cause] = field(default_factory=dict)

    def add(self, run: PlacedAudit) -> None:
        self.runs += 1
        self.steps += run.audit.steps
        self.halted += run.audit.halts
        seen = set()
        for finding in run.audit.findings:
            key = finding.code, finding.kind, finding.halts
            cause = self._causes.setdefault(key, Cause(*key))
            cause.findings += 1
            if key not in seen:
                seen.add(key)
                cause.runs += 1
                cause.examples += [(run, finding)] if cause.runs <= _MOST_EXAMPLES else []

    @property
    def causes(self) -> list[Cause]:
        """Those that halt come first, and among them those of the most runs."""
        return sorted(self._causes.values(), key=lambda cause: (not cause.halts, -cause.runs))

    @property
    def headline(self) -> str:
        if not self.runs:
            return "No run could be audited."
        share = f"{self.halted / self.runs:.1%}".replace(".0%", "%")
        return f"{self.halted:,} of {counted(self.runs, 'run')} would halt ({share})."

    @property
    def extent(self) -> str:
        left_out = f" {self.damaged:,} could not be read or checked." if self.damaged else ""
        return f"Audited {counted(self.steps, 'step')} in {counted(self.runs, 'run')}.{left_out}"
