import functools

import pytest

pytest.importorskip("pydantic_ai")

from pydantic_ai import (
    Agent,
    ApprovalRequired,
    DeferredToolRequests,
    DeferredToolResults,
    ModelMessagesTypeAdapter,
    ModelResponse,
    TextPart,
    ToolApproved,
    ToolCallPart,
)
from pydantic_ai.models.function import FunctionModel

from handoff_watchdog.integrations.pydantic_ai import guard_output, guard_tools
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
)
from tests.frameworks.contract import run_from_manual, without_model


def agent_of(shop, calls, guard, text="Done."):
    def respond(messages, info):
        parts = [part for message in messages for part in message.parts]
        shop.heard[:] = [str(part.content) for part in parts if part.part_kind == "tool-return"]
        if (turn := len(shop.heard)) < len(calls):
            return ModelResponse([ToolCallPart(*calls[turn], f"call-{turn}")])
        return ModelResponse([TextPart(text)])

    return Agent(
        FunctionModel(respond),
        instructions=RULES,
        tools=shop.tools(),
        capabilities=[guard],
        output_type=[str, DeferredToolRequests],
    )


class TestAgent(Actions, Replies):
    def converse(self, shop, calls, **options):
        agent_of(shop, calls, guard_tools(**options)).run_sync(TICKET)

    def reply(self, shop, calls, text, **options):
        agent_of(shop, calls, guard_output(kind="reply", **options), text).run_sync(TICKET)


def ask_a_person(verdict, payload):
    raise ApprovalRequired({"why": verdict.reason})


def restarted(shop, call, **options):
    guard = guard_tools(watchdog=without_model(), review=ask_a_person, **options)
    return agent_of(shop, [LOOK, call], guard)


def resume(agent, held, answer):
    history = ModelMessagesTypeAdapter.validate_json(held.all_messages_json())
    answers = DeferredToolResults(approvals={"call-1": answer})
    return agent.run_sync(message_history=history, deferred_tool_results=answers).output


@pytest.mark.parametrize("approves", [True, False])
def test_a_held_refund_runs_once_if_approved_however_often_it_is_resumed(approves):
    shop, once = Shop(), {"refund": True}
    held = restarted(shop, INVENTED, once=once).run_sync(TICKET)
    assert "ZX-550917" in held.output.metadata["call-1"]["why"]
    assert shop.refunds == []
    for _ in range(3):
        assert resume(restarted(shop, INVENTED, once=once), held, approves) == "Done."
    assert len(shop.refunds) == approves


def test_an_approval_does_not_cover_other_arguments():
    shop = Shop()
    agent = restarted(shop, INVENTED, actions=["refund"])
    output = resume(agent, agent.run_sync(TICKET), ToolApproved(override_args=NEAR_MISS[1]))
    assert (type(output), shop.refunds) == (DeferredToolRequests, [])


def test_an_action_whose_result_is_held_does_not_run_again():
    shop = Shop(answer={"order_id": "ORD-77310", "status": "refunded"})
    held = restarted(shop, REFUND, actions=["refund"]).run_sync(TICKET)
    assert resume(restarted(shop, REFUND, actions=["refund"]), held, True) == "Done."
    assert shop.refunds == ["ORD-48213"]


def test_the_manuals_example_runs():
    shop = Shop()
    model, (get_order, refund) = restarted(shop, INVENTED).model, shop.tools()
    given = {"model": model, "get_order": get_order, "refund": refund, "ticket": TICKET}
    assert "answers" in run_from_manual("pydantic-ai", **given)
    assert shop.refunds == ["ZX-550917"]


def test_a_call_that_waited_for_a_servers_login_uses_up_no_claim():
    from mcp import MCPError
    from pydantic_ai import ModelRetry

    logins = iter([False, True])

    def behind_a_login(refund):
        @functools.wraps(refund)
        def call(*arguments, **named):
            if not next(logins):
                raise ModelRetry("Log in first.") from MCPError(-32042, "Log in first.")
            return refund(*arguments, **named)

        return call

    shop = Shop(wrap=behind_a_login)
    assert TestAgent().run(REFUND, REFUND, shop=shop, once={"refund": True}) == ["ORD-48213"]
