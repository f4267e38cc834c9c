import multiprocessing
import shutil

import pytest

from benchmarks.chat_model import chat_gguf
from benchmarks.llama_server import llama_server
from handoff_watchdog import Handoff, Watchdog
from handoff_watchdog.graders.server import server_at
from tests.graders.faults import FaultServer

WEATHER = Handoff(
    purpose="Fetch the weather of the city.",
    request={"city": "Lisbon"},
    payload={"city": "Lisbon", "sky": "clear", "celsius": 21},
)

needs_llama_server = pytest.mark.skipif(
    not shutil.which("llama-server"),
    reason="llama-server is not on PATH; .ci/install-llama-server installs it",
)


def check(grader="configured", payload=WEATHER.payload, **options):
    return Watchdog(grader).check(
        "weather", payload, request=WEATHER.request, purpose=WEATHER.purpose, **options
    )


def confidence_in_a_fork(grader):
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    child = context.Process(target=lambda: theirs.send(grader.grade(WEATHER).confidence))
    child.start()
    try:
        assert ours.poll(30), "the child hangs"
        return ours.recv()
    finally:
        child.kill()
        child.join()


@pytest.fixture
def serve():
    servers = []

    def start(*replies):
        servers.append(FaultServer(replies))
        return servers[-1]

    yield start
    for server in servers:
        server.close()
    # A later server may get the same port, and must not inherit an open breaker.
    server_at.cache_clear()


@pytest.fixture(scope="session")
def smol():
    return chat_gguf("HuggingFaceTB/SmolLM2-135M-Instruct", "Q8_0")


@pytest.fixture(scope="session")
def chat_url(smol):
    with llama_server(smol, "-t", "1", "-c", "1024", "-np", "1", "--api-key", "open-sesame") as url:
        yield url
