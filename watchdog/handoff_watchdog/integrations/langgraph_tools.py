"""Judge the calls of a ToolNode one by one, and outside it, since it may turn errors into text."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.runnables import RunnableConfig
from langgraph.prebuilt import ToolNode
from langgraph.types import Command

from handoff_watchdog.gate.pace import BLOCKING, Pace
from handoff_watchdog.integrations.adapter import Adapter, Objection
from handoff_watchdog.integrations.langchain_calls import Prompts, chat_in, refusal, tool_call
from handoff_watchdog.integrations.tool_messages import watched, watching, with_watched_tool
from handoff_watchdog.tool_calls.tool_use import ToolUse


class GuardedTools:
    def __init__(self, adapter: Adapter, name: str, node: ToolNode, prompts: Prompts) -> None:
        self._adapter, self._name, self._node, self._prompts = adapter, name, node, prompts
        # No public attribute gives the `messages_key` that it was made with.
        self._key = node._messages_key
        node.tools_by_name.update({key: watched(t) for key, t in node.tools_by_name.items()})

    async def run(self, given: Any, config: RunnableConfig, pace: Pace) -> Any:
        calls, state = _calls_and_state(given, self._key)
        with watching() as returned:
            uses = []
            for call in calls:
                tool = self._node.tools_by_name.get(call["name"])
                known = tool_call(
                    call, tool, state, config, self._name, self._prompts, returned, self._key
                )
                uses.append((call, ToolUse(self._adapter, with_watched_tool(known, tool), pace)))
            if any(use.is_action for _, use in uses):
                return await self._in_turn(uses, state, config, pace)
            update = await self._invoke(given, config, pace)
            for call, use in uses:
                for messages in _message_lists(update):
                    await _judge_answer(call, use, messages)
            return update

    async def _in_turn(
        self,
        uses: list[tuple[Any, ToolUse]],
        state: Any,
        config: RunnableConfig,
        pace: Pace,
    ) -> Any:
        """Run the calls in order, since a resumed node gets its answers in the order of pauses."""
        outputs = []

        async def alone(call: Any) -> list[Any]:
            with_state = {"__type": "tool_call_with_context", "tool_call": call, "state": state}
            update = await self._invoke([call] if state is None else with_state, config, pace)
            parts = update if isinstance(update, list) else [update]
            return [p for part in parts for p in _unpacked(part)]

        for call, use in uses:
            try:
                outputs += await use.run(partial(alone, call))
            except Objection as objection:
                outputs.append(refusal(call, objection))
        messages = [output for output in outputs if not isinstance(output, Command)]
        update = messages if isinstance(state, list) else {self._key: messages}
        commands = [output for output in outputs if isinstance(output, Command)]
        return ([update] if messages else []) + commands if commands else update

    async def _invoke(self, given: Any, config: RunnableConfig, pace: Pace) -> Any:
        if pace is BLOCKING:
            return self._node.invoke(given, config)
        return await self._node.ainvoke(given, config)


async def _judge_answer(call: Any, use: ToolUse, messages: list[Any]) -> None:
    for place, message in enumerate(messages):
        if isinstance(message, ToolMessage) and message.tool_call_id == call["id"]:
            try:
                await use.judge_result(message)
            except Objection as objection:
                messages[place] = refusal(call, objection)


def _unpacked(part: Any) -> list[Any]:
    return [m for ms in part.values() for m in ms] if isinstance(part, dict) else [part]


def _calls_and_state(given: Any, key: str) -> tuple[list[Any], Any]:
    """A ToolNode takes a state, calls that were sent to it, or one call with its state."""
    if isinstance(given, dict) and given.get("__type") == "tool_call_with_context":
        return [given["tool_call"]], given["state"]
    last = given[-1] if isinstance(given, list) and given else None
    if isinstance(last, dict) and last.get("type") == "tool_call":
        return given, None
    asked = (m for m in reversed(chat_in(given, key)[1]) if isinstance(m, AIMessage))
    return list(next(asked, AIMessage("")).tool_calls), given


def _message_lists(update: Any) -> Iterator[list[Any]]:
    """The lists of messages in an update. Those inside a Command are not read."""
    if isinstance(update, dict):
        yield from (value for value in update.values() if isinstance(value, list))
    elif isinstance(update, list):
        yield update
        for part in update:
            yield from _message_lists(part)
