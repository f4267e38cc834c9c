"""Guard one tool of the OpenAI Agents SDK: a function, an agent, or an MCP server's."""

import functools
import inspect
import json
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

from agents import (
    FunctionTool,
    RunContextWrapper,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrail,
    ToolOutputGuardrail,
    ToolOutputGuardrailData,
    ToolOutputText,
    default_tool_error_function,
)
from agents.function_schema import function_schema
from agents.tool import ValidToolOutputPydanticModels, ValidToolOutputPydanticModelsTypeAdapter
from agents.tool_context import ToolContext
from pydantic import BaseModel, ValidationError

from handoff_watchdog.core.threads import off_loop
from handoff_watchdog.guarding.updates import one_or_all
from handoff_watchdog.integrations.adapter import Adapter, Objection
from handoff_watchdog.integrations.openai_halts import (
    ApprovalRequired,
    carrying_halts,
    halting,
    raise_inner_halt,
)
from handoff_watchdog.integrations.openai_runs import model_input_of, thread_of, waiting_uses
from handoff_watchdog.tool_calls.mcp_calls import read_with_failures
from handoff_watchdog.tool_calls.readings import Reading, data_or_text
from handoff_watchdog.tool_calls.tool_arguments import as_validated
from handoff_watchdog.tool_calls.tool_use import ToolCall, ToolUse, waits_for_a_login

_FAILED = default_tool_error_function(RunContextWrapper(None), Exception())

_LOGIN = object()

_mcp_results: ContextVar[list[Any] | None] = ContextVar("mcp_results", default=None)


class _Refusal(str):
    """A rejection in place of a result. A guardrail delivers it, to get past an output type."""


def watch_server(server: Any) -> None:
    """The SDK hands on only a result's text, without `is_error` or the structured content."""
    call_tool = server.call_tool

    @functools.wraps(call_tool)
    async def noting(*args: Any, **kwargs: Any) -> Any:
        results = _mcp_results.get()
        results = [] if results is None else results
        try:
            results.append(await call_tool(*args, **kwargs))
        except Exception as error:
            results += [_LOGIN] if waits_for_a_login(error) else []
            raise
        return results[-1]

    if "call_tool" not in vars(server):
        server.call_tool = noting


