import importlib.util
import multiprocessing
import os
import pickle
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import cloudpickle
import pytest
from pydantic import BaseModel

from handoff_watchdog import (
    Contract,
    HandoffRejectedError,
    HandoffUncheckedError,
    Watchdog,
    feedback,
    guard,
)
from handoff_watchdog.testing import ScriptedGrader
from tests.support import ROOT, log_lines, log_text
from tests.test_runs import never, quiet_dog

METHODS = [name for name in ("fork", "spawn") if name in multiprocessing.get_all_start_methods()]


@guard("plan")
def plan(text: str) -> dict[str, str]:
    return {"account_id": "ACC-1024"}


@guard("fetch", checks=[never])
def fetch(account_id: str) -> dict[str, str]:
    return {"account_id": account_id}


def run_id_here():
    return quiet_dog().check("a", 1).run_id


def check_by_id(run_id):
    dog = quiet_dog()
    with dog.run(id=run_id):
        dog.check("worker", "made elsewhere")


@pytest.mark.parametrize("method", METHODS)
def test_a_run_spans_processes(method):
    Path("watchdog.toml").write_text(
        '[grader]\nkind = "none"\n[defaults]\nignore = ["wrong_entity", "unsupported_claim"]'
    )
    dog = Watchdog(on_verdict=lambda verdict: None)
    pool = ProcessPoolExecutor(1, multiprocessing.get_context(method))
    with pool, pytest.raises(HandoffRejectedError) as caught, dog.run("Look at ACC-1042") as run:
        dog.check("driver", "made here")
        assert pool.submit(run_id_here).result() is None
        pool.submit(check_by_id, run.id).result()
        account = pool.submit(run.bind(plan), run.task).result()
        pool.submit(run.bind(fetch), **account).result()
    assert caught.value.verdict.run_id == run.id
    assert "made here" in log_text() and "made elsewhere" in log_text()
    blame = run.blame()
    assert [step.agent for step in blame.steps] == ["driver", "worker", "plan", "fetch"]
    assert (blame.agent, blame.step) == ("plan", 2)


@pytest.mark.skipif("fork" not in METHODS, reason="needs fork")
def test_a_forked_child_can_grade_in_a_bound_run():
    dog = quiet_dog(grader=ScriptedGrader(then=0.9))
    with dog.run() as run:
        dog.check("parent", 1)
        child = multiprocessing.get_context("fork").Process(
            target=run.bind(dog.check), args=("child", 2)
        )
        child.start()
        child.join(20)
    assert [(s.agent, s.outcome, s.payload) for s in run.blame().steps] == [
        ("parent", "pass", 1),
        ("child", "pass", 2),
    ]


@pytest.mark.parametrize("module", [pickle, cloudpickle])
@pytest.mark.parametrize("kind", [HandoffRejectedError, HandoffUncheckedError])
def test_verdicts_and_errors_pickle(module, kind):
    error = kind(quiet_dog().check("a", 1, checks=[never]))
    copy = pickle.loads(module.dumps(error))
    assert (type(copy), str(copy), copy.verdict) == (kind, str(error), error.verdict)
    assert pickle.loads(pickle.dumps(plan)) is plan


def test_local_guarded_functions_travel_by_value_after_use():
    dog = quiet_dog(grader=lambda _: '{"is_plausible": true, "reason": "", "confidence": 0.9}')

    class Answer(BaseModel):
        text: str

    @dog.guard("sync", retries=1, checks=[lambda payload: payload.text == "good"])
    def answer() -> Answer:
        return Answer(text="good" if feedback() else "bad")

    @dog.guard("async")
    async def later() -> Answer:
        return Answer(text="later")

    @dog.guard("stream", stream="items")
    def stream():
        yield "item"

    answer()
    with dog.run(contract=Contract(delivers="driver")) as run:
        dog.check("driver", 1)
        program = (
            "import asyncio, pickle, sys\n"
            "run, answer, later, stream = pickle.load(sys.stdin.buffer)\n"
            "with run: print(answer().text, asyncio.run(later()).text, *stream())"
        )
        data = cloudpickle.dumps((run, answer, later, stream))
        done = subprocess.run([sys.executable, "-c", program], input=data, capture_output=True)
    assert done.stdout.split() == [b"good", b"later", b"item"], done.stderr.decode()
    edges = {line["edge"] for line in log_lines() if line.get("run", {}).get("id") == run.id}
    assert edges == {"driver", "sync", "async", "stream"}


@pytest.mark.skipif(not importlib.util.find_spec("ray"), reason="Ray is not installed")
def test_the_ray_example(tmp_path):
    done = subprocess.run(
        [sys.executable, ROOT / "examples/ray_pipeline.py"],
        # Ray keeps a token in the home folder.
        env={**os.environ, "HOME": str(tmp_path)},
        capture_output=True,
        text=True,
        timeout=240,
    )
    assert "The driver caught: quote" in done.stdout, done.stderr
    assert "Steps: parse, price, price, quote" in done.stdout
    assert "Blame: parse at step 0" in done.stdout
