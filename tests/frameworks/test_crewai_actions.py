import asyncio
import json

import pytest

pytest.importorskip("crewai")

from crewai import Agent, BaseLLM, Crew, Task
from crewai.tools import BaseTool, tool

from handoff_watchdog import HandoffRejectedError, WatchdogUsageError
from handoff_watchdog.integrations.crewai import guard_tasks, guard_tools
from tests.frameworks.acting import (
    CLAIM,
    LOOK,
    NEAR_MISS,
    REFUND,
    RULES,
    TICKET,
    Actions,
    Replies,
    Shop,
)
from tests.frameworks.contract import without_model
from tests.frameworks.test_crewai import agent_of

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:crewai.*")


def crew_of(shop, calls, text="Done.", is_native=True, tools=None):
    class Model(BaseLLM):
        def call(self, messages, *args, **kwargs):
            told = [m["content"] for m in messages if m["role"] == "tool"]
            steps = [m["content"] for m in messages if m["role"] == "assistant"]
            shop.heard[:] = told if is_native else [s.partition("Observation:")[2] for s in steps]
            if (turn := len(shop.heard)) >= len(calls):
                return text if is_native else f"Final Answer: {text}"
            name, arguments = calls[turn][0], json.dumps(calls[turn][1])
            if is_native:
                return [{"id": f"call-{turn}", "function": {"name": name, "arguments": arguments}}]
            return f"Thought: Next.\nAction: {name}\nAction Input: {arguments}"

        async def acall(self, messages, *args, **kwargs):
            return self.call(messages)

        def supports_function_calling(self):
            return is_native

    tools = tools or [tool(function) for function in shop.tools()]
    agent = Agent(role="support", goal="Help.", backstory=RULES, llm=Model(model="x"), tools=tools)
    task = Task(description=TICKET, expected_output="A reply.", agent=agent)
    return Crew(agents=[agent], tasks=[task])


class TestFunctionCalling(Actions, Replies):
    is_native = True

    def converse(self, shop, calls, **options):
        guard_tools(crew_of(shop, calls, is_native=self.is_native), **options).kickoff()

    def reply(self, shop, calls, text, **options):
        guard_tasks(crew_of(shop, calls, text, self.is_native), kind="reply", **options).kickoff()


class TestTextSteps(TestFunctionCalling):
    is_native = False


@pytest.mark.parametrize("is_native", [True, False])
@pytest.mark.parametrize("start", ["kickoff", "akickoff", "copy"])
def test_a_tool_of_its_own_class_is_guarded_however_the_crew_starts(start, is_native):
    shop = Shop()

    class Refund(BaseTool):
        name: str = "refund"
        description: str = "Refund an amount of an order."

        def _run(self, order_id: str, amount: float):
            return shop.tools()[1](order_id, amount)

    tools = [tool(shop.tools()[0]), Refund()]
    crew = crew_of(shop, [LOOK, REFUND, NEAR_MISS], is_native=is_native, tools=tools)
    guard_tools(crew, watchdog=without_model(), actions=["refund"])
    with pytest.raises(HandoffRejectedError, match="ORD-48231"):
        if start == "akickoff":
            asyncio.run(crew.akickoff())
        else:
            (crew.copy() if start == "copy" else crew).kickoff()
    assert shop.refunds == ["ORD-48213"]


def test_a_later_task_may_report_what_an_earlier_one_did():
    first, writer = crew_of(Shop(), [LOOK, REFUND]), agent_of("writer", lambda prompt: CLAIM)
    report = Task(description="Tell the customer.", expected_output="A reply.", agent=writer)
    crew = Crew(agents=[*first.agents, writer], tasks=[*first.tasks, report])
    assert guard_tasks(crew, watchdog=without_model(), only="writer", kind="reply").kickoff()


def test_each_kickoff_is_a_thread_of_its_own():
    shop = Shop()
    crew = guard_tools(
        crew_of(shop, [LOOK, REFUND]), watchdog=without_model(), once={"refund": True}
    )
    crew.kickoff()
    crew.kickoff()
    assert len(shop.refunds) == 2


@pytest.mark.parametrize("is_restarted", [False, True])
@pytest.mark.parametrize("once", [True, ["order_id"]])
def test_a_replayed_task_gets_the_first_result(monkeypatch, tmp_path, once, is_restarted):
    monkeypatch.setenv("CREWAI_STORAGE_DIR", str(tmp_path / "crewai"))
    shop, options = Shop(), {"watchdog": without_model(), "once": {"refund": once}}
    crew = guard_tools(crew_of(shop, [LOOK, REFUND]), **options)
    crew.kickoff()
    later = guard_tools(crew_of(shop, [LOOK, REFUND]), **options) if is_restarted else crew
    # A replay stores its own task's id in place of the earlier one.
    for earlier in (crew, later):
        later.replay(str(earlier.tasks[0].id))
        assert shop.refunds == ["ORD-48213"] and "RF-3141" in shop.heard[1]


def test_a_misspelt_action_is_refused():
    with pytest.raises(WatchdogUsageError, match="The names are: get_order, refund"):
        guard_tools(crew_of(Shop(), []), actions=["refnud"])
