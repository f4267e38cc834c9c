import asyncio
import json
import pickle

import pytest

pytest.importorskip("agents")

from agents import Agent, Runner, ToolOutputImage, ToolOutputText, function_tool, handoff
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call

from handoff_watchdog import HandoffRejectedError, Watchdog, WatchdogUsageError
from handoff_watchdog.integrations.openai_agents import guard_handoffs, guard_tools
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


def model_of(respond):
    return ScriptedModel([ModelStep.respond(respond)] * 3)


def run(agent, given=ASK):
    return asyncio.run(Runner.run(agent, given))


def run_streamed(agent):
    async def consume():
        async for _ in Runner.run_streamed(agent, ASK).stream_events():
            pass

    asyncio.run(consume())


def tool_agent(fetch, seen, **tool_options):
    @function_tool(**tool_options)
    def history(account_id: str):
        """Fetch the billing history of the account."""
        return fetch()

    def respond(call):
        output = call.input[-1].get("output")
        if output is not None and "Rejected" not in output:
            seen.delivered.append(output)
            return [assistant_message("Done.")]
        seen.told += [output] if output else []
        return [function_call("history", {"account_id": "ACC-1042"}, call_id=str(len(call.input)))]

    return Agent("billing", model=model_of(respond), tools=[history])


def handoff_agent(results, seen, on_handoff=None, **handoff_options):
    def respond(call):
        seen.told += [call.input[-1]["output"]] if "output" in call.input[-1] else []
        return [function_call("history", results.pop(0), call_id=str(len(call.input)))]

    def reply(call):
        seen.delivered.append("replied")
        return [assistant_message("Done.")]

    transfer = handoff(
        Agent("refunds", model=model_of(reply)),
        tool_name_override="history",
        tool_description_override=PURPOSE,
        input_type=History,
        on_handoff=on_handoff or (lambda context, data: seen.delivered.append(data)),
        **handoff_options,
    )
    return Agent("billing", model=model_of(respond), handoffs=[transfer])


class TestTools(Contract):
    def pipeline(self, seen, results, **options):
        run(guard_tools(tool_agent(lambda: results.pop(0), seen), **options))


class TestHandoffs(Contract):
    def pipeline(self, seen, results, **options):
        run(guard_handoffs(handoff_agent(results, seen), **options))


class TestHandoffsStreamed(Contract):
    def pipeline(self, seen, results, **options):
        run_streamed(guard_handoffs(handoff_agent(results, seen), **options))


def test_a_handoff_without_data_is_recorded_and_passes():
    refunds = Agent("refunds", model=ScriptedModel([[assistant_message("Done.")]]))
    model = ScriptedModel([[function_call("transfer_to_refunds", {}, call_id="1")]])
    agent = Agent("triage", model=model, handoffs=[refunds])
    assert run(guard_handoffs(agent, watchdog=Watchdog(ScriptedGrader()))).last_agent is refunds
    assert [record["edge"] for record in logged()] == ["transfer_to_refunds"]


def test_a_handoffs_own_error_handling_stays_and_cannot_swallow_a_rejection():
    def fail(context, data):
        raise KeyError("busy")

    with pytest.raises(KeyError):
        run(guard_handoffs(handoff_agent([GOOD], Seen(), fail), watchdog=without_model()))
    seen = Seen()
    agent = handoff_agent([GOOD, WRONG], seen, fail, failure_error_function=lambda *_: "Again.")
    with pytest.raises(HandoffRejectedError):
        run(guard_handoffs(agent, watchdog=without_model()))
    assert seen == Seen(told=["Again."])


def test_a_tools_exception_does_not_flow_on_as_text():
    seen = Seen()
    with pytest.raises(HandoffRejectedError, match="error_in_success") as caught:
        run(guard_tools(tool_agent(lambda: 1 / 0, seen), watchdog=without_model()))
    assert seen == Seen()
    assert pickle.loads(pickle.dumps(caught.value)).verdict == caught.value.verdict


def test_an_approval_interrupts_and_the_result_is_judged_afterwards():
    agent = tool_agent(lambda: WRONG, Seen(), needs_approval=True)
    result = run(guard_tools(agent, watchdog=without_model()))
    state = result.to_state()
    state.approve(*result.interruptions)
    assert logged() == []
    with pytest.raises(HandoffRejectedError):
        run(agent, state)


def test_text_parts_are_read_and_images_pass():
    image, dog = ToolOutputImage(file_id="f"), Watchdog(ScriptedGrader())
    assert run(guard_tools(tool_agent(lambda: image, Seen()), watchdog=dog)).final_output
    parts = [image, ToolOutputText(text=json.dumps(WRONG))]
    with pytest.raises(HandoffRejectedError, match="wrong_entity"):
        run(guard_tools(tool_agent(lambda: parts, Seen()), watchdog=dog))


def test_a_tool_that_another_agent_shares_stays_as_it_was():
    agent = tool_agent(dict, Seen())
    [shared] = agent.tools
    guard_tools(agent)
    assert not shared.tool_output_guardrails


def test_misuse_is_explained():
    with pytest.raises(WatchdogUsageError, match="The names are: history"):
        guard_tools(tool_agent(dict, Seen()), only="histroy")
    with pytest.raises(WatchdogUsageError, match="on_reject"):
        guard_handoffs(handoff_agent([], Seen()), on_reject="retry")


def test_the_example_runs(capsys):
    out = run_example("openai_agents_handoff.py", capsys)
    assert "wrong_entity" in out
    assert "Refunding ACC-1042" in out
    assert "Refunding ACC-7781" not in out
