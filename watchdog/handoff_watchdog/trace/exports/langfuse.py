"""Langfuse's observations, from its API in camel case or its exports in snake case."""

from collections.abc import Iterator
from typing import Any

from pydantic.alias_generators import to_snake

from handoff_watchdog.payload.view import decoded
from handoff_watchdog.trace.exports.span import Span, SpanKind, seconds

_KINDS: dict[str, SpanKind] = {"GENERATION": "model", "TOOL": "tool"}


def is_an_export(entry: Any) -> bool:
    """One observation, or a trace with all of its own."""
    if not isinstance(entry, dict):
        return False
    is_one = {"type", "traceId", "startTime"} <= entry.keys()
    return is_one or {"type", "trace_id", "start_time"} <= entry.keys() or "observations" in entry


def spans_in(entry: dict[str, Any]) -> Iterator[Span]:
    if "observations" not in entry:
        yield _span({to_snake(key): value for key, value in entry.items()})
        return
    trace = entry.get("trace", entry)
    given = decoded(trace.get("input")), decoded(trace.get("output"))
    yield Span(trace["id"], f"trace {trace['id']}", None, 0, "other", "", *given)
    # A list of traces gives only the ids of their observations.
    for inner in (inner for inner in entry["observations"] if isinstance(inner, dict)):
        yield from spans_in({"traceId": trace["id"], **inner})


def _span(seen: dict[str, Any]) -> Span:
    start, kind = seconds(seen["start_time"]), _KINDS.get(str(seen["type"]).upper(), "other")
    span = Span(seen["trace_id"], seen["id"], seen.get("parent_observation_id"), start, kind)
    span.name = seen.get("name") or ""
    span.input, span.output = decoded(seen.get("input")), decoded(seen.get("output"))
    if seen.get("level") == "ERROR":
        span.error = seen.get("status_message") or "The tool failed."
    if kind == "model" and isinstance(span.input, list):
        span.tools = [message["content"] for message in span.input if _is_a_definition(message)]
        span.input = [message for message in span.input if not _is_a_definition(message)]
    elif kind == "tool" and isinstance(span.input, dict) and set(span.input) == {"args", "kwargs"}:
        # This is how its decorator records a function's arguments.
        positional = {"args": span.input["args"]} if span.input["args"] else {}
        span.input = positional | span.input["kwargs"]
    return span


def _is_a_definition(message: Any) -> bool:
    """Its handler for LangChain lists the tools among the messages."""
    is_unanswered = isinstance(message, dict) and message.keys() == {"role", "content"}
    return is_unanswered and message["role"] == "tool" and isinstance(message["content"], dict)
