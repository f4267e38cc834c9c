"""Get a halt out of the OpenAI Agents SDK, which turns most errors into text for the model."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from agents import (
    AgentsException,
    FunctionTool,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrail,
    ToolOutputGuardrail,
)

from handoff_watchdog.core.errors import HandoffRejectedError, HandoffUncheckedError
from handoff_watchdog.core.verdict import Verdict

_Halts = list[HandoffRejectedError]

# A list for each tool that is running, the innermost last.
_within: ContextVar[tuple[_Halts, ...]] = ContextVar("within", default=())


class ApprovalRequired(Exception):
    """Raised by `review=`, it makes the call of an action one of the run's `interruptions`.

    The SDK can wait nowhere else, so anything else that it is raised for halts.
    """

    def __init__(self, verdict: Verdict) -> None:
        super().__init__(verdict)
        self.verdict = verdict


class RejectedRunError(HandoffRejectedError, AgentsException):
    """A rejection that is also the SDK's own error, or the runner would make it a UserError."""

    def __reduce__(self) -> Any:
        # The runner attaches its agents, which do not pickle.
        return type(self), (self.verdict,)


class UncheckedRunError(RejectedRunError, HandoffUncheckedError):
    pass


@contextmanager
def halting() -> Iterator[None]:
    try:
        yield
    except (HandoffRejectedError, ApprovalRequired) as error:
        kind = UncheckedRunError if error.verdict.outcome == "unchecked" else RejectedRunError
        halt = kind(error.verdict, getattr(error, "payload", None))
        for halts in _within.get():
            halts.append(halt)
        raise halt from None


def raise_inner_halt() -> None:
    """Raise the halt of an agent that the tool which has just ended ran, if there is one."""
    for halts in _within.get()[-1:]:
        if halts:
            raise halts[0]


def _before(_: Any) -> ToolGuardrailFunctionOutput:
    # Each call has a task, and so a context, of its own.
    _within.set((*_within.get(), []))
    return ToolGuardrailFunctionOutput.allow()


def _after(_: Any) -> ToolGuardrailFunctionOutput:
    raise_inner_halt()
    return ToolGuardrailFunctionOutput.allow()


def carrying_halts(tool: FunctionTool) -> FunctionTool:
    """A copy that does not swallow the halt of an agent that it runs."""
    carrier, name = copy.copy(tool), "handoff_watchdog_inner_halts"
    before, after = tool.tool_input_guardrails or [], tool.tool_output_guardrails or []
    if not any(guardrail.name == name for guardrail in before):
        carrier.tool_input_guardrails = [*before, ToolInputGuardrail(_before, name)]
        carrier.tool_output_guardrails = [ToolOutputGuardrail(_after, name), *after]
    return carrier
