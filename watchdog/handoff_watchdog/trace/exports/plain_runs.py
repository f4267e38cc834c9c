"""A run as one JSON value: a list of messages, or an object that holds one."""

from typing import Any

from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.payload.json_text import as_text
from handoff_watchdog.trace.exports.agent_steps import is_a_step
from handoff_watchdog.trace.exports.recorded_run import RecordedRun

# Ours, and those of Gemini, an ADK session, the Responses API, Who&When and simple logs.
_LISTS = ("messages", "contents", "events", "input", "history", "steps")
_INSTRUCTIONS = ("system", "instructions", "system_instruction", "systemInstruction")
_MESSAGE_KEYS = {"role", "parts", "author", "lc"}


def is_a_message(entry: Any) -> bool:
    if not isinstance(entry, dict):
        return False
    is_an_item = "type" in entry and bool({"content", "data", "call_id"} & entry.keys())
    return is_an_item or is_a_step(entry) or bool(_MESSAGE_KEYS & entry.keys())


def is_a_run(entry: Any) -> bool:
    if isinstance(entry, dict):
        return "messages" in entry or any(is_a_run(entry.get(key)) for key in _LISTS)
    return isinstance(entry, list) and any(map(is_a_message, entry[:3]))


def run_in(entry: Any) -> RecordedRun:
    if isinstance(entry, list):
        return RecordedRun(entry)
    messages = entry.get("messages", next(filter(is_a_run, map(entry.get, _LISTS)), None))
    if not isinstance(messages, list):
        raise WatchdogUsageError('"messages" must be a list of messages.')
    id, actions = entry.get("id"), entry.get("actions")
    if not (
        actions is None or (isinstance(actions, list) and all(type(a) is str for a in actions))
    ):
        raise WatchdogUsageError('"actions" must be a list of the names of tools, or null.')
    instructions = next((as_text(entry[key]) for key in _INSTRUCTIONS if entry.get(key)), "")
    tools = entry.get("tools") or entry.get("toolConfig")
    task = as_text(entry.get("question") or entry.get("task") or "")
    name = "" if id is None else str(id)
    return RecordedRun(messages, name, tools, actions, instructions, task=task)
