"""The last step: a ruling as lines of the log."""

import datetime
from typing import Any, Literal

from handoff_watchdog.core.verdict import Finding
from handoff_watchdog.gate.findings import reason_from
from handoff_watchdog.gate.inspection import Inspection
from handoff_watchdog.gate.ruling import Ruling
from handoff_watchdog.log.record import Record
from handoff_watchdog.payload.json_text import as_text
from handoff_watchdog.payload.view import decoded
from handoff_watchdog.payload.withheld import words_in
from handoff_watchdog.text.failure import did_fail
from handoff_watchdog.trace.events import Call, Event, Outcome, Result, Said, Unseen

Fault = Literal["rejected", "is_error", "unseen"]

_LONGEST_PURPOSE = 300


def lines_for(ruling: Ruling, with_conversation: bool = True) -> list[Record]:
    """What to write now. A run holds payloads back until one of its steps fails."""
    found, record = ruling.inspection, _record(ruling, with_conversation)
    run = found.terms.run
    if run is None:
        return [record]
    task = None if found.terms.policy.record == "none" else found.redactor.text(run.task)
    run.memory.note_secrets(found.redactor.secrets)
    counts = ruling.halts or not found.offer.awaits_result
    if counts:
        is_unseen = found.data is None and bool(found.problem)
        is_stopped = ruling.halts and (ruling.is_rejection or found.kind == "call")
        remember(found, "rejected" if is_stopped else "unseen" if is_unseen else None)
    return run.add(record, found.handoff, found.offer.edge.agent, task, counts)


def remember(found: Inspection, fault: Fault | None) -> None:
    """Add a step to the conversation of its run."""
    run, kind = found.terms.run, found.kind
    if run is None:
        return
    edge, plain = found.offer.edge, (found.offer.request.data, found.data)
    id = found.offer.admission.id_in_a_run(edge.function or edge.name, plain[kind == "call"] or {})
    events = redacted = _events(found, fault, id, *plain)
    if found.redacted != plain:
        redacted = _events(found, fault, id, *found.redacted)
    is_a_look_up = kind not in ("call", "reply") and not found.offer.has_run
    run.memory.note_secrets(found.redactor.secrets)
    is_recorded = found.terms.policy.record != "none"
    if not is_recorded or redacted is not events:
        run.memory.withheld.note(list(plain), list(found.redacted) if is_recorded else "")
    run.memory.add(events, redacted if is_recorded else None, is_a_look_up)
    if found.copier.secrets and not fault:
        # A `SecretStr` is in no plain copy, but a later call may pass its value on.
        run.memory.add([Said("system", "\n".join(found.copier.secrets))], None)


def _events(found: Inspection, fault: Fault | None, id: str, asked: Any, made: Any) -> list[Event]:
    offer, kind = found.offer, found.kind
    if kind == "reply":
        return [] if fault else [Said("agent", as_text(made), agent=offer.edge.agent)]
    purpose = found.redactor.text(offer.stated_purpose[:_LONGEST_PURPOSE])
    arguments = (made if kind == "call" else asked) or {}
    edge = offer.edge
    call = Call(edge.name, arguments, 0, id, edge.agent, purpose, edge.function)
    if fault == "is_error":
        return [call, Result(call, "Error: it raised.", flag=Outcome.FAILED)]
    if fault == "rejected" and offer.has_run and did_fail(made):
        # The action ran, but must not bear out a later claim that it worked.
        return [call, Result(call, "Error: it reported a failure.", flag=Outcome.FAILED)]
    if fault == "rejected":
        return [call, Result(call, None, flag=Outcome.REJECTED, did_run=offer.has_run)]
    if fault == "unseen":
        return [call, Unseen("a result that could not be read")]
    if kind == "call":
        return [call]
    return [call, Result(call, decoded(made), flag=Outcome.FAILED if found.has_failed else None)]


def _record(ruling: Ruling, with_conversation: bool) -> Record:
    verdict, found, grading = ruling.verdict, ruling.inspection, ruling.grading
    policy, request = ruling.policy, found.offer.request
    recording = policy.record
    if isinstance(recording, float):
        is_routine = int(verdict.id, 16) < recording * 16 ** len(verdict.id)
    else:
        is_routine = recording == "all" or (recording == "auto" and verdict.mode == "observe")
    record = Record.model_construct(
        id=verdict.id,
        time=datetime.datetime.now(datetime.UTC),
        edge=verdict.edge,
        kind=None if found.kind == "result" else found.kind,
        outcome=verdict.outcome,
        mode=verdict.mode,
        halted=ruling.halts,
        confidence=round(verdict.confidence, 6),
        floor=policy.floor,
        reason=verdict.reason,
        findings=verdict.findings,
        warnings=verdict.warnings,
        rejected_by=ruling.rejected_by,
        review=ruling.answer,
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
        record.request, record.payload = found.redacted
        record.sources = clean.data(request.sources)
        if with_conversation and (is_routine or verdict.outcome != "pass"):
            _add_context(record, found)
    if recording != "none" and (record.findings or record.warnings):
        _withhold(record, found)
    return record


def _withhold(record: Record, found: Inspection) -> None:
    """The caller may hear what an earlier step did not record, but the log may not."""
    for withheld in filter(None, found.withheld):
        own, told = words_in(list(found.redacted)), reason_from(record.findings)
        record.findings = withheld.without(record.findings, own)
        record.warnings = withheld.without(record.warnings, own)
        record.reason = record.reason.replace(told.rstrip("."), reason_from(record.findings))


def _add_context(record: Record, found: Inspection) -> None:
    """What a replay needs to judge a call or a reply again."""
    record.is_look_up = found.offer.is_look_up
    record.parameters = found.redactor.data(found.parameters and dict(found.parameters))
    if found.conversation and found.kind != "observation":
        found.conversation.log_in(record, found.redactor, found.terms.policy_of)
