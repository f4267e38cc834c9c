import asyncio
import json

import pytest

pytest.importorskip("pydantic_ai")

from pydantic_ai import (
    Agent,
    ApprovalRequired,
    CallDeferred,
    DeferredToolRequests,
    DeferredToolResults,
    ModelResponse,
    ModelRetry,
    TextPart,
    Tool,
    ToolCallPart,
    ToolReturn,
)
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.models.test import TestModel
from pydantic_ai.tools import ToolAnnotations

from handoff_watchdog import HandoffRejectedError, Watchdog
from handoff_watchdog.integrations.pydantic_ai import guard_output, guard_tools
from handoff_watchdog.testing import ScriptedGrader
from tests.frameworks.contract import (
    ASK,
    GOOD,
    PURPOSE,
    WRONG,
    Contract,
    History,
    Seen,
    logged,
    run_example,
    without_model,
)


def last_part(messages, seen):
    part = messages[-1].parts[-1]
    seen.told += [part.content] if getattr(part, "outcome", "") == "retried" else []
    return part


def tool_agent(fetch, seen, capabilities, **options):
    def history(account_id: str):
        """Fetch the billing history of the account."""
        return fetch()

    def respond(messages, info):
        if getattr(part := last_part(messages, seen), "outcome", "") == "success":
            seen.delivered.append(part.content)
            return ModelResponse([TextPart("Done.")])
        return ModelResponse([ToolCallPart("history", {"account_id": "ACC-1042"})])

    model = FunctionModel(respond)
    return Agent(model, name="billing", tools=[history], capabilities=capabilities, **options)


class TestTools(Contract):
    def pipeline(self, seen, results, **options):
        agent = tool_agent(lambda: results.pop(0), seen, [guard_tools(**options)])
        asyncio.run(agent.run(ASK))

    def test_feedback_ends_in_our_error_when_the_retries_are_spent(self):
        with pytest.raises(HandoffRejectedError):
            self.run(WRONG, WRONG, GOOD, watchdog=without_model(), on_reject="feedback")
        assert (len(self.seen.told), self.seen.delivered) == (1, [])


class TestOutput(TestTools):
    edge = "billing"

    def pipeline(self, seen, results, **options):
        def respond(messages, info):
            last_part(messages, seen)
            return ModelResponse([ToolCallPart(info.output_tools[0].name, results.pop(0))])

        agent = Agent(
            FunctionModel(respond),
            name="billing",
            description=PURPOSE,
            output_type=History,
            capabilities=[guard_output(**options)],
        )
        seen.delivered.append(agent.run_sync(ASK).output)


@pytest.mark.parametrize("signal", [ApprovalRequired, CallDeferred])
def test_a_deferral_passes_through(signal):
    def fetch():
        raise signal

    dog = Watchdog(ScriptedGrader())
    guards = [guard_tools(watchdog=dog), guard_output(watchdog=dog)]
    agent = tool_agent(fetch, Seen(), guards, output_type=[str, DeferredToolRequests])
    assert isinstance(agent.run_sync(ASK).output, DeferredToolRequests)
    assert logged() == []


def test_a_tools_own_retry_passes_through_and_a_wrapped_result_is_read():
    seen = Seen()

    def fetch():
        if not seen.told:
            raise ModelRetry("Once more.")
        return ToolReturn(GOOD, metadata={"error": "cache miss"})

    agent = tool_agent(fetch, seen, [guard_tools(watchdog=without_model(), schema=History)])
    agent.run_sync(ASK)
    assert seen == Seen([GOOD], ["Once more."])


@pytest.mark.parametrize("confidence", [0.9, 0.1])
def test_a_stream_is_judged_once_when_it_is_whole(confidence):
    async def words(messages, info):
        for word in ("You ", "paid ", "twice."):
            yield word

    async def consume():
        async with agent.run_stream(ASK) as stream:
            return [text async for text in stream.stream_output(debounce_by=None)]

    grader = ScriptedGrader(confidence)
    guard = guard_output(watchdog=Watchdog(grader))
    agent = Agent(FunctionModel(stream_function=words), capabilities=[guard])
    if confidence > 0.5:
        assert asyncio.run(consume())[-1] == "You paid twice."
    else:
        with pytest.raises(HandoffRejectedError):
            asyncio.run(consume())
    assert [handoff.payload for handoff in grader.handoffs] == ["You paid twice."]


@pytest.mark.parametrize("value", [None, "See below."])
@pytest.mark.parametrize("content", [json.dumps(WRONG), ["Error: upstream timed out"]])
def test_the_content_of_a_wrapped_result_is_judged(value, content):
    guards = [guard_tools(watchdog=without_model(), kind="result")]
    with pytest.raises(HandoffRejectedError):
        tool_agent(lambda: ToolReturn(value, content=content), Seen(), guards).run_sync(ASK)


@pytest.mark.parametrize(("read_only", "kind"), [(True, "content"), (None, "result")])
def test_annotations_tell_fetched_text(read_only, kind):
    def history(account_id: str):
        return "Hello,\nI was charged twice."

    grader, tool = (
        ScriptedGrader(0.9),
        Tool(history, annotations=ToolAnnotations(read_only=read_only)),
    )
    Agent(
        TestModel(), tools=[tool], capabilities=[guard_tools(watchdog=Watchdog(grader))]
    ).run_sync(ASK)
    assert grader.handoffs[0].kind == kind


def test_the_prompt_is_the_request_after_an_approval_too():
    results, grader = [ApprovalRequired(), GOOD], ScriptedGrader(0.9)

    def fetch():
        if isinstance(result := results.pop(0), Exception):
            raise result
        return result

    guards = [guard_output(watchdog=Watchdog(grader))]
    agent = tool_agent(fetch, Seen(), guards, output_type=[str, DeferredToolRequests])
    held = agent.run_sync(ASK)
    answers = DeferredToolResults(approvals={held.output.approvals[0].tool_call_id: True})
    agent.run_sync(message_history=held.all_messages(), deferred_tool_results=answers)
    assert grader.handoffs[0].request == ASK


def test_the_example_runs(capsys):
    out = run_example("pydantic_ai_output.py", capsys)
    assert "wrong_entity" in out
    assert "ACC-1042" in out.splitlines()[-1]
