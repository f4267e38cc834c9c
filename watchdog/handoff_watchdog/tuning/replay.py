"""Which verdicts would change under other settings."""

from dataclasses import dataclass
from typing import Any

from handoff_watchdog.config.configuration import Snapshot
from handoff_watchdog.core.verdict import Outcome
from handoff_watchdog.tuning.rehearsal import Rehearsal
from handoff_watchdog.tuning.samples import Sample


@dataclass(frozen=True)
class Change:
    id: str
    edge: str
    before: Outcome
    after: Outcome
    reason: str
    label: bool | None


def replayed(
    rehearsal: Rehearsal, sample: Sample, snapshot: Snapshot | None = None, **settings: Any
) -> Change | None:
    """A case has no recorded verdict, so it is compared with the settings now in force."""
    record = sample.record
    if not sample.is_replayable or (record and record.outcome == "unchecked"):
        return None
    before = record.outcome if record else rehearsal.judge(sample).verdict.outcome
    if sample.has_data:
        verdict = rehearsal.judge(sample, snapshot, False, **settings).verdict
        after, reason = verdict.outcome, verdict.reason
    elif (
        record and record.grader and (record.outcome == "pass" or record.confidence < record.floor)
    ):
        policy = rehearsal.policy(sample, snapshot)
        if policy.floor_fitted_for not in (None, record.grader) and "floor" not in settings:
            return None
        floor = settings.get("floor", policy.floor)
        after = "reject" if record.confidence < floor else "pass"
        reason = f"confidence {record.confidence:.2f}, floor {floor:g}"
    else:
        return None
    if after == before:
        return None
    return Change(sample.id, sample.edge, before, after, reason, sample.case.ok)
