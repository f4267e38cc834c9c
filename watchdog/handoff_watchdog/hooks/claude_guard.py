"""Judge the call or the report of one event of Claude Code."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from handoff_watchdog.config.settings import edge_settings
from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.gate.chain import Gate, GateOptions
from handoff_watchdog.gate.edge import Edge
from handoff_watchdog.gate.findings import BROKEN_RULE
from handoff_watchdog.gate.offer import Offer, Request
from handoff_watchdog.gate.pace import BLOCKING, finish
from handoff_watchdog.gate.recording import lines_for
from handoff_watchdog.gate.ruling import Ruling
from handoff_watchdog.hooks.claude_event import ClaudeEvent
from handoff_watchdog.hooks.claude_history import ClaudeHistory
from handoff_watchdog.hooks.late_results import LateResults
from handoff_watchdog.payload.redaction import Redactor
from handoff_watchdog.payload.view import decoded
from handoff_watchdog.provenance.loops import LOOP
from handoff_watchdog.rules.breaches import needs_a_history
from handoff_watchdog.trace.chat_messages import as_messages
from handoff_watchdog.trace.events import Call, Event, Said
from handoff_watchdog.trace.formats.blocks import result_in
from handoff_watchdog.trace.scribe import Scribe
from handoff_watchdog.trace.trace import Trace
from handoff_watchdog.watchdog import usual_place

_PATHS = ("file_path", "notebook_path", "path")
_CALLS_AT_ONCE = 10


class ClaudeGuard:
    """Judges one event, with no grader so as to be quick. Raises if the settings do not load."""

    def __init__(self, event: ClaudeEvent, project: Path, defaults: Mapping[str, Any]) -> None:
        settings, log_dir = usual_place("CONFIG", project), usual_place("LOG_DIR", project)
        is_named = os.environ.get("HANDOFF_WATCHDOG_CONFIG") or os.path.lexists(settings)
        if is_named and not settings.is_file():
            raise WatchdogUsageError(f"There is no settings file at {settings}.")
        profiles, in_code = usual_place("PROFILES", project), edge_settings(defaults, "The hook")
        self._gate = Gate(GateOptions(None, settings, log_dir, profiles, True, (), in_code))
        self._event, self._late = event, LateResults(log_dir, event)
        self._history = ClaudeHistory(event, self._late)
        self._snapshot = self._gate.configuration.current()
        self._project, self._edge = project, Edge(event.tool or "reply", {})
        self.policy = self._gate.policy(self._edge, "call" if event.tool else "reply")

    def judge_call(self) -> Ruling:
        """Older steps are read only when a rule or a doubt needs them."""
        event, history = self._event, self._history
        if needs_a_history(self.policy.rules, Call(event.tool, event.arguments), self._for_rules):
            history.wait_for(event.call_id)
            return self._judge_call(history.whole())
        recent = history.recent()
        ruling = self._judge_call(recent)
        is_quoted = ruling.verdict.outcome != "pass" or self._records_passes
        if recent is not None and (is_quoted or self._is_in_doubt(ruling)):
            ruling = self._judge_call([*history.mentions_of(event.arguments), *recent])
        is_partial = event.agent or history.file.start_of_end
        if is_partial and self._is_in_doubt(ruling):
            return self._judge_call(history.whole() or recent)
        return ruling

    def judge_call_alone(self) -> Ruling:
        """Judge without the history, which cannot be read. A rule that needs it is then broken."""
        return self._judge_call(None)

    def judge_report(self) -> Ruling | None:
        """None if there is no report, or too little is known to contradict it."""
        event, history = self._event, self._history
        report = event.text("last_assistant_message")
        history.wait_for(report.strip()[-200:])
        events = (history.own() if event.agent else history.whole()) or []
        spoken = [e for e in events if not (isinstance(e, Said) and e.speaker == "system")]
        if spoken and isinstance(last := spoken[-1], Said) and last.speaker == "agent":
            report = report or last.text
            events = [e for e in events if e is not last or last.text.strip() != report.strip()]
        trace = Trace(events)
        is_behind = not all(map(trace.result_of, trace.calls[-_CALLS_AT_ONCE:]))
        if is_behind or history.file.is_cut_in_a_step or not (events and report.strip()):
            return None
        offer = Offer(self._edge, report, Request(), None, kind="reply", conversation=events)
        # Sending a repeated message back would only make the agent say it again.
        return self._rehearse(offer, [LOOP])

    def keep_result(self) -> None:
        """Keep a result that the transcript lacks, for the next event."""
        event, history = self._event, self._history
        if not event.call_id or history.file.has_answered(event.call_id):
            return
        has_failed = event.name == "PostToolUseFailure"
        response = event.fields.get("error" if has_failed else "tool_response")
        told = [{}, None] if self.policy.record == "none" else [event.arguments, _as_told(response)]
        known = as_messages([*history.mentions_of(told), *(history.recent() or ())])
        redactor = Redactor([*known, *told], self.policy.redact, frozenset(), ())
        arguments, result = map(redactor.data, told)
        call = {"id": event.call_id, "tool": event.tool, "arguments": arguments}
        self._late.keep({**call, "result": result, "has_failed": has_failed})

    def record(self, ruling: Ruling) -> None:
        """The log gets no copy of the conversation, which holds the project's files."""
        lines = lines_for(ruling, with_conversation=False)
        self._gate.outlets.write(lines, self._snapshot.file.log)

    @property
    def _records_passes(self) -> bool:
        record = self.policy.record
        return self.policy.mode == "observe" if record == "auto" else record != "rejections"

    def _is_in_doubt(self, ruling: Ruling) -> bool:
        """Whether older steps could change the verdict. A wrong path to a file fails aloud."""
        verdict = ruling.verdict
        if ruling.inspection.is_denied or any(f.code == LOOP for f in verdict.findings):
            return False
        is_traced = any(finding.code != BROKEN_RULE for finding in verdict.findings)
        lacks_an_origin = any(warning.code == "unsupported_claim" for warning in verdict.warnings)
        return is_traced or (lacks_an_origin and not self._event.is_of_a_built_in_tool)

    @property
    def _for_rules(self) -> dict[str, Any]:
        """The arguments with full paths, since the agent may have left the project's folder."""
        event, folder = self._event, self._event.text("cwd")
        if not event.is_of_a_built_in_tool or Path(folder) == self._project:
            return event.arguments
        paths = {n: v for n, v in event.arguments.items() if n in _PATHS and isinstance(v, str)}
        return event.arguments | {
            name: os.path.join(folder, os.path.expanduser(path)) for name, path in paths.items()
        }

    def _judge_call(self, events: list[Event] | None) -> Ruling:
        event = self._event
        if events is not None and event.call_id:
            trace = Trace(events)
            if not any(c.id == event.call_id and not trace.result_of(c) for c in trace.calls):
                # Without it, an equal call that is still running would be taken for this one.
                events = [*events, Call(event.tool, event.arguments, len(events), event.call_id)]
        offer = Offer(self._edge, event.arguments, Request(), None, kind="call")
        offer.conversation, offer.call_id = events, event.call_id or None
        offer.admission.arguments = self._for_rules
        given = event.arguments.items() if event.is_of_a_built_in_tool else ()
        return self._rehearse(
            offer, [f"$.{name}" for name, value in given if _is_free(name, value)]
        )

    def _rehearse(self, offer: Offer, ignore: list[str]) -> Ruling:
        """A rehearsal leaves no record, so a call can be judged again with more of its history."""
        policy = replace(self.policy, ignore=(*self.policy.ignore, *ignore))
        return finish(self._gate.chain(offer, BLOCKING, (self._snapshot, policy)))


def _is_free(name: str, value: Any) -> bool:
    """A built-in tool takes code, patterns and plans, in which anything may stand.

    So may a path, if its folder is really there.
    """
    if name in _PATHS:
        return os.path.isdir(os.path.dirname(str(value)))
    return name != "command" and name.isidentifier()


def _as_told(response: Any) -> Any:
    """About what the model reads of a tool's response."""
    if isinstance(response, dict) and "stdout" in response:
        return "\n".join(filter(None, (response["stdout"], response.get("stderr"))))
    return decoded(result_in(response, Scribe(Trace())))
