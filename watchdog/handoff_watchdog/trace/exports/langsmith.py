"""LangSmith's runs, which are spans, listed flat or nested in their parents."""

from collections.abc import Iterator
from typing import Any

from handoff_watchdog.payload.view import decoded
from handoff_watchdog.trace.exports.span import Span, SpanKind, seconds

_KINDS: dict[str, SpanKind] = {"llm": "model", "chat_model": "model", "tool": "tool"}


def is_an_export(entry: Any) -> bool:
    return isinstance(entry, dict) and "run_type" in entry


def spans_in(run: dict[str, Any]) -> Iterator[Span]:
    extra, trace = run.get("extra") or {}, run.get("trace_id") or run["id"]
    # The last part of the dotted order is the start, and then the id.
    order = (run.get("dotted_order") or "").rpartition(".")[2].partition("Z")[0]
    start = seconds(f"{order[:15]}.{order[15:]}" if order else run["start_time"])
    yield Span(
        trace,
        run["id"],
        run.get("parent_run_id"),
        start,
        _KINDS.get(run["run_type"], "other"),
        run.get("name") or "",
        _unwrapped(run.get("inputs"), "input"),
        _unwrapped(run.get("outputs"), "output"),
        run.get("error") or None,
        extra.get("tool_call_id"),
        tools=(extra.get("invocation_params") or {}).get("tools"),
    )
    for child in run.get("child_runs") or ():
        yield from spans_in({**child, "trace_id": trace, "parent_run_id": run["id"]})


def _unwrapped(fields: Any, name: str) -> Any:
    """It must store an object, so anything else comes under one key."""
    return decoded(fields[name]) if isinstance(fields, dict) and list(fields) == [name] else fields
