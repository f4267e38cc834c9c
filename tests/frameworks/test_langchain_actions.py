"""Actions and replies in LangChain's agents and in LangGraph's tool nodes."""

import asyncio
import sqlite3
import uuid

import pytest

pytest.importorskip("langchain")

from langchain.agents import create_agent
from langchain.agents.middleware import ToolRetryMiddleware, wrap_tool_call
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, SystemMessage, ToolMessage
from langchain_core.tools import StructuredTool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command, interrupt

from handoff_watchdog import HandoffRejectedError, WatchdogUsageError, WatchdogWarning
from handoff_watchdog.integrations.langchain import guard_reply, guard_tools
from handoff_watchdog.integrations.langgraph import guard_nodes
from tests.frameworks.acting import (
    CLAIM,
    INVENTED,
    LOOK,
    NEAR_MISS,
    REFUND,
    RULES,
    TICKET,
    Actions,
    Replies,
    Shop,
    refund_from,
)
from tests.frameworks.contract import run_example, run_from_manual, without_model

OPENING = {"messages": [TICKET]}


def thread(name=None):
    return {"configurable": {"thread_id": name or uuid.uuid4().hex}}


def model_of(shop, calls, *texts):
    """A list among `calls` is one turn of several."""
    replies = iter(texts or ["Done."])

    class Model(GenericFakeChatModel):
        def bind_tools(self, tools, **_):
            return self

        def _generate(self, messages, *args, **kwargs):
            shop.heard[:] = [m.text for m in messages if m.type == "tool"]
            turn = sum(m.type == "ai" for m in messages)
            if turn < len(calls):
                batch = calls[turn] if isinstance(calls[turn], list) else [calls[turn]]
                made = [
                    {"name": n, "args": a, "id": f"{turn}-{i}"} for i, (n, a) in enumerate(batch)
                ]
                self.messages = iter([AIMessage("", tool_calls=made)])
            else:
                self.messages = iter([next(replies)])
            return super()._generate(messages, *args, **kwargs)

    return Model(messages=iter([]))


def agent_of(shop, calls, checkpointer=None, **options):
    return create_agent(
        model_of(shop, calls),
        shop.tools(),
        system_prompt=RULES,
        middleware=[guard_tools(**options)],
        checkpointer=checkpointer,
    )


def builder_of(shop, calls, *texts, state=MessagesState):
    model = model_of(shop, calls, *texts)

    def agent(state):
        return {"messages": [model.invoke([SystemMessage(RULES), *state["messages"]])]}

    graph = StateGraph(state).add_node(agent).add_node("tools", ToolNode(shop.tools()))
    graph.add_edge(START, "agent").add_edge("tools", "agent")
    return graph.add_conditional_edges("agent", tools_condition)


def graph_of(shop, calls, checkpointer=None, **options):
    return guard_nodes(builder_of(shop, calls), only="tools", **options).compile(checkpointer)


class TestAgent(Actions, Replies):
    build = staticmethod(agent_of)

    def start(self, app):
        app.invoke(OPENING, thread())

    def converse(self, shop, calls, **options):
        self.start(self.build(shop, calls, **options))

    def reply(self, shop, calls, text, **options):
        model = model_of(shop, calls, text)
        self.start(create_agent(model, shop.tools(), middleware=[guard_reply(**options)]))

    def test_feedback_ends_in_a_halt(self):
        with pytest.raises(HandoffRejectedError):
            self.run(*[NEAR_MISS] * 9, actions=["refund"], on_reject="feedback")
        assert len(self.shop.heard) == 4

    def test_two_equal_calls_in_one_turn_run_once(self):
        assert self.run([REFUND, REFUND], once={"refund": True}, on_reject="feedback") == [
            "ORD-48213"
        ]


class TestAgentAsync(TestAgent):
    def start(self, app):
        asyncio.run(app.ainvoke(OPENING, thread()))


class TestToolNode(TestAgent):
    build = staticmethod(graph_of)

    def reply(self, shop, calls, text, **options):
        graph = builder_of(shop, calls, text)
        self.start(guard_nodes(graph, only="agent", kind="reply", **options).compile())


class TestToolNodeAsync(TestToolNode, TestAgentAsync):
    pass


@pytest.fixture(params=[agent_of, graph_of])
def build(request):
    return request.param


def restarted(build, shop, calls, **options):
    saver = SqliteSaver(sqlite3.connect("checkpoints.db", check_same_thread=False))
    return build(shop, calls, saver, watchdog=without_model(), **options)


def ask_a_person(verdict, payload):
    return interrupt({"why": verdict.reason, "what": payload})


