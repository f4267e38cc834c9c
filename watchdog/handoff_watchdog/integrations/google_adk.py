"""Judge the tools and the replies of the agents of a Google ADK runner."""

from collections import OrderedDict
from functools import partial
from typing import Any, Unpack
from weakref import WeakKeyDictionary

from handoff_watchdog.integrations.adapter import Adapter, Objection
from handoff_watchdog.integrations.options import AdapterOptions, OnReject, needing
from handoff_watchdog.integrations.two_halves import RUN_IT, TwoHalves
from handoff_watchdog.tool_calls.mcp_calls import described, read_with_failures
from handoff_watchdog.tool_calls.model_input import ModelInput
from handoff_watchdog.tool_calls.readings import Reading, data_or_text
from handoff_watchdog.tool_calls.tool_edges import Actions, Once
from handoff_watchdog.tool_calls.tool_judge import reply_of
from handoff_watchdog.tool_calls.tool_use import ToolCall, ToolUse

with needing("google-adk"):
    from google.adk.agents.callback_context import CallbackContext
    from google.adk.models.llm_request import LlmRequest
    from google.adk.models.llm_response import LlmResponse
    from google.adk.plugins import BasePlugin
    from google.adk.tools.base_tool import BaseTool
    from google.adk.tools.tool_context import ToolContext

__all__ = ["ConfirmationRequired", "guard_reply", "guard_tools"]

_MOST_PROMPTS = 4096
Answer = dict[str, Any] | None


class ConfirmationRequired(Exception):
    """Raise it in `review=` to have ADK ask a person before a call. Its text is the hint."""


def guard_tools(
    *,
    on_reject: OnReject = "halt",
    actions: Actions = False,
    once: Once = False,
    **options: Unpack[AdapterOptions],
) -> BasePlugin:
    """A plugin that judges the results of tools. Each is an edge, named after it.

    The arguments of `actions` are judged before they run. With `on_reject="feedback"` the reason
    is the tool's result. Otherwise ADK raises a `RuntimeError`, with the rejection as its cause.
    """
    return ToolPlugin("handoff_watchdog_tools", Adapter(options, on_reject, actions, once))


def guard_reply(**options: Unpack[AdapterOptions]) -> BasePlugin:
    """A plugin that holds what agents say to what really happened, on the edge "reply"."""
    return ReplyPlugin("handoff_watchdog_reply", Adapter(options))


class _Plugin(BasePlugin):
    def __init__(self, name: str, adapter: Adapter) -> None:
        super().__init__(name)
        self._adapter = adapter
        self._instructions: OrderedDict[tuple[str, str], Any] = OrderedDict()

    async def before_model_callback(
        self, *, callback_context: CallbackContext, llm_request: LlmRequest
    ) -> None:
        """The instructions are not among a session's events, and only this callback sees them."""
        key = _thread(callback_context), callback_context.agent_name
        self._instructions[key] = llm_request.config.system_instruction
        self._instructions.move_to_end(key)
        if len(self._instructions) > _MOST_PROMPTS:
            self._instructions.popitem(last=False)
        self._adapter.edges.expect_actions_among(llm_request.tools_dict)

    def _model_input(self, context: CallbackContext) -> ModelInput:
        key = _thread(context), context.agent_name
        system = {"role": "system", "content": self._instructions.get(key)}
        return ModelInput([system, *context.session.events], key in self._instructions)


class ToolPlugin(_Plugin):
    def __init__(self, name: str, adapter: Adapter) -> None:
        super().__init__(name, adapter)
        self._running: WeakKeyDictionary[ToolContext, TwoHalves] = WeakKeyDictionary()

    async def before_tool_callback(
        self, *, tool: BaseTool, tool_args: dict[str, Any], tool_context: ToolContext
    ) -> Answer:
        confirmation = tool_context.tool_confirmation
        if confirmation and not confirmation.confirmed:
            return {"error": "The user did not approve this call."}
        # A tool that asks for confirmation itself is judged again once it has been given.
        is_approved = bool(confirmation) or await tool.check_require_confirmation(
            tool_args, tool_context
        )
        call = self._call(tool, dict(tool_args), tool_context, is_approved)
        halves = TwoHalves(ToolUse(self._adapter, call))
        try:
            first_result = await halves.before()
        except Objection as objection:
            return {"error": str(objection)}
        except ConfirmationRequired as asking:
            tool_context.request_confirmation(hint=str(asking))
            tool_context.actions.skip_summarization = True
            return {"error": "This call waits for the user's confirmation."}
        if first_result is not RUN_IT:
            return first_result if isinstance(first_result, dict) else {"result": first_result}
        self._running[tool_context] = halves
        return None

    async def after_tool_callback(
        self, *, tool: BaseTool, tool_args: dict[str, Any], tool_context: ToolContext, result: Any
    ) -> Answer:
        try:
            if halves := self._running.pop(tool_context, None):
                await halves.after(result)
        except Objection as objection:
            return {"error": str(objection)}
        return None

    async def on_tool_error_callback(
        self, *, tool: BaseTool, tool_args: dict[str, Any], tool_context: ToolContext, error: Any
    ) -> None:
        if halves := self._running.pop(tool_context, None):
            await halves.raised(error)

    def _call(
        self, tool: BaseTool, arguments: dict[str, Any], context: ToolContext, is_approved: bool
    ) -> ToolCall:
        call = ToolCall(
            name=tool.name,
            arguments=arguments,
            read=partial(_read, tool, context),
            description=tool.description,
            agent=context.agent_name,
            id=context.function_call_id,
            thread=_thread(context),
            parameters=partial(_parameters, tool),
            model_input=partial(self._model_input, context),
            pauses=(ConfirmationRequired,),
            is_approved=is_approved,
        )
        served = getattr(tool, "raw_mcp_tool", None)
        return described(call, served.model_dump(by_alias=True)) if served else call


class ReplyPlugin(_Plugin):
    async def after_model_callback(
        self, *, callback_context: CallbackContext, llm_response: LlmResponse
    ) -> None:
        parts = (llm_response.content and llm_response.content.parts) or []
        reply = "".join(part.text for part in parts if part.text and not part.thought)
        if reply and not (llm_response.partial or any(part.function_call for part in parts)):
            edge = self._adapter.edge("reply", callback_context.agent_name)
            await self._adapter.judge(reply_of(edge, reply, self._model_input(callback_context)))


def _thread(context: CallbackContext) -> str:
    session = context.session
    return f"{session.app_name} {session.user_id} {session.id}"


def _parameters(tool: BaseTool) -> Any:
    declared = tool._get_declaration()
    if declared and declared.parameters:
        schema = declared.parameters.json_schema
        return schema.model_dump(mode="json", by_alias=True, exclude_none=True)
    return declared and declared.parameters_json_schema


def _read(tool: BaseTool, context: ToolContext, result: Any) -> Reading:
    error = result.get("error") if isinstance(result, dict) else None
    was_refused = str(error).startswith(f"Invoking `{tool.name}()` failed")
    waits = context.function_call_id in context.actions.requested_tool_confirmations
    if was_refused or waits:
        return Reading(is_judged=False, is_paused=True)
    if hasattr(tool, "raw_mcp_tool") and isinstance(result, dict) and not error:
        return read_with_failures(result)
    return Reading(data_or_text(result))
