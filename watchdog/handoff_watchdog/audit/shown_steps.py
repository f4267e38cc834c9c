"""A run's timeline as a page may show it: shortened, and without its secrets."""

from dataclasses import dataclass

from handoff_watchdog.audit.auditing import AuditedRun, content_of
from handoff_watchdog.audit.run_audit import AuditFinding
from handoff_watchdog.core.text import clip
from handoff_watchdog.payload.json_text import as_text
from handoff_watchdog.trace.events import Call, Event, Result, Said

_LONGEST, _LONGEST_WITH_A_FINDING = 500, 4000


@dataclass(frozen=True)
class ShownStep:
    """One event, with the findings that are of it."""

    step: int
    title: str
    text: str
    findings: tuple[AuditFinding, ...]


def shown_steps(run: AuditedRun) -> tuple[ShownStep, ...]:
    shown = []
    for event in run.trace.events:
        findings = tuple(run.findings_of.get(event, ()))
        # It is shortened last, since half of a secret would not be recognised.
        text = as_text(run.redactor.data(content_of(event)))
        text = clip(text, _LONGEST_WITH_A_FINDING if findings else _LONGEST)
        shown.append(ShownStep(event.step, run.redactor.text(_title(event)), text, findings))
    return tuple(shown)


def _title(event: Event) -> str:
    match event:
        case Said(speaker=speaker, agent=agent):
            return agent or ("assistant" if speaker == "agent" else speaker)
        case Call(tool=tool):
            return f"call of {tool or 'a tool'}"
        case Result(call=call):
            return f"result of {call.tool or 'a tool'}"
    return "not recorded"
