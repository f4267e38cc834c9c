import asyncio
import sys
from pathlib import Path

import pytest

pytest.importorskip("google.adk")

from google.adk.agents import Agent
from google.adk.apps import App
from google.adk.models import BaseLlm, LlmResponse
from google.adk.runners import InMemoryRunner
from google.adk.tools import FunctionTool
from google.adk.tools.mcp_tool import McpToolset, StdioConnectionParams
from google.genai import types
from mcp import StdioServerParameters

from handoff_watchdog import HandoffRejectedError, Rule
from handoff_watchdog.integrations.google_adk import ConfirmationRequired, guard_reply, guard_tools
from tests.frameworks.acting import LOOK, REFUND, RULES, TICKET, Actions, Replies, Shop
from tests.frameworks.contract import run_example, without_model


class Scripted(BaseLlm):
    model: str = "scripted"
    turns: list
    shop: object

    async def generate_content_async(self, llm_request, stream=False):
        parts = (part for content in llm_request.contents for part in content.parts)
        self.shop.heard[:] = [
            str(p.function_response.response) for p in parts if p.function_response
        ]
        turn = self.turns.pop(0)
        calls = [] if isinstance(turn, str) else turn if isinstance(turn, list) else [turn]
        said = [types.Part.from_function_call(name=name, args=args) for name, args in calls]
        yield LlmResponse(content=types.ModelContent(said or turn))


class Chat:
    def __init__(self, shop, turns, plugin, tools=None):
        model = Scripted(turns=turns, shop=shop)
        agent = Agent(name="clerk", model=model, instruction=RULES, tools=tools or shop.tools())
        self.runner = InMemoryRunner(app=App(name="shop", root_agent=agent, plugins=[plugin]))
        self.session = asyncio.run(
            self.runner.session_service.create_session(app_name="shop", user_id="kim")
        )

    def say(self, part):
        async def events():
            message, session = types.UserContent(part), self.session.id
            stream = self.runner.run_async(user_id="kim", session_id=session, new_message=message)
            async with self.runner:
                return [event async for event in stream]

        try:
            return asyncio.run(events())
        except RuntimeError as error:
            raise (error.__cause__ or error) from None

    def confirm(self, events, confirmed):
        calls = (call for event in events for call in event.get_function_calls())
        (asked,) = (call for call in calls if call.name == "adk_request_confirmation")
        answer = {"id": asked.id, "name": asked.name, "response": {"confirmed": confirmed}}
        return self.say(types.Part(function_response=answer))


class TestPlugins(Actions, Replies):
    # ADK does not run the validators of a function's parameters.
    test_a_tools_own_validators_use_up_no_claim_and_say_what_is_the_same = None

    def converse(self, shop, calls, **options):
        Chat(shop, [*calls, "Done."], guard_tools(**options)).say(TICKET)

    def reply(self, shop, calls, text, **options):
        Chat(shop, [*calls, text], guard_reply(**options)).say(TICKET)

    def test_calls_that_come_together_run_once(self):
        assert self.run([REFUND] * 3, once={"refund": True}, on_reject="feedback") == ["ORD-48213"]


def ask_a_person(verdict, payload):
    raise ConfirmationRequired(verdict.reason)


@pytest.mark.parametrize("confirmed", [True, False])
@pytest.mark.parametrize("asker", ["the review", "the tool"])
def test_a_rule_that_asks_waits_for_adks_confirmation(asker, confirmed):
    shop = Shop()
    get_order, refund = shop.tools()
    tools = [get_order, FunctionTool(refund, require_confirmation=asker == "the tool")]
    plugin = guard_tools(
        watchdog=without_model(review=ask_a_person if asker == "the review" else None),
        once={"refund": True},
        edges={"refund": {"rules": [Rule(when="args.amount > 20", then="ask")]}},
    )
    chat = Chat(shop, [LOOK, REFUND, "Done."], plugin, tools)
    events = chat.say(TICKET)
    assert not shop.refunds
    chat.confirm(events, confirmed)
    assert shop.refunds == ["ORD-48213"] * confirmed


def test_a_result_for_another_record_halts():
    shop = Shop(answer={"order_id": "ORD-77310", "status": "refunded"})
    with pytest.raises(HandoffRejectedError, match="wrong_entity"):
        Chat(shop, [REFUND, "Done."], guard_tools(watchdog=without_model())).say(TICKET)


def test_the_tools_of_an_mcp_server_are_guarded():
    script = str(Path(__file__).with_name("stdio_server.py"))
    server = StdioServerParameters(command=sys.executable, args=[script])
    tools = McpToolset(connection_params=StdioConnectionParams(server_params=server, timeout=60))
    shop, pay = Shop(), ("pay", {"invoice_id": "INV-20731"})
    plugin = guard_tools(watchdog=without_model(), once={"pay": True}, on_reject="feedback")
    Chat(shop, [("fail", {}), pay, pay, "Done."], plugin, [tools]).say("Pay INV-20731.")
    assert ["Rejected" in text for text in shop.heard] == [False, False, True]
    assert "RC-5512" in shop.heard[2] and Path("paid.txt").read_text().split() == ["INV-20731"]


def test_the_example_runs(capsys):
    printed = run_example("google_adk_plugin.py", capsys)
    assert "wrong_entity" in printed and printed.count("Refunding") == 1
