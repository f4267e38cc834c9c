"""ATIF, the trajectories of Harbor. Each of its steps is one step here, results included."""

from collections.abc import Iterator
from typing import Any

from handoff_watchdog.trace.exports.recorded_run import RecordedRun

Fields = dict[str, Any]


def is_a_trajectory(entry: Any) -> bool:
    return isinstance(entry, dict) and str(entry.get("schema_version")).startswith("ATIF")


def runs_in(trajectory: Fields) -> Iterator[RecordedRun]:
    """Its own run, and then those of its sub-agents."""
    steps, agent = trajectory["steps"], trajectory.get("agent") or {}
    called: set[str] = set()
    yield RecordedRun(
        [_message(step, agent.get("name"), called) for step in steps],
        str(trajectory.get("trajectory_id") or trajectory.get("session_id") or ""),
        agent.get("tool_definitions"),
        copied_steps={n for n, step in enumerate(steps) if step.get("is_copied_context")},
    )
    for inner in trajectory.get("subagent_trajectories") or ():
        yield from runs_in(inner)


def _message(step: Fields, agent: str | None, called: set[str]) -> Fields:
    calls = step.get("tool_calls") or []
    ids = [call.get("tool_call_id") for call in calls]
    if step.get("is_copied_context") and ids and called.issuperset(ids):
        # These calls are in the trace already, and ran only once.
        return {"role": "system", "content": None}
    called.update(ids)
    blocks, is_agents = [step.get("message")], step["source"].lower() == "agent"
    for call, id in zip(calls, ids, strict=True):
        name, arguments = call["function_name"], call.get("arguments")
        blocks.append({"type": "tool_use", "id": id, "name": name, "input": arguments})
    results = (step.get("observation") or {}).get("results") or []
    for back, result in enumerate(results, -len(results)):
        # A terminal shows its screen once, after the last of several commands.
        id = result.get("source_call_id") or (ids[back] if -back <= len(ids) else None)
        content = result.get("content")
        failure = {"is_error": _is_flagged(result)}
        answer = {"type": "tool_result", "tool_use_id": id, "content": content, **failure}
        blocks.append(answer if is_agents else content)
    name = agent if is_agents else None
    return {"role": step["source"], "name": name, "content": blocks}


def _is_flagged(result: Fields) -> bool:
    """The format has no flag for an error, so its converters use these."""
    extra, text = result.get("extra") or {}, str(result.get("content"))
    is_marked = any(value is True for key, value in extra.items() if key.endswith("is_error"))
    return is_marked or text.endswith("[error] tool reported failure")
