"""Audit one run: play it back, word what was found, and name a suspect."""

from collections.abc import Iterator, Mapping
from contextvars import Context
from dataclasses import replace
from functools import cached_property

from handoff_watchdog.audit.playback import Playback
from handoff_watchdog.audit.run_audit import Audit, AuditFinding
from handoff_watchdog.blame.attribution import blame_trace
from handoff_watchdog.blame.result import Blame
from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.core.verdict import Finding
from handoff_watchdog.gate.chain import Gate
from handoff_watchdog.gate.edge import Edge
from handoff_watchdog.gate.once import DUPLICATE
from handoff_watchdog.gate.ruling import Ruling
from handoff_watchdog.payload.limits import LimitError
from handoff_watchdog.payload.redaction import Redactor, redacted
from handoff_watchdog.trace.events import Call, Event, Result, Said
from handoff_watchdog.trace.exports.recorded_run import RecordedRun

UNCHECKED = "unchecked"
_LONGEST_MESSAGE = 2000


class AuditedRun:
    """A run with its trace and its `audit`. Raises a usage error if it cannot be judged."""

    def __init__(self, gate: Gate, run: RecordedRun) -> None:
        if isinstance(run.messages, str | bytes | Mapping) or not hasattr(run.messages, "__len__"):
            raise WatchdogUsageError(
                'A run is a list of messages, such as [{"role": "user", "content": "..."}].'
            )
        self._gate, self._run = gate, run
        try:
            self.trace = run.trace()
            playback = Playback(gate, run, self.trace)
        except LimitError as error:
            raise WatchdogUsageError(f"The run is past a limit: {error}.") from None
        if not any(isinstance(e, Call) or _is_an_agents(e) for e in self.trace.events):
            raise WatchdogUsageError("There is nothing to check: no agent calls a tool or replies.")
        self.findings_of: dict[Event, list[AuditFinding]] = {}
        # In a context of its own, so that it is no part of a live run that is open around it.
        Context().run(self._play, playback)
        found = (finding for listed in self.findings_of.values() for finding in listed)
        findings = tuple(sorted(found, key=lambda finding: finding.step))
        self._halts = [(finding.step, finding.message) for finding in findings if finding.halts]
        suspect = self.blame().ranking[0] if self._halts else None
        if suspect:
            # Other evidence quotes the run in pieces, where redaction would not know a secret.
            evidence = tuple(words for step, words in self._halts if step == suspect.step)
            suspect = replace(suspect, agent=self.redactor.text(suspect.agent), evidence=evidence)
        id = redacted(run.id)
        self.audit = Audit(id, len(run.messages), findings, suspect)

    def blame(self, task: str = "") -> Blame:
        """Rank the steps, as if the run had failed."""
        return blame_trace(self.trace, len(self._run.messages), self._halts, task or self._run.task)

    @cached_property
    def redactor(self) -> Redactor:
        """A redactor for the whole run, since a value may turn out to be a secret only later."""
        names = {"reply", *(call.tool for call in self.trace.calls if call.tool)}
        paths = {path for name in names for path in self._gate.policy(Edge(name, {})).redact}
        data = [content_of(event) for event in self.trace.events]
        return Redactor(data, sorted(paths), frozenset(), ())

    def _play(self, playback: Playback) -> None:
        for event, ruling in playback.rulings():
            for finding in _findings(event, ruling):
                self.findings_of.setdefault(event, []).append(self._redacted(finding))

    def _redacted(self, finding: AuditFinding) -> AuditFinding:
        message = self.redactor.quoted(finding.message, _LONGEST_MESSAGE)
        return replace(
            finding, message=message, tool=finding.tool and self.redactor.text(finding.tool)
        )


def content_of(event: Event) -> object:
    """What an event holds: its words, its arguments or its result."""
    match event:
        case Said(text=held) | Result(content=held) | Call(arguments=held):
            return held
    return event.what


def _is_an_agents(event: Event) -> bool:
    return isinstance(event, Said) and event.speaker == "agent"


def _findings(event: Event, ruling: Ruling) -> Iterator[AuditFinding]:
    verdict, kind = ruling.verdict, ruling.inspection.kind
    tool = None if isinstance(event, Said) else verdict.edge
    if verdict.outcome == "unchecked":
        yield AuditFinding(event.step, tool, kind, UNCHECKED, ruling.halts, verdict.reason)
    observed = " [it would halt, but its edge only observes]" if verdict.mode == "observe" else ""
    for finding in verdict.findings:
        message = _worded(finding) + observed
        yield AuditFinding(event.step, tool, kind, finding.code, ruling.halts, message)
    for finding in verdict.warnings:
        yield AuditFinding(event.step, tool, kind, finding.code, False, _worded(finding))


def _worded(finding: Finding) -> str:
    if finding.code == DUPLICATE:
        # The gate's own words give the time and the id of a claim, which were the audit's.
        return "this action has already been called in this run, and once= forbids a repeat"
    text = str(finding).removeprefix(finding.code)
    return text.removeprefix(" at $:").strip()
