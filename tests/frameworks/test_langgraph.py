import asyncio
from typing import TypedDict

import pytest

pytest.importorskip("langgraph")

from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableLambda
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import NodeError
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command, RetryPolicy, Send, interrupt

from handoff_watchdog import HandoffRejectedError, Watchdog, WatchdogUsageError, feedback
from handoff_watchdog.integrations.langgraph import guard_nodes
from handoff_watchdog.testing import ScriptedGrader, capture_verdicts
from tests.frameworks.contract import ASK, GOOD, WRONG, Contract, logged, run_example, without_model

ACCOUNT = {"account_id": "ACC-1042"}


class State(TypedDict, total=False):
    account_id: str
    history: dict
    reply: str


def graph_of(node, state=State, **node_options):
    return StateGraph(state).add_node("history", node, **node_options).add_edge(START, "history")


class TestNodes(Contract):
    agent = "history"
    feedback = {"retries": 1}  # noqa: RUF012

    def invoke(self, graph):
        graph.invoke(ACCOUNT)

    def pipeline(self, seen, results, **options):
        def history(state):
            """Fetch the billing history of the account."""
            seen.told += [feedback()] if feedback() else []
            return {"history": results.pop(0)}

        # Two nodes in one step are run in a pool of threads.
        graph = graph_of(history).add_node("beside", lambda state: None).add_edge(START, "beside")
        graph.add_node("reply", lambda state: seen.delivered.append(state["history"]))
        graph.add_edge("history", "reply")
        self.invoke(guard_nodes(graph, only="history", **options).compile())


class TestNodesAsync(TestNodes):
    def invoke(self, graph):
        asyncio.run(graph.ainvoke(ACCOUNT))


def test_every_node_is_an_edge_and_async_nodes_stream():
    async def history(state):
        return {"history": GOOD}

    async def stream():
        return [update async for update in compiled.astream(ACCOUNT)]

    graph = graph_of(history).add_node("reply", RunnableLambda(lambda state: {"reply": "Paid."}))
    compiled = guard_nodes(graph.add_edge("history", "reply"), watchdog=without_model()).compile()
    with capture_verdicts() as verdicts:
        updates = asyncio.run(stream())
    assert updates == [{"history": {"history": GOOD}}, {"reply": {"reply": "Paid."}}]
    assert [verdict.edge for verdict in verdicts] == ["history", "reply"]


def test_an_interrupt_passes_through_a_guarded_subgraph():
    inner = graph_of(lambda state: {"history": interrupt("Which?")}).compile()
    graph = guard_nodes(graph_of(inner), watchdog=without_model())
    compiled = graph.compile(checkpointer=InMemorySaver())
    thread = {"configurable": {"thread_id": "1"}}
    assert compiled.invoke(ACCOUNT, thread)["__interrupt__"][0].value == "Which?"
    assert logged() == []
    assert [name for name, _ in compiled.get_subgraphs()] == ["history"]
    with pytest.raises(HandoffRejectedError):
        compiled.invoke(Command(resume=WRONG), thread)
    assert "history" not in compiled.get_state(thread).values


def test_a_command_to_the_parent_passes_through():
    leave = Command(graph=Command.PARENT, goto="reply")
    inner = guard_nodes(graph_of(lambda state: leave), watchdog=without_model()).compile()
    graph = graph_of(inner).add_node("reply", lambda state: {"reply": "Paid."})
    assert guard_nodes(graph, watchdog=without_model()).compile().invoke(ACCOUNT)["reply"]


def test_the_default_retry_policy_does_not_repeat_a_rejection():
    graph = graph_of(lambda state: {"history": WRONG}, retry_policy=RetryPolicy())
    with pytest.raises(HandoffRejectedError):
        guard_nodes(graph, watchdog=without_model()).compile().invoke(ACCOUNT)
    assert len(logged()) == 1


def test_an_error_handler_gets_the_verdict():
    def apologise(state, error: NodeError):
        return {"reply": error.error.verdict.findings[0].code}

    graph = graph_of(lambda state: {"history": WRONG}, error_handler=apologise)
    result = guard_nodes(graph, watchdog=without_model()).compile().invoke(ACCOUNT)
    assert result == ACCOUNT | {"reply": "wrong_entity"}


