"""A plain @guard on a node, with no adapter."""

import asyncio
import operator
import warnings
from dataclasses import dataclass
from typing import Annotated, Literal, NotRequired, TypedDict

import pytest

pytest.importorskip("langgraph")

from hypothesis import given
from hypothesis import strategies as st
from langchain_core.messages import AIMessage, HumanMessage, RemoveMessage, ToolMessage
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.runtime import Runtime
from langgraph.types import Command, Overwrite, Send, interrupt
from pydantic import BaseModel, SecretStr

from handoff_watchdog import HandoffRejectedError, Watchdog, WatchdogUsageError, checks
from handoff_watchdog.testing import ScriptedGrader
from tests.frameworks.contract import GOOD, WRONG, History, logged, without_model

CALL = AIMessage(
    "", tool_calls=[{"name": "history", "args": {"account_id": "ACC-1042"}, "id": "1"}]
)


class State(MessagesState):
    account_id: str
    history: NotRequired[History | None]
    draft: str | None
    status: str
    attempts: int
    approved: bool
    error: str | None
    queue: list[str]
    notes: Annotated[list[str], operator.add]


def start():
    return {
        "messages": [HumanMessage("What did I pay?", id="m1")],
        "account_id": "ACC-1042",
        "history": None,
        "draft": "Dear Ana",
        "status": "new",
        "attempts": 0,
        "queue": ["a"],
        "notes": ["Seen."],
    }


def compiled(node, state=State, **options):
    graph = StateGraph(state).add_node("node", node).add_edge(START, "node")
    return graph.add_node("after", lambda state: None).compile(**options)


def returning(result, dog, **options):
    @dog.guard("node", **options)
    def node(state: State, config: RunnableConfig, runtime: Runtime) -> State:
        return result(state) if callable(result) else result

    return compiled(node)


def mutate(state):
    state["attempts"] += 1
    return state


@pytest.mark.parametrize(
    "result",
    [
        None,
        {},
        Command(goto="after"),
        Command(goto=[Send("after", {})]),
        Command(update={"status": "done"}, goto=END),
        [Command(update=[("attempts", 1)]), {"approved": False}],
        {"status": "failed", "attempts": 3},
        {"error": None},
        {"draft": None, "queue": []},
        {"notes": Overwrite([])},
        {"messages": [CALL]},
        {"messages": [RemoveMessage("m1")]},
        {"messages": []},
        lambda state: state,
        lambda state: {**state, "status": "done"},
        mutate,
    ],
    ids=lambda result: getattr(result, "__name__", None) or str(result)[:40],
)
def test_keeping_the_books_never_halts_even_under_a_harsh_grader(result):
    dog = Watchdog(ScriptedGrader(then=0.0))
    with warnings.catch_warnings(action="error"), dog.run("Refund me."):
        graph = returning(result, dog)
        for _ in range(5):
            graph.invoke(start())
    assert [record["outcome"] for record in logged()] == ["pass"] * 5


@pytest.mark.parametrize(
    "result",
    [
        {"messages": [AIMessage("You paid $49.")]},
        {"messages": AIMessage([{"type": "text", "text": "You paid $49."}])},
        {"messages": [("assistant", "You paid $49.")]},
        {"messages": [{"role": "assistant", "content": "You paid $49."}]},
        lambda state: {**state, "messages": [*state["messages"], AIMessage("You paid $49.")]},
    ],
)
def test_the_grader_reads_what_was_said_and_no_machinery(result):
    grader = ScriptedGrader(0.9)
    returning(result, Watchdog(grader)).invoke(start(), {"configurable": {"user": "u-7"}})
    [handoff] = grader.handoffs
    assert handoff.payload == {"messages": "You paid $49."}
    assert handoff.request == {
        "messages": "What did I pay?",
        "account_id": "ACC-1042",
        "draft": "Dear Ana",
        "queue": ["a"],
        "notes": ["Seen."],
    }


def test_a_key_may_get_a_new_value():
    graph = returning({"account_id": "ACC-7781"}, without_model())
    assert graph.invoke(start())["account_id"] == "ACC-7781"


@pytest.mark.parametrize(
    "options", [{"request": "account_id"}, {"checks": [checks.equals("account_id")]}]
)
def test_a_key_can_be_pinned(options):
    with pytest.raises(HandoffRejectedError, match="wrong_entity"):
        returning({"account_id": "ACC-7781"}, without_model(), **options).invoke(start())


@pytest.mark.parametrize(
    ("result", "code"),
    [
        ({"history": History(**WRONG)}, "wrong_entity"),
        (lambda state: {**state, "history": History(**WRONG)}, "wrong_entity"),
        (Command(update={"history": History(**WRONG)}, goto="after"), "wrong_entity"),
        ([Command(update={"history": History(**WRONG)})], "wrong_entity"),
        ({"history": GOOD}, "schema"),
        ({"attempts": "many"}, "schema"),
        ({"draft": "Error: 503 Service Unavailable"}, "error_in_success"),
        ({"messages": [AIMessage("Error: 503 Service Unavailable")]}, "error_in_success"),
    ],
)
def test_a_bad_update_halts(result, code):
    with pytest.raises(HandoffRejectedError) as caught:
        returning(result, without_model()).invoke(start())
    assert caught.value.verdict.findings[0].code == code


