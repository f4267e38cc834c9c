import asyncio
import itertools

import pytest

pytest.importorskip("agents")

from agents import Agent, AgentHooks, RunConfig, Runner, RunState, SQLiteSession, function_tool
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call

from handoff_watchdog import HandoffRejectedError, Rule
from handoff_watchdog.integrations.openai_agents import ApprovalRequired, guard_reply, guard_tools
from tests.frameworks.acting import (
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
from tests.frameworks.contract import logged, run_from_manual, without_model

NUMBERS = itertools.count()


def model_of(shop, calls, text="Done."):
    def respond(call):
        shop.heard[:] = [str(item["output"]) for item in call.input if "output" in item]
        if (turn := len(shop.heard)) < len(calls):
            return [function_call(*calls[turn], call_id=f"call-{next(NUMBERS)}")]
        return [assistant_message(text)]

    return ScriptedModel([ModelStep.respond(respond)] * 20)


def agent_of(shop, calls, text="Done.", **refund_options):
    get_order, refund = shop.tools()
    tools = [function_tool(get_order), function_tool(refund, **refund_options)]
    return Agent("support", instructions=RULES, model=model_of(shop, calls, text), tools=tools)


def run(agent, given=TICKET, **options):
    return asyncio.run(Runner.run(agent, given, **options))


class TestAgent(Actions, Replies):
    start = staticmethod(run)

    def converse(self, shop, calls, **options):
        self.start(guard_tools(agent_of(shop, calls), **options))

    def reply(self, shop, calls, text, **options):
        self.start(guard_reply(agent_of(shop, calls, text), **options))


class TestStreamedClone(TestAgent):
    def start(self, agent):
        async def consume():
            async for _ in Runner.run_streamed(agent.clone(), TICKET).stream_events():
                pass

        asyncio.run(consume())


def ask_a_person(verdict, payload):
    raise ApprovalRequired(verdict)


def restarted(shop, call, **refund_options):
    agent = agent_of(shop, [LOOK, call], **refund_options)
    return guard_tools(agent, watchdog=without_model(), once={"refund": True}, review=ask_a_person)


@pytest.mark.parametrize("approves", [True, False])
@pytest.mark.parametrize("call", [INVENTED, NEAR_MISS])
def test_a_held_refund_runs_once_if_approved_however_often_it_is_resumed(call, approves):
    shop = Shop()
    held = run(restarted(shop, call))
    assert ([item.name for item in held.interruptions], shop.refunds) == (["refund"], [])
    for _ in range(3):
        agent = restarted(shop, call)
        state = asyncio.run(RunState.from_string(agent, held.to_state().to_string()))
        (state.approve if approves else state.reject)(*state.get_interruptions())
        assert run(agent, state).final_output == "Done."
    assert len(shop.refunds) == approves
    assert [record.get("review") for record in logged()].count("approved") == approves


def test_a_value_that_was_given_before_a_pause_is_not_halted_after_it():
    call, shop = refund_from("ACC-12345"), Shop()
    agent = agent_of(shop, [LOOK, call], needs_approval=True)
    agent.instructions = "Refunds are paid from account ACC-12345."
    held = run(guard_tools(agent, watchdog=without_model(), actions=["refund"]))
    state = asyncio.run(RunState.from_string(agent, held.to_state().to_string()))
    state.approve(*state.get_interruptions())
    run(agent, state)
    assert shop.refunds == ["ORD-48213"]


def test_a_good_call_waits_for_nobody_and_is_logged_once():
    shop = Shop()
    assert not run(restarted(shop, REFUND)).interruptions
    assert (len(shop.refunds), [record.get("kind") for record in logged()].count("call")) == (1, 1)


def test_a_result_cannot_wait_and_so_halts():
    with pytest.raises(HandoffRejectedError, match="did run"):
        run(restarted(Shop(answer={"order_id": "ORD-77310", "status": "refunded"}), REFUND))


def test_a_tools_own_approval_stays_and_no_person_is_asked_about_a_wrong_call():
    async def is_large(context, arguments, call_id):
        return arguments["amount"] > 10

    def guarded(call, needs_approval):
        agent = agent_of(Shop(), [LOOK, call], needs_approval=needs_approval)
        return guard_tools(agent, watchdog=without_model(), actions=["refund"])

    assert run(guarded(REFUND, True)).interruptions
    assert run(guarded(REFUND, is_large)).interruptions
    assert run(guarded(("refund", REFUND[1] | {"amount": "49.9"}), is_large)).interruptions
    with pytest.raises(HandoffRejectedError):
        run(guarded(INVENTED, True))


def test_a_tools_own_approval_answers_a_rule_that_asks_but_not_one_that_denies():
    def guarded(then):
        agent = agent_of(shop, [LOOK, REFUND], needs_approval=True)
        edges = {"refund": {"rules": [Rule(then=then)]}}
        return guard_tools(agent, watchdog=without_model(), edges=edges)

    shop = Shop()
    with pytest.raises(HandoffRejectedError, match="broken_rule"):
        run(guarded("deny"))
    state = run(agent := guarded("ask")).to_state()
    assert not shop.refunds
    state.approve(*state.get_interruptions())
    run(agent, state)
    assert shop.refunds == ["ORD-48213"]


def test_a_group_id_is_the_thread_of_several_runs():
    shop, config = Shop(), RunConfig(group_id="ticket-77")
    agent = agent_of(shop, [LOOK, REFUND])
    guard_tools(agent, watchdog=without_model(), once={"refund": True}, on_reject="feedback")
    for _ in range(2):
        run(agent, run_config=config)
    assert shop.refunds == ["ORD-48213"]


def test_the_turns_of_a_session_are_one_thread():
    shop, session = Shop(), SQLiteSession("ticket-77")
    for calls in ([LOOK, REFUND], [LOOK, REFUND, REFUND]):
        options = {"watchdog": without_model(), "once": {"refund": True}, "on_reject": "feedback"}
        run(guard_tools(agent_of(shop, calls), **options), session=session)
    assert (shop.refunds, "duplicate_action" in shop.heard[2]) == (["ORD-48213"], True)


def test_a_run_that_resumes_stays_in_its_thread():
    shop = Shop()
    agent = agent_of(shop, [LOOK, REFUND, INVENTED, REFUND])
    guard_tools(agent, watchdog=without_model(), once={"refund": True}, review=ask_a_person)
    state = asyncio.run(RunState.from_string(agent, run(agent).to_state().to_string()))
    state.approve(*state.get_interruptions())
    with pytest.raises(HandoffRejectedError, match="already ran"):
        run(agent, state)
    assert shop.refunds == ["ORD-48213", "ZX-550917"]


def test_the_agents_own_hooks_still_hear_everything():
    heard = []

    class Hooks(AgentHooks):
        async def on_llm_start(self, *_):
            heard.append("model")

        async def on_tool_end(self, *_):
            heard.append("tool")

    agent = agent_of(Shop(), [LOOK]).clone(hooks=Hooks())
    run(guard_tools(agent, watchdog=without_model(), actions=True))
    assert heard == ["model", "tool", "model"]


def test_the_manuals_example_runs():
    shop = Shop()
    names = run_from_manual("openai-agents", agent=agent_of(shop, [LOOK, INVENTED]), ticket=TICKET)
    assert ("state" in names, shop.refunds) == (True, ["ZX-550917"])


def test_a_refusal_in_the_tools_own_words_uses_up_no_claim():
    shop, calls = Shop(), [LOOK, ("refund", {"order_id": "ORD-48213"}), REFUND]
    agent = agent_of(shop, calls, failure_error_function=lambda context, error: "Add the amount.")
    once = {"refund": ["order_id"]}
    run(guard_tools(agent, watchdog=without_model(), once=once, on_reject="feedback"))
    assert shop.refunds == ["ORD-48213"]
