"""A run as steps of `{"agent", "content"}`, as simple logs and the Who&When files hold it.

A line `name(arguments)` is a tool's call, and its result is the step of the agent `tool:<name>`.
"""

import ast
import datetime
import itertools
import re
from collections.abc import Sequence
from typing import Any

from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.core.patterns import regex
from handoff_watchdog.payload.json_text import as_text
from handoff_watchdog.payload.view import decoded
from handoff_watchdog.trace.scribe import SPEAKERS, Message

_CALL = regex(r"(?m)^([\w.:/-]{1,100})\((\{\s*[\"}])?")
# As in "Orchestrator (thought)".
_QUALIFIER = regex(r" \([^()]{0,200}\)$")
_TOOL = "tool:"
_LONGEST_PYTHON = 100_000


def is_a_step(entry: Any) -> bool:
    """Whether it names its speaker in a way that no provider's format does."""
    if not isinstance(entry, dict) or "content" not in entry or "tool_calls" in entry:
        return False
    role = str(entry.get("role") or "").lower()
    is_a_name = role not in (*SPEAKERS, "tool", "function") and "type" not in entry
    return bool(entry.get("agent") or (is_a_name and (role or entry.get("name"))))


def as_chat(entries: Sequence[Any]) -> list[Any]:
    """Each step as one chat message, in the order of their times. Other entries are kept."""
    if not any(map(is_a_step, entries)):
        return list(entries)
    times = [_time(entry) if isinstance(entry, dict) else None for entry in entries]
    # A step with no time stays behind the one before it.
    latest = min((time for time in times if time is not None), default=0.0)
    keys = [latest := (latest if time is None else time) for time in times]
    ordered = [entries[index] for index in sorted(range(len(entries)), key=keys.__getitem__)]
    names = [_speaker(entry) if is_a_step(entry) else "" for entry in ordered]
    messages = []
    for index, (entry, name) in enumerate(zip(ordered, names, strict=True)):
        later = (names[at] for at in range(index + 1, len(names)))
        answers = itertools.takewhile(lambda other: other.startswith(_TOOL), later)
        if name.startswith(_TOOL) or (name and entry.get("role", name) in ("tool", "function")):
            tool = name.removeprefix(_TOOL) if name != "tool" else ""
            messages.append({"role": "tool", "name": tool, "content": entry["content"]})
        else:
            messages.append(_message(name, entry["content"], set(answers)) if name else entry)
    return messages


def _speaker(entry: Message) -> str:
    return str(entry.get("agent") or entry.get("name") or _QUALIFIER.sub("", str(entry["role"])))


def _message(name: str, content: Any, answers: set[str]) -> Message:
    text = "" if content is None else as_text(content)
    # Code in a message has such lines too, so a call needs a result or arguments in JSON.
    starts = [m for m in _CALL.finditer(text) if m[2] or _TOOL + m[1] in answers]
    words, calls = [text[: starts[0].start()] if starts else text], []
    for start, end in zip(starts, [*(m.start() for m in starts[1:]), len(text)], strict=False):
        arguments, _, rest = text[start.end(1) + 1 : end].rpartition(")")
        calls.append({"name": start[1], "arguments": _arguments(arguments or rest)})
        words.append(rest if arguments else "")
    role = name.lower() if name.lower() in SPEAKERS else "assistant"
    return {"role": role, "name": name, "content": "".join(words).strip(), "tool_calls": calls}


def _arguments(text: str) -> Any:
    """JSON, or Python's keywords. Anything else is one argument."""
    if isinstance(data := decoded(text), dict):
        return data
    try:
        call = ast.parse(f"f({text[:_LONGEST_PYTHON]})", mode="eval").body
        if isinstance(call, ast.Call) and not call.args:
            return {str(word.arg): ast.literal_eval(word.value) for word in call.keywords}
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        pass
    return {"input": data}


def _time(entry: Message) -> float | None:
    time = entry.get("time", entry.get("timestamp"))
    if time is None or re.fullmatch(r"\d{1,20}(?:\.\d{1,20})?", str(time)):
        return None if time is None else float(time)
    try:
        is_clock = re.match(r"\d\d:\d\d", str(time))
        moment = datetime.datetime.fromisoformat(f"2000-01-01T{time}" if is_clock else str(time))
    except ValueError:
        raise WatchdogUsageError(
            f"{time!r} is not a time. Write it like 2026-03-01T14:30:00Z, or as seconds."
        ) from None
    return moment.replace(tzinfo=moment.tzinfo or datetime.UTC).timestamp()