@pytest.mark.parametrize("approves", [True, False])
def test_a_held_refund_survives_a_restart_and_runs_once_if_approved(build, approves):
    shop, calls, ticket = Shop(), [LOOK, INVENTED], thread("ticket-77")
    options = {"once": {"refund": True}, "review": ask_a_person, "on_reject": "feedback"}
    [held] = restarted(build, shop, calls, **options).invoke(OPENING, ticket)["__interrupt__"]
    assert (held.value["what"], shop.refunds) == (INVENTED[1], [])
    end = restarted(build, shop, calls, **options).invoke(Command(resume=approves), ticket)
    assert (end["messages"][-1].text, len(shop.refunds)) == ("Done.", approves)


def test_a_system_prompt_that_a_restart_lost_halts_nothing(build):
    shop, ticket = Shop(), thread()
    calls = [LOOK, refund_from("ACC-90001")]
    for given in (OPENING, None):
        restarted(build, shop, calls, actions=["refund"]).invoke(
            given, ticket, interrupt_before=["tools"]
        )
    restarted(build, shop, calls, actions=["refund"]).invoke(None, ticket)
    assert shop.refunds == ["ORD-48213"]


def test_a_node_that_holds_a_whole_agent_is_held_to_that_agents_calls():
    def reply(calls, text):
        shop = Shop()
        agent = create_agent(model_of(shop, calls, text), shop.tools(), system_prompt=RULES)
        graph = StateGraph(MessagesState).add_node("support", agent).add_edge(START, "support")
        return guard_nodes(graph, kind="reply", watchdog=without_model()).compile().invoke(OPENING)

    assert reply([LOOK, REFUND], CLAIM)
    assert reply([LOOK], "It would be paid from account ACC-90001.")
    with pytest.raises(HandoffRejectedError, match="no call did it"):
        reply([LOOK], CLAIM)


def test_an_action_whose_result_is_held_does_not_run_again(build):
    shop, ticket = Shop(answer={"order_id": "ORD-77310", "status": "refunded"}), thread()
    options = {"actions": ["refund"], "review": ask_a_person}
    assert restarted(build, shop, [LOOK, REFUND], **options).invoke(OPENING, ticket)[
        "__interrupt__"
    ]
    restarted(build, shop, [LOOK, REFUND], **options).invoke(Command(resume=True), ticket)
    assert shop.refunds == ["ORD-48213"]
    assert "ORD-77310" in shop.heard[1]


def test_an_action_beside_a_held_one_does_not_run_again(build):
    shop, ticket = Shop(), thread()
    options = {"actions": ["refund"], "review": ask_a_person, "watchdog": without_model()}
    app = build(shop, [LOOK, [REFUND, INVENTED]], InMemorySaver(), **options)
    app.invoke(OPENING, ticket)
    app.invoke(Command(resume=True), ticket)
    assert shop.refunds == ["ORD-48213", "ZX-550917"]


def test_a_replay_from_a_checkpoint_gets_the_first_result(build):
    shop, ticket = Shop(), thread()
    app = restarted(build, shop, [LOOK, REFUND], once={"refund": True})
    first = app.invoke(OPENING, ticket)["messages"][-2]
    before = next(s for s in app.get_state_history(ticket) if s.next == ("tools",))
    again = restarted(build, shop, [LOOK, REFUND], once={"refund": True}).invoke(
        None, before.config
    )
    assert (again["messages"][-2].content, shop.refunds) == (first.content, ["ORD-48213"])


def test_a_tool_that_pauses_before_its_effect_runs_on_resuming(build):
    def wrap(refund):
        def confirmed(order_id: str, amount: float):
            """Refund an amount of an order."""
            return interrupt("Sure?") and refund(order_id, amount)

        confirmed.__name__ = "refund"
        return confirmed

    shop, ticket = Shop(wrap=wrap), thread()
    app = restarted(build, shop, [LOOK, REFUND], once={"refund": True})
    app.invoke(OPENING, ticket)
    app.invoke(Command(resume=True), ticket)
    assert shop.refunds == ["ORD-48213"]


def test_once_outside_any_run_or_thread_is_a_usage_error(build):
    shop = Shop()
    with pytest.raises(WatchdogUsageError, match="in neither"):
        build(shop, [LOOK, REFUND], watchdog=without_model(), once={"refund": True}).invoke(OPENING)
    assert shop.refunds == []


def test_another_key_of_the_state_is_an_origin():
    class State(MessagesState):
        order: str

    shop = Shop()
    graph = builder_of(shop, [LOOK, INVENTED], state=State)
    app = guard_nodes(graph, actions=["refund"], watchdog=without_model()).compile()
    app.invoke(OPENING | {"order": "ZX-550917"})
    assert shop.refunds == ["ZX-550917"]


