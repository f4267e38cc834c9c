import asyncio
import json
import os
import runpy
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import tenacity

from handoff_watchdog import (
    HandoffRejectedError,
    HandoffUncheckedError,
    WatchdogUsageError,
    WatchdogWarning,
    feedback,
)
from handoff_watchdog.testing import ScriptedGrader
from tests.test_runs import never, quiet_dog


def is_good(payload):
    return None if payload == "good" else f"{payload} is not good"


def as_async(function):
    async def coroutine():
        await asyncio.sleep(0)
        return function()

    return coroutine


def as_hidden_async(function):
    return lambda: as_async(function)()


@pytest.fixture(params=[lambda function: function, as_async, as_hidden_async])
def attempt(request):
    """Calls a guarded node that gives these answers. `hints` is the feedback that it saw."""

    def call(*answers, dog=None, **options):
        def node():
            call.hints.append(feedback())
            answer = answers[len(call.hints) - 1]
            if isinstance(answer, Exception):
                raise answer
            return answer

        guard = (dog or quiet_dog()).guard("node", checks=[is_good], **options)
        result = guard(request.param(node))()
        return asyncio.run(result) if asyncio.iscoroutine(result) else result

    call.hints = []
    return call


def test_nothing_is_retried_by_default(attempt):
    with pytest.raises(HandoffRejectedError):
        attempt("bad", "good")
    assert attempt.hints == [None]


def test_each_retry_sees_the_last_rejection(attempt):
    assert attempt("bad", "worse", "good", retries=5) == "good"
    first, second, third = attempt.hints
    assert first is None and "bad is not" in str(second) and "worse is not" in str(third)
    assert feedback() is None


def test_retries_run_out(attempt):
    with pytest.raises(HandoffRejectedError, match="worse"):
        attempt("bad", "worse", "good", retries=1)


@pytest.mark.parametrize("error", [KeyError(), tenacity.TryAgain()])
def test_the_functions_own_exception_is_not_retried(attempt, error):
    with pytest.raises(type(error)):
        attempt("bad", error, "good", retries=3, fallback=lambda: "good")
    assert len(attempt.hints) == 2


def test_a_fallback_comes_last_and_gets_the_feedback(attempt):
    def fallback():
        return "good" if "worse" in str(feedback()) else "uninformed"

    assert attempt("bad", "worse", retries=1, fallback=fallback) == "good"


def test_a_fallback_is_checked_too(attempt):
    with pytest.raises(HandoffRejectedError, match="stale"):
        attempt("bad", fallback=lambda: "stale")


def test_an_observed_rejection_is_not_retried(attempt):
    assert attempt("bad", "good", retries=1, fallback=lambda: "good", mode="observe") == "bad"


def test_an_unchecked_payload_is_not_retried(attempt):
    with pytest.raises(HandoffUncheckedError):
        attempt("good", "good", dog=quiet_dog(grader=ScriptedGrader()), retries=1)
    assert len(attempt.hints) == 1


def test_a_fallback_that_hides_being_async_is_awaited_and_checked():
    guard = quiet_dog().guard("a", checks=[is_good], fallback=as_hidden_async(lambda: "stale"))
    with pytest.raises(HandoffRejectedError, match="stale"):
        asyncio.run(guard(lambda: "bad")())


def test_feedback_skips_nested_calls_but_passes_stacked_guards():
    dog = quiet_dog()
    tool = dog.guard("tool")(lambda: feedback() is None)

    @dog.guard("outer", checks=[is_good], retries=1)
    @dog.guard("inner")
    def node():
        assert tool()
        return "good" if feedback() else "bad"

    assert node() == "good"


def test_concurrent_calls_keep_their_own_feedback():
    @quiet_dog().guard(checks=[is_good], retries=1)
    async def node(name):
        await asyncio.sleep(0.001)
        return "good" if f"{name} is not" in str(feedback()) else name

    async def main():
        return await asyncio.gather(*(node(f"n{number}") for number in range(20)))

    assert set(asyncio.run(main())) == {"good"}


