"""The handoffs that are labelled bad. No tuning may pass one that halts today."""

from collections.abc import Iterable, Sequence
from typing import Any

from handoff_watchdog.config.configuration import Snapshot
from handoff_watchdog.tuning.rehearsal import Rehearsal
from handoff_watchdog.tuning.replay import verdict_under
from handoff_watchdog.tuning.samples import Sample


class KnownFaults:
    """They are judged as `replay` judges them, so that the commands agree."""

    def __init__(self, rehearsal: Rehearsal, samples: Iterable[Sample]) -> None:
        self._rehearsal = rehearsal
        bad = (sample for sample in samples if sample.case.ok is False and sample.is_replayable)
        self._today = {sample: self._halts(sample, rehearsal.snapshot) for sample in bad}

    def passed_by(self, snapshot: Snapshot, **settings: Any) -> list[Sample]:
        """Those that halt today, and would pass under other settings."""
        return [
            sample
            for sample, today in self._today.items()
            if today
            and (settings or self._differs(sample, snapshot))
            and today - self._halts(sample, snapshot, **settings)
        ]

    def _differs(self, sample: Sample, snapshot: Snapshot) -> bool:
        now, then = (
            (self._rehearsal.policy(sample, each), each.profiles.get(sample.edge))
            for each in (self._rehearsal.snapshot, snapshot)
        )
        return now != then

    def _halts(self, sample: Sample, snapshot: Snapshot, **settings: Any) -> set[str]:
        """How it is known to halt: "replayed", by its "recorded" score, both or neither."""
        record, policy = sample.record, self._rehearsal.policy(sample, snapshot)
        if record and "floor" not in policy.origins:
            # A floor that was given to `Watchdog()` shows only in the record.
            settings = {"floor": record.floor, **settings}
        verdict = verdict_under(self._rehearsal, sample, snapshot, **settings)
        outcome = verdict[0] if verdict else record and record.outcome
        ways = {"replayed"} if outcome == "reject" else set()
        if record and record.grader and not self._rehearsal.stands_in_for(record.grader):
            # A grader that was given in code cannot be asked again, but its score still counts.
            floor = settings.get("floor", policy.for_grader(record.grader).floor)
            ways |= {"recorded"} if record.confidence < floor else set()
        return ways


def refusal(change: str, faults: Sequence[Sample]) -> str:
    """Say why a change was refused, and name every fault that it would pass."""
    return (
        f"Refused {change}: it would pass what is labelled bad and halts today: "
        f"{', '.join(fault.id for fault in faults)}. If that label is wrong, change it. "
        "If not, write a check that tells good from bad."
    )