def test_an_empty_result_is_graded_though_the_key_was_empty_before():
    with pytest.raises(HandoffRejectedError, match="saw null"):
        returning({"history": None}, Watchdog(ScriptedGrader(0.1))).invoke(start())


def test_a_tool_message_is_judged_against_its_call():
    answer = ToolMessage(History(**WRONG).model_dump_json(), tool_call_id="1")
    with pytest.raises(HandoffRejectedError, match="wrong_entity"):
        returning({"messages": [answer]}, without_model()).invoke({"messages": [CALL]})


def test_a_declared_schema_makes_an_update_owed():
    with pytest.raises(HandoffRejectedError, match="schema"):
        returning(None, without_model(), schema=dict[str, History]).invoke(start())
    picked = returning({"history": GOOD}, without_model(), payload="history", schema=History)
    assert picked.invoke(start())["history"] == GOOD


def test_own_checks_get_the_whole_update_and_the_keys_that_they_name():
    def within_budget(update, attempts):
        return f"{update['status']} after {attempts} attempts"

    graph = returning({"status": "new"}, without_model(), checks=[within_budget])
    with pytest.raises(HandoffRejectedError, match="new after 0 attempts"):
        graph.invoke(start())


def test_sources_and_incoming_name_keys_of_the_state():
    grader = ScriptedGrader(0.9)
    returning({"draft": "It was seen."}, Watchdog(grader), sources="notes").invoke(start())
    assert grader.handoffs[0].sources == {"notes": ["Seen."]}
    assert "notes" not in grader.handoffs[0].request
    graph = returning(None, without_model(), incoming="history")
    graph.invoke(start() | {"history": History(**GOOD)})
    with pytest.raises(HandoffRejectedError, match="wrong_entity"):
        graph.invoke(start() | {"history": History(**WRONG)})
    with pytest.raises(WatchdogUsageError, match="'noets'"):
        returning(None, without_model(), sources="noets")


class ModelState(BaseModel):
    account_id: str
    history: dict | None = None
    reply: str = ""


@dataclass
class DataState:
    account_id: str
    history: dict | None = None
    reply: str = ""


@pytest.mark.parametrize("kind", [ModelState, DataState])
@pytest.mark.parametrize("is_partial", [False, True])
def test_the_state_may_be_a_model_or_a_dataclass(kind, is_partial):
    results = [GOOD, WRONG]

    @without_model().guard
    async def node(s: kind) -> kind:
        history = results.pop(0)
        return (
            {"history": history} if is_partial else kind(account_id=s.account_id, history=history)
        )

    graph = compiled(node, kind)
    assert asyncio.run(graph.ainvoke({"account_id": "ACC-1042"}))["history"] == GOOD
    with pytest.raises(HandoffRejectedError, match="wrong_entity"):
        asyncio.run(graph.ainvoke({"account_id": "ACC-1042"}))


def test_routes_and_interrupts_are_kept():
    @without_model().guard
    def node(state: State) -> Command[Literal["after"]]:
        return Command(update={"approved": interrupt("Refund?")}, goto="after")

    graph, thread = (
        compiled(node, checkpointer=InMemorySaver()),
        {"configurable": {"thread_id": "1"}},
    )
    assert ("node", "after") in {(edge.source, edge.target) for edge in graph.get_graph().edges}
    assert graph.invoke(start(), thread)["__interrupt__"]
    assert graph.invoke(Command(resume=True), thread)["approved"] is True


def test_a_secret_in_the_state_reaches_no_log():
    class KeyState(TypedDict):
        vault: SecretStr
        draft: str

    @without_model(record="all").guard
    def node(state: KeyState):
        return {
            "vault": SecretStr("new-hush-4471"),
            "draft": "From old-hush-9932 to new-hush-4471.",
        }

    compiled(node, KeyState).invoke({"vault": SecretStr("old-hush-9932")})
    assert "From" in str(logged())
    assert "hush" not in str(logged())


WORDS = st.sampled_from(["type", "role", "content", "id", "tool_calls", "tool", "ai", "user", ""])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 2) | WORDS,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(WORDS, inner, max_size=3)
        | st.fixed_dictionaries({"role": WORDS, "content": inner, "tool_calls": inner})
    ),
    max_leaves=8,
)
STATES = st.dictionaries(WORDS | st.integers(0, 1), VALUES, max_size=3)


@given(STATES, STATES)
def test_any_update_comes_back_as_it_was_and_a_state_alone_passes(state, update):
    dog = Watchdog(ScriptedGrader(then=0.0), log_dir=None)
    assert dog.guard("node", mode="observe")(lambda state: update)(state) is update
    assert dog.guard("node")(lambda state: state)(state) is state


def test_a_function_of_some_other_state_is_no_node():
    @without_model().guard
    def capital(state: str) -> str:
        return None

    with pytest.raises(HandoffRejectedError):
        capital("Ohio")