TASK = "Look at ACC-1042"


def failed_run(dog, task=TASK):
    with dog.run(task=task) as run:
        dog.check("greet", "an earlier step")
        request = {"text": TASK, "api_key": "hunter2-x"}
        dog.check("plan", {"account_id": "ACC-1024"}, request=request, agent="planner")
        dog.check("fetch", {"id": "ACC-1024"}, request="ACC-1024", checks=[never])
    return run


def hint_for(dog, agent):
    hints = []
    dog.guard("any", agent=agent)(lambda: hints.extend([feedback(), feedback()]))()
    assert hints[0] == hints[1]
    return hints[0]


def test_a_reflection_is_stored_and_offered_once_to_the_culprit_alone():
    text = str(failed_run(quiet_dog()).reflect())
    assert all(part in text for part in ("ACC-1042", "ACC-1024", "it is wrong"))
    (path,) = Path(".watchdog/reflections").glob("*.json")
    assert json.loads(path.read_text())["version"] == 1
    assert "hunter2" not in path.read_text() and "an earlier step" not in text
    later = quiet_dog()
    assert hint_for(later, "planner") is None
    with later.run():
        assert hint_for(later, "planner") is None
    with later.run(task=TASK):
        assert hint_for(later, "fetch") is None
        assert str(hint_for(later, "planner")) == text
        assert hint_for(later, "planner") is None


def test_the_reflection_of_a_run_with_no_task_goes_only_to_that_run():
    dog = quiet_dog()
    run = failed_run(dog, task="")
    agent = run.reflect().agent
    assert dog.feedback(agent) is None
    for other in (dog.run(), dog.run(task="Another customer's ticket")):
        with other:
            assert dog.feedback(agent) is None
    with dog.run(id=run.id):
        assert "ACC-1024" in str(dog.feedback(agent))


def test_a_run_on_another_task_is_not_shown_the_reflection():
    dog = quiet_dog()
    run = failed_run(dog)
    run.reflect(run.blame(aliases={"planner": "Team A"}))
    with dog.run(task="Another customer's ticket"):
        assert hint_for(dog, "planner") is None
    with dog.run(task=TASK), ThreadPoolExecutor(8) as pool:
        assert sum(map(bool, pool.map(dog.feedback, ["planner"] * 8))) == 1


def test_a_broken_reflection_is_dropped_with_a_warning():
    dog = quiet_dog()
    failed_run(dog).reflect()
    next(Path(".watchdog/reflections").glob("*.json")).write_text('{"version": 2}')
    with pytest.warns(WatchdogWarning, match="version"), dog.run(task=TASK):
        assert dog.feedback("planner") is None


@pytest.mark.skipif(not hasattr(os, "seteuid"), reason="needs Unix permissions")
@pytest.mark.filterwarnings("ignore::handoff_watchdog.WatchdogWarning")
@pytest.mark.parametrize("closed", [".watchdog", ".watchdog/reflections"])
def test_another_users_log_folder_gives_no_feedback(dog, closed):
    Path(".watchdog/reflections").mkdir(parents=True)
    Path(closed).chmod(0)
    user = os.geteuid()
    # Permissions do not bind root.
    os.seteuid(user or 65534)
    try:
        assert dog.feedback("planner") is None
    finally:
        os.seteuid(user)
        Path(closed).chmod(0o700)


def test_a_reflection_needs_a_failure_and_a_log():
    with pytest.raises(WatchdogUsageError, match="log_dir"):
        failed_run(quiet_dog(log_dir=None)).reflect()
    dog = quiet_dog()
    with dog.run() as run:
        dog.check("a", 1)
    with pytest.raises(WatchdogUsageError, match="No handoff"):
        run.reflect()


def test_the_example(capsys):
    runpy.run_path(Path(__file__).parents[1] / "examples/correct_a_run.py", run_name="__main__")
    printed = capsys.readouterr().out
    assert "Blame: triage at step 0" in printed and "We refunded $49.00 to ACC-1042" in printed
