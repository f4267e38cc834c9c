import asyncio
import pickle
import threading

import pytest

from handoff_watchdog import HandoffRejectedError, Watchdog, WatchdogUsageError
from handoff_watchdog.testing import ScriptedGrader
from tests.support import log_lines

BAD = {"item": "{{ item }}", "customer": "Dana Whitlock"}
ASKED = [{"role": "user", "content": "Refund ORD-1042."}]


def test_the_error_holds_the_payload_but_never_shows_or_pickles_it(dog):
    with pytest.raises(HandoffRejectedError) as caught:
        dog.guard("order")(lambda: BAD)()
    error = caught.value
    assert error.payload is BAD and pickle.loads(pickle.dumps(error)).payload is None
    assert b"Whitlock" not in f"{error} {error!r}".encode() + pickle.dumps(error)


@pytest.mark.parametrize("is_async_node", [False, True])
@pytest.mark.parametrize("is_async_review", [False, True])
def test_only_true_lets_it_through_and_the_answer_is_logged(dog, is_async_node, is_async_review):
    answers, shown = [True, False, None, "yes", {"approved": True}, 1, OSError()], []

    def review(verdict, payload):
        shown.append((verdict.outcome, payload))
        if isinstance(answer := answers.pop(0), Exception):
            raise answer
        return answer

    async def async_review(verdict, payload):
        await asyncio.sleep(0)
        return review(verdict, payload)

    async def async_node():
        return BAD

    guard = dog.guard("order", review=async_review if is_async_review else review)

    async def call():
        return await guard(async_node)() if is_async_node else guard(lambda: BAD)()

    assert asyncio.run(call()) is BAD
    for error in [HandoffRejectedError] * 2 + [WatchdogUsageError] * 3 + [OSError]:
        with pytest.raises(error):
            asyncio.run(call())
    assert shown == [("reject", BAD)] * 7
    logged = [(line["review"], line["halted"]) for line in log_lines()]
    assert logged == [("approved", False)] + [("refused", True)] * 2 + [("unanswered", True)] * 4
    assert log_lines()[0]["outcome"] == "reject" and log_lines()[0]["payload"] == BAD


def test_it_is_asked_only_before_a_halt():
    asked = []
    dog = Watchdog(None, review=lambda verdict, payload: asked.append(payload) is None)
    dog.check("order", {"item": "Desk lamp"})
    dog.check("order", BAD, mode="observe")
    attempts = iter(range(9))
    dog.guard("order", retries=2)(lambda: {**BAD, "try": next(attempts)})()
    dog.guard("order", fallback=lambda: {"item": "Desk lamp"})(lambda: BAD)()
    assert asked == [{**BAD, "try": 2}]


def test_an_approved_verdict_passes_and_keeps_its_findings_as_warnings(dog):
    verdict = dog.check("order", BAD, review=lambda verdict, payload: True)
    assert verdict.is_plausible and verdict.warnings and "approved on review" in verdict.reason
    assert dog.check("order", BAD).outcome == "reject"
    with dog.handoff("order", review=lambda verdict, payload: True) as block:
        assert block.send(BAD) is BAD and block.verdict.is_plausible


def test_an_approved_call_runs_once_and_no_review_overrules_a_repeat():
    ran, asked = [], []
    dog = Watchdog(ScriptedGrader(then=0.1), review=lambda v, p: asked.append(p) is None)
    refund = dog.action("refund", once=["order_id"], conversation=ASKED)(
        lambda order_id: ran.append(order_id)
    )
    refund("ORD-1042")
    with pytest.raises(HandoffRejectedError, match="duplicate_action"):
        refund("ORD-1042")
    assert (ran, asked) == (["ORD-1042"], [{"order_id": "ORD-1042"}])


def test_a_review_that_edits_the_arguments_approves_nothing():
    ran = []
    dog = Watchdog(ScriptedGrader(then=0.1), review=lambda v, p: p.update(amount=49.9) is None)
    with pytest.raises(WatchdogUsageError, match="must not change"):
        dog.action("refund", conversation=ASKED)(lambda amount: ran.append(amount))(4990)
    assert not ran


def test_a_review_that_waits_does_not_hold_up_the_loop(dog):
    answered = threading.Event()

    async def main():
        check = asyncio.create_task(dog.acheck("order", BAD, review=lambda v, p: answered.wait(30)))
        await asyncio.sleep(0.05)
        answered.set()
        return await check

    assert asyncio.run(main()).is_plausible
