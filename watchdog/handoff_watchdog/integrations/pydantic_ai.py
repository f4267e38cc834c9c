"""Judge the tool results and the output of a Pydantic AI agent."""

from dataclasses import dataclass
from typing import Any, Unpack

from handoff_watchdog.integrations.adapter import (
    NO_DATA,
    Adapter,
    AdapterOptions,
    OnReject,
    Work,
    decoded,
    needing,
)

with needing("pydantic-ai"):
    from pydantic_ai import DeferredToolRequests, ModelRetry, RunContext, ToolReturn
    from pydantic_ai.capabilities import AbstractCapability
    from pydantic_ai.messages import ToolCallPart, is_multi_modal_content
    from pydantic_ai.output import OutputContext
    from pydantic_ai.tools import ToolDefinition

__all__ = ["guard_output", "guard_tools"]


def guard_tools(
    *, on_reject: OnReject = "halt", **options: Unpack[AdapterOptions]
) -> AbstractCapability[Any]:
    """A capability that judges the results of tools. Each is an edge, named after it.

    With `on_reject="feedback"` a rejection is a `ModelRetry`, while the tool has retries left.
    """
    return ToolGuard(Adapter(options, on_reject))


def guard_output(
    *, on_reject: OnReject = "halt", **options: Unpack[AdapterOptions]
) -> AbstractCapability[Any]:
    """A capability that judges the final output, on an edge named after the agent.

    With `on_reject="feedback"` a rejection is a `ModelRetry`, while the agent has retries left.
    """
    return OutputGuard(Adapter(options, on_reject))


@dataclass
class _Guard(AbstractCapability[Any]):
    adapter: Adapter

    @classmethod
    def get_serialization_name(cls) -> None:
        return None

    async def _review(self, ctx: RunContext[Any], work: Work) -> None:
        if self.adapter.covers(work.name):
            ruling = await self.adapter.ajudge(work)
            if objection := self.adapter.objection(ruling, may_retry=ctx.retry < ctx.max_retries):
                raise ModelRetry(objection)


class ToolGuard(_Guard):
    async def after_tool_execute(
        self,
        ctx: RunContext[Any],
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: dict[str, Any],
        result: Any,
    ) -> Any:
        value = result.return_value if isinstance(result, ToolReturn) else result
        waiver = NO_DATA if value is None or _is_media(value) else ""
        payload = None if waiver else decoded(value)
        request, purpose = call.args_as_dict(), tool_def.description
        await self._review(ctx, Work(call.tool_name, payload, request, purpose, _name(ctx), waiver))
        return result


class OutputGuard(_Guard):
    async def after_output_process(
        self, ctx: RunContext[Any], *, output_context: OutputContext, output: Any
    ) -> Any:
        is_unfinished = ctx.partial_output or isinstance(output, DeferredToolRequests)
        if not (is_unfinished or output is None or _is_media(output)):
            parts = [ctx.prompt] if isinstance(ctx.prompt, str) else ctx.prompt or ()
            prompt = "\n".join(part for part in parts if isinstance(part, str)) or None
            purposes = (ctx.agent.description if ctx.agent else None, _described(output_context))
            purpose = next(filter(None, purposes), "Answer the request.")
            await self._review(ctx, Work(_name(ctx) or "agent", output, prompt, purpose))
        return output


def _name(ctx: RunContext[Any]) -> str | None:
    return ctx.agent.name if ctx.agent else None


def _described(context: OutputContext) -> str | None:
    return context.object_def.description if context.object_def else None


def _is_media(value: Any) -> bool:
    parts = value if isinstance(value, list) and value else [value]
    return all(map(is_multi_modal_content, parts))
