"""Guard one tool of CrewAI."""

import asyncio
import functools
import inspect
from collections.abc import Awaitable, Callable
from typing import Any

from crewai.tools import BaseTool, ToolFailure
from crewai.tools.base_tool import Tool

from handoff_watchdog.core.errors import HandoffRejectedError, HandoffUncheckedError
from handoff_watchdog.gate.pace import AWAITING, BLOCKING, Pace, finish
from handoff_watchdog.integrations.adapter import Adapter, Objection
from handoff_watchdog.integrations.crewai_kickoffs import crew_of, thread_and_call_id
from handoff_watchdog.integrations.crewai_runs import (
    Calling,
    RejectedCrewError,
    UncheckedCrewError,
    calling,
)
from handoff_watchdog.tool_calls.readings import Reading, data_or_text, loud_failure
from handoff_watchdog.tool_calls.tool_use import ToolCall, ToolUse


def guarded_tool(adapter: Adapter, tool: BaseTool) -> BaseTool:
    """A guarded copy of the tool, since other crews may share the original."""
    twin = tool.model_copy()
    if isinstance(twin, Tool):
        twin.func = _guarded(adapter, tool, twin.func)
    else:
        vars(twin)["_run"] = _guarded(adapter, tool, tool._run)
        if type(tool)._arun is not BaseTool._arun:
            vars(twin)["_arun"] = _guarded(adapter, tool, tool._arun)
    twin.cache_function = lambda arguments, result: (
        not isinstance(result, ToolFailure) and tool.cache_function(arguments, result)
    )
    return twin


def _guarded(adapter: Adapter, tool: BaseTool, function: Callable[..., Any]) -> Callable[..., Any]:
    def named(args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        """The arguments that the model chose, without the defaults that CrewAI filled in."""
        fields = tool.args_schema.model_fields
        given = dict(zip(fields, args, strict=False)) | kwargs
        defaults = {n for n, v in given.items() if n in fields and v == fields[n].default}
        if caller := calling.get():
            defaults |= {
                n for n, f in fields.items() if f.default_factory and n not in caller.given
            }
        return {name: value for name, value in given.items() if name not in defaults}

    @functools.wraps(function)
    def run(*args: Any, **kwargs: Any) -> Any:
        async def body() -> Any:
            result = function(*args, **kwargs)
            return asyncio.run(result) if asyncio.iscoroutine(result) else result

        return finish(_use(adapter, tool, named(args, kwargs), body, BLOCKING))

    @functools.wraps(function)
    async def arun(*args: Any, **kwargs: Any) -> Any:
        body = functools.partial(function, *args, **kwargs)
        return await _use(adapter, tool, named(args, kwargs), body, AWAITING)

    return arun if inspect.iscoroutinefunction(function) else run


async def _use(
    adapter: Adapter,
    tool: BaseTool,
    arguments: dict[str, Any],
    body: Callable[[], Awaitable[Any]],
    pace: Pace,
) -> Any:
    current = calling.get()
    caller = current or Calling()
    call = ToolCall(
        name=tool.name,
        arguments=arguments,
        read=_read,
        description=tool.description,
        agent=caller.agent.role.strip() if caller.agent else None,
        validate=lambda: arguments,
        parameters=tool.args_schema.model_json_schema,
        model_input=caller.model_input,
    )
    use = ToolUse(adapter, call, pace)
    if use.once and (crew := caller.crew or crew_of(caller.task)):
        log_dir = adapter.gate().options.log_dir
        place = crew, caller.task, log_dir, tool.name, arguments
        use.within(*await pace.do(thread_and_call_id, *place))
    try:
        return await use.run(body)
    except Objection as objection:
        return ToolFailure(message=str(objection))
    except HandoffRejectedError as error:
        if current is None:
            raise
        # CrewAI would call the tool again at once, so the error waits for the hook that follows.
        kind = UncheckedCrewError if isinstance(error, HandoffUncheckedError) else RejectedCrewError
        current.halt = kind(error.verdict, error.payload)
        return ToolFailure(message=str(error))


def _read(result: Any) -> Reading:
    return (
        loud_failure(str(result))
        if isinstance(result, ToolFailure)
        else Reading(data_or_text(result))
    )
