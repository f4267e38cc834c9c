"""Judge what each node of a LangGraph graph writes to the state."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, TypeVar, Unpack

from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.guarding.arguments import fields_of, first_paragraph
from handoff_watchdog.guarding.guarded import GuardOptions
from handoff_watchdog.guarding.nodes import NodeGuard
from handoff_watchdog.guarding.wrappers import wrap
from handoff_watchdog.integrations.adapter import Adapter, AdapterOptions, Work, needing

with needing("langgraph"):
    from langchain_core.messages import AIMessage, ToolMessage
    from langchain_core.runnables import RunnableConfig
    from langgraph._internal._runnable import RunnableCallable
    from langgraph.graph import StateGraph
    from langgraph.prebuilt import ToolNode

    from handoff_watchdog.integrations.tool_messages import work_in

__all__ = ["guard_nodes"]

Graph = TypeVar("Graph", bound=StateGraph[Any, Any, Any, Any])

_Pair = tuple[Callable[..., Any], Callable[..., Any]]


def guard_nodes(graph: Graph, *, retries: int = 0, **options: Unpack[AdapterOptions]) -> Graph:
    """Guard the nodes that `graph` has now, in place. Each is an edge, named after it.

    With `retries=` a rejected node runs again, and `feedback()` gives it the reason.
    """
    if not isinstance(graph, StateGraph):
        raise WatchdogUsageError(
            f"guard_nodes takes a StateGraph before compile(), not a {type(graph).__name__}."
        )
    adapter = Adapter(options)
    nodes = {name: spec for name, spec in graph.nodes.items() if not spec.is_error_handler}
    tools = [
        tool for spec in nodes.values() for tool in getattr(spec.runnable, "tools_by_name", ())
    ]
    adapter.require_among([*nodes, *tools], "node")
    for name, spec in nodes.items():
        if isinstance(spec.runnable, ToolNode):
            adapter.share(name, spec.runnable.tools_by_name)
            pair = _guarded_tools(adapter, name, spec.runnable)
        elif adapter.covers(name):
            pair = _guarded_node(adapter, name, spec.runnable, retries)
        else:
            continue
        guarded: Any = RunnableCallable(*pair, name=name, trace=False)
        graph.nodes[name] = replace(spec, runnable=guarded)
    return graph


def _guarded_node(adapter: Adapter, name: str, node: Any, retries: int) -> _Pair:
    # LangGraph finds a subgraph by looking into these closures.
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
        guard = NodeGuard(adapter.gate, call, name, own, adapter.options_for(name), {})
        if function and described:
            guard.annotated_by(function)
        return wrap(guard)

    return guarded(run), guarded(arun)


def _guarded_tools(adapter: Adapter, name: str, node: ToolNode) -> _Pair:
    """Each result is judged apart, and outside the node, which may turn errors into text."""

    def works(state: Any, update: Any) -> Iterator[Work]:
        calls = {
            call["id"]: call
            for item in _items(state)
            for call in (item.tool_calls if isinstance(item, AIMessage) else [item])
            if isinstance(call, dict) and {"id", "name", "args"} <= call.keys()
        }
        for message in _items(update):
            call = calls.get(message.tool_call_id) if isinstance(message, ToolMessage) else None
            if call and adapter.covers(call["name"]):
                yield from work_in(message, call, node.tools_by_name.get(call["name"]), name)

    def run(state: Any, config: RunnableConfig) -> Any:
        update = node.invoke(state, config)
        for work in works(state, update):
            adapter.judge(work).enforce()
        return update

    async def arun(state: Any, config: RunnableConfig) -> Any:
        update = await node.ainvoke(state, config)
        for work in works(state, update):
            (await adapter.ajudge(work)).enforce()
        return update

    return run, arun


def _items(carrier: Any) -> Iterator[Any]:
    """The messages and calls in a state, an update or a list of them. A Command is left shut."""
    if isinstance(carrier, list):
        for item in carrier:
            yield item
            if isinstance(item, dict | list):
                yield from _items(item)
    else:
        for key, value in (fields_of(carrier) or {}).items():
            if isinstance(value, list) and key != "update":
                yield from value
            elif key == "tool_call":
                yield value
