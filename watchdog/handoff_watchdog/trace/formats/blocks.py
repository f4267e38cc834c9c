"""Content blocks that only show something: text, JSON, documents and media."""

from collections.abc import Iterator
from typing import Any

from handoff_watchdog.payload.view import decoded
from handoff_watchdog.trace.scribe import Scribe

# Thinking is not shown to the user, and the rest is the provider's own bookkeeping.
_SILENT = frozenset(
    ("thinking", "redacted_thinking", "reasoning", "reasoningContent", "reasoning_content")
) | {"cachePoint", "cache-point", "tool_reference"}
_HOLDERS = ("text", "json", "refusal", "content", "source", "document", "guardContent")
_TEXT_TYPES = ("text", "input_text", "output_text", "text-plain", "content", "json")


def kind_of(block: dict[str, Any]) -> str:
    """Bedrock's blocks have no type, only one key that names them."""
    return str(block.get("type") or block.get("kind") or next(iter(block), ""))


def shown_by(block: Any, scribe: Scribe) -> Iterator[Any]:
    """The texts and data in a block. What cannot be read is noted as missed."""
    if isinstance(block, list):
        for inner in block:
            yield from shown_by(inner, scribe)
    elif not isinstance(block, dict):
        yield block
    elif (kind := kind_of(block)) in _SILENT:
        return
    elif block.get("json") is not None:
        yield block["json"]
    elif kind in _TEXT_TYPES and block.get("data") is not None:
        yield block["data"]
    elif holder := next((key for key in _HOLDERS if block.get(key) is not None), None):
        yield from (block[key] for key in ("title", "context") if block.get(key))
        if holder == "content" and isinstance(block.get("source"), str):
            yield block["source"]
        yield from shown_by(block[holder], scribe)
    else:
        scribe.miss(kind)


def result_in(content: Any, scribe: Scribe) -> Any:
    """A tool's result, which may be a list of blocks or a list of its own."""
    if not (isinstance(content, list) and any(map(_is_a_block, content))):
        return content
    if not all(isinstance(item, str) or _is_a_block(item) for item in content):
        return content
    parts = list(shown_by(content, scribe))
    if all(isinstance(part, str) for part in parts):
        return "\n".join(parts) if parts else None
    return parts[0] if len(parts) == 1 else [decoded(part) for part in parts]


def _is_a_block(item: Any) -> bool:
    if not isinstance(item, dict):
        return False
    if "type" not in item:
        return len(item) == 1 and kind_of(item) in ("text", "json", "image", "document", "video")
    kind = kind_of(item).removeprefix("input_").removeprefix("output_")
    if kind in ("text", "json"):
        return kind in item or "data" in item
    holds_media = {"source", "data", "base64", "image_url", "file_data", "file_id"} & item.keys()
    is_media = kind in ("image", "image_url", "audio", "file", "document", "search_result")
    return is_media and bool(holds_media)
