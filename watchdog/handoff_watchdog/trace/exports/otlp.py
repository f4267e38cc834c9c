"""OpenTelemetry's spans as OTLP JSON, with the attributes of GenAI, OpenInference or ADK."""

import base64
from collections.abc import Iterator
from typing import Any

from handoff_watchdog.trace.exports import genai, openinference
from handoff_watchdog.trace.exports.span import Span

# Tempo has its own name for the list.
_BATCHES = ("resourceSpans", "batches")
_FAILED = (2, "2", "STATUS_CODE_ERROR")


def is_a_batch(entry: Any) -> bool:
    return isinstance(entry, dict) and any(isinstance(entry.get(key), list) for key in _BATCHES)


def spans_in(entry: dict[str, Any]) -> Iterator[Span]:
    for batch in next(entry[key] for key in _BATCHES if key in entry):
        for scope in batch.get("scopeSpans") or batch.get("instrumentationLibrarySpans") or ():
            yield from map(_span, scope.get("spans") or ())


def _span(raw: dict[str, Any]) -> Span:
    start = int(raw.get("startTimeUnixNano") or 0)
    span = Span(_hex(raw["traceId"]), raw["spanId"], raw.get("parentSpanId"), start)
    attributes, status = _object(raw.get("attributes")), raw.get("status") or {}
    span.name = raw.get("name") or ""
    if status.get("code") in _FAILED or attributes.get("error.type"):
        span.error = status.get("message") or attributes.get("error.type") or "The tool failed."
    (openinference if openinference.KIND in attributes else genai).describe(span, attributes)
    return span


def _hex(id: str) -> str:
    """Protobuf's own writer gives base64, but people look a trace up by its hex."""
    return base64.b64decode(id).hex() if id.endswith("==") else id


def _object(pairs: Any) -> dict[str, Any]:
    return {pair["key"]: _value(pair.get("value") or {}) for pair in pairs or ()}


def _value(boxed: dict[str, Any]) -> Any:
    kind, value = next(iter(boxed.items()), ("", None))
    if kind == "arrayValue":
        return [_value(item) for item in (value or {}).get("values", ())]
    if kind == "kvlistValue":
        return _object((value or {}).get("values"))
    return int(value or 0) if kind == "intValue" else value
