"""Judge the output of each task of a CrewAI crew."""

from collections import Counter
from typing import Any, Unpack

from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.integrations.adapter import (
    Adapter,
    AdapterOptions,
    OnReject,
    Work,
    decoded,
    needing,
)

with needing("crewai"):
    from crewai import Crew, Task, TaskOutput
    from crewai.context import get_current_task_id
    from crewai.utilities.converter import convert_to_model
    from crewai.utilities.guardrail_types import GuardrailCallable

__all__ = ["guard_tasks"]


def guard_tasks(
    crew: Crew, /, *, on_reject: OnReject = "halt", **options: Unpack[AdapterOptions]
) -> Crew:
    """Guard the tasks of `crew`, in place, after their own guardrails.

    Each is an edge, named after the task or else its agent's role. With `on_reject="feedback"`
    the agent is told the reason and tries again, up to the task's `guardrail_max_retries`.
    """
    if not isinstance(crew, Crew):
        raise WatchdogUsageError(f"guard_tasks takes a Crew, not a {type(crew).__name__}.")
    adapter = Adapter(options, on_reject)
    names = [
        task.name or (task.agent.role.strip() if task.agent else f"task {number}")
        for number, task in enumerate(crew.tasks, 1)
    ]
    adapter.require_among(names, "task")
    for name, task in zip(names, crew.tasks, strict=True):
        if adapter.covers(name):
            own: Any = task.guardrails or task.guardrail or []
            earlier = own if isinstance(own, list | tuple) else [own]
            task.guardrails = [*earlier, _guardrail(adapter, name, task)]
            # A task reads its guardrails only in this validator.
            task.ensure_guardrails_is_list_of_callables()  # type: ignore[operator]
    return crew


def _guardrail(adapter: Adapter, name: str, task: Task) -> GuardrailCallable:
    # By running task, since the copies of a crew share their guardrails.
    objections: Counter[str | None] = Counter()

    def handoff_watchdog(output: Any) -> tuple[bool, Any]:
        running = get_current_task_id()
        retries = objections.pop(running, 0)
        work = Work(
            name,
            _payload(task, output),
            output.description,
            output.expected_output,
            output.agent.strip(),
            schema=task.output_pydantic or task.output_json,
        )
        may_retry = retries < task.guardrail_max_retries
        if objection := adapter.objection(adapter.judge(work), may_retry):
            objections[running] = retries + 1
            return False, objection
        return True, output

    return handoff_watchdog


def _payload(task: Task, output: TaskOutput) -> Any:
    """CrewAI parses a structured output only after its guardrails, so do that now, and once."""
    if (task.output_pydantic or task.output_json) and not (output.pydantic or output.json_dict):
        parsed = convert_to_model(
            output.raw, task.output_pydantic, task.output_json, task.agent, task.converter_cls
        )
        if isinstance(parsed, dict):
            output.json_dict = parsed
        elif not isinstance(parsed, str):
            output.pydantic = parsed
    return output.pydantic or output.json_dict or decoded(output.raw)
