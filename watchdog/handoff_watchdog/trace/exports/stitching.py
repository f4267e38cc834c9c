"""Put the spans of a trace back together as a conversation.

Each call of a model repeats the history, so only what is new in it is taken. A tool's span answers
the call that a model asked for, or stands for both where no model's span was kept.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.trace.events import Call, Event, Outcome, Result, Said, Unseen
from handoff_watchdog.trace.exports.model_calls import events_in, tools_in
from handoff_watchdog.trace.exports.recorded_run import RecordedRun
from handoff_watchdog.trace.exports.span import Span
from handoff_watchdog.trace.scribe import Message

_NO_CONTENT = (
    "There is nothing to check, since these spans hold no messages, arguments or results. Record "
    "again with content captured: set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT for "
    "OpenTelemetry or include_content=True for Pydantic AI, stop hiding inputs and outputs in "
    "OpenInference or LangSmith, or export them too from Langfuse."
)


def runs_of(spans: Sequence[Span]) -> Iterator[RecordedRun]:
    """The trace's own run, and one for each tool that ran an agent of its own."""
    by_id, groups = {span.id: span for span in spans}, defaultdict(list)
    for span in sorted(spans, key=lambda span: span.start):
        above = list(_ancestors(span, by_id))
        span.agent = span.agent or next((other.agent for other in above if other.agent), None)
        tool = next((other for other in above if other.kind == "tool"), None)
        # A framework and the client under it may both record one call of a model.
        is_twin = span.kind == "model" and above and above[0].kind == "model" and above[0].output
        if not is_twin:
            groups[tool.id if tool else None].append(span)
    for tool_id, group in groups.items():
        if tool_id is None or any(span.kind == "model" for span in group):
            id = "/".join(filter(None, (group[0].trace, tool_id)))
            stitched = _Stitched(group)
            if stitched.messages:
                yield RecordedRun(stitched.messages, id, stitched.tools, is_whole=stitched.is_whole)
            elif tool_id is None:
                raise WatchdogUsageError(_NO_CONTENT)


def _ancestors(span: Span, by_id: dict[str, Span]) -> Iterator[Span]:
    seen = {span.id}
    while span.parent in by_id and span.parent not in seen:
        span = by_id[span.parent]
        seen.add(span.id)
        yield span