def test_the_return_annotation_and_the_keys_of_the_state_are_used():
    def history(state: State) -> State:
        return {"history": "none found"}

    def is_open(payload, account_id):
        return f"{account_id} is closed"

    with pytest.raises(HandoffRejectedError, match=r"schema at \$.history"):
        guard_nodes(graph_of(history), watchdog=without_model()).compile().invoke(ACCOUNT)
    graph = graph_of(lambda state: {"history": GOOD})
    with pytest.raises(HandoffRejectedError, match="ACC-1042 is closed"):
        guard_nodes(graph, watchdog=without_model(), checks=[is_open]).compile().invoke(ACCOUNT)


def test_a_node_that_is_sent_a_scalar_is_judged_against_it():
    graph = StateGraph(State).add_node("history", lambda account: {"history": GOOD})
    graph.add_conditional_edges(START, lambda state: [Send("history", "ACC-1042")])
    grader = ScriptedGrader(0.1)
    with pytest.raises(HandoffRejectedError):
        guard_nodes(graph, watchdog=Watchdog(grader)).compile().invoke(ACCOUNT)
    assert grader.handoffs[0].request == {"state": "ACC-1042"}


@pytest.mark.parametrize("options", [{}, {"only": "history"}, {"only": "fetch"}])
@pytest.mark.parametrize("is_async", [False, True])
def test_a_tool_node_that_swallows_errors_still_halts_on_one_result_of_two(options, is_async):
    @tool
    def fetch(account_id: str):
        """Fetch the billing history of the account."""
        return GOOD

    calls = [
        {"name": "fetch", "args": {"account_id": a}, "id": a} for a in ("ACC-1042", "ACC-5519")
    ]
    graph = graph_of(ToolNode([fetch], handle_tool_errors=True), MessagesState)
    compiled = guard_nodes(graph, watchdog=without_model(), **options).compile()
    state = {"messages": [AIMessage("", tool_calls=calls)]}
    with pytest.raises(HandoffRejectedError):
        asyncio.run(compiled.ainvoke(state)) if is_async else compiled.invoke(state)
    assert [(r["edge"], r["outcome"]) for r in logged()] == [("fetch", "pass"), ("fetch", "reject")]


def test_an_ordinary_chat_with_a_tool_flows_through_the_default_watchdog_in_a_run():
    @tool
    def fetch(account_id: str):
        """Fetch the billing history of the account."""
        return GOOD

    call = AIMessage("", tool_calls=[{"name": "fetch", "args": ACCOUNT, "id": "1"}])
    turns = [call, AIMessage("Account ACC-1042 is on the Pro plan and paid $49 twice.")]
    graph = graph_of(lambda state: {"messages": [turns.pop(0)]}, MessagesState)
    graph.add_node("tools", ToolNode([fetch])).add_edge("tools", "history")
    graph.add_conditional_edges("history", tools_condition)
    dog = Watchdog()
    with dog.run(ASK), capture_verdicts() as verdicts:
        guard_nodes(graph, watchdog=dog).compile().invoke({"messages": [ASK]})
    assert [verdict.edge for verdict in verdicts] == ["history", "fetch", "history"]


def test_misuse_is_explained():
    with pytest.raises(WatchdogUsageError, match="before compile"):
        guard_nodes(graph_of(lambda state: None).compile())
    with pytest.raises(WatchdogUsageError, match="no node named 'histroy'"):
        guard_nodes(graph_of(lambda state: None), only=["histroy"])
    with pytest.raises(WatchdogUsageError, match="Add them first"):
        guard_nodes(StateGraph(State))


def test_a_guard_adds_nothing_to_the_stream_of_events():
    async def events(graph):
        stream = graph.compile().astream_events(ACCOUNT)
        return [(event["event"], event["name"]) async for event in stream]

    plain, other = (graph_of(lambda state: {"history": GOOD}) for _ in range(2))
    guarded = guard_nodes(other, watchdog=without_model())
    assert asyncio.run(events(guarded)) == asyncio.run(events(plain))


def test_the_example_runs(capsys):
    out = run_example("langgraph_refund.py", capsys)
    assert (out.count("Replying"), out.count("wrong_entity")) == (1, 1)
