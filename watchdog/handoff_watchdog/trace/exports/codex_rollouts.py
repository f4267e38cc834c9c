"""Codex's rollouts: items of the Responses API, among lines that repeat them for the screen."""

from collections.abc import Iterable, Iterator
from typing import Any

from handoff_watchdog.trace.exports.recorded_run import RecordedRun

_KINDS = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
# Codex sends these as the user's messages, but no person wrote them.
_NOT_TYPED = (
    "<environment_context>",
    "<user_instructions>",
    "<turn_aborted>",
    "<subagent_notification>",
    "<skill>",
    "# AGENTS.md instructions",
)


def is_a_line(entry: Any) -> bool:
    is_of_a_kind = isinstance(entry, dict) and entry.get("type") in _KINDS
    return is_of_a_kind and isinstance(entry.get("payload"), dict)


def runs_in(entries: Iterable[Any]) -> Iterator[RecordedRun]:
    messages: list[Any] = []
    session: dict[str, Any] = {}
    for line in filter(is_a_line, entries):
        item = line["payload"]
        if line["type"] == "session_meta":
            session = session or item
        elif line["type"] == "compacted":
            messages.append({"role": "system", "content": item.get("message")})
        elif line["type"] == "response_item" and item.get("type") != "ghost_snapshot":
            # With an id, an item of a new kind counts as unseen, and not as damage.
            messages.append(
                {"id": "", **item, **({"role": "system"} if _is_inserted(item) else {})}
            )
    yield RecordedRun(messages, str(session.get("id") or ""), instructions=session.get("cwd") or "")


def _is_inserted(item: dict[str, Any]) -> bool:
    content = item.get("content") if item.get("role") == "user" else None
    texts = [part.get("text") for part in content] if isinstance(content, list) else [content]
    return all(str(text).lstrip().startswith(_NOT_TYPED) for text in texts)
