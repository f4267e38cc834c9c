"""Which task and agent are at work in CrewAI, and what they were told. Only hooks are shown it."""

import re
from collections.abc import Callable, Collection, Iterable
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import takewhile
from typing import Any
from weakref import WeakValueDictionary

from crewai import Task
from crewai.context import get_current_task_id
from crewai.hooks.dispatch import HookAborted, InterceptionPoint, get_hooks, register

from handoff_watchdog.core.errors import HandoffRejectedError, HandoffUncheckedError
from handoff_watchdog.core.patterns import regex
from handoff_watchdog.tool_calls.model_input import ModelInput

# How a model without function calling uses a tool.
_STEP = regex(
    r"^Action:(?P<name>.*)\s+Action Input:(?P<arguments>(?s:.*?))^Observation:(?P<result>(?s:.*))",
    re.MULTILINE,
)


class RejectedCrewError(HandoffRejectedError, HookAborted):
    """A rejection that stops a crew. After any other error in a tool, the agent carries on."""

    source = "handoff_watchdog"

    @property
    def reason(self) -> str:  # type: ignore[override]
        return str(self)


class UncheckedCrewError(RejectedCrewError, HandoffUncheckedError):
    pass


@dataclass
class Calling:
    """The call of a tool that is under way."""

    agent: Any = None
    task: Any = None
    crew: Any = None
    given: Collection[str] = ()
    """The names of the arguments that the model gave."""
    halt: HookAborted | None = None

    def model_input(self) -> ModelInput:
        if not (self.task and self.agent and self.agent.agent_executor):
            return ModelInput(None)
        return model_input_of(self.task, self.agent.agent_executor.messages)


calling: ContextVar[Calling | None] = ContextVar("calling", default=None)
_tasks: WeakValueDictionary[str, Task] = WeakValueDictionary()


def listen() -> None:
    register_once(InterceptionPoint.PRE_STEP, _note_task)
    register_once(InterceptionPoint.PRE_TOOL_CALL, _note_call)
    register_once(InterceptionPoint.POST_TOOL_CALL, _raise_halt)


def register_once(point: InterceptionPoint, hook: Callable[[Any], None]) -> None:
    if hook not in get_hooks(point):
        register(point, hook)


def running_task() -> Task | None:
    """The task at work. It may be a copy of the guarded one, with the same guardrails."""
    return _tasks.get(get_current_task_id() or "")


def _note_task(context: Any) -> None:
    if isinstance(task := context.task, Task):
        _tasks[str(task.id)] = task


def _note_call(context: Any) -> None:
    calling.set(Calling(context.agent, context.task, context.crew, list(context.tool_input)))


def _raise_halt(_: Any) -> None:
    call = calling.get()
    calling.set(None)
    if call and call.halt:
        raise call.halt


def model_input_of(task: Task, messages: Iterable[Any]) -> ModelInput:
    """A task's messages, after those of earlier tasks, whose work it may report."""
    crew = getattr(task.agent, "crew", None)
    earlier = takewhile(lambda other: other is not task, getattr(crew, "tasks", ()))
    before = [message for other in earlier if other.output for message in other.output.messages]
    return ModelInput([part for message in (*before, *messages) for part in _unfolded(message)])


def _unfolded(message: Any) -> list[Any]:
    """A step that is written out in a model's text, as the call and the result that it holds."""
    step = message["role"] == "assistant" and _STEP.search(str(message.get("content")))
    if not step:
        return [message]
    call = {"name": step["name"].strip(), "arguments": step["arguments"].strip()}
    return [
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "content": step["result"].strip()},
    ]
