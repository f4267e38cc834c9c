"""Describe a call of a tool, and what led to it, as LangChain and LangGraph both hold them."""

import json
import threading
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from contextvars import ContextVar
from functools import partial
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import (
    LC_AUTO_PREFIX,
    AIMessage,
    BaseMessage,
    ToolMessage,
    convert_to_messages,
)
from langchain_core.outputs import LLMResult
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool
from langchain_core.tracers.context import register_configure_hook
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.errors import GraphInterrupt

from handoff_watchdog.core.holding import holding
from handoff_watchdog.core.tags import tag_in
from handoff_watchdog.guarding.signatures import fields_of
from handoff_watchdog.guarding.updates import speaker
from handoff_watchdog.integrations.adapter import MOST_RETRIES, Objection
from handoff_watchdog.integrations.tool_messages import read_answer
from handoff_watchdog.payload.plain import Copier, LimitError
from handoff_watchdog.tool_calls.model_input import ModelInput
from handoff_watchdog.tool_calls.tool_use import ToolCall

_MOST_PROMPTS = 4096

_listener: ContextVar[Any] = ContextVar("prompt_listener", default=None)
register_configure_hook(_listener, inheritable=True)


class Prompts:
    """What the model was told for each call, beyond the state. A system prompt is never in it."""

    def __init__(self) -> None:
        self._by_call: OrderedDict[tuple[str | None, str], list[BaseMessage]] = OrderedDict()
        self._lock = threading.Lock()

    def listening(self, config: RunnableConfig) -> AbstractContextManager[None]:
        return holding(_listener, _PromptCallback(self, thread_of(config)))

    def keep(self, thread: str | None, call_id: str, prompt: list[BaseMessage]) -> None:
        with self._lock:
            self._by_call[thread, call_id] = prompt
            if len(self._by_call) > _MOST_PROMPTS:
                self._by_call.popitem(last=False)

    def of(self, thread: str | None, call_id: str) -> list[BaseMessage] | None:
        return self._by_call.get((thread, call_id))


def overheard() -> list[Any]:
    """What the latest model within `listening` was told beyond the state."""
    return list(getattr(_listener.get(), "latest", []))


class _PromptCallback(BaseCallbackHandler):
    run_inline = True

    def __init__(self, prompts: Prompts, thread: str | None) -> None:
        self._prompts, self._thread = prompts, thread
        self._given: dict[UUID, list[BaseMessage]] = {}
        self.latest: list[BaseMessage] = []

    def on_chat_model_start(
        self, serialized: Any, messages: list[list[BaseMessage]], *, run_id: UUID, **_: Any
    ) -> None:
        # The state gives an id to each of its own messages.
        self._given[run_id] = [
            m for m in messages[0] if m.type == "system" or (m.type == "human" and not m.id)
        ]

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **_: Any) -> None:
        given = self.latest = self._given.pop(run_id, [])
        for generation in response.generations[0]:
            for call in getattr(getattr(generation, "message", None), "tool_calls", ()):
                self._prompts.keep(self._thread, call["id"], given)


def thread_of(config: RunnableConfig) -> str | None:
    thread = config.get("configurable", {}).get("thread_id")
    return None if thread is None else str(thread)


def tool_call(
    call: Mapping[str, Any],
    tool: BaseTool | None,
    state: Any,
    config: RunnableConfig,
    agent: str | None,
    prompts: Prompts,
    returned: list[Any],
    messages_key: str = "messages",
) -> ToolCall:
    thread, (key, chat) = thread_of(config), chat_in(state, messages_key)
    about = (tool.metadata if tool else None) or {}
    hints = about.get("mcp", {}).get("tool", {}).get("annotations", {})

    def model_input() -> ModelInput:
        prompt = prompts.of(thread, call["id"])
        messages: list[Any] = [*(prompt or ()), *chat]
        if messages and (rest := _beside(key, state)):
            messages.insert(0, {"role": "system", "content": rest})
        return ModelInput(messages or None, prompt is not None or not _may_lack_its_prompt(chat))

    return ToolCall(
        name=call["name"],
        arguments=call["args"],
        read=partial(read_answer, call["id"], returned),
        description=tool.description if tool else None,
        agent=agent,
        id=call["id"],
        thread=thread,
        parameters=lambda: convert_to_openai_tool(tool)["function"]["parameters"] if tool else None,
        model_input=model_input,
        may_retry=_turns_rejected(chat, call["name"]) < MOST_RETRIES,
        pauses=(GraphInterrupt,),
        is_read_only=hints.get("read_only_hint") is True,
        is_open_world=hints.get("open_world_hint") is True,
    )


def _may_lack_its_prompt(chat: Sequence[BaseMessage]) -> bool:
    """Whether a model made the call while we were not listening, as before a restart."""
    said = next((m for m in reversed(chat) if isinstance(m, AIMessage)), AIMessage(""))
    is_from_a_model = bool(said.response_metadata) or (said.id or "").startswith(LC_AUTO_PREFIX)
    return is_from_a_model and not any(message.type == "system" for message in chat)


def refusal(call: Mapping[str, Any], objection: Objection) -> ToolMessage:
    return ToolMessage(str(objection), name=call["name"], tool_call_id=call["id"], status="error")


def chat_in(state: Any, usual: str = "messages") -> tuple[str, list[BaseMessage]]:
    """The key that holds a state's messages, and those messages."""
    fields = {"messages": state} if isinstance(state, list) else fields_of(state) or {}
    for key in sorted(fields, key=lambda key: key != usual):
        items = fields[key] if isinstance(fields[key], list) else []
        if any(isinstance(item, BaseMessage) or speaker(item) for item in items):
            with suppress(NotImplementedError, ValueError):
                return key, convert_to_messages(items)
    return usual, []


def _beside(key: str, state: Any) -> str:
    """The state's other keys, which the program may have put into a prompt."""
    fields = {} if isinstance(state, list) else fields_of(state) or {}
    rest = {name: value for name, value in fields.items() if name != key and value}
    with suppress(LimitError):
        return json.dumps(Copier().request(rest), ensure_ascii=False) if rest else ""
    return ""


def _turns_rejected(messages: Sequence[BaseMessage], tool: str) -> int:
    """In how many of the model's turns the tool was rejected, since it last gave a result."""
    turns, is_rejected = 0, False
    for message in reversed(messages):
        if isinstance(message, AIMessage):
            turns, is_rejected = turns + is_rejected, False
        elif message.type == "human":
            break
        elif isinstance(message, ToolMessage) and message.name == tool:
            if message.status != "error":
                break
            is_rejected |= bool(tag_in(message.content))
    return turns
