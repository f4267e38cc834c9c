import asyncio
import json

import pytest

pytest.importorskip("langchain")

from langchain.agents import create_agent
from langchain.agents.middleware import ToolRetryMiddleware
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command, interrupt
from mcp.types import ToolAnnotations

from handoff_watchdog import HandoffRejectedError, Watchdog
from handoff_watchdog.integrations.langchain import guard_tools
from handoff_watchdog.testing import ScriptedGrader
from tests.frameworks.acting import Shop
from tests.frameworks.contract import (
    ASK,
    GOOD,
    WRONG,
    Contract,
    History,
    Seen,
    logged,
    run_example,
    without_model,
)
from tests.frameworks.test_langchain_actions import model_of

QUESTION = {"messages": [ASK]}


def agent_with(
    fetch, middleware, seen, arguments=({"account_id": "ACC-1042"},) * 9, kind=None, **options
):
    """Its model calls the tool, and again after an error."""
    turns = iter(enumerate(arguments))

    class Model(GenericFakeChatModel):
        def bind_tools(self, tools, **_):
            return self

        def _generate(self, messages, *args, **kwargs):
            last = messages[-1]
            if last.type == "tool" and last.status == "success":
                seen.delivered.append(last.content)
                self.messages = iter(["Done."])
            else:
                seen.told += [last.content] if last.type == "tool" else []
                turn, given = next(turns)
                call = {"name": "history", "args": given, "id": str(turn)}
                self.messages = iter([AIMessage("", tool_calls=[call])])
            return super()._generate(messages, *args, **kwargs)

    @tool(response_format=kind or "content")
    def history(account_id: str):
        """Fetch the billing history of the account."""
        return fetch()

    model = Model(messages=iter([]))
    return create_agent(model, [history], middleware=middleware, name="billing", **options)


class TestTools(Contract):
    def pipeline(self, seen, results, **options):
        agent_with(lambda: results.pop(0), [guard_tools(**options)], seen).invoke(QUESTION)


class TestToolsAsync(Contract):
    def pipeline(self, seen, results, **options):
        agent = agent_with(lambda: results.pop(0), [guard_tools(**options)], seen)
        asyncio.run(agent.ainvoke(QUESTION))


def test_an_interrupt_passes_through():
    seen, thread = Seen(), {"configurable": {"thread_id": "1"}}
    middleware = [guard_tools(watchdog=without_model(), on_reject="feedback")]
    agent = agent_with(lambda: interrupt("Sure?"), middleware, seen, checkpointer=InMemorySaver())
    assert agent.invoke(QUESTION, thread)["__interrupt__"][0].value == "Sure?"
    agent.invoke(Command(resume=GOOD), thread)
    assert "ACC-1042" in seen.delivered[0]


def test_bad_arguments_are_left_for_the_model_to_mend():
    seen, arguments = Seen(), [{"acount": 1}, {"account_id": "ACC-1042"}]
    middleware = [guard_tools(watchdog=without_model(), schema=History)]
    agent_with(lambda: GOOD, middleware, seen, arguments).invoke(QUESTION)
    assert (len(seen.told), len(seen.delivered), len(logged())) == (1, 1, 2)
    assert logged()[0]["warnings"][0]["code"] == "error_in_success"


def test_no_result_passes_and_an_empty_one_is_graded():
    middleware = [guard_tools(watchdog=Watchdog(ScriptedGrader(then=0.1)))]
    agent_with(lambda: None, middleware, Seen()).invoke(QUESTION)
    with pytest.raises(HandoffRejectedError, match=r"saw \[\]"):
        agent_with(list, middleware, Seen()).invoke(QUESTION)


def test_an_agent_takes_several_guards_each_for_its_own_tools():
    middleware = [guard_tools(watchdog=without_model(), only=name) for name in ("a", "history")]
    agent_with(lambda: GOOD, middleware, Seen()).invoke(QUESTION)
    assert len(logged()) == 1


def test_listed_first_it_halts_past_middleware_that_catches_errors():
    middleware = [guard_tools(watchdog=without_model()), ToolRetryMiddleware(initial_delay=0)]
    with pytest.raises(HandoffRejectedError):
        agent_with(lambda: WRONG, middleware, Seen()).invoke(QUESTION)


def judged(result, kind=None, **options):
    grader = ScriptedGrader(then=0.9)
    middleware = [guard_tools(watchdog=Watchdog(grader), **options)]
    agent_with(lambda: result, middleware, Seen(), kind=kind).invoke(QUESTION)
    return grader.handoffs[0]


def test_feedback_ends_in_our_error_after_three_tries():
    seen, middleware = Seen(), [guard_tools(watchdog=without_model(), on_reject="feedback")]
    with pytest.raises(HandoffRejectedError):
        agent_with(lambda: WRONG, middleware, seen).invoke(QUESTION)
    assert len(seen.told) == 3


@pytest.mark.parametrize(
    "shaped",
    [
        lambda data: [ToolMessage(json.dumps(data), tool_call_id="0")],
        lambda data: [{"type": "json", "json": data}],
        lambda data: [{"type": "text", "text": json.dumps(data)}],
        lambda data: History(**data),
    ],
)
def test_a_result_is_read_as_data_in_every_shape(shaped):
    assert judged(shaped(GOOD), schema=History).payload == GOOD
    with pytest.raises(HandoffRejectedError, match="wrong_entity"):
        judged(shaped(WRONG))


def test_a_document_block_is_read_as_content():
    source = {"type": "text", "media_type": "text/plain", "data": "Paid twice."}
    handoff = judged([{"type": "document", "source": source}])
    assert (handoff.payload, handoff.kind) == ("Paid twice.", "content")


def test_the_annotations_of_an_mcp_tool_tell_fetched_text():
    def history(account_id: str):
        """Fetch the billing history of the account."""
        return "Hello,\nI was charged twice."

    hints = ToolAnnotations(read_only_hint=True).model_dump(exclude_none=True)
    fetch, grader = tool(history), ScriptedGrader(0.9)
    fetch.metadata = {"mcp": {"tool": {"annotations": hints}}}
    model = model_of(Shop(), [("history", {"account_id": "ACC-1042"})])
    create_agent(model, [fetch], middleware=[guard_tools(watchdog=Watchdog(grader))]).invoke(
        QUESTION
    )
    assert grader.handoffs[0].kind == "content"


def test_an_artifact_is_judged_with_its_message():
    assert "Pro" in str(judged(("Here it is.", GOOD), "content_and_artifact").payload)
    with pytest.raises(HandoffRejectedError, match="wrong_entity"):
        judged(("Here it is.", WRONG), "content_and_artifact")


def test_the_example_runs(capsys):
    out = run_example("langchain_tools.py", capsys)
    assert "wrong_entity" in out
    assert "You paid" in out
