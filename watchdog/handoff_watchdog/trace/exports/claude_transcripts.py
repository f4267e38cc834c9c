"""Claude Code's transcripts: a tree of lines, each with a piece of one of Anthropic's messages."""

from collections.abc import Iterable, Iterator
from typing import Any

from handoff_watchdog.trace.exports.recorded_run import RecordedRun

Line = dict[str, Any]

_SPOKEN = ("user", "assistant")
# The program puts these into the user's messages, but no person wrote them.
_NOT_TYPED = ("<system-reminder>", "<local-command-", "<task-notification>", "<bash-std", "<ide_")
# The first is the program's own long prompt. The second would make a rejected value look known.
_UNREAD_ATTACHMENTS = ("prompt_snapshot", "hook_blocking_error")


def is_a_line(entry: Any) -> bool:
    return (
        isinstance(entry, dict)
        and entry.get("type") in _SPOKEN
        and isinstance(entry.get("message"), dict)
    )


def runs_in(entries: Iterable[Any]) -> Iterator[RecordedRun]:
    """The session's own run, and one for each sub-agent whose lines are among these."""
    return (run for _, run in runs_of_agents(entries))


def runs_of_agents(entries: Iterable[Any]) -> Iterator[tuple[str, RecordedRun]]:
    """Each run after its agent's id, which is "" for the session's own."""
    for agent, lines in _by_agent(entries).items():
        lines = _latest_branch(lines)
        if spoken := next(filter(is_a_line, lines), None):
            session = spoken.get("sessionId") or spoken.get("session_id") or ""
            known = {name: spoken[name] for name in ("cwd", "gitBranch") if spoken.get(name)}
            run = RecordedRun(
                _messages(lines),
                "/".join(str(part) for part in (session, agent) if part),
                instructions="\n".join(f"{name}: {value}" for name, value in known.items()),
                is_whole=spoken["type"] == "user" and not spoken.get("isCompactSummary"),
            )
            yield agent, run


def _by_agent(entries: Iterable[Any]) -> dict[str, list[Line]]:
    """Older transcripts do not name a sub-agent, so it goes by the first line of its tree."""
    agents: dict[str, list[Line]] = {"": []}
    agent_of: dict[Any, str] = {}
    for line in (entry for entry in entries if isinstance(entry, dict)):
        uuid = line.get("uuid")
        if uuid in agent_of or not (uuid or is_a_line(line)):
            continue
        agent = line.get("parent_tool_use_id") or ""
        if line.get("isSidechain"):
            agent = line.get("agentId") or agent_of.get(line.get("parentUuid")) or uuid
        agents.setdefault(agent, []).append(line)
        agent_of |= {uuid: agent} if uuid else {}
    return agents


def _latest_branch(lines: list[Line]) -> list[Line]:
    """Leave out what was undone by a rewind. Where a link is missing, the line before serves."""
    places = {line["uuid"]: place for place, line in enumerate(lines) if line.get("uuid")}
    place = max((place for place, line in enumerate(lines) if is_a_line(line)), default=-1)
    kept = set(range(place, len(lines)))
    while place >= 0:
        kept.add(place)
        parent = lines[place].get("parentUuid") or lines[place].get("logicalParentUuid")
        place = places[parent] if places.get(parent, place) < place else place - 1
    # Calls that were made together hang beside the branch, and so do their results.
    messages = {_message_id(lines[place]) for place in kept if place >= 0} - {None}
    calls, branch = set[Any](), []
    for place, line in enumerate(lines):
        answers = any(block.get("tool_use_id") in calls for block in _blocks(line))
        if place in kept or answers or _message_id(line) in messages:
            calls.update(block["id"] for block in _blocks(line) if block.get("id"))
            branch.append(line)
    return branch


def _messages(lines: list[Line]) -> list[Line]:
    messages: list[Line] = []
    latest_id = None
    for line in lines:
        id = _message_id(line) or object()
        for role, block in _spoken_in(line):
            if not (messages and id == latest_id and role == messages[-1]["role"]):
                messages.append({"role": role, "content": []})
            messages[-1]["content"].append(block)
            latest_id = id
    return messages


def _spoken_in(line: Line) -> Iterator[tuple[str, Any]]:
    """Each block that the model saw, with whose it is."""
    if isinstance(attachment := line.get("attachment"), dict):
        if attachment.get("commandMode") == "prompt" and not attachment.get("isMeta"):
            # What a person types while the agent works comes this way.
            yield "user", attachment.get("prompt")
        elif attachment.get("type") not in _UNREAD_ATTACHMENTS:
            yield "system", line.get("rendered") or {"json": attachment}
    elif is_a_line(line) and not line.get("isApiErrorMessage"):
        is_generated = line.get("isMeta") or line.get("isCompactSummary")
        for block in _blocks(line):
            is_inserted = is_generated or str(block.get("text")).lstrip().startswith(_NOT_TYPED)
            yield "system" if is_inserted and line["type"] == "user" else line["type"], block


def _message_id(line: Line) -> Any:
    return line["message"].get("id") if is_a_line(line) else None


def _blocks(line: Line) -> list[Line]:
    content = line["message"].get("content") if is_a_line(line) else None
    blocks = content if isinstance(content, list) else [content] if content else []
    return [b if isinstance(b, dict) else {"type": "text", "text": b} for b in blocks]
