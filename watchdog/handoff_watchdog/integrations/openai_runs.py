"""What the model was told in a run of the OpenAI Agents SDK, which shows that only to hooks."""

import json
import threading
import weakref
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from agents import Agent, AgentHooks, ModelResponse, RunContextWrapper

from handoff_watchdog.actions.call_threads import join_thread
from handoff_watchdog.guarding.updates import text_of
from handoff_watchdog.tool_calls.model_input import ModelInput
from handoff_watchdog.tool_calls.readings import data_or_text


@dataclass(frozen=True)
class _Prompt:
    system: str | None
    items: list[Any]
    is_whole: bool


@dataclass
class _Run:
    thread: str | None = None
    naming: threading.Lock = field(default_factory=threading.Lock)
    by_call: dict[str, _Prompt] = field(default_factory=dict)
    waiting: dict[str, Any] = field(default_factory=dict)


_runs: dict[int, _Run] = {}
_latest: weakref.WeakKeyDictionary[RunContextWrapper[Any], _Prompt] = weakref.WeakKeyDictionary()


def _run_of(context: RunContextWrapper[Any]) -> _Run:
    """A run is known by the identity of its `usage`, which each tool's context shares."""
    key = id(context.usage)
    if key not in _runs:
        _runs[key] = _Run()
        weakref.finalize(context.usage, _runs.pop, key, None)
    return _runs[key]


def listen_to(agent: Agent[Any]) -> None:
    if not isinstance(agent.hooks, _PromptHooks):
        agent.hooks = _PromptHooks(agent.hooks or AgentHooks())


class _PromptHooks(AgentHooks[Any]):
    def __init__(self, own: Any) -> None:
        self._own = own
        for name in vars(AgentHooks.__origin__):  # type: ignore[attr-defined]
            if name.startswith("on_") and name not in vars(_PromptHooks):
                setattr(self, name, getattr(own, name))

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_own"), name)

    async def on_llm_start(
        self,
        context: RunContextWrapper[Any],
        agent: Agent[Any],
        system_prompt: str | None,
        input_items: list[Any],
    ) -> None:
        _latest[context] = _Prompt(system_prompt, list(input_items), agent.prompt is None)
        await self._own.on_llm_start(context, agent, system_prompt, input_items)

    async def on_llm_end(
        self, context: RunContextWrapper[Any], agent: Agent[Any], response: ModelResponse
    ) -> None:
        if given := _latest.get(context):
            items = [*given.items, *response.to_input_items()]
            prompt = _latest[context] = _Prompt(given.system, items, given.is_whole)
            calls = (item.call_id for item in response.output if item.type == "function_call")
            _run_of(context).by_call.update(dict.fromkeys(calls, prompt))
        await self._own.on_llm_end(context, agent, response)


def thread_of(
    context: RunContextWrapper[Any], log_dir: Path | None, call_id: str, arguments: Any
) -> str:
    """The call's thread. The SDK shows no session, so a run is linked by its earlier calls."""
    run, own = _run_of(context), _mark(call_id, arguments)
    with run.naming:
        prompt, earlier = run.by_call.get(call_id), [own]
        if prompt and not run.thread:
            calls = (item for item in reversed(prompt.items) if item.get("type") == "function_call")
            old = (call for call in calls if call["call_id"] not in run.by_call)
            earlier = [_mark(call["call_id"], data_or_text(call["arguments"])) for call in old]
        run.thread = join_thread(log_dir, own, run.thread, earlier)
        return run.thread


def _mark(call_id: str, arguments: Any) -> str:
    return json.dumps([call_id, arguments])


def waiting_uses(context: RunContextWrapper[Any]) -> dict[str, Any]:
    """The calls that were judged when the SDK asked about approval, by their id."""
    return _run_of(context).waiting


def users_words(context: RunContextWrapper[Any]) -> str | None:
    """All that the user said, since a handoff may quote any turn."""
    items: list[Any] = context.turn_input
    said = [text_of(item.get("content")) for item in items if item.get("role") == "user"]
    return "\n".join(filter(None, said)) or None


def model_input_of(context: RunContextWrapper[Any], call_id: str | None = None) -> ModelInput:
    """What the model saw before a call, or else most lately. A resumed call has nothing."""
    prompt = _run_of(context).by_call.get(call_id) if call_id else _latest.get(context)
    if prompt is None:
        return ModelInput(None, is_whole=False)
    system = [{"role": "system", "content": prompt.system}] if prompt.system else []
    return ModelInput([*system, *prompt.items], prompt.is_whole)
