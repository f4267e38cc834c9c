"""The steps of a run as a conversation, against which its calls and replies are judged."""

import json
import zlib
from collections import deque
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal

from handoff_watchdog.core.handoff import Kind
from handoff_watchdog.payload.limits import MAX_CHARACTERS, REDACTED
from handoff_watchdog.runs.sealing import Sealer

Message = dict[str, Any]
Fault = Literal["rejected", "is_error", "unseen"]

_SHORTEST_COMPRESSED = 2000


@dataclass(frozen=True, slots=True)
class Conversation:
    messages: list[Message]
    is_whole: bool
    loggable: list[Message]
    """The messages less those that no log may hold."""
    unredacted: Any
    """The part that no redactor has seen yet."""
    secrets: Collection[str]


@dataclass(frozen=True, slots=True)
class Exchange:
    """One step. The request and the payload each come plain, and then redacted."""

    edge: str
    kind: Kind
    purpose: str
    request: tuple[Any, Any]
    payload: tuple[Any, Any]
    secrets: Collection[str] = ()
    """Those that were never in the plain payload, such as a `SecretStr`."""
    fault: Fault | None = None
    has_run: bool = False
    is_loggable: bool = True


@dataclass(frozen=True, slots=True)
class Line:
    """The messages of one step as JSON, with their secrets sealed."""

    data: bytes
    size: int
    is_loggable: bool
    is_a_look_up: bool
    is_whole: bool

    @property
    def text(self) -> str:
        is_compressed = self.size >= _SHORTEST_COMPRESSED
        return (zlib.decompress(self.data) if is_compressed else self.data).decode()


def line_for(step: Exchange, id: str, sealer: Sealer) -> Line:
    # Sealed only to be recognised, should the task or a later call repeat one of its secrets.
    sealer.seal(*step.request)
    text = json.dumps(_messages(step, id, sealer))[1:-1]
    data = text.encode()
    return Line(
        zlib.compress(data, 1) if len(text) >= _SHORTEST_COMPRESSED else data,
        len(text),
        step.is_loggable,
        is_a_look_up=step.kind in ("result", "content") and not step.has_run,
        is_whole=step.fault != "unseen",
    )


def _messages(step: Exchange, id: str, sealer: Sealer) -> list[Message]:
    if step.kind == "reply":
        return [] if step.fault else [{"role": "assistant", "content": step.payload[1]}]
    arguments = (step.payload if step.kind == "call" else step.request)[1]
    function = {"name": step.edge, "description": step.purpose, "arguments": arguments or {}}
    call = {"id": id, "type": "function", "function": function}
    asked: Message = {"role": "assistant", "content": None, "tool_calls": [call]}
    answer: Message = {"role": "tool", "tool_call_id": id, "name": step.edge}
    if step.fault == "is_error":
        return [asked, {**answer, "content": "Error: it raised.", "is_error": True}]
    if step.fault == "rejected":
        content = f"Rejected by a check on {step.edge}." + (" It did run." * step.has_run)
        return [asked, {**answer, "content": content, "rejected": True, "did_run": step.has_run}]
    if step.kind == "call" or step.fault:
        return [asked]
    result = sealer.seal(*step.payload)
    if step.secrets:
        result = [result, *(sealer.seal(secret, REDACTED) for secret in step.secrets)]
    return [asked, {**answer, "content": result}]


class Transcript:
    """Not thread-safe: its run holds the lock."""

    def __init__(self) -> None:
        self.lines: deque[Line] = deque()
        self.is_whole = True
        self.has_look_up = False
        self._size = 0

    def add(self, line: Line) -> None:
        self.is_whole &= line.is_whole
        self.has_look_up |= line.is_a_look_up
        if line.size:
            self.lines.append(line)
            self._size += line.size
        while self._size > MAX_CHARACTERS:
            self._size -= self.lines.popleft().size
            self.is_whole = False


def conversation_of(
    tasks: list[str], lines: list[Line], sealer: Sealer, payload: Any, is_whole: bool
) -> Conversation:
    """Of the sealed values, only those that the payload or a task holds are opened."""
    known = sealer.recognise([payload, tasks])
    opening: list[Message] = [{"role": "user", "content": task} for task in tasks if task]

    def read(chosen: list[Line]) -> list[Message]:
        text = sealer.unseal(",".join(line.text for line in chosen), known)
        return [*opening, *json.loads(f"[{text}]")]

    messages, loggable = read(lines), [line for line in lines if line.is_loggable]
    return Conversation(
        messages,
        is_whole and not sealer.hides_amounts,
        messages if len(loggable) == len(lines) else read(loggable),
        opening,
        set(known.values()),
    )
