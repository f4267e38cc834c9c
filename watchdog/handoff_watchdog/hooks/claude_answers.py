"""The answer to an event of Claude Code, whatever goes wrong on the way to it."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from handoff_watchdog.config.settings import SETTINGS_FILE
from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.core.tags import Tag
from handoff_watchdog.core.text import printable
from handoff_watchdog.gate.findings import BROKEN_RULE
from handoff_watchdog.gate.ruling import Ruling
from handoff_watchdog.hooks.claude_event import AFTER_A_TOOL, AT_A_STOP, BEFORE_A_TOOL, ClaudeEvent
from handoff_watchdog.hooks.claude_guard import ClaudeGuard
from handoff_watchdog.hooks.transcript_file import folder_at_the_start
from handoff_watchdog.payload.redaction import redacted
from handoff_watchdog.rules.cel_runtime import base_folder

Answer = dict[str, Any]
"""It is empty for a pass. An "allow" would skip the person's own permission prompt."""


def answer(event: ClaudeEvent, project: str, defaults: Mapping[str, Any]) -> Answer:
    """Never raises. `project` is the folder in which the session began, or "" if unknown."""
    is_sent_back = event.name in AT_A_STOP and event.fields.get("stop_hook_active")
    if is_sent_back or event.name not in (BEFORE_A_TOOL, *AFTER_A_TOOL, *AT_A_STOP):
        return {}
    try:
        folder = _folder_of_the_settings(event, project)
        base_folder.set(str(folder))
        guard = ClaudeGuard(event, folder, defaults)
        if guard.policy.mode == "off":
            return {}
        if event.name == BEFORE_A_TOOL:
            return _to_a_call(guard)
        if event.name in AT_A_STOP:
            return _to_a_report(guard)
        guard.keep_result()
        return {}
    except Exception as error:
        if event.name != BEFORE_A_TOOL:
            return notice(f"This step was not checked. {_cause(error)}")
        reason = f"The rules cannot be evaluated, so no tool may run. {_cause(error)}"
        return _decision("deny", f"{reason} Tell the user.") | notice(reason)


def notice(message: str) -> Answer:
    """It is shown to the person, and stops nothing."""
    return {"systemMessage": _signed(message)}


def _folder_of_the_settings(event: ClaudeEvent, project: str) -> Path:
    """The nearest folder with settings at or above the project, wherever the agent is now."""
    guesses = (folder_at_the_start(event.transcript), event.text("cwd"), ".")
    starts = [Path(name).absolute() for name in ([project] if project else guesses) if name]
    above = (folder for start in starts for folder in (start, *start.parents))
    found = (folder for folder in above if os.path.lexists(folder / SETTINGS_FILE))
    return next(found, None) or next(filter(os.path.isdir, starts), starts[0])


def _to_a_call(guard: ClaudeGuard) -> Answer:
    try:
        ruling = guard.judge_call()
        shown = _of_gaps(ruling)
    except Exception as error:
        ruling = guard.judge_call_alone()
        shown = notice(f"The call was judged without the transcript. {_cause(error)}")
    guard.record(ruling)
    if not _stops(ruling):
        return shown
    found = ruling.inspection
    only_asks = not found.is_denied and {proof.code for proof in found.proofs} == {BROKEN_RULE}
    return _decision("ask" if only_asks else "deny", _reason(ruling)) | shown


def _to_a_report(guard: ClaudeGuard) -> Answer:
    if not (ruling := guard.judge_report()):
        return {}
    guard.record(ruling)
    if not (ruling.halts and ruling.is_rejection):
        return _of_gaps(ruling)
    advice = "Your report does not match what happened. Finish the work, or correct the report."
    return {"decision": "block", "reason": _signed(f"{advice} {_reason(ruling)}")}


def _stops(ruling: Ruling) -> bool:
    """A check that fails stops the agent only if `on_unchecked` was set to say so."""
    return ruling.halts and (ruling.is_rejection or "on_unchecked" in ruling.policy.origins)


def _of_gaps(ruling: Ruling) -> Answer:
    if ruling.verdict.outcome == "unchecked":
        return notice(f"This step could not be checked: {ruling.verdict.reason}")
    if ruling.policy.once and ruling.inspection.kind == "call":
        return notice("The setting once has no effect in a hook. Write a rule that counts calls.")
    return {}


def _reason(ruling: Ruling) -> str:
    """The reason, with a tag by which later events know that this call never ran."""
    return f"{ruling.verdict.reason} {Tag(ruling.verdict.id)}"


def _decision(decision: str, reason: str) -> Answer:
    specific = {"permissionDecision": decision, "permissionDecisionReason": _signed(reason)}
    return {"hookSpecificOutput": {"hookEventName": BEFORE_A_TOOL, **specific}}


def _signed(message: str) -> str:
    return f"handoff-watchdog: {printable(message)}"


def _cause(error: Exception) -> str:
    """Only known errors are quoted, since the text of another may hold a secret."""
    if isinstance(error, WatchdogUsageError | OSError):
        return f"{str(redacted(str(error))).rstrip('.')}."
    return f"The hook failed with {type(error).__name__}."
