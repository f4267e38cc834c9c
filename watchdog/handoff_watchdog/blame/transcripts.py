"""Read conversations: Who&When files, OpenAI-style messages, and lines of agent and content."""

import datetime
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from handoff_watchdog.blame.result import Role, Step
from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.core.files import json_lines, read_text
from handoff_watchdog.core.patterns import regex

_ROLES: dict[str, Role] = {
    "user": "user",
    "human": "user",
    "system": "user",
    "developer": "user",
    "tool": "tool",
    "function": "tool",
    "function_call_output": "tool",
}
_SPEAKERS = ("agent", "name", "role", "type")
_QUALIFIER = regex(r" \([^()]{0,200}\)$")


class Transcript(NamedTuple):
    steps: list[Step]
    task: str


def read_transcript(path: Path) -> Transcript:
    """Every entry of the file is one step. Of an outer object, only task and messages are read."""
    text = read_text(path)
    if not text.strip():
        raise WatchdogUsageError(f"{path} is empty.")
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        if not _is_json(text.lstrip().partition("\n")[0]):
            line, cause = getattr(error, "lineno", 1), getattr(error, "msg", "nested too deeply")
            raise WatchdogUsageError(f"{path}, line {line}: not JSON ({cause}).") from None
        lines = list(json_lines(path))
        return as_transcript([entry for _, entry in lines], [f"{path}, line {n}" for n, _ in lines])
    task = ""
    if isinstance(data, dict):
        task = _text(data.get("question") or data.get("task"))
        data = data.get("history", data.get("messages", [data]))
    if not isinstance(data, list) or not data:
        raise WatchdogUsageError(f"{path} holds no messages. It needs a list of them.")
    transcript = as_transcript(data, [f"{path}, message {index}" for index in range(len(data))])
    return transcript._replace(task=task or transcript.task)


def as_transcript(messages: Sequence[Any], places: Sequence[str]) -> Transcript:
    """`places` says where each message stands, for an error."""
    tools: dict[str, str] = {}
    steps = [_step(message, place, tools) for message, place in zip(messages, places, strict=True)]
    times = [_time(message, place) for message, place in zip(messages, places, strict=True)]
    if known := [time for time in times if time is not None]:
        # A message with no time stays behind the one before it.
        latest = min(known)
        keys = [latest := (latest if time is None else time) for time in times]
        steps = [steps[index] for index in sorted(range(len(steps)), key=keys.__getitem__)]
    asked = (step.content for step in steps if step.agent.lower() in ("user", "human"))
    return Transcript(steps, next(asked, ""))


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _step(message: Any, place: str, tools: dict[str, str]) -> Step:
    has_speaker = isinstance(message, Mapping) and any(message.get(key) for key in _SPEAKERS)
    if not has_speaker or not ({"content", "role", "type"} & message.keys()):
        raise WatchdogUsageError(
            f'{place}: a message needs "content", and an "agent", "name" or "role". '
            'Write it like {"agent": "planner", "content": "..."}.'
        )
    kind = str(message.get("role") or message.get("type") or "").lower()
    calls = message.get("tool_calls") or message.get("function_call") or []
    calls = [message] if kind == "function_call" else calls if isinstance(calls, list) else [calls]
    parts = [_text(message.get("content") or message.get("output") or message.get("refusal"))]
    for call in (call for call in calls if isinstance(call, Mapping)):
        function = call["function"] if isinstance(call.get("function"), Mapping) else call
        name = tools[str(call.get("call_id") or call.get("id"))] = str(function.get("name"))
        parts.append(f"{name}({_text(function.get('arguments') or function.get('args'))})")
    named = message.get("agent") or (None if kind == "function_call" else message.get("name"))
    answered = tools.get(str(message.get("tool_call_id") or message.get("call_id") or ""))
    unnamed = "assistant" if kind in ("function_call", "reasoning") else message.get("role") or kind
    agent = str(named or answered or _QUALIFIER.sub("", str(unnamed)))
    # Group chats file other agents' messages under the role `user`, with their names.
    role = _ROLES.get(agent.lower()) or ("tool" if _ROLES.get(kind) == "tool" else "agent")
    return Step(agent, "\n".join(part for part in parts if part), role)


def _text(content: Any) -> str:
    if isinstance(content, list) and all(isinstance(p, dict) and "type" in p for p in content):
        return "\n".join(str(part.get("text") or f"[{part['type']}]") for part in content)
    if content is None or isinstance(content, str):
        return content or ""
    return json.dumps(content, ensure_ascii=False)


def _time(message: Mapping[str, Any], place: str) -> float | None:
    time = message.get("time", message.get("timestamp"))
    if time is None or isinstance(time, int | float):
        return time
    try:
        if re.fullmatch(r"\d{1,20}(?:\.\d{1,9})?", str(time)):
            return float(time)
        is_clock = re.match(r"\d\d:\d\d", str(time))
        moment = datetime.datetime.fromisoformat(f"2000-01-01T{time}" if is_clock else str(time))
    except ValueError:
        raise WatchdogUsageError(
            f"{place}: {time!r} is not a time. Write it like 2026-03-01T14:30:00Z, or as seconds."
        ) from None
    return moment.replace(tzinfo=moment.tzinfo or datetime.UTC).timestamp()
