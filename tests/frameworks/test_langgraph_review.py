"""`interrupt()` inside `review=`, and `once` when a task resumes."""

import asyncio
from contextlib import nullcontext
from pathlib import Path
from typing import TypedDict

import pytest

pytest.importorskip("langgraph")

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt

from handoff_watchdog import HandoffRejectedError, Rule, Watchdog, WatchdogUsageError
from handoff_watchdog.testing import ScriptedGrader
from tests.support import script

ASKED = [{"role": "user", "content": "Refund ORD-1042 and ORD-2077."}]
THREAD = {"configurable": {"thread_id": "ticket-77"}}


class State(TypedDict, total=False):
    out: object


def ask(verdict, payload):
    return interrupt(payload)


def doubting(*answers, then=0.1):
    return Watchdog(ScriptedGrader(*answers, then=then), review=ask)


def graph_of(node):
    graph = StateGraph(State).add_node("node", node).add_edge(START, "node")
    return graph.compile(checkpointer=InMemorySaver())


def go(graph, *answer):
    """What the graph pauses with, or else its output."""
    state = graph.invoke(Command(resume=answer[0]) if answer else {}, THREAD)
    return ("held", state["__interrupt__"][0].value) if "__interrupt__" in state else state["out"]


@pytest.mark.parametrize("answer", [True, False])
def test_a_rule_that_asks_pauses_the_graph_and_the_pause_uses_up_no_count(answer):
    dog, paid = Watchdog(None, builtin_checks=False, review=ask), []

    @dog.action(rules=[Rule(when="args.amount > 100", then="ask"), Rule("size(calls) < 1")])
    def pay(amount: int) -> str:
        paid.append(amount)
        return "Paid."

    graph = graph_of(lambda state: {"out": pay(500)})
    with dog.run("Pay 500."):
        assert (go(graph), paid) == (("held", {"amount": 500}), [])
        with nullcontext() if answer else pytest.raises(HandoffRejectedError):
            go(graph, answer)
    assert paid == [500] * answer


PROGRAM = """
from typing import TypedDict
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt
from handoff_watchdog import Watchdog
from handoff_watchdog.testing import ScriptedGrader

dog = Watchdog(ScriptedGrader(then=0.1))

@dog.action(once=True, review=lambda verdict, payload: interrupt(payload))
def refund(order_id: str) -> dict:
    print("ran", file=open("ledger.txt", "a"))
    return {"refund_id": "RF-5521"}

class State(TypedDict, total=False):
    receipt: dict

graph = StateGraph(State).add_node("pay", lambda state: {"receipt": refund("ORD-1042")})
with SqliteSaver.from_conn_string("graph.sqlite") as saver, dog.run(task="Refund ORD-1042."):
    graph = graph.add_edge(START, "pay").compile(checkpointer=saver)
    state = graph.invoke(%s, {"configurable": {"thread_id": "ticket-77"}})
print(state["__interrupt__"][0].value if "__interrupt__" in state else state)
"""


def test_a_held_refund_survives_restarts_and_runs_exactly_once():
    ledger, resume = Path("ledger.txt"), PROGRAM % "Command(resume=True)"
    assert script(PROGRAM % "{}").stdout == "{'order_id': 'ORD-1042'}\n" and not ledger.exists()
    assert script(resume).stdout == "{'refund_id': 'RF-5521'}\n", "its result is held too"
    assert script(resume).stdout == "{'receipt': {'refund_id': 'RF-5521'}}\n"
    assert ledger.read_text() == "ran\n"


def test_an_approval_holds_only_for_the_payload_that_was_shown():
    drafts = iter(["Pay 49 euros.", "Pay 4900 euros.", "Pay 4900 euros."])
    draft = doubting().guard("draft")(lambda: next(drafts))
    graph = graph_of(lambda state: {"out": draft()})
    assert go(graph) == ("held", "Pay 49 euros.")
    assert go(graph, True) == ("held", "Pay 4900 euros.")
    assert go(graph, True) == "Pay 4900 euros."


@pytest.mark.parametrize("once", [True, False])
def test_each_answer_reaches_its_own_question(once):
    ran = []
    refund = doubting().action("refund", once=once, conversation=ASKED)(
        lambda order_id: ran.append(order_id)
    )

    def node(state):
        refund("ORD-1042")
        note = interrupt("A note?")
        with pytest.raises(HandoffRejectedError):
            refund("ORD-2077")
        return {"out": note}

    graph = graph_of(node)
    assert go(graph) == ("held", {"order_id": "ORD-1042"})
    assert go(graph, True) == ("held", "A note?")
    assert go(graph, "Sorry!") == ("held", {"order_id": "ORD-2077"})
    assert go(graph, False) == "Sorry!" and ran == ["ORD-1042"]


def test_a_refusal_stands_though_the_gate_would_now_pass_the_call():
    ran = []
    refund = doubting(0.1, then=0.9).action("refund", conversation=ASKED)(ran.append)
    graph = graph_of(lambda state: {"out": refund("ORD-1042")})
    go(graph)
    with pytest.raises(HandoffRejectedError, match="implausible"):
        go(graph, False)
    assert not ran


def test_an_unusable_answer_passes_nothing_and_can_be_given_again():
    graph = graph_of(lambda state: {"out": doubting().guard("draft")(lambda: "Pay 49 euros.")()})
    go(graph)
    with pytest.raises(WatchdogUsageError):
        go(graph, "yes")
    outcome = go(graph, True)
    assert (go(graph, True) if outcome[0] == "held" else outcome) == "Pay 49 euros."


def test_an_async_action_whose_result_is_held_does_not_run_again():
    ran = []

    @doubting(0.9).action("refund", conversation=ASKED)
    async def refund(order_id):
        ran.append(order_id)
        return {"refund_id": f"RF-552{len(ran)}"}

    async def node(state):
        return {"out": await refund("ORD-1042")}

    async def main():
        graph = graph_of(node)
        await graph.ainvoke({}, THREAD)
        return await graph.ainvoke(Command(resume=True), THREAD)

    assert asyncio.run(main()) == {"out": {"refund_id": "RF-5521"}} and len(ran) == 1


def test_a_resumed_task_is_a_replay_but_a_second_call_is_a_repeat(dog):
    ran = []

    @dog.action("refund", once=True, conversation=ASKED)
    def refund(order_id):
        interrupt("Sure?")
        ran.append(order_id)
        return {"refund_id": "RF-5521"}

    def node(state):
        receipt = refund("ORD-1042")
        with pytest.raises(HandoffRejectedError, match="duplicate_action"):
            refund("ORD-1042")
        return {"out": receipt}

    graph = graph_of(node)
    assert go(graph) == ("held", "Sure?")
    assert go(graph, True) == {"refund_id": "RF-5521"}
    with pytest.raises(HandoffRejectedError, match="duplicate_action"):
        go(graph)
    assert ran == ["ORD-1042"]
