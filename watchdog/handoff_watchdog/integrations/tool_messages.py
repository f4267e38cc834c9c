"""Read the results of tools as LangChain and LangGraph both carry them."""

import dataclasses
import functools
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeGuard

from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool
from pydantic import BaseModel

from handoff_watchdog.core.holding import holding
from handoff_watchdog.guarding.updates import one_or_all
from handoff_watchdog.tool_calls.readings import Reading, data_or_text, loud_failure
from handoff_watchdog.tool_calls.tool_arguments import as_validated
from handoff_watchdog.tool_calls.tool_use import ToolCall, note_the_beginning

# A tool that overrides one of these may act without passing through `_run`.
_PLAIN_ENTRIES = (BaseTool.invoke, BaseTool.run, BaseTool.arun)

_returned: ContextVar[list[Any] | None] = ContextVar("returned", default=None)


def watched(tool: BaseTool) -> BaseTool:
    """A copy that notes what it returns, since a message holds only the repr of a model."""

    def noted(result: Any) -> Any:
        if (returned := _returned.get()) is not None:
            has_artifact = tool.response_format != "content" and isinstance(result, tuple)
            returned.extend(result[:1] if has_artifact else [result])
        return result

    @functools.wraps(tool._run)
    def run(*args: Any, **kwargs: Any) -> Any:
        note_the_beginning()
        return noted(tool._run(*args, **kwargs))

    @functools.wraps(tool._arun)
    async def arun(*args: Any, **kwargs: Any) -> Any:
        note_the_beginning()
        return noted(await tool._arun(*args, **kwargs))

    twin = tool.model_copy()
    vars(twin).update(_run=run, _arun=arun)
    return twin


def with_watched_tool(call: ToolCall, tool: BaseTool | None) -> ToolCall:
    """Add what is known of a call because its tool is `watched`. With no tool, nothing is."""
    if tool is None:
        return call
    kind, model = type(tool), tool.tool_call_schema

    def validate() -> dict[str, Any]:
        # Only the full model has the tool's own validators, but it may want injected arguments.
        models = [m for m in (tool.args_schema, model) if _is_a_model(m)]
        parsed = (as_validated(m, call.arguments) for m in models)
        # What these refuse, `tells_its_beginning` shows for certain.
        return next(filter(None, parsed), {})

    return dataclasses.replace(
        call,
        validate=None if isinstance(model, dict) else validate,
        is_validated_elsewhere="mcp" in (tool.metadata or {}),
        tells_its_beginning=(kind.invoke, kind.run, kind.arun) == _PLAIN_ENTRIES,
    )


def _is_a_model(kind: Any) -> TypeGuard[type[BaseModel]]:
    return isinstance(kind, type) and issubclass(kind, BaseModel)


def single_use(tool: BaseTool) -> BaseTool:
    """A copy whose later runs end as its first did, for middleware that retries within a guard."""
    first: Future[Any] = Future()

    @functools.wraps(tool._run)
    def run(*args: Any, **kwargs: Any) -> Any:
        if not first.done():
            with _ending(first):
                first.set_result(tool._run(*args, **kwargs))
        return first.result()

    @functools.wraps(tool._arun)
    async def arun(*args: Any, **kwargs: Any) -> Any:
        if not first.done():
            with _ending(first):
                first.set_result(await tool._arun(*args, **kwargs))
        return first.result()

    twin = tool.model_copy()
    vars(twin).update(_run=run, _arun=arun)
    return twin


@contextmanager
def _ending(future: Future[Any]) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        future.set_exception(error)


@contextmanager
def watching() -> Iterator[list[Any]]:
    """What the watched tools return within this block."""
    returned: list[Any] = []
    with holding(_returned, returned):
        yield returned


def read_answer(call_id: str | None, returned: list[Any], result: Any) -> Reading:
    """Read the message that answers a call. Those inside a Command are not read."""
    given = result if isinstance(result, list) else [result]
    messages = [message for message in given if isinstance(message, ToolMessage)]
    message = next((m for m in messages if m.tool_call_id == call_id), next(iter(messages), None))
    if message is None:
        return Reading(is_judged=False)
    if message.status == "error":
        return loud_failure(message.text)
    payload = _data_in(message.content)
    if isinstance(payload, str):
        payload = next((r for r in returned if _is_data(r) and str(r) == payload), payload)
    return Reading(payload, message.artifact, is_document=_holds_a_document(message.content))


def _data_in(content: Any) -> Any:
    """The data in a message's content, or None if it holds only images and the like."""
    # An empty list reaches the message as it is, where other data has become JSON.
    if not isinstance(content, list) or not content:
        return None if content == "null" else data_or_text(content)
    parts = [part for block in content for part in _parts(block)]
    if parts and all(isinstance(part, str) for part in parts):
        return data_or_text("\n".join(parts))
    return one_or_all([data_or_text(part) for part in parts])


def _parts(block: Any) -> Iterator[Any]:
    if isinstance(block, str):
        yield block
    elif isinstance(block, list):
        for inner in block:
            yield from _parts(inner)
    elif isinstance(block, Mapping):
        if block.get("type") == "json":
            yield block.get("json", block.get("data"))
        elif block.get("type") == "text" and "data" in block:
            yield block["data"]
        else:
            holders = (block.get(key) for key in ("text", "content", "output", "source"))
            yield from _parts(next((holder for holder in holders if holder is not None), None))


def _holds_a_document(content: Any) -> bool:
    kinds = (block.get("type") for block in content if isinstance(block, dict))
    return isinstance(content, list) and any(k in ("document", "search_result") for k in kinds)


def _is_data(value: Any) -> bool:
    return isinstance(value, BaseModel | dict | list | tuple) or dataclasses.is_dataclass(value)
