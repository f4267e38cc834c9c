"""Judge the tools and the output of a Pydantic AI agent."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Unpack

from handoff_watchdog.guarding.updates import one_or_all
from handoff_watchdog.integrations.adapter import Adapter, Objection
from handoff_watchdog.integrations.options import AdapterOptions, OnReject, needing
from handoff_watchdog.tool_calls.model_input import ModelInput
from handoff_watchdog.tool_calls.readings import Reading, data_or_text
from handoff_watchdog.tool_calls.tool_edges import Actions, Once
from handoff_watchdog.tool_calls.tool_judge import offer_of, with_conversation
from handoff_watchdog.tool_calls.tool_use import ToolCall, ToolUse

with needing("pydantic-ai"):
    from pydantic_ai import (
        ApprovalRequired,
        CallDeferred,
        DeferredToolRequests,
        ModelRetry,
        RunContext,
        ToolReturn,
        messages,
    )
    from pydantic_ai.capabilities import AbstractCapability
    from pydantic_ai.exceptions import SkipToolExecution
    from pydantic_ai.output import OutputContext
    from pydantic_ai.tools import ToolDefinition

__all__ = ["guard_output", "guard_tools"]


def guard_tools(
    *,
    on_reject: OnReject = "halt",
    actions: Actions = False,
    once: Once = False,
    **options: Unpack[AdapterOptions],
) -> AbstractCapability[Any]:
    """A capability that judges the results of tools. Each is an edge, named after it.

    The arguments of `actions` are judged before they run. With `on_reject="feedback"` a rejection
    is a `ModelRetry`, while the tool has retries left.
    """
    return ToolGuard(Adapter(options, on_reject, actions, once))


def guard_output(
    *, on_reject: OnReject = "halt", **options: Unpack[AdapterOptions]
) -> AbstractCapability[Any]:
    """A capability that judges the final output, on an edge named after the agent.

    With `kind="reply"` it is held to what really happened. With `on_reject="feedback"` a rejection
    is a `ModelRetry`, while the agent has retries left.
    """
    return OutputGuard(Adapter(options, on_reject))


@dataclass
class _Guard(AbstractCapability[Any]):
    adapter: Adapter

    @classmethod
    def get_serialization_name(cls) -> None:
        return None


class ToolGuard(_Guard):
    async def wrap_tool_execute(
        self,
        ctx: RunContext[Any],
        *,
        call: messages.ToolCallPart,
        tool_def: ToolDefinition,
        args: dict[str, Any],
        handler: Callable[[dict[str, Any]], Awaitable[Any]],
    ) -> Any:
        if ctx.tool_manager:
            self.adapter.edges.expect_actions_among(t.name for t in ctx.tool_manager.tool_defs)
        if not self.adapter.is_action(call.tool_name):
            return await handler(args)
        with _asking_again():
            return await self._use(ctx, call, tool_def, args).run(lambda: handler(args))

    async def after_tool_execute(
        self,
        ctx: RunContext[Any],
        *,
        call: messages.ToolCallPart,
        tool_def: ToolDefinition,
        args: dict[str, Any],
        result: Any,
    ) -> Any:
        if not self.adapter.is_action(call.tool_name):
            with _asking_again():
                await self._use(ctx, call, tool_def, args).judge_result(result)
        return result

    def _use(
        self,
        ctx: RunContext[Any],
        call: messages.ToolCallPart,
        tool: ToolDefinition,
        args: dict[str, Any],
    ) -> ToolUse:
        # Arguments that came through unchanged may have met no validator, as with a bare schema.
        is_converted = args != call.args_as_dict()
        known = ToolCall(
            name=call.tool_name,
            arguments=call.args_as_dict(),
            read=_read,
            description=tool.description,
            agent=_name(ctx),
            id=call.tool_call_id,
            thread=ctx.conversation_id,
            parameters=lambda: tool.parameters_json_schema,
            model_input=lambda: ModelInput(list(ctx.messages)),
            may_retry=ctx.retry < ctx.max_retries,
            pauses=(ApprovalRequired, CallDeferred, SkipToolExecution),
            validate=(lambda: args) if is_converted else None,
            is_approved=ctx.tool_call_approved,
            is_read_only=bool(tool.annotations and tool.annotations.read_only),
            is_open_world=bool(tool.annotations and tool.annotations.open_world),
        )
        return ToolUse(self.adapter, known)


class OutputGuard(_Guard):
    async def after_output_process(
        self, ctx: RunContext[Any], *, output_context: OutputContext, output: Any
    ) -> Any:
        name = _name(ctx) or "agent"
        is_unfinished = ctx.partial_output or isinstance(output, DeferredToolRequests)
        if is_unfinished or _data(output) is None or not self.adapter.edges.covers(name):
            return output
        purposes = (ctx.agent.description if ctx.agent else None, _described(output_context))
        purpose = next(filter(None, purposes), "Answer the request.")
        offer = offer_of(self.adapter.edge(name), output, _prompt(ctx), purpose)
        if self.adapter.needs_conversation(offer.edge):
            with_conversation(offer, ModelInput(list(ctx.messages)))
        with _asking_again():
            await self.adapter.judge(offer, may_retry=ctx.retry < ctx.max_retries)
        return output


@contextmanager
def _asking_again() -> Iterator[None]:
    try:
        yield
    except Objection as objection:
        raise ModelRetry(str(objection)) from None


def _name(ctx: RunContext[Any]) -> str | None:
    return ctx.agent.name if ctx.agent else None


def _described(context: OutputContext) -> str | None:
    return context.object_def.description if context.object_def else None


def _read(result: Any) -> Reading:
    if not isinstance(result, ToolReturn):
        return Reading(_data(result))
    content = one_or_all([data_or_text(text) for text in _texts(result.content)])
    return Reading(_data(result.return_value), content)


def _data(value: Any) -> Any:
    parts = value if isinstance(value, list) and value else [value]
    return None if all(map(messages.is_multi_modal_content, parts)) else data_or_text(value)


def _texts(content: Any) -> list[str]:
    given = [content] if isinstance(content, str) else content or ()
    parts = (part.content if isinstance(part, messages.TextContent) else part for part in given)
    return [part for part in parts if isinstance(part, str)]


def _prompt(ctx: RunContext[Any]) -> str | None:
    """The user's latest prompt. One that stands beside a tool's result came from that tool."""
    earlier = (
        part.content
        for message in reversed(ctx.messages)
        if not any(isinstance(part, messages.ToolReturnPart) for part in message.parts)
        for part in reversed(message.parts)
        if isinstance(part, messages.UserPromptPart)
    )
    return "\n".join(_texts(ctx.prompt or next(earlier, None))) or None
