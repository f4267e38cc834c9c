import asyncio
import copy
import gc
import queue
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest

from handoff_watchdog import HandoffRejectedError, Watchdog, WatchdogUsageError
from handoff_watchdog.runs.ledger import MOST_BYTES, MOST_RECORDS
from handoff_watchdog.runs.memory import MOST_CHARACTERS
from tests.support import log_lines, log_text, script


def quiet_dog(**options):
    return Watchdog(**{"grader": None, "builtin_checks": False, **options})


def never(payload):
    return "it is wrong"


def test_handoffs_get_agent_and_order():
    dog = quiet_dog()
    with dog.run(task="t") as run:
        dog.check("a", 1, agent="planner")
        dog.check("b", 2)
    assert dog.check("c", 3).run_id is None
    places = [line["run"] for line in log_lines()[:2]]
    assert [(p["id"], p["step"], p["agent"]) for p in places] == [
        (run.id, 0, "planner"),
        (run.id, 1, "b"),
    ]


def test_concurrent_runs_that_share_a_pool_never_mix():
    dog, barrier = quiet_dog(), threading.Barrier(4)

    def one_run(pool):
        with dog.run() as run:
            barrier.wait()
            inside = set(pool.map(lambda n: dog.check("a", n).run_id, range(20)))
            barrier.wait()
        return run.id, inside

    with ThreadPoolExecutor(3) as shared, ThreadPoolExecutor(4) as callers:
        results = list(callers.map(one_run, [shared] * 4))
    for run_id, inside in results:
        steps = [line["run"]["step"] for line in log_lines() if line["run"]["id"] == run_id]
        assert inside == {run_id} and sorted(steps) == list(range(20))


def test_an_outsider_does_not_join_the_only_open_run():
    dog, go, seen = quiet_dog(), threading.Event(), []
    with ThreadPoolExecutor(1) as pool:

        def outsider():
            go.wait()
            seen.append(dog.check("a", 1).run_id)
            seen.append(pool.submit(dog.check, "a", 1).result().run_id)

        thread = threading.Thread(target=outsider)
        thread.start()
        with dog.run():
            pool.submit(int).result()
            go.set()
            thread.join()
    assert seen == [None, None]


def test_a_long_lived_worker_leaves_when_the_run_ends_and_can_be_bound():
    dog, jobs, seen = quiet_dog(), queue.Queue(), []

    def job():
        seen.append(dog.check("a", 1).run_id)

    worker = threading.Thread(target=lambda: [job() for job in iter(jobs.get, None)])
    with dog.run():
        worker.start()
    with dog.run() as second:
        for item in (job, second.bind(job), None):
            jobs.put(item)
        worker.join()
    assert seen == [None, second.id]


def test_async_tasks_stay_in_their_own_run():
    dog = quiet_dog()

    async def one_run():
        async with dog.run() as run:
            loop = asyncio.get_running_loop()
            verdicts = await asyncio.gather(
                dog.acheck("a", 1),
                asyncio.to_thread(dog.check, "b", 2),
                loop.run_in_executor(None, dog.check, "c", 3),
            )
        verdicts.append(await run.bind(dog.acheck)("d", 4))
        return {verdict.run_id for verdict in verdicts} == {run.id}

    async def main():
        return await asyncio.gather(*(one_run() for _ in range(10)))

    assert asyncio.run(main()) == [True] * 10


def test_an_open_id_and_a_copy_are_the_same_run():
    dog = quiet_dog()
    with dog.run(task="t") as run:
        with dog.run(id=run.id) as again:
            assert again is run is copy.deepcopy(run) and run.parent is None
        assert dog.check("a", 1).run_id == run.id


