import asyncio
import logging
import pickle
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from email.utils import formatdate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handoff_watchdog import Watchdog
from handoff_watchdog.graders import (
    ChatServerGrader,
    DecisionGrader,
    GraderError,
    SharedGrader,
    breaker,
)
from handoff_watchdog.graders.server import CONNECTIONS
from handoff_watchdog.graders.server_replies import seconds_asked
from tests.graders.conftest import WEATHER, check, confidence_in_a_fork
from tests.graders.faults import YES, Reply, chat, verdict
from tests.support import log_text

KEY = "plain-words-that-no-pattern-finds"
EVERY_KIND = [
    lambda url: ChatServerGrader(url, "m"),
    lambda url: DecisionGrader(url, "m"),
    SharedGrader,
]


@pytest.mark.parametrize(
    "fault", [*(Reply(status=s) for s in (408, 429, 500, 502, 503)), Reply(hangs_up=True)]
)
def test_a_passing_fault_is_retried(serve, fault):
    server = serve(fault, YES)
    assert check(ChatServerGrader(server.url, "m")).confidence == pytest.approx(0.9)
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    ("status", "requests", "remedy"),
    [(500, 3, "server's log"), (401, 1, "api_key_env"), (404, 1, "url"), (307, 1, "redirects")],
)
def test_a_lasting_fault_is_unchecked_with_a_remedy(serve, status, requests, remedy):
    server = serve(Reply(status=status, headers={"Location": "/elsewhere"}))
    result = check(ChatServerGrader(server.url, "m"))
    assert result.outcome == "unchecked"
    assert f"answered {status}" in result.reason and remedy in result.reason
    assert len(server.requests) == requests


def test_a_server_that_has_stopped(serve):
    server = serve(YES)
    server.close()
    assert "that the server is running" in check(ChatServerGrader(server.url, "m")).reason


def test_retry_after_is_waited_out(serve):
    server = serve(Reply(status=429, headers={"Retry-After": 1}), YES)
    assert check(ChatServerGrader(server.url, "m")).outcome == "pass"
    assert server.requests[1].time - server.requests[0].time >= 0.99


@pytest.mark.parametrize("as_date", [False, True])
def test_a_pause_past_the_deadline_fails_at_once_and_holds_back_later_calls(serve, as_date):
    pause = formatdate(time.time() + 60, usegmt=True) if as_date else 60
    server = serve(Reply(status=429, headers={"Retry-After": pause}), YES)
    for _ in range(2):
        assert "asks for a pause" in check(ChatServerGrader(server.url, "m")).reason
    assert len(server.requests) == 1


@given(st.text() | st.floats().map(str) | st.datetimes().map(lambda d: f"{d:%a, %d %b %Y %X}"))
def test_any_retry_after_gives_a_bounded_pause(header):
    assert 0 <= seconds_asked(header) <= 300


@pytest.mark.parametrize("stall", [replace(YES, delay=60), replace(YES, drips=True)])
def test_a_stall_ends_at_the_deadline(serve, stall):
    grader = ChatServerGrader(serve(stall).url, "m")
    started = time.monotonic()
    with pytest.raises(TimeoutError):
        grader.grade(replace(WEATHER, deadline=started + 0.3))
    result = asyncio.run(Watchdog(grader).acheck("weather", WEATHER.payload, timeout=0.3))
    assert "did not answer within 0.3 s" in result.reason
    assert time.monotonic() - started < 4


@pytest.mark.parametrize("make", EVERY_KIND)
@pytest.mark.parametrize(
    "reply",
    [
        Reply(b""),
        Reply(b"<html>Sign in</html>"),
        Reply(b'{"choices": [{"mess'),
        Reply(b"\xff\xfe"),
        Reply(b" " * 5_000_000),
        Reply({"choices": [], "answers": {}}),
        Reply({"answers": {"plausible": {"noul": 7}}}),
        Reply(b'{"answers": {"plausible": {"noul": NaN}}}'),
        Reply([{"embedding": [[1.0, 2.0]]}]),
        chat("I think so."),
        chat(None),
        chat(Yes=40.0),
        verdict(True, confidence=90),
    ],
)
def test_a_malformed_reply_never_passes(serve, make, reply):
    with pytest.raises(GraderError):
        make(serve(reply).url).grade(WEATHER)


