import asyncio
import pickle
from dataclasses import replace

import pytest

from handoff_watchdog import Grade, Watchdog, WatchdogUsageError
from handoff_watchdog.graders import CascadeGrader, ChatModel, ChatServerGrader, GraderError
from handoff_watchdog.testing import ScriptedGrader
from tests.graders.conftest import WEATHER, check, confidence_in_a_fork
from tests.graders.faults import YES, Reply
from tests.support import log_lines


@pytest.mark.parametrize("is_async", [False, True])
def test_only_the_unsure_band_is_escalated(is_async):
    first = ScriptedGrader(0.19, 0.2, 0.7, 0.71, Grade(0.4, rejects=True))
    cascade = CascadeGrader(ScriptedGrader(0.01, 0.99), first=first, unsure=(0.2, 0.7))
    grades = [
        asyncio.run(cascade.agrade(WEATHER)) if is_async else cascade.grade(WEATHER)
        for _ in range(5)
    ]
    assert [grade.confidence for grade in grades] == [0.19, 0.01, 0.99, 0.71, 0.4]
    assert [grade.escalated for grade in grades] == [False, True, True, False, False]
    assert (cascade.escalated, cascade.graded, cascade.share_escalated) == (2, 5, 0.4)


def test_the_log_says_what_was_escalated():
    cascade = CascadeGrader(ScriptedGrader(0.9), first=ScriptedGrader(0.99, 0.5))
    for _ in range(2):
        check(cascade)
    assert [line.get("escalated") for line in log_lines()] == [False, True]


def test_expectations_go_to_the_larger_grader():
    cascade = CascadeGrader(ScriptedGrader(0.02), first=ScriptedGrader(0.99))
    assert cascade.grade(replace(WEATHER, expect=("gives the wind",))).confidence == 0.02


def test_a_failure_of_the_larger_grader_is_no_pass():
    cascade = CascadeGrader(ScriptedGrader(GraderError("it is down")), first=ScriptedGrader(0.8))
    assert check(cascade).outcome == "unchecked"


def test_warming_up_reaches_the_larger_grader(serve):
    larger = ChatServerGrader(serve(Reply(status=401)).url, "m")
    with pytest.raises(GraderError, match="401"):
        Watchdog(CascadeGrader(larger, first=ScriptedGrader(then=1.0))).warm_up()


def test_the_built_in_grader_does_not_pass_secrets_on(serve):
    server = serve(YES)
    cascade = CascadeGrader(ChatServerGrader(server.url, "m"), unsure=(0, 1))
    result = check(cascade, {**WEATHER.payload, "password": "hunter22"}, timeout=60)
    assert result.confidence == pytest.approx(0.9)
    assert "hunter22" not in repr(server.requests[0].body)


def test_it_pickles_forks_and_lends_its_chat_model(serve):
    cascade = CascadeGrader(ChatServerGrader(serve(YES).url, "m"), unsure=(0, 1))
    copy = pickle.loads(pickle.dumps(cascade))
    assert copy.grade(WEATHER).confidence == confidence_in_a_fork(copy) == pytest.approx(0.9)
    assert isinstance(copy, ChatModel) and copy.complete("Be brief.", "Well?", 1) == "Yes"
    assert not isinstance(CascadeGrader(ScriptedGrader()), ChatModel)


def test_the_larger_grader_may_be_a_function():
    answer = '{"is_plausible": false, "reason": "no wind", "confidence": 0.9}'
    assert "no wind" in check(CascadeGrader(lambda _: answer, first=ScriptedGrader(0.5))).reason


@pytest.mark.parametrize(
    "misuse", [{"larger": None}, {"unsure": (0.9, 0.1)}, {"unsure": 0.5}, {"unsure": (10, 90)}]
)
def test_misuse(misuse):
    with pytest.raises(WatchdogUsageError):
        CascadeGrader(**{"larger": ScriptedGrader(), **misuse})
