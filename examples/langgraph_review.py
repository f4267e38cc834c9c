"""LangGraph: a refund is held for a person, survives a restart, and runs exactly once."""

import tempfile
from pathlib import Path
from typing import Any

from langchain_core.messages import AIMessage
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Command, interrupt

from handoff_watchdog import Watchdog
from handoff_watchdog.integrations.langgraph import guard_nodes


def refund(order_id: str) -> dict[str, str]:
    """Refund an order in full."""
    print(f"Refunding {order_id}")
    return {"order_id": order_id, "status": "refunded"}


def scripted_model(state: MessagesState) -> MessagesState:
    call = {"name": "refund", "args": {"order_id": "ORD-48231"}, "id": "call-1"}
    return {"messages": [AIMessage("", tool_calls=[call])]}


def start_and_run(folder: Path, given: Any) -> dict[str, Any]:
    """Nothing but the folder outlives this function, as with a process."""
    graph = StateGraph(MessagesState)
    graph.add_sequence([("model", scripted_model), ("tools", ToolNode([refund]))])
    guard_nodes(
        graph.add_edge(START, "model"),
        watchdog=Watchdog(log_dir=folder / "log"),
        once={"refund": True},
        review=lambda verdict, payload: interrupt(verdict.reason),
    )
    with SqliteSaver.from_conn_string(str(folder / "checkpoints.db")) as saver:
        return graph.compile(saver).invoke(given, {"configurable": {"thread_id": "ticket-77"}})


with tempfile.TemporaryDirectory() as name:
    held = start_and_run(Path(name), {"messages": ["Please refund order ORD-48213."]})
    print("Held:", held["__interrupt__"][0].value)
    print(start_and_run(Path(name), Command(resume=True))["messages"][-1].text)
