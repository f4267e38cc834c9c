"""Which verdicts would change under other settings."""

import re
from dataclasses import dataclass
from typing import Any

from handoff_watchdog.config.configuration import Snapshot
from handoff_watchdog.core.verdict import Finding, Outcome
from handoff_watchdog.tuning.rehearsal import Rehearsal
from handoff_watchdog.tuning.samples import Sample


@dataclass(frozen=True)
class ChangedVerdict:
    """A verdict that would be another."""

    id: str
    edge: str
    before: Outcome
    after: Outcome
    reason: str
    label: bool | None

    @property
    def is_against_its_label(self) -> bool:
        return self.label is not None and self.label != (self.after == "pass")


def replayed(
    rehearsal: Rehearsal, sample: Sample, snapshot: Snapshot | None = None, **settings: Any
) -> ChangedVerdict | None:
    """A case has no recorded verdict, so it is compared with the settings now in force."""
    record = sample.record
    if not sample.is_replayable or (record and record.outcome == "unchecked"):
        return None
    before = record.outcome if record else rehearsal.judge(sample).verdict.outcome
    verdict = verdict_under(rehearsal, sample, snapshot, **settings)
    if verdict is None or verdict[0] == before:
        return None
    return ChangedVerdict(sample.id, sample.edge, before, *verdict, sample.case.ok)


def verdict_under(
    rehearsal: Rehearsal, sample: Sample, snapshot: Snapshot | None, **settings: Any
) -> tuple[Outcome, str] | None:
    """The outcome and its reason. None if a record that kept no payload does not tell."""
    record = sample.record
    if record is None or sample.has_data:
        verdict = rehearsal.judge(sample, snapshot, False, **settings).verdict
        return verdict.outcome, verdict.reason
    policy = rehearsal.policy(sample, snapshot)
    if record.rejected_by == "checks":
        is_silenced = all(_is_among(policy.ignore, finding) for finding in record.findings)
        return ("pass", "its findings are silenced") if is_silenced else None
    if not record.grader or (record.outcome != "pass" and record.confidence >= record.floor):
        return None
    if policy.floor_fitted_for not in (None, record.grader) and "floor" not in settings:
        return None
    floor = settings.get("floor", policy.floor)
    reason = f"confidence {record.confidence:.2f}, floor {floor:g}"
    return "reject" if record.confidence < floor else "pass", reason


def _is_among(silences: tuple[str, ...], finding: Finding) -> bool:
    path = re.sub(r"\[\d+\]", "[*]", finding.path)
    return not {finding.code, path, f"{finding.code}:{path}"}.isdisjoint(silences)
