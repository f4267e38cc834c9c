"""The last step: a ruling as lines of the log."""

import datetime

from handoff_watchdog.core.verdict import Finding
from handoff_watchdog.gate.findings import reason_from
from handoff_watchdog.gate.ruling import Ruling
from handoff_watchdog.log.record import Record


def lines_for(ruling: Ruling) -> list[Record]:
    """What to write now. A run holds payloads back until one of its steps fails."""
    found, record = ruling.inspection, _record(ruling)
    run = found.terms.run
    if run is None:
        return [record]
    task = None if found.terms.policy.record == "none" else found.redactor.text(run.task)
    return run.add(record, found.handoff, found.offer.edge.agent, task)


def _record(ruling: Ruling) -> Record:
    verdict, found, grading = ruling.verdict, ruling.inspection, ruling.grading
    policy, request = found.terms.policy, found.offer.request
    recording = policy.record
    if isinstance(recording, float):
        is_routine = int(verdict.id, 16) < recording * 16 ** len(verdict.id)
    else:
        is_routine = recording == "all" or (recording == "auto" and verdict.mode == "observe")
    record = Record.model_construct(
        id=verdict.id,
        time=datetime.datetime.now(datetime.UTC),
        edge=verdict.edge,
        outcome=verdict.outcome,
        mode=verdict.mode,
        halted=ruling.halts,
        confidence=round(verdict.confidence, 6),
        floor=policy.floor,
        reason=verdict.reason,
        findings=verdict.findings,
        warnings=verdict.warnings,
        rejected_by=ruling.rejected_by,
        in_code=found.offer.edge.settings.model_dump(exclude_none=True) or None,
        grader=grading.grader,
        escalated=grading.grade.escalated if grading.grade else None,
        graded_in_part=verdict.graded_in_part,
        duration_ms=round(verdict.duration_ms, 2),
    )
    if recording == "none":
        # A message may quote the payload too, if a user's check or a grader wrote it.
        record.findings = tuple(Finding(f.code, f.path, "") for f in verdict.findings)
        record.warnings = tuple(Finding(f.code, f.path, "") for f in verdict.warnings)
        record.reason = reason_from(record.findings) or verdict.reason.partition(":")[0]
    elif is_routine or found.terms.run or verdict.outcome != "pass":
        clean = found.redactor
        record.kept = "routinely" if is_routine else "for cause"
        record.purpose = clean.text(found.offer.stated_purpose)
        record.request, record.sources = clean.data(request.data), clean.data(request.sources)
        record.payload = clean.data(found.data)
    return record
