"""Stand between an MCP client and a stdio server. Only the calls of tools are looked at."""

import asyncio
import logging
import uuid
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.integrations.adapter import Adapter, Objection
from handoff_watchdog.integrations.mcp_history import SessionHistory
from handoff_watchdog.integrations.mcp_messages import (
    CONNECTION_CLOSED,
    INTERNAL_ERROR,
    INVALID_REQUEST,
    PARSE_ERROR,
    RequestId,
    RpcMessage,
    as_id,
    composed,
    error_answer,
    ids_in,
    messages_in,
)
from handoff_watchdog.tool_calls.mcp_calls import (
    Wire,
    described,
    is_a_refusal,
    listed_tools,
    read_result,
    tools_in,
)
from handoff_watchdog.tool_calls.model_input import ModelInput
from handoff_watchdog.tool_calls.tool_use import NeverBeganError, ToolCall, ToolUse

Send = Callable[[str], None]

_SECONDS_TO_LIST = 10
_SERVER_GONE = "The MCP server has stopped, and gave no answer."
_CLIENT_GONE = "The MCP client has closed its input, and cannot answer."
_ENVELOPE = [
    f"io.modelcontextprotocol/{key}"
    for key in ("protocolVersion", "clientInfo", "clientCapabilities")
]

_log = logging.getLogger("handoff_watchdog")


@dataclass(eq=False)
class _Exchange:
    """A message for the server, and what has become of it."""

    message: RpcMessage
    answer: asyncio.Future[RpcMessage | None] = field(default_factory=asyncio.Future)
    """The server's answer, or an error in its place. None if the client has cancelled."""
    has_had_its_turn: asyncio.Event = field(default_factory=asyncio.Event)
    reply: Callable[[RpcMessage | None], None] = lambda _: None
    is_awaited: bool = False
    """The client waits for an answer, which it does not for a subscription."""

    @property
    def tool(self) -> str | None:
        """The name of the tool, if it calls one."""
        name = self.message.params.get("name")
        return name if self.message.method == "tools/call" and isinstance(name, str) else None


class _NoResultError(Exception):
    """The tool may have run, but there is no result to judge."""


