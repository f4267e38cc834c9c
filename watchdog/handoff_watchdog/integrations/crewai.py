"""Judge the tools of a CrewAI crew, and the output of each of its tasks."""

from collections import Counter
from typing import Any, Unpack

from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.gate.pace import BLOCKING, finish
from handoff_watchdog.integrations.adapter import Adapter, Objection
from handoff_watchdog.integrations.options import AdapterOptions, OnReject, needing
from handoff_watchdog.tool_calls.readings import data_or_text
from handoff_watchdog.tool_calls.tool_edges import Actions, Once
from handoff_watchdog.tool_calls.tool_judge import offer_of, with_conversation

with needing("crewai"):
    from crewai import Crew, Task, TaskOutput
    from crewai.context import get_current_task_id
    from crewai.utilities.converter import convert_to_model
    from crewai.utilities.guardrail_types import GuardrailCallable

    from handoff_watchdog.integrations.crewai_kickoffs import listen_for_kickoffs
    from handoff_watchdog.integrations.crewai_runs import listen, model_input_of, running_task
    from handoff_watchdog.integrations.crewai_tools import guarded_tool

__all__ = ["guard_tasks", "guard_tools"]


def guard_tools(
    crew: Crew,
    /,
    *,
    on_reject: OnReject = "halt",
    actions: Actions = False,
    once: Once = False,
    **options: Unpack[AdapterOptions],
) -> Crew:
    """Guard the tools that the agents and tasks of `crew` have now, in place. Each is an edge.

    The arguments of `actions` are judged before they run. With `on_reject="feedback"` the agent
    gets the reason in place of the result.
    """
    if not isinstance(crew, Crew):
        raise WatchdogUsageError(f"guard_tools takes a Crew, not a {type(crew).__name__}.")
    adapter = Adapter(options, on_reject, actions, once)
    everyone: list[Any] = [*crew.agents, *crew.tasks, *(task.agent for task in crew.tasks)]
    holders = {id(holder): holder for holder in everyone if holder and holder.tools}.values()
    tools = {id(tool): tool for holder in holders for tool in holder.tools}
    adapter.edges.require_among(dict.fromkeys(tool.name for tool in tools.values()), "tool")
    twins = {k: guarded_tool(adapter, t) for k, t in tools.items() if adapter.edges.covers(t.name)}
    for holder in holders:
        holder.tools = [twins.get(id(tool), tool) for tool in holder.tools]
    listen()
    listen_for_kickoffs(crew)
    return crew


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
    adapter.edges.require_among(names, "task")
    for name, task in zip(names, crew.tasks, strict=True):
        if adapter.edges.covers(name):
            own: Any = task.guardrails or task.guardrail or []
            earlier = own if isinstance(own, list | tuple) else [own]
            task.guardrails = [*earlier, _guardrail(adapter, name, task)]
            # A task reads its guardrails only in this validator.
            task.ensure_guardrails_is_list_of_callables()  # type: ignore[operator]
    listen()
    return crew


def _guardrail(adapter: Adapter, name: str, task: Task) -> GuardrailCallable:
    # Counted for each running task, since the copies of a crew share their guardrails.
    objections: Counter[str | None] = Counter()

    def handoff_watchdog(output: Any) -> tuple[bool, Any]:
        running = get_current_task_id()
        retries = objections.pop(running, 0)
        current = running_task() or task
        schema = task.output_pydantic or task.output_json
        edge = adapter.edge(name, output.agent.strip(), schema)
        request = "\n\n".join(filter(None, (output.description, current.prompt_context)))
        offer = offer_of(edge, _payload(task, output), request, output.expected_output)
        if adapter.needs_conversation(edge):
            with_conversation(offer, model_input_of(current, output.messages))
        try:
            finish(adapter.judge(offer, BLOCKING, retries < task.guardrail_max_retries))
        except Objection as objection:
            objections[running] = retries + 1
            return False, str(objection)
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
    return output.pydantic or output.json_dict or data_or_text(output.raw)