@pytest.mark.parametrize("fault", [Reply(status=503), Reply(delay=60)])
def test_the_breaker_opens_and_closes_again(serve, monkeypatch, fault):
    monkeypatch.setattr(breaker, "SECONDS_OPEN", 1.0)
    server = serve(YES, fault)
    dog = Watchdog(ChatServerGrader(server.url, "m"), timeout=0.2)
    dog.warm_up()

    def reason():
        return asyncio.run(dog.acheck("weather", WEATHER.payload)).reason

    assert any("failures in a row" in reason() for _ in range(breaker.FAILURES_TO_OPEN + 3))
    asked, server.replies = len(server.requests), [YES]
    assert "failures in a row" in reason()
    assert len(server.requests) == asked
    time.sleep(1.0)
    assert [check(ChatServerGrader(server.url, "m")).outcome for _ in range(2)] == ["pass"] * 2


def test_threads_event_loops_and_copies_share_one_connection(serve):
    server = serve(YES)
    grader = ChatServerGrader(server.url, "m")
    grader.grade(WEATHER)
    pickle.loads(pickle.dumps(grader)).grade(WEATHER)
    for _ in range(2):
        asyncio.run(grader.agrade(WEATHER))
    assert len(server.requests) == 4
    assert len({request.port for request in server.requests}) == 1


def test_many_callers_overlap_on_a_bounded_pool(serve):
    server = serve(replace(YES, delay=0.2))
    grader = ChatServerGrader(server.url, "m")

    async def many():
        return await asyncio.gather(*(grader.agrade(WEATHER) for _ in range(100)))

    assert [round(grade.confidence, 2) for grade in asyncio.run(many())] == [0.9] * 100
    assert 1 < len({request.port for request in server.requests}) <= CONNECTIONS


def test_a_fork_leaves_the_parents_call_alone(serve):
    server = serve(replace(chat(Yes=0.6, No=0.4), delay=1), YES)
    grader = ChatServerGrader(server.url, "m")
    with ThreadPoolExecutor() as pool:
        under_way = pool.submit(grader.grade, WEATHER)
        while not server.requests and not under_way.done():
            time.sleep(0.01)
        assert confidence_in_a_fork(grader) == pytest.approx(0.9)
        assert under_way.result(10).confidence == pytest.approx(0.6)


@pytest.mark.parametrize("status", [200, 400, 401, 500])
def test_the_key_reaches_only_the_server(serve, monkeypatch, caplog, status):
    monkeypatch.setenv("GRADER_KEY", f"{KEY}\n")
    caplog.set_level(logging.DEBUG)
    server = serve(Reply({"error": {"message": f"Wrong key {KEY}", "param": KEY}}, status))
    grader = ChatServerGrader(server.url, "m", api_key_env="GRADER_KEY")
    result = check(grader)
    assert server.requests[0].headers["Authorization"] == f"Bearer {KEY}"
    log = log_text()
    assert result.id in log
    assert KEY not in f"{result!r} {caplog.text} {log} {pickle.dumps(grader)}"


@pytest.mark.parametrize("key", ["", f"{KEY}\nmore", f"{KEY}é"])
def test_an_unusable_key_is_named_and_not_sent(serve, monkeypatch, key):
    monkeypatch.setenv("GRADER_KEY", key)
    server = serve(YES)
    reason = check(ChatServerGrader(server.url, "m", api_key_env="GRADER_KEY")).reason
    assert "GRADER_KEY" in reason and KEY not in reason
    assert not server.requests


def test_secrets_do_not_leave_the_process(serve):
    server = serve(YES)
    grader = ChatServerGrader(server.url, "m")
    check(grader, {**WEATHER.payload, "password": "hunter22", "note": "Signed in with hunter22."})
    grader.complete("Who failed?", 'Step 1: {"password": "hunter22"}\nStep 2: used hunter22', 5)
    assert len(server.requests) == 2
    assert "hunter22" not in repr([request.body for request in server.requests])