class Proxy:
    """Takes lines from both sides, and passes each message on as the text that it came in."""

    def __init__(self, adapter: Adapter, to_client: Send, to_server: Send) -> None:
        self._adapter, self._to_client, self._to_server = adapter, to_client, to_server
        self._session = uuid.uuid4().hex
        self._history = SessionHistory()
        self._tools: dict[str, Wire] = {}
        self._listing = asyncio.Lock()
        self._queue: asyncio.Queue[_Exchange] = asyncio.Queue()
        self._owed: set[_Exchange] = set()
        self._sent: dict[RequestId, deque[_Exchange]] = {}
        self._asked_of_client: set[RequestId] = set()
        self._has_lost_client = self._has_lost_server = False
        self.has_lost_answers = False

    async def keep_order(self) -> None:
        """Send the client's messages in their order. While an action is judged, the rest wait."""
        async with asyncio.TaskGroup() as calls:
            while True:
                exchange = await self._queue.get()
                if exchange.tool:
                    calls.create_task(self._serve(exchange.tool, exchange))
                    await exchange.has_had_its_turn.wait()
                else:
                    self._send(exchange)
                    if exchange.message.id is None:
                        exchange.reply(None)

    @property
    def is_busy(self) -> bool:
        return any(exchange.is_awaited for exchange in self._owed)

    def from_client(self, line: str) -> None:
        messages = messages_in(line)
        if messages is None:
            id = next(iter(ids_in(line)), None)
            return self._to_client(error_answer(id, PARSE_ERROR, "This is no readable JSON.").text)
        is_batch = messages[0].text != line
        replies: list[RpcMessage | None] = []

        def collect(reply: RpcMessage | None) -> None:
            replies.append(reply)
            if len(replies) == len(messages) and (texts := [r.text for r in replies if r]):
                self._to_client(f"[{','.join(texts)}]" if is_batch else texts[0])

        for message in messages:
            self._take(message, collect)

    def from_server(self, line: str) -> None:
        messages = messages_in(line)
        for message in messages or ():
            if "method" in message.body or (message.id is None and "error" in message.body):
                self._pass_to_client(message)
            elif not self._settle(message.id, message):
                _log.warning("The MCP server wrote a line that answers no open request.")
        if messages is None:
            # A broken message is not quoted, since it may hold a secret.
            start = line.partition("{")[0]
            _log.warning("The MCP server wrote a line that is no JSON, starting %.200a.", start)
            for id in ids_in(line):
                if self._settle(id, _malformed(id)):
                    break

    def lose_client(self) -> None:
        """The server must not wait for answers that cannot come."""
        self._has_lost_client = True
        while self._asked_of_client:
            id = self._asked_of_client.pop()
            self._to_server(error_answer(id, CONNECTION_CLOSED, _CLIENT_GONE).text)

    def lose_server(self) -> None:
        """Answer with an error every request that the server left open."""
        self._has_lost_server = True
        for exchange in [exchange for line in self._sent.values() for exchange in line]:
            self._give_up(exchange)

    def _give_up(self, exchange: _Exchange) -> None:
        self.has_lost_answers |= exchange.is_awaited and not exchange.answer.done()
        self._answer(exchange, error_answer(exchange.message.id, CONNECTION_CLOSED, _SERVER_GONE))

    def _take(self, message: RpcMessage, collect: Callable[[RpcMessage | None], None]) -> None:
        if message.is_answer:
            # It does not wait its turn, since the server may need it to finish an earlier request.
            self._asked_of_client -= {message.id}
            self._to_server(message.text)
            return collect(None)
        if not message.is_well_formed or (message.method == "tools/call" and message.id is None):
            return collect(error_answer(message.id, INVALID_REQUEST, "This is no valid request."))
        if message.method == "notifications/cancelled":
            self._cancel(as_id(message.params.get("requestId")))
        exchange = _Exchange(message, is_awaited=message.method != "subscriptions/listen")

        def reply(answer: RpcMessage | None) -> None:
            if exchange in self._owed:
                self._owed.remove(exchange)
                collect(answer)

        exchange.reply = reply
        self._owed.add(exchange)
        self._queue.put_nowait(exchange)

    def _cancel(self, id: RequestId | None) -> None:
        if id is None:
            return
        self._sent.pop(id, None)
        for exchange in [owed for owed in self._owed if owed.message.id == id]:
            self._answer(exchange, None)

    def _send(self, exchange: _Exchange) -> bool:
        """False if it was cancelled while it waited, or the server is gone."""
        id = exchange.message.id
        exchange.has_had_its_turn.set()
        if self._has_lost_server and id is not None:
            self._give_up(exchange)
        if exchange.answer.done():
            return False
        if id is not None:
            self._sent.setdefault(id, deque()).append(exchange)
        self._to_server(exchange.message.text)
        return True

    def _settle(self, id: RequestId | None, answer: RpcMessage) -> bool:
        """False if no request with that id is open."""
        if isinstance(id, str) and id not in self._sent and id.isdecimal() and len(id) < 30:
            id = int(id)  # Some servers quote a number, and clients accept that.
        if id is None or id not in self._sent:
            return False
        exchange = self._sent[id].popleft()
        if not self._sent[id]:
            del self._sent[id]
        self._answer(exchange, answer if answer.is_answer else _malformed(id))
        return True

    def _answer(self, exchange: _Exchange, answer: RpcMessage | None) -> None:
        """Only the answer to a call waits to be judged. The rest keep the server's order."""
        if exchange.answer.done():
            return
        exchange.answer.set_result(answer)
        if exchange.message.method == "tools/list" and answer:
            self._tools |= tools_in(_result_in(answer) or {})
        if not exchange.tool:
            exchange.reply(answer)

    def _pass_to_client(self, message: RpcMessage) -> None:
        if message.method == "notifications/tools/list_changed":
            self._tools.clear()
        self._to_client(message.text)
        if message.id is not None:
            self._asked_of_client.add(message.id)
            if self._has_lost_client:
                self.lose_client()

    async def _serve(self, name: str, exchange: _Exchange) -> None:
        id, reply = exchange.message.id, None
        try:
            result = await self._judged(name, exchange)
            # A replay never went to the server, and gets the stored result.
            is_replay = not exchange.answer.done()
            reply = composed(id, result=result) if is_replay else exchange.answer.result()
        except (NeverBeganError, _NoResultError):
            reply = exchange.answer.result()
            reply = _malformed(id) if reply and reply.body.get("error") is None else reply
        except (Objection, WatchdogUsageError) as rejection:
            reply = _error_result(id, str(rejection))
        except Exception as error:
            _log.exception("A call of %r was not judged.", name)
            ran = "may have run" if exchange.has_had_its_turn.is_set() else "did not run"
            failure = f"handoff-watchdog failed ({type(error).__name__}). The tool {ran}."
            reply = _error_result(id, failure)
        finally:
            is_cancelled = exchange.answer.done() and exchange.answer.result() is None
            exchange.reply(None if is_cancelled else reply)
            exchange.has_had_its_turn.set()

    async def _judged(self, name: str, exchange: _Exchange) -> Any:
        is_action = self._adapter.is_action(name)
        is_sent = not is_action and self._send(exchange)

        async def call_tool() -> Wire:
            if not (is_sent or (is_action and self._send(exchange))):
                raise NeverBeganError
            answer = await exchange.answer
            if answer and (result := _result_in(answer)) is not None:
                self._history.add(name, params.get("arguments"), read_result(result))
                return result
            is_refused = answer and is_a_refusal(answer.body.get("error"))
            raise NeverBeganError if is_refused else _NoResultError

        params = exchange.message.params
        call = ToolCall(
            name=name,
            arguments=params.get("arguments"),
            read=read_result,
            thread=self._session,
            # No two requests of a session may share an id, so one that does is a replay.
            id=f"{self._session}:{exchange.message.id!a}" if is_action else None,
            # Earlier results are left out too, or an id from the user could look like a miscopy.
            model_input=lambda: ModelInput(None, is_whole=False),
            history=self._history.events,
        )
        call = described(call, await self._tool(name, params.get("_meta")))
        use = ToolUse(self._adapter, replace(call, has_effects=not call.is_read_only))
        # The settings may have changed while the tools were listed.
        use.is_action = is_action
        return await use.run(call_tool)

    async def _tool(self, name: str, meta: Any) -> Wire:
        """A client may call a tool that it knows from an earlier session, without listing it."""
        if name not in self._tools:
            async with self._listing:
                if name not in self._tools:
                    listed = await listed_tools(partial(self._page_at, meta))
                    self._tools = {name: {}} | self._tools | listed
        self._adapter.edges.expect_actions_among(self._tools)
        return self._tools[name]

    async def _page_at(self, meta: Any, cursor: str | None) -> Wire:
        envelope = {k: meta[k] for k in _ENVELOPE if isinstance(meta, dict) and k in meta}
        params = {k: v for k, v in {"_meta": envelope, "cursor": cursor}.items() if v}
        own = f"handoff-watchdog-{uuid.uuid4().hex}"
        exchange = _Exchange(composed(own, method="tools/list", params=params))
        self._send(exchange)
        with suppress(TimeoutError):
            # Shielded, so that a list which comes late is still learned from.
            answer = await asyncio.wait_for(asyncio.shield(exchange.answer), _SECONDS_TO_LIST)
            return (answer and _result_in(answer)) or {}
        return {}


def _result_in(answer: RpcMessage) -> Wire | None:
    return result if isinstance(result := answer.body.get("result"), dict) else None


def _malformed(id: RequestId | None) -> RpcMessage:
    return error_answer(id, INTERNAL_ERROR, "The MCP server's answer was malformed.")


def _error_result(id: RequestId | None, text: str) -> RpcMessage:
    content = [{"type": "text", "text": text}]
    return composed(id, result={"content": content, "isError": True, "resultType": "complete"})
