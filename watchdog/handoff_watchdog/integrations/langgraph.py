"""Judge what each node of a LangGraph graph writes to the state."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar, Unpack

from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.gate.pace import AWAITING, BLOCKING, finish
from handoff_watchdog.guarding.guarded import GuardOptions
from handoff_watchdog.guarding.nodes import NodeGuard
from handoff_watchdog.guarding.signatures import first_paragraph
from handoff_watchdog.guarding.wrappers import wrap
from handoff_watchdog.integrations.adapter import Adapter
from handoff_watchdog.integrations.options import AdapterOptions, OnReject, needing
from handoff_watchdog.tool_calls.tool_edges import Actions, Once

with needing("langgraph"):
    from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda
    from langgraph.graph import StateGraph
    from langgraph.prebuilt import ToolNode

    from handoff_watchdog.integrations.langchain_calls import Prompts, overheard
    from handoff_watchdog.integrations.langgraph_tools import GuardedTools

__all__ = ["guard_nodes"]

Graph = TypeVar("Graph", bound=StateGraph[Any, Any, Any, Any])

_Pair = tuple[Callable[..., Any], Callable[..., Any]]


def guard_nodes(
    graph: Graph,
    *,
    retries: int = 0,
    on_reject: OnReject = "halt",
    actions: Actions = False,
    once: Once = False,
    **options: Unpack[AdapterOptions],
) -> Graph:
    """Guard the nodes that `graph` has now, in place. Each is an edge, named after it.

    With `retries=` a rejected node runs again, and `feedback()` gives it the reason. `on_reject`,
    `actions` and `once` are for the tools of its tool nodes, each of which is an edge too.
    """
    if not isinstance(graph, StateGraph):
        raise WatchdogUsageError(
            f"guard_nodes takes a StateGraph before compile(), not a {type(graph).__name__}."
        )
    adapter, prompts = Adapter(options, on_reject, actions, once), Prompts()
    nodes = {name: spec for name, spec in graph.nodes.items() if not spec.is_error_handler}
    tool_nodes = {n: s.runnable for n, s in nodes.items() if isinstance(s.runnable, ToolNode)}
    tools = [tool for node in tool_nodes.values() for tool in node.tools_by_name]
    adapter.edges.require_among([*nodes, *tools], "node")
    adapter.edges.keep_actions_from(nodes.keys() - {*tool_nodes, *tools})
    for name, node in tool_nodes.items():
        adapter.edges.share(name, node.tools_by_name)
    has_actions = any(map(adapter.is_action, tools))
    if (actions or once) and not has_actions:
        raise WatchdogUsageError(
            "actions= and once= are for the tools of a ToolNode, and none is guarded here. "
            "Put @dog.action on a function that a node calls."
        )
    for name, spec in nodes.items():
        inner: Any = spec.runnable
        if name in tool_nodes:
            pair = _guarded_tools(GuardedTools(adapter, name, inner, prompts))
        elif adapter.edges.covers(name):
            pair = _guarded_node(adapter, name, inner, retries)
        elif has_actions:
            pair = inner.invoke, inner.ainvoke
        else:
            continue
        if name not in tool_nodes and (
            has_actions or adapter.needs_conversation(adapter.edge(name))
        ):
            pair = _overheard(pair, prompts)
        guarded: Any = _Node(name, pair, inner)
        graph.nodes[name] = replace(spec, runnable=guarded)
    return graph


class _Node(RunnableLambda[Any, Any]):
    """Adds no run to a trace or a stream of events. LangGraph finds a subgraph in its `deps`."""

    def __init__(self, name: str, pair: _Pair, inner: Runnable[Any, Any]) -> None:
        super().__init__(*pair, name=name)
        self._pair, self.deps = pair, [inner]

    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        return self._pair[0](input, config)

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        return await self._pair[1](input, config)

    stream, astream = Runnable.stream, Runnable.astream
    transform, atransform = Runnable.transform, Runnable.atransform


class _NodeGuard(NodeGuard):
    def prompt(self) -> list[Any]:
        return overheard()


def _guarded_node(adapter: Adapter, name: str, node: Any, retries: int) -> _Pair:
    def run(state: Any, config: RunnableConfig) -> Any:
        return node.invoke(state, config)

    async def arun(state: Any, config: RunnableConfig) -> Any:
        return await node.ainvoke(state, config)

    function = getattr(node, "func", None) or getattr(node, "afunc", None)
    described = inspect.isroutine(getattr(function, "func", function))
    purpose = first_paragraph(function) if function and described else ""
    own = GuardOptions(None, None, None, None, retries, None)

    def guarded(call: Callable[..., Any]) -> Callable[..., Any]:
        call.__doc__ = purpose or name.replace("_", " ")
        guard = _NodeGuard(adapter.gate, call, name, own, adapter.edges.options(name), {})
        if function and described:
            guard.annotated_by(function)
        return wrap(guard)

    return guarded(run), guarded(arun)


def _guarded_tools(tools: GuardedTools) -> _Pair:
    def run(state: Any, config: RunnableConfig) -> Any:
        return finish(tools.run(state, config, BLOCKING))

    async def arun(state: Any, config: RunnableConfig) -> Any:
        return await tools.run(state, config, AWAITING)

    return run, arun


def _overheard(pair: _Pair, prompts: Prompts) -> _Pair:
    def run(state: Any, config: RunnableConfig) -> Any:
        with prompts.listening(config):
            return pair[0](state, config)

    async def arun(state: Any, config: RunnableConfig) -> Any:
        with prompts.listening(config):
            return await pair[1](state, config)

    return run, arun