def test_a_childs_rejection_records_its_parent_but_not_its_siblings():
    dog = quiet_dog()
    with dog.run(task="Look at ACC-1042") as parent:
        dog.check("plan", {"account_id": "ACC-1024"}, request="Look at ACC-1042")
        with dog.run():
            dog.check("sibling", "unrelated words")
        with dog.run() as child:
            request = {"account_id": "ACC-1024"}
            dog.check("fetch", request, request=request, checks=[never])
    assert child.parent == parent.id == log_lines()[-1]["run"]["parent"]
    assert [line["edge"] for line in log_lines() if line["type"] == "context"] == ["plan"]
    assert (parent.blame().agent, len(parent.blame().steps)) == ("plan", 3)


def test_earlier_payloads_are_written_once_and_only_on_a_rejection():
    dog = quiet_dog()
    with pytest.raises(HandoffRejectedError), dog.run(task="the task"):
        dog.check("a", {"note": "early bird", "password": "hunter2-x"})
        dog.check("private", "never shown", record="none")
        assert "early bird" not in log_text() and "the task" not in log_text()
        dog.check("b", 1, checks=[never])
        dog.handoff("c", checks=[never]).send(2)
    assert log_text().count("early bird") == 1 and "the task" in log_text()
    assert "hunter2" not in log_text() and "never shown" not in log_text()


@pytest.mark.parametrize(
    ("record", "count"), [("auto", 1), ("all", 1), ("rejections", 0), ("none", 0)]
)
def test_a_joined_run_writes_early_only_where_record_allows(record, count):
    dog = quiet_dog(record=record)
    with dog.run(id="from-elsewhere"):
        dog.check("a", "early bird")
    assert log_text().count("early bird") == count


def test_the_task_keeps_a_secret_that_only_an_earlier_step_knew():
    dog = quiet_dog()
    with dog.run(task="Log in with swordfish9") as run:
        dog.check("a", 1, request={"password": "swordfish9"})
        dog.check("b", 1, checks=[never])
    assert "swordfish9" not in log_text() + run.blame().task


def test_memory_is_bounded():
    dog = quiet_dog(log_dir=None)
    with dog.run() as run:
        for number in range(MOST_RECORDS + 50):
            dog.check("small", number)
        assert len(run.blame().steps) == MOST_RECORDS
        tracemalloc.start()
        for number in range(60):
            dog.check("large", f"{number} " + "x" * 200_000)
        gc.collect()
        held = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
    assert held < 1.5 * MOST_BYTES + MOST_CHARACTERS


def test_blame_reads_a_finished_run_from_the_log():
    dog = quiet_dog()
    with dog.run(task="Look at ACC-1042") as run:
        dog.check("plan", {"account_id": "ACC-1024"}, request="Look at ACC-1042")
        dog.check("fetch", {"id": "ACC-1024"}, request="ACC-1024", checks=[never])
    blame = quiet_dog(log_dir=None).run(id=run.id).blame(logs=".watchdog")
    assert (blame.agent, blame.step, blame.task) == ("plan", 0, "Look at ACC-1042")


@pytest.mark.parametrize("options", [{"task": 5}, {"id": 5}, {"id": ""}, {"contract": {}}])
def test_misuse_is_named(options):
    with pytest.raises(WatchdogUsageError, match=f"{next(iter(options))}="):
        quiet_dog().run(**options)


def test_an_empty_run_cannot_be_blamed():
    with pytest.raises(WatchdogUsageError, match="no handoffs"):
        quiet_dog().run().blame()


def test_threads_can_be_left_alone():
    done = script(
        """
import threading
from concurrent.futures import ThreadPoolExecutor
from handoff_watchdog import Watchdog
before = threading.Thread.start, ThreadPoolExecutor.submit
dog = Watchdog(None, follow_threads=False)
with dog.run() as run, ThreadPoolExecutor() as pool:
    job = lambda: dog.check("e", 1).run_id
    print(pool.submit(job).result(), pool.submit(run.bind(job)).result() == run.id)
print(before == (threading.Thread.start, ThreadPoolExecutor.submit))
"""
    )
    assert done.stdout.split() == ["None", "True", "True"]
