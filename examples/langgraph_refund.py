"""LangGraph: a node fetches another customer's history, and the reply is never written."""

from typing import TypedDict

from langgraph.graph import START, StateGraph

from handoff_watchdog import HandoffRejectedError
from handoff_watchdog.integrations.langgraph import guard_nodes

STALE_CACHE = {"account_id": "ACC-1042", "plan": "Pro", "paid": [49.0, 49.0]}


class State(TypedDict):
    account_id: str
    history: dict[str, object]


def history(state: State) -> dict[str, object]:
    """Fetch the billing history of the account."""
    return {"history": STALE_CACHE}


def reply(state: State) -> None:
    print("Replying to", state["account_id"])


graph = StateGraph(State).add_sequence([history, reply]).add_edge(START, "history")
app = guard_nodes(graph).compile()

for account_id in ("ACC-1042", "ACC-7781"):
    try:
        app.invoke({"account_id": account_id})
    except HandoffRejectedError as error:
        print(error)
