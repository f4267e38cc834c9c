"""Read the results of tools as LangChain and LangGraph both carry them."""

from collections.abc import Iterator, Mapping
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool

from handoff_watchdog.guarding.updates import text_of
from handoff_watchdog.integrations.adapter import NO_DATA, Work, decoded


def work_in(
    message: ToolMessage, call: Mapping[str, Any], tool: BaseTool | None, agent: str | None
) -> Iterator[Work]:
    """Nothing for a flagged error, such as bad arguments, which is the model's to mend."""
    # An empty list reaches the message as it is, where other data has become JSON.
    text = text_of(message.content) if message.content else message.content
    if message.status != "error":
        payload = None if text == "null" else decoded(text)
        purpose, waiver = tool.description if tool else None, NO_DATA if payload is None else ""
        yield Work(call["name"], payload, call["args"], purpose, agent, waiver)