class _Stitched:
    def __init__(self, spans: list[Span]) -> None:
        self.messages: list[Message] = []
        self.tools: list[Any] = []
        self.is_whole = False
        self._known: set[object] = set()
        self._said_since_the_agent: set[object] = set()
        self._unrun: list[tuple[Call, str]] = []
        self._unconfirmed: dict[object, list[str]] = defaultdict(list)
        self._answers: dict[str, Message] = {}
        self._calls = 0
        has_a_model = any(span.kind == "model" and _events(span.input, "user") for span in spans)
        outer = [] if has_a_model else [span for span in spans if span.kind == "other"]
        self._take_request(next((span for span in outer if span.input), None))
        for span in spans:
            if span.kind == "model":
                self._take_request(span)
                self._add_all(_events(span.output, "assistant"), span.agent)
            elif span.kind == "tool":
                self._take_tool(span)
        if last := next((span for span in outer if span.output), None):
            closing = [e for e in _events(last.output, "assistant") if _key(e) not in self._known]
            self._add_all([e for e in closing[-1:] if isinstance(e, Said)], last.agent)

    def _take_request(self, span: Span | None) -> None:
        if not (span and (events := _events(span.input, "user"))):
            return
        self.is_whole = self.is_whole or not self.messages
        if (tools := span.tools or tools_in(span.input)) not in self.tools:
            self.tools.append(tools)
        # A person may say the same thing twice, so what follows the agent's last turn is new.
        known = [n for n, e in enumerate(events) if _is_an_agents(e) and _key(e) in self._known]
        last_turn, new = known[-1] if known else -1, []
        latest = {_key(e.call): e for e in events if isinstance(e, Result)}
        for place, event in enumerate(events):
            if isinstance(event, Result):
                is_new = _key(event.call) not in self._known or latest[_key(event.call)] is event
            else:
                is_repeated = bool(known) and place > last_turn and _is_a_users(event)
                is_new = _key(event) not in (
                    self._said_since_the_agent if is_repeated else self._known
                )
            new += [event] if is_new else []
        self._add_all(new, span.agent)

    def _add_all(self, events: list[Event], agent: str | None) -> None:
        step = None
        for event in events:
            if isinstance(event, Unseen):
                self.is_whole = False
            elif isinstance(event, Result):
                # What the model was shown of a result outranks what the tool's span kept.
                if waiting := self._unconfirmed[_key(event.call)]:
                    self._answer(waiting.pop(), event.content, event.flag is Outcome.FAILED)
            elif isinstance(event, Call):
                self._call(event, agent, is_in_the_last_message=event.step == step)
            else:
                is_agents = event.speaker == "agent"
                named = {"name": event.agent or agent} if is_agents else {}
                role = "assistant" if is_agents else event.speaker
                self.messages.append({"role": role, "content": event.text, **named})
                self._note(event)
            step = event.step if _is_an_agents(event) else None

    def _take_tool(self, span: Span) -> None:
        content, id, has_failed = _returned(span)
        named = [(call, ours) for call, ours in self._unrun if call.tool == span.name]
        asked = (
            [entry for entry in self._unrun if id and entry[0].id == id]
            or [entry for entry in named if entry[0].arguments == span.input]
            or named
        )
        if not asked and (span.input or (span.input == {} and span.output)):
            self._call(Call(span.name, span.input, id=id or ""), span.agent, False)
            asked = self._unrun[-1:]
        if asked:
            self._unrun.remove(asked[0])
            if content is not None:
                self._answer(asked[0][1], content, has_failed)
        elif span.output:
            self.messages.append({"role": "tool", "name": span.name, "content": content})

    def _call(self, call: Call, agent: str | None, is_in_the_last_message: bool) -> None:
        """Each call gets an id of ours, since a model's may be missing or used again."""
        self._calls += 1
        id = f"call_{self._calls}"
        self._unconfirmed[_key(call)].append(id)
        self._note(call)
        if call.is_inferred:
            return
        if not is_in_the_last_message:
            self.messages.append({"role": "assistant", "content": None, "name": agent})
        function = {"name": call.tool, "arguments": call.arguments}
        self.messages[-1].setdefault("tool_calls", []).append({"id": id, "function": function})
        self._unrun.append((call, id))

    def _answer(self, id: str, content: Any, has_failed: bool) -> None:
        if id not in self._answers:
            self._answers[id] = {"role": "tool", "tool_call_id": id}
            self.messages.append(self._answers[id])
        self._answers[id] |= {"content": content, **({"is_error": True} if has_failed else {})}
        self._unrun = [entry for entry in self._unrun if entry[1] != id]

    def _note(self, event: Said | Call) -> None:
        self._known.add(_key(event))
        if _is_an_agents(event):
            self._said_since_the_agent.clear()
        else:
            self._said_since_the_agent.add(_key(event))


def _events(recorded: Any, role: str) -> list[Event]:
    """With content hidden, a span may still list its messages and the names of its calls."""
    events = events_in(recorded, role)
    has_content = any(isinstance(e, Said) or (isinstance(e, Call) and e.arguments) for e in events)
    return events if has_content else []


def _returned(span: Span) -> tuple[Any, str | None, bool]:
    """A tool's result, the id of its call and whether it failed. LangChain records a message."""
    content, id, has_failed = span.output, span.call_id, bool(span.error)
    if isinstance(content, dict) and (content.get("type") == "tool" or "lc" in content):
        for event in events_in(content, "tool"):
            if isinstance(event, Result):
                content, id = event.content, id or event.call.id
                has_failed = has_failed or event.flag is Outcome.FAILED
    return span.error if content in (None, {}) and span.error else content, id, has_failed


def _key(event: Event) -> object:
    """What an event is known by when a later span repeats it."""
    if isinstance(event, Call):
        return event.id or (event.tool, json.dumps(event.arguments, sort_keys=True))
    return (event.speaker, event.text.strip()) if isinstance(event, Said) else None


def _is_an_agents(event: Event) -> bool:
    return isinstance(event, Call) or (isinstance(event, Said) and event.speaker == "agent")


def _is_a_users(event: Event) -> bool:
    return isinstance(event, Said) and event.speaker == "user"
