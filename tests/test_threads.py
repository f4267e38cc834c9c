"""Work that is handed to another thread or task: whose run it is in, and what may be retried."""

import asyncio
import contextvars
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import pytest

from handoff_watchdog import HandoffRejectedError, HandoffUncheckedError
from tests.support import script

KIM, LEE = "Kim: refund order ORD-48210.", "Lee: refund order ORD-48201."


def on_a_thread(job):
    ends = []

    def work():
        try:
            ends.append(job())
        except HandoffRejectedError as error:
            ends.append(error)

    thread = threading.Thread(target=work)
    thread.start()
    thread.join()
    return ends[0]


def in_a_pool(job):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(job).result()


def test_an_action_that_has_lost_its_run_does_not_pass_and_is_told_nothing(dog):
    refund = dog.action("refund")(lambda order_id: "OK")
    with dog.run(task=KIM) as run:
        lost = on_a_thread(lambda: refund("ORD-48201"))
        assert isinstance(lost, HandoffUncheckedError)
        assert "run.bind" in str(lost) and "ORD-48210" not in str(lost)
        assert on_a_thread(run.bind(lambda: refund("ORD-48210"))) == "OK"
        told = dog.action("refund", conversation=[("user", LEE)])(lambda order_id: "OK")
        assert on_a_thread(lambda: told("ORD-48201")) == "OK"


def test_a_look_up_that_the_run_did_not_see_halts_no_good_call(dog):
    get = dog.guard("get")(lambda name: {"name": name, "order_id": f"ORD-{len(name)}7731"})
    with dog.run(task="Refund the orders of Kim and Lena."):
        get("Kim")
        assert dog.check("refund", {"customer_id": "CUS-90412"}, kind="call").outcome == "reject"
        on_a_thread(lambda: get("Lena"))
        assert dog.check("refund", {"customer_id": "CUS-90412"}, kind="call").outcome == "pass"


def test_a_worker_task_leaves_the_run_that_it_has_outlived(dog):
    async def main():
        jobs = asyncio.Queue()

        async def work():
            return await dog.acheck("refund", {"order_id": await jobs.get()}, kind="call")

        async with dog.run(task=KIM):
            worker = asyncio.create_task(work())
        async with dog.run(task=LEE):
            jobs.put_nowait("ORD-48201")
            return await worker

    with pytest.warns(match="no conversation"):
        verdict = asyncio.run(main())
    assert (verdict.outcome, verdict.run_id) == ("unchecked", None)


def test_thread_start_is_left_alone():
    script(
        "import threading, handoff_watchdog\n"
        "start = threading.Thread.start\n"
        "with handoff_watchdog.Watchdog(None).run(): assert threading.Thread.start is start"
    )


@pytest.mark.parametrize("in_a_run", [False, True])
@pytest.mark.parametrize("hand_over", [on_a_thread, in_a_pool, "bound"])
def test_a_node_is_not_retried_after_an_action_on_another_thread(dog, hand_over, in_a_run):
    charged, run = [], dog.run(task=KIM)
    charge = dog.action("charge", conversation=[("user", KIM)])(lambda: charged.append(1))
    hand_over, job = (
        (on_a_thread, run.bind(charge)) if hand_over == "bound" else (hand_over, charge)
    )

    @dog.guard(retries=2, checks=[lambda payload: "it is curt"])
    def node():
        hand_over(job)
        return "Done."

    with run if in_a_run else nullcontext(), pytest.raises(HandoffRejectedError):
        node()
    assert charged == [1]


def test_a_worker_that_began_before_the_node_still_stops_its_retry(dog):
    charged = []
    charge = dog.action("charge")(lambda: charged.append(1))
    with dog.run(task=KIM), pytest.raises(HandoffRejectedError):
        worker = contextvars.copy_context()
        node = dog.guard("node", retries=2, checks=[lambda payload: "it is curt"])
        node(lambda: on_a_thread(lambda: worker.run(charge)))()
    assert charged == [1]


def test_an_action_of_another_run_does_not_cost_a_retry(dog):
    charge, answers = dog.action("charge")(lambda: None), iter(["", "Done."])

    def in_another_run():
        with dog.run(task=LEE):
            charge()

    @dog.guard(retries=1, checks=[lambda payload: bool(payload)])
    def node():
        on_a_thread(in_another_run)
        return next(answers)

    with dog.run(task=KIM):
        assert node() == "Done."