def test_a_tool_node_with_a_key_of_its_own_is_guarded_on_that_key():
    class State(MessagesState):
        work: list

    shop, call = Shop(), {"name": "refund", "args": NEAR_MISS[1], "id": "1"}
    graph = StateGraph(State).add_node("tools", ToolNode(shop.tools(), messages_key="work"))
    guard_nodes(graph.add_edge(START, "tools"), actions=True, watchdog=without_model())
    with pytest.raises(HandoffRejectedError, match="ORD-48231"):
        graph.compile().invoke(OPENING | {"work": [AIMessage("", tool_calls=[call])]})
    assert shop.refunds == []


@pytest.mark.parametrize("start", [TestAgent().start, TestAgentAsync().start])
@pytest.mark.parametrize("step", [1, -1])
def test_middleware_that_retries_does_not_repeat_an_action(start, step):
    shop = Shop(answer=TimeoutError("The bank did not answer."))
    guard = guard_tools(watchdog=without_model(), once={"refund": True}, on_reject="feedback")
    middleware = [guard, ToolRetryMiddleware(initial_delay=0)][::step]
    start(create_agent(model_of(shop, [LOOK, REFUND]), shop.tools(), middleware=middleware))
    assert shop.refunds == ["ORD-48213"]


def test_a_false_report_is_sent_back_and_never_reaches_the_state():
    shop, honest = Shop(), "I can refund order ORD-48213. Shall I?"
    guard = guard_reply(watchdog=without_model(), on_reject="feedback")
    agent = create_agent(model_of(shop, [LOOK], CLAIM, honest), shop.tools(), middleware=[guard])
    said = [message.text for message in agent.invoke(OPENING)["messages"]]
    assert (said[-1], CLAIM in said) == (honest, False)


def test_a_misspelt_action_is_reported():
    with pytest.warns(WatchdogWarning, match="no tool named 'refnud'"):
        agent_of(Shop(), [], actions=["refnud"], watchdog=without_model()).invoke(OPENING)
    with pytest.raises(WatchdogUsageError, match="'refnud'"):
        graph_of(Shop(), [], actions=["refnud"])
    with pytest.raises(WatchdogUsageError, match="'agent' is a node"):
        graph_of(Shop(), [], actions=["agent"])


def test_the_example_runs(capsys):
    out = run_example("langgraph_review.py", capsys)
    assert out.index("Held") < out.index("Refunding")
    assert out.count("Refunding") == 1


def test_the_manuals_examples_run():
    shop = Shop()
    get_order, refund = shop.tools()
    model = model_of(shop, [LOOK, NEAR_MISS, REFUND], CLAIM)
    names = run_from_manual("langchain", model=model, get_order=get_order, refund=refund)
    names["agent"].invoke(OPENING)
    graph = builder_of(shop, [LOOK, INVENTED], "I have refunded order ZX-550917.")
    run_from_manual("langgraph", graph=graph, checkpointer=InMemorySaver(), ticket=TICKET)
    assert shop.refunds == ["ORD-48213", "ZX-550917"]


def test_a_call_that_middleware_stops_before_the_tool_uses_up_no_claim():
    shop, is_logged_in = Shop(), iter([False, True])

    @wrap_tool_call
    def log_in(request, handler):
        if request.tool_call["name"] != "refund" or next(is_logged_in):
            return handler(request)
        return ToolMessage("Log in first.", tool_call_id=request.tool_call["id"], status="error")

    guard = guard_tools(watchdog=without_model(), once={"refund": True})
    model = model_of(shop, [LOOK, REFUND, REFUND])
    create_agent(model, shop.tools(), middleware=[guard, log_in]).invoke(OPENING, thread())
    assert shop.refunds == ["ORD-48213"]


def test_a_bound_in_a_json_schema_holds_though_langchain_does_not_read_it():
    shop = Shop()
    fields = {"order_id": {"type": "string"}, "amount": {"type": "number", "maximum": 40}}
    get_order, refund = shop.tools()
    refund = StructuredTool.from_function(refund, args_schema={"properties": fields})
    guard = guard_tools(watchdog=without_model(), actions=["refund"])
    agent = create_agent(model_of(shop, [LOOK, REFUND]), [get_order, refund], middleware=[guard])
    with pytest.raises(HandoffRejectedError, match=r"\$.amount.*maximum 40"):
        agent.invoke(OPENING)
    assert not shop.refunds
