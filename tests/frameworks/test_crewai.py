import asyncio
import json

import pytest

pytest.importorskip("crewai")

from crewai import Agent, BaseLLM, Crew, Task
from crewai.hooks.dispatch import HookAborted, InterceptionPoint, scoped_hooks

from handoff_watchdog import HandoffRejectedError, Watchdog, WatchdogUsageError
from handoff_watchdog.integrations.crewai import guard_tasks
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

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:crewai.*")


def agent_of(role, respond):
    class Model(BaseLLM):
        def call(self, messages, *args, **kwargs):
            return f"Final Answer: {respond(messages[-1]['content'])}"

        async def acall(self, messages, *args, **kwargs):
            return self.call(messages)

        def supports_function_calling(self):
            return False

    return Agent(role=role, goal="Help.", backstory="Careful.", llm=Model(model="scripted"))


def crew_of(results, seen, description=ASK, **task_options):
    def fetch(prompt):
        seen.told += [prompt] if "Rejected by" in prompt else []
        result = results.pop(0)
        return result if isinstance(result, str) else json.dumps(result)

    billing = agent_of("billing", fetch)
    writer = agent_of("writer", lambda prompt: seen.delivered.append(prompt) or "You paid twice.")
    history = Task(
        name="history",
        description=description,
        expected_output=PURPOSE,
        agent=billing,
        **task_options,
    )
    reply = Task(description="Reply.", expected_output="A reply.", agent=writer)
    return Crew(agents=[billing, writer], tasks=[history, reply])


class TestTasks(Contract):
    def pipeline(self, seen, results, **options):
        guard_tasks(crew_of(results, seen), only="history", **options).kickoff()

    def test_feedback_ends_in_our_error_when_the_retries_are_spent(self):
        with pytest.raises(HandoffRejectedError):
            self.run(*[WRONG] * 4, GOOD, watchdog=without_model(), on_reject="feedback")
        assert (len(self.seen.told), self.seen.delivered) == (3, [])


class TestStructuredTasksInThreads(TestTasks):
    def pipeline(self, seen, results, **options):
        crew = crew_of(results, seen, async_execution=True, output_pydantic=History)
        guard_tasks(crew, only="history", **options).kickoff()


@pytest.mark.parametrize("start", ["akickoff", "kickoff_async"])
def test_an_async_crew_halts_within_the_run(start):
    seen, dog = Seen(), without_model()
    crew = guard_tasks(crew_of([WRONG], seen), watchdog=dog)
    with dog.run(ASK) as run, pytest.raises(HandoffRejectedError) as caught:
        asyncio.run(getattr(crew, start)())
    assert (caught.value.verdict.run_id, seen.delivered) == (run.id, [])


def test_each_copy_of_a_crew_is_judged_against_its_own_inputs():
    seen = Seen()
    crew = crew_of([GOOD, GOOD], seen, "Fetch the billing history of account {account}.")
    inputs = [{"account": "ACC-1042"}, {"account": "ACC-5519"}]
    with pytest.raises(HandoffRejectedError, match="ACC-5519"):
        guard_tasks(crew, watchdog=without_model()).kickoff_for_each(inputs)
    assert [record["edge"] for record in logged()] == ["history", "writer", "history"]


@pytest.mark.parametrize("kind", ["output_pydantic", "output_json"])
def test_checks_get_the_model_though_the_answer_has_prose_around_it(kind):
    got = []
    crew = crew_of([f"Here it is: {json.dumps(GOOD)}"], Seen(), **{kind: History})
    guard_tasks(crew, watchdog=without_model(), only="history", checks=[lambda p: got.append(p)])
    assert crew.kickoff().tasks_output[0].to_dict() == GOOD
    assert got == [History(**GOOD)]


def test_a_tasks_own_guardrail_runs_first():
    crew = crew_of([WRONG], Seen(), guardrail=lambda output: (True, json.dumps(GOOD)))
    result = guard_tasks(crew, watchdog=without_model()).kickoff()
    assert json.loads(result.tasks_output[0].raw) == GOOD


def test_an_abort_passes_through():
    def abort(context):
        raise HookAborted("A person said stop.")

    seen = Seen()
    crew = guard_tasks(crew_of([GOOD], seen), watchdog=without_model(), on_reject="feedback")
    with scoped_hooks({InterceptionPoint.POST_STEP: [abort]}), pytest.raises(HookAborted):
        crew.kickoff()
    assert seen == Seen()


def test_misuse_is_explained():
    with pytest.raises(WatchdogUsageError, match="The names are: history, writer"):
        guard_tasks(crew_of([], Seen()), edges={"histroy": {"floor": 0.5}})
    with pytest.raises(WatchdogUsageError, match="not a Task"):
        guard_tasks(crew_of([], Seen()).tasks[0])


@pytest.mark.parametrize("is_copied", [False, True])
def test_the_request_holds_the_tasks_context(is_copied):
    grader = ScriptedGrader(0.9)
    crew = guard_tasks(crew_of([GOOD], Seen()), watchdog=Watchdog(grader), only="writer")
    (crew.copy() if is_copied else crew).kickoff()
    assert grader.handoffs[0].request == f"Reply.\n\n{json.dumps(GOOD)}"


def test_the_example_runs(capsys):
    out = run_example("crewai_tasks.py", capsys)
    assert "wrong_entity" in out
    assert "Writer" not in out