class GuardedTool:
    def __init__(self, adapter: Adapter, inner: FunctionTool, agent: str, is_mcp: bool) -> None:
        self._adapter, self._inner, self._agent, self._is_mcp = adapter, inner, agent, is_mcp
        self.tool = tool = carrying_halts(inner)
        before, after = tool.tool_input_guardrails or [], tool.tool_output_guardrails or []
        if is_mcp:
            tool.tool_input_guardrails = [*before, ToolInputGuardrail(_await_result)]
        if adapter.is_action(inner.name):
            tool.on_invoke_tool = self._act
            tool.tool_output_guardrails = [ToolOutputGuardrail(_deliver_refusal), *after]
            review = adapter.edge(inner.name).review or adapter.gate().options.review
            if inner.needs_approval or review:
                tool.needs_approval = self._needs_approval
        else:
            judge: Any = ToolOutputGuardrail(self._judge_result, "handoff_watchdog")
            tool.tool_output_guardrails = [*after, judge]

    async def _judge_result(self, data: ToolOutputGuardrailData) -> ToolGuardrailFunctionOutput:
        context = data.context
        use = self._use(context, data_or_text(context.tool_arguments), context.tool_call_id)
        try:
            with halting():
                return ToolGuardrailFunctionOutput.allow(await use.judge_result(data.output))
        except Objection as objection:
            return ToolGuardrailFunctionOutput.reject_content(str(objection), objection.verdict)

    async def _needs_approval(
        self, context: RunContextWrapper[Any], arguments: dict[str, Any], call_id: str
    ) -> bool:
        """The call is judged here, since the SDK cannot pause once it has begun."""
        use = self._use(context, arguments, call_id)
        try:
            is_asked_anyway = await self._asks_anyway(context, arguments, call_id)
            waits = await use.vet(is_asked_anyway) and is_asked_anyway
        except ApprovalRequired:
            waits = True
        if waits:
            await self._thread(context, call_id, arguments)
        else:
            waiting_uses(context)[call_id] = use
        return waits

    async def _thread(self, context: RunContextWrapper[Any], call_id: str, arguments: Any) -> str:
        log_dir = self._adapter.gate().options.log_dir
        return await off_loop(thread_of, context, log_dir, call_id, arguments)

    async def _asks_anyway(
        self, context: RunContextWrapper[Any], arguments: dict[str, Any], call_id: str
    ) -> bool:
        own = self._inner.needs_approval
        if not callable(own):
            return own
        # The SDK asks whenever validation would change what the tool's own policy is shown.
        prepare = getattr(self._inner.on_invoke_tool, "prepare_arguments", None)
        prepared = prepare and prepare(json.dumps(arguments), self._inner.name)
        if prepared and not prepared.unchanged:
            return True
        answer = own(context, arguments, call_id)
        return bool(await answer if inspect.isawaitable(answer) else answer)

    async def _act(self, context: ToolContext[Any], arguments: str) -> Any:
        async def body() -> Any:
            output = await self._inner.on_invoke_tool(context, arguments)
            raise_inner_halt()
            return output

        call_id, config = context.tool_call_id, context.run_config
        use = waiting_uses(context).pop(call_id, None)
        use = use or self._use(context, data_or_text(arguments), call_id)
        if config and config.group_id:
            use.within(config.group_id)
        elif use.once:
            use.within(await self._thread(context, call_id, data_or_text(arguments)))
        try:
            with halting():
                return await use.run(body)
        except Objection as objection:
            return _Refusal(objection)

    def _use(self, context: RunContextWrapper[Any], arguments: Any, call_id: str) -> ToolUse:
        tool, agent = self._inner, getattr(context, "agent", None)
        call = ToolCall(
            name=tool.name,
            arguments=arguments,
            read=self._read,
            description=tool.description,
            agent=agent.name if agent else self._agent,
            id=call_id,
            parameters=lambda: tool.params_json_schema,
            model_input=lambda: model_input_of(context, call_id),
            is_approved=context.is_tool_approved(tool.name, call_id) is True,
            is_validated_elsewhere=self._is_mcp,
        )
        if hasattr(tool, "__wrapped__"):
            call = replace(call, validate=functools.partial(self._validated, arguments))
        if hints := tool.mcp_annotations:
            call = replace(
                call,
                is_read_only=bool(hints.read_only_hint),
                is_open_world=bool(hints.open_world_hint),
            )
        return ToolUse(self._adapter, call)

    def _validated(self, arguments: Any) -> dict[str, Any] | None:
        is_an_object = isinstance(arguments or {}, dict)
        return as_validated(self._model, arguments or {}) if is_an_object else None

    @functools.cached_property
    def _model(self) -> type[BaseModel]:
        """The model of the tool's arguments. It is built again, since the SDK's is private."""
        schema = function_schema(self._inner.__wrapped__, strict_json_schema=False)
        return schema.params_pydantic_model

    def _read(self, output: Any) -> Reading:
        if self._is_mcp and (results := _mcp_results.get()):
            if results[-1] is _LOGIN:
                return Reading(is_judged=False, has_failed=True, is_paused=True)
            return read_with_failures(results[-1].model_dump(by_alias=True, exclude_none=True))
        if isinstance(output, str) and output == _FAILED:
            return Reading({"isError": True, "message": output}, has_failed=True)
        parts = [*map(_part, output if isinstance(output, list | tuple) and output else [output])]
        if None in parts:
            return Reading(data_or_text(output))
        texts = [data_or_text(part.text) for part in parts if isinstance(part, ToolOutputText)]
        return Reading(one_or_all(texts))


def _part(output: Any) -> ValidToolOutputPydanticModels | None:
    """A text, an image or a file, as an object or in its dict form. None for plain data."""
    if isinstance(output, dict) and "type" in output:
        try:
            return ValidToolOutputPydanticModelsTypeAdapter.validate_python(output)
        except ValidationError:
            return None
    return output if isinstance(output, ValidToolOutputPydanticModels) else None


def _await_result(_: Any) -> ToolGuardrailFunctionOutput:
    _mcp_results.set([])
    return ToolGuardrailFunctionOutput.allow()


def _deliver_refusal(data: ToolOutputGuardrailData) -> ToolGuardrailFunctionOutput:
    if isinstance(data.output, _Refusal):
        return ToolGuardrailFunctionOutput.reject_content(str(data.output))
    return ToolGuardrailFunctionOutput.allow()
