import asyncio
import json
from pathlib import Path
from typing import Any

import pytest

pytest.importorskip("mcp.server.mcpserver")

from mcp import Client
from mcp.server.mcpserver import Context, Image, MCPServer
from mcp.types import CallToolResult, InputRequiredResult, TextContent, ToolAnnotations

from handoff_watchdog import HandoffRejectedError, Watchdog, WatchdogUsageError
from handoff_watchdog.integrations.mcp import guard_tools
from handoff_watchdog.testing import ScriptedGrader
from tests.frameworks.contract import GOOD, Contract, History, logged, run_example, without_model

ACCOUNT = {"account_id": "ACC-1042"}


def server_of(fetch, returns=Any, **listed):
    server = MCPServer("billing")

    @server.tool(**listed)
    def history(account_id: str, context: Context) -> returns:
        """Fetch the billing history of the account."""
        return fetch(context)

    return server


def talk(server, conversation):
    async def connected():
        # An error that leaves the client's task group would come out in an ExceptionGroup.
        async with Client(server) as client:
            try:
                return await conversation(client), None
            except Exception as error:
                return None, error

    result, error = asyncio.run(connected())
    if error:
        raise error
    return result


def call(server, **options):
    return talk(server, lambda client: guard_tools(client, **options).call_tool("history", ACCOUNT))


class TestClientWithText(Contract):
    returns = Any

    def caller(self, client):
        return client

    def pipeline(self, seen, results, **options):
        async def conversation(client):
            guarded = guard_tools(self.caller(client), **options)
            while (result := await guarded.call_tool("history", arguments=ACCOUNT)).is_error:
                seen.told.append(result.content[0].text)
            seen.delivered.append(result.content[0].text)

        talk(server_of(lambda _: results.pop(0), self.returns), conversation)


class TestSessionWithStructuredContent(TestClientWithText):
    returns = History

    def caller(self, client):
        return client.session


@pytest.mark.parametrize("fetch", [lambda _: 1 / 0, lambda _: "Error: upstream timed out"])
def test_a_failure_halts_whether_or_not_the_server_flags_it(fetch):
    with pytest.raises(HandoffRejectedError, match="error_in_success"):
        call(server_of(fetch, str), watchdog=without_model())


def test_a_schema_describes_what_the_tool_returned():
    listed = server_of(lambda _: [GOOD], list[History])
    result = call(listed, watchdog=without_model(), schema=list[History])
    assert result.structured_content == {"result": [GOOD]}
    as_text = server_of(lambda _: json.dumps(GOOD), str)
    assert not call(as_text, watchdog=without_model(), schema=History).is_error


@pytest.mark.parametrize("value", [None, Image(data=b"png", format="png")])
def test_a_result_without_data_passes(value):
    assert not call(server_of(lambda _: value), watchdog=Watchdog(ScriptedGrader())).is_error


def test_a_request_for_input_passes_through():
    def fetch(context):
        return GOOD if context.request_state else InputRequiredResult(request_state="asked")

    def ask(client):
        session = guard_tools(client.session, watchdog=without_model())
        return session.call_tool("history", ACCOUNT, allow_input_required=True)

    server = server_of(fetch, History | InputRequiredResult)
    assert isinstance(talk(server, ask), InputRequiredResult)
    assert logged() == []
    assert call(server, watchdog=without_model()).structured_content == GOOD
    assert len(logged()) == 1


def test_a_server_is_no_client():
    with pytest.raises(WatchdogUsageError, match="MCPServer"):
        guard_tools(server_of(dict))


def test_text_beside_structured_content_is_judged_too():
    def answer(text):
        result = CallToolResult(content=[TextContent(text=text)], structured_content=GOOD)
        return call(server_of(lambda _: result), watchdog=without_model(), schema=History)

    assert not answer("Here is the history.").is_error
    with pytest.raises(HandoffRejectedError, match="error_in_success"):
        answer("Error: upstream timed out")


@pytest.mark.parametrize(
    ("hints", "text", "kind"),
    [
        ({"read_only_hint": True}, "Hello,\nI was charged twice.", "content"),
        ({"read_only_hint": True, "open_world_hint": True}, "I was charged twice.", "content"),
        ({"read_only_hint": True}, json.dumps(GOOD, indent=2), "result"),
        ({"read_only_hint": False}, "Hello,\nI was charged twice.", "result"),
    ],
)
def test_annotations_tell_fetched_text(hints, text, kind):
    grader = ScriptedGrader(0.9)
    server = server_of(lambda _: text, str, annotations=ToolAnnotations(**hints))
    call(server, watchdog=Watchdog(grader))
    assert grader.handoffs[0].kind == kind


@pytest.mark.parametrize("text", ["12:01 ERROR upstream timed out", '{"error": "Not Found"}', None])
def test_what_a_file_says_is_no_fault_but_a_failure_to_read_it_is(text):
    server = MCPServer("files", log_level="CRITICAL")

    @server.tool(annotations=ToolAnnotations(read_only_hint=True))
    def read_file(path: str) -> str:
        return text or Path(path).read_text()

    async def conversation(client):
        guard_tools(client, watchdog=without_model(), on_reject="feedback")
        return (await client.call_tool("read_file", {"path": "app.log"})).content[0].text

    heard = talk(server, conversation)
    assert heard == text if text else logged()[0]["warnings"][0]["code"] == "error_in_success"


def test_the_example_runs(capsys):
    out = run_example("mcp_client.py", capsys)
    assert "Pro" in out
    assert "error_in_success" in out
