"""What an edge's recorded traffic shows, and how much of it can be believed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from handoff_watchdog.config.profile import Profile
from handoff_watchdog.config.profile_rules import AnyRule, Subject, verdict_of
from handoff_watchdog.config.settings import Policy
from handoff_watchdog.core.text import counted
from handoff_watchdog.gate.ruling import Ruling
from handoff_watchdog.tuning.floors import MOST_HALTS_TO_TRUST, low_outliers
from handoff_watchdog.tuning.mining import SHARE_OF_BAD, Witness
from handoff_watchdog.tuning.samples import Sample

_LABEL_THEM = (
    "If they are faults, as in an outage, leave them out with --since or --until. "
    "If they are good, label one good and learn again."
)


@dataclass(frozen=True, eq=False)
class JudgedSample:
    """A sample as it is judged with no learned rule or head."""

    sample: Sample
    ruling: Ruling
    subject: Subject

    @property
    def confidence(self) -> float | None:
        grade = self.ruling.grading.unadapted
        return grade.confidence if grade else None


class PastTraffic:
    """Sorts observations into ordinary ones and suspect ones, such as those of an outage."""

    def __init__(self, observations: Sequence[JudgedSample], earlier: Profile | None) -> None:
        self.observations = observations
        unlabelled = [seen for seen in observations if not seen.sample.case.ok]
        self._defended = _rules_under_threat(observations, earlier)
        self._halting = {seen for seen in unlabelled if seen.ruling.is_rejection}
        self._breaking = {seen for _, breakers in self._defended for seen in breakers}
        self.is_trusted = len(self._halting) <= MOST_HALTS_TO_TRUST * len(observations)
        left_out = self._breaking | (set() if self.is_trusted else self._halting)
        self.ordinary = [seen for seen in observations if seen not in left_out]

    @property
    def doubts(self) -> list[str]:
        """What was left out, and what to do about it."""
        total, notes = len(self.observations), []
        if not self.is_trusted:
            codes = Counter(seen.ruling.verdict.findings[0].code for seen in self._halting)
            notes.append(
                f"This history cannot be trusted: {len(self._halting):,} of {total:,} handoffs "
                f"would halt, most often with {codes.most_common(1)[0][0]}. Nothing was learned "
                f"from those, and the floor was not lowered. {_LABEL_THEM}"
            )
        if self._breaking - self._halting:
            rule, _ = max(self._defended, key=lambda pair: len(pair[1]))
            notes.append(
                f"Nothing was learned from {counted(len(self._breaking), 'handoff')} that the "
                f"present profile halts, as by its rule that {rule.sentence()}. {_LABEL_THEM}"
            )
        return notes

    def witnesses(self) -> list[Witness]:
        """The ordinary observations, each marked with how far a rule may trust it."""
        scores = [seen.confidence for seen in self.ordinary if seen.confidence is not None]
        cut = low_outliers(scores) if scores else 0.0
        return [
            Witness(
                seen.subject,
                is_suspect=not seen.sample.case.ok
                and (
                    bool(seen.ruling.inspection.proofs)
                    or (seen.confidence is not None and seen.confidence < cut)
                    or (seen.ruling.is_rejection and seen.ruling.verdict.confidence < Policy.floor)
                ),
                is_vouched_for=bool(seen.sample.case.ok),
            )
            for seen in self.ordinary
        ]


def _rules_under_threat(
    observations: Sequence[JudgedSample], earlier: Profile | None
) -> list[tuple[AnyRule, list[JudgedSample]]]:
    """Rules that halt today, and that so many unlabelled handoffs break that they would be lost."""
    threatened = []
    for rule in earlier.rules_in_force if earlier else ():
        breakers = [s for s in observations if rule.halts and verdict_of(rule, s.subject)[1]]
        is_vouched_for = any(seen.sample.case.ok for seen in breakers)
        if len(breakers) > SHARE_OF_BAD * len(observations) and not is_vouched_for:
            threatened.append((rule, breakers))
    return threatened
