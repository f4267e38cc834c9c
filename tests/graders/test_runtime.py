"""What is assumed of llama.cpp, of threads and of forks."""

import asyncio
import os
import re
import threading
import time
from importlib.metadata import files

import pytest

from handoff_watchdog import Grade, Watchdog
from handoff_watchdog.graders.encoder import SHIPPED_MODEL, shipped_grader
from handoff_watchdog.graders.workers import Workers
from tests.graders.conftest import WEATHER
from tests.graders.faults import YES
from tests.support import script


def test_nothing_that_llama_cpp_deprecates_is_called():
    header = next(file for file in files("llama-cpp-python") if file.name == "llama.h")
    marked = r"^ *(?:LLAMA_API )?DEPRECATED\([^(]*?(\w+) *\("
    deprecated = set(re.findall(marked, header.read_text(), re.MULTILINE))
    source = "".join(path.read_text() for path in SHIPPED_MODEL.parents[1].rglob("*.py"))
    called = set(re.findall(r"\bllama\.(llama_\w+)", source))
    assert deprecated and called and not called & deprecated


def test_a_busy_thread_does_not_make_the_model_wait_for_each_token():
    text, is_done = "parcel " * 150, threading.Event()
    shipped_grader().embed(text)

    def spin():
        while not is_done.is_set():
            pass

    def seconds():
        started = time.perf_counter()
        shipped_grader().embed(text)
        return time.perf_counter() - started

    alone = seconds()
    threading.Thread(target=spin).start()
    try:
        assert min(seconds() for _ in range(3)) < 5 * alone + 0.2
    finally:
        is_done.set()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("module", ["llama_cpp", "handoff_watchdog.models.batch"])
@pytest.mark.parametrize("kind", ["encoder", "chat"])
def test_a_child_forked_during_the_first_load_can_grade(module, kind, smol):
    use = {
        "encoder": "shipped_grader().embed('Hello.')",
        "chat": "chat.complete('Be brief.', 'Hello.', 1)",
    }[kind]
    done = script(f"""
import os, signal, sys, threading, time
from handoff_watchdog.graders import LocalChatGrader
from handoff_watchdog.graders.encoder import shipped_grader
chat, loading = LocalChatGrader({str(smol)!r}, threads=1), threading.Event()
def pause(event, arguments):
    if event == "import" and arguments[0] == {module!r} and not loading.is_set():
        loading.set()
        time.sleep(0.2)
sys.addaudithook(pause)
threading.Thread(target=lambda: {use}).start()
assert loading.wait(30)
if not os.fork():
    signal.alarm(30)
    {use}
    print("graded", flush=True)
    os._exit(0)
os.wait()
""")
    assert done.stdout.strip() == "graded"


@pytest.mark.parametrize("is_served", [False, True])
def test_a_thread_that_outlives_the_main_one_still_checks(serve, is_served):
    # A name, unlike an address, has to be looked up on another thread.
    url = serve(YES).url.replace("127.0.0.1", "localhost")
    done = script(f"""
import asyncio, threading
from handoff_watchdog import Watchdog
from handoff_watchdog.graders import ChatServerGrader
dog = Watchdog(ChatServerGrader({url!r}, "m") if {is_served} else "configured", timeout=60)
def later():
    threading.main_thread().join()
    print(asyncio.run(dog.acheck("order", {{"item": "Desk lamp"}})).outcome)
    print(dog.check("order", {{"item": "Desk lamp"}}).outcome)
threading.Thread(target=later).start()
""")
    assert done.stdout.split() == ["pass", "pass"], done.stderr


class Quick:
    def grade_at_once(self, handoff):
        return Grade(0.9, threading.current_thread().name) if handoff.purpose else None

    def grade(self, handoff):
        return Grade(0.8, threading.current_thread().name)


class Stricter(Quick):
    def grade(self, handoff):
        return Grade(0.1)


def test_a_clear_case_is_graded_on_the_callers_thread():
    here = Grade(0.9, threading.current_thread().name)
    workers = Workers(Quick())
    assert workers.grade(WEATHER) == asyncio.run(workers.agrade(WEATHER)) == here
    assert Watchdog(Quick()).check("order", {"item": "Desk lamp"}, purpose="").confidence == 0.8


def test_a_grader_that_overrides_grade_is_always_asked():
    assert Workers(Stricter()).grade(WEATHER).confidence == 0.1
