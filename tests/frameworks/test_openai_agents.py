import asyncio
import json
import pickle
import sys
from pathlib import Path

import pytest

pytest.importorskip("agents")

from agents import Agent, Runner, ToolOutputImage, ToolOutputText, function_tool, handoff
from agents.mcp import MCPServerStdio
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


def test_the_exception_of_a_tool_that_is_a_result_does_not_flow_on_as_text():
    seen = Seen()
    with pytest.raises(HandoffRejectedError, match="error_in_success") as caught:
        run(guard_tools(tool_agent(lambda: 1 / 0, seen), watchdog=without_model(), kind="result"))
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


@pytest.mark.parametrize("in_list", [False, True])
def test_the_dict_forms_of_an_output_are_read(in_list):
    def outcome(part, dog):
        return run(
            guard_tools(tool_agent(lambda: [part] if in_list else part, Seen()), watchdog=dog)
        )

    assert outcome({"type": "image", "file_id": "f"}, Watchdog(ScriptedGrader())).final_output
    with pytest.raises(HandoffRejectedError, match="wrong_entity"):
        outcome({"type": "text", "text": json.dumps(WRONG)}, without_model())


@pytest.mark.parametrize("is_outer_guarded", [False, True])
def test_an_agent_used_as_a_tool_does_not_swallow_its_halt(is_outer_guarded):
    inner, dog = tool_agent(lambda: WRONG, Seen()), without_model()
    made_earlier = inner.as_tool("ask", "Ask billing.")
    guard_tools(inner, watchdog=dog)
    model = ScriptedModel([[function_call("ask", {"input": ASK}, call_id="outer")]])
    tool = made_earlier if is_outer_guarded else inner.as_tool("ask", "Ask billing.")
    outer = Agent("front", model=model, tools=[tool])
    with pytest.raises(HandoffRejectedError, match=r"'history'.*wrong_entity"):
        run(guard_tools(outer, watchdog=dog, on_reject="feedback") if is_outer_guarded else outer)


def test_the_tools_of_mcp_servers_are_guarded_in_a_clone_too():
    calls = [
        ("say", {"text": "Hello."}),
        ("fail", {}),
        ("pay", {"invoice_id": "INV-99120"}),
        *[("pay", {"invoice_id": "INV-20731"})] * 2,
    ]
    steps = [[function_call(*call, call_id=str(n))] for n, call in enumerate(calls)]
    model = ScriptedModel([*steps, [assistant_message("Done.")]])

    async def converse():
        script = str(Path(__file__).with_name("stdio_server.py"))
        params = {"command": sys.executable, "args": [script]}
        async with MCPServerStdio(params, client_session_timeout_seconds=60) as server:
            agent = Agent("clerk", model=model, mcp_servers=[server])
            guard_tools(agent, watchdog=without_model(), once={"pay": True}, on_reject="feedback")
            return await Runner.run(agent.clone(), "Pay invoice INV-20731.")

    told = [str(i["output"]) for i in asyncio.run(converse()).to_input_list() if "output" in i]
    assert ["Rejected" in text for text in told] == [False, False, True, False, True]
    assert Path("paid.txt").read_text().split() == ["INV-20731"]


def test_the_example_runs(capsys):
    out = run_example("openai_agents_handoff.py", capsys)
    assert "wrong_entity" in out
    assert "Refunding ACC-1042" in out
    assert "Refunding ACC-7781" not in out
