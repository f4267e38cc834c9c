"""Pydantic AI's requests and responses, as objects or as their JSON."""

from typing import Any

from handoff_watchdog.trace.events import Outcome, Speaker
from handoff_watchdog.trace.formats.blocks import shown_by
from handoff_watchdog.trace.scribe import Message, Scribe, failed_if

_SPEAKERS: dict[str, Speaker] = {"system-prompt": "system", "user-prompt": "user", "text": "agent"}
_MEDIA = ("binary", "image-url", "audio-url", "video-url", "document-url", "uploaded-file")


def read(message: Message, scribe: Scribe) -> bool:
    if message.get("kind") not in ("request", "response") or "parts" not in message:
        return False
    scribe.instruct(message.get("instructions"))
    for part in message["parts"]:
        _read_part(part, scribe)
    return True


def _read_part(part: Message, scribe: Scribe) -> None:
    kind, content = str(part.get("part_kind")), part.get("content")
    id, tool = part.get("tool_call_id"), part.get("tool_name")
    if kind in _SPEAKERS:
        for words in shown_by(content, scribe):
            scribe.say(_SPEAKERS[kind], words)
    elif kind.endswith("tool-call"):
        scribe.call(tool, part.get("args"), id)
    elif kind.endswith("tool-return"):
        flag = failed_if(part.get("outcome") not in (None, "success"))
        scribe.answer(_without_media(content, scribe), id, tool, flag)
    elif kind == "retry-prompt" and tool:
        scribe.answer(content, id, tool, Outcome.FAILED)
    elif kind.startswith("retry-"):
        # The framework asks for another try. These are not the user's words.
        scribe.say("watchdog", content)
    elif kind != "thinking":
        scribe.miss(kind)


def _without_media(content: Any, scribe: Scribe) -> Any:
    items = content if isinstance(content, list) else [content]
    kept = [item for item in items if not (isinstance(item, dict) and item.get("kind") in _MEDIA)]
    if len(kept) == len(items):
        return content
    scribe.miss("media")
    return kept or None
