"""Actions through an MCP client."""

from contextlib import suppress
from typing import Annotated

import pytest
from pydantic import AfterValidator, Field

pytest.importorskip("mcp.server.mcpserver")

from mcp import MCPError
from mcp.client.oauth import AuthorizationRequiredError
from mcp.server.mcpserver import MCPServer
from mcp.types import URL_ELICITATION_REQUIRED

from handoff_watchdog import HandoffRejectedError
from handoff_watchdog.integrations.mcp import guard_tools
from tests.frameworks.acting import (
    CLAIM,
    INVENTED,
    LOOK,
    PLACEHOLDER,
    REFUND,
    TICKET,
    Actions,
    Shop,
)
from tests.frameworks.contract import without_model
from tests.frameworks.test_mcp import talk

pytestmark = pytest.mark.filterwarnings("ignore:.*conversation")


def server_of(shop):
    server = MCPServer("shop", log_level="CRITICAL")
    for tool in shop.tools():
        server.tool()(tool)
    return server


def converse(shop, calls, **options):
    async def conversation(client):
        guard_tools(client, **options)
        for call in calls:
            shop.heard.append((await client.call_tool(*call)).content[0].text)

    talk(server_of(shop), conversation)


class TestClient(Actions):
    # A client cannot see the validators of a server.
    test_a_tools_own_validators_use_up_no_claim_and_say_what_is_the_same = None
    hears_the_user = False
    wrong = PLACEHOLDER
    converse = staticmethod(converse)

    def test_a_tools_error_goes_to_the_model_unless_the_tool_is_a_result(self):
        """Only `on_reject="feedback"` says that a model, and not code, reads a client's results."""
        shop = Shop(answer={"ok": False, "error": "upstream timed out"})
        self.run(REFUND, shop=shop, actions=["refund"], on_reject="feedback")
        assert "upstream timed out" in shop.heard[1] and "Rejected" not in shop.heard[1]
        with pytest.raises(HandoffRejectedError, match="error_in_success"):
            self.run(REFUND, shop=Shop(answer=shop.answer), actions=["refund"])


def test_a_run_is_the_conversation_of_calls_and_of_the_reply():
    dog, shop = without_model(), Shop()
    with dog.run(TICKET):
        converse(shop, [LOOK, INVENTED], watchdog=dog, actions=["refund"], on_reject="feedback")
        assert dog.check("answer", CLAIM, kind="reply").outcome == "reject"
        converse(shop, [REFUND], watchdog=dog, actions=["refund"])
        assert dog.check("answer", CLAIM, kind="reply").outcome == "pass"
    assert shop.refunds == ["ORD-48213"]


def test_the_caller_may_give_its_conversation():
    shop, chat = Shop(), [{"role": "user", "content": f"{TICKET} It was $49.90."}]
    options = {"watchdog": without_model(), "actions": True, "conversation": lambda: chat}
    with pytest.raises(HandoffRejectedError, match="ZX-550917"):
        converse(shop, [REFUND, INVENTED], **options)
    assert shop.refunds == ["ORD-48213"]


def test_once_follows_what_a_real_server_does_with_the_arguments():
    server, paid, logins = MCPServer("bank", log_level="CRITICAL"), [], ["needed"]

    def whole_cents(amount):
        assert round(amount, 2) == amount
        return amount

    @server.tool()
    def pay(invoice_id: str, amount: Annotated[float, Field(gt=0), AfterValidator(whole_cents)]):
        if logins and logins.pop():
            raise MCPError(URL_ELICITATION_REQUIRED, "Log in first.")
        paid.append(amount)
        return "Paid."

    async def conversation(client, once, amounts):
        guard_tools(client, watchdog=without_model(), once={"pay": once}, on_reject="feedback")
        for amount in amounts:
            with suppress(MCPError):
                await client.call_tool("pay", {"invoice_id": "INV-20731", "amount": amount})

    talk(server, lambda client: conversation(client, ["invoice_id"], [-1, 4.999, 3, 5, 6]))
    talk(server, lambda client: conversation(client, True, [49.9, "49.90", 4.99]))
    assert paid == [5, 49.9, 4.99]


def test_a_call_that_needed_authorization_may_be_made_again():
    shop = Shop()

    async def conversation(client):
        send, errors = client.call_tool, [AuthorizationRequiredError()]

        async def behind_a_login(*call):
            if errors:
                raise errors.pop()
            return await send(*call)

        vars(client)["call_tool"] = behind_a_login
        guard_tools(client, watchdog=without_model(), once={"refund": True}, on_reject="feedback")
        with pytest.raises(AuthorizationRequiredError):
            await client.call_tool(*REFUND)
        return [(await client.call_tool(*REFUND)).is_error for _ in range(2)]

    assert talk(server_of(shop), conversation) == [False, True]
    assert shop.refunds == ["ORD-48213"]
