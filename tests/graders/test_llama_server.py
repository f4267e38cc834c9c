import asyncio
import pickle
from dataclasses import replace

import gguf
import httpx
import pytest

from benchmarks.held_out import held_out_handoffs
from benchmarks.llama_server import llama_server
from handoff_watchdog.graders import (
    ChatModel,
    ChatServerGrader,
    GraderError,
    LocalChatGrader,
    SharedGrader,
    server_replies,
)
from handoff_watchdog.graders.completion import Completion
from handoff_watchdog.graders.digest import render
from handoff_watchdog.graders.encoder import SHIPPED_MODEL, shipped_grader
from handoff_watchdog.graders.prompt import TooLongError
from tests.graders.conftest import WEATHER, check, confidence_in_a_fork, needs_llama_server

pytestmark = needs_llama_server


@pytest.fixture(scope="module")
def shared():
    with llama_server(SHIPPED_MODEL, "--embeddings", "-fa", "off", "-t", "1") as url:
        yield SharedGrader(url)


@pytest.fixture
def connect(chat_url, monkeypatch):
    monkeypatch.setenv("GRADER_KEY", "open-sesame")
    return lambda **more: ChatServerGrader(chat_url, "smol", api_key_env="GRADER_KEY", **more)


def test_the_shared_server_grades_as_the_built_in_grader_does(shared):
    too_long = replace(WEATHER, payload="; ".join("q,z" for _ in range(60)))
    assert shipped_grader().embed(render(too_long).text)[1]
    handoffs = [too_long, *(handoff for handoff, _ in held_out_handoffs(10))]

    async def all_at_once():
        return await asyncio.gather(*map(shared.agrade, handoffs))

    for handoff, theirs in zip(handoffs, asyncio.run(all_at_once()), strict=True):
        ours = shipped_grader().grade(handoff)
        assert theirs.confidence == pytest.approx(ours.confidence, abs=0.05)
        assert theirs.in_part == ours.in_part
    assert shared.name == shipped_grader().name


def test_the_shared_grader_pickles_and_forks(shared):
    expected = pytest.approx(shared.grade(WEATHER).confidence, abs=0.02)
    assert pickle.loads(pickle.dumps(shared)).grade(WEATHER).confidence == expected
    assert confidence_in_a_fork(shared) == expected


def test_a_server_with_other_weights_of_the_same_shape_is_refused(tmp_path):
    other = tmp_path / "other.gguf"
    other.write_bytes(SHIPPED_MODEL.read_bytes())
    tensors = {tensor.name: tensor.data for tensor in gguf.GGUFReader(other, "r+").tensors}
    tensors["token_embd_norm.bias"] += 0.5
    with llama_server(other, "--embeddings", "-fa", "off", "-t", "1") as url:
        assert "does not run this version's model" in check(SharedGrader(url)).reason


def test_a_server_without_embeddings_says_how_to_start_it(connect, chat_url):
    assert "--embeddings" in check(SharedGrader(chat_url, api_key_env="GRADER_KEY")).reason


def test_a_chat_server_reads_the_probabilities_that_the_same_model_gives_in_process(connect, smol):
    server, local = connect(), LocalChatGrader(smol, threads=1)
    expected = pytest.approx(local.grade(WEATHER).confidence, abs=0.05)
    assert check(server, timeout=60).confidence == expected
    question = "Answer Yes or No.", "Is Paris in France?"
    expected = pytest.approx(local.yes_probability(*question), abs=0.05)
    assert server.yes_probability(*question) == expected


def test_a_chat_server_completes(connect):
    assert isinstance(connect(), ChatModel)
    assert "Paris" in connect().complete("Be brief.", "What is the capital of France?", 10)


def test_a_chat_server_keeps_to_the_schema(connect):
    grader = connect(logprobs=False)
    grade = grader.grade(WEATHER)
    assert grade.reason and "doubts it" not in grade.reason
    assert 0 < grader.yes_probability("Answer Yes or No.", "Is Paris in France?") < 1


def test_a_handoff_past_the_servers_context_is_graded_in_part(connect):
    assert connect().grade(replace(WEATHER, payload=list(range(5000)))).in_part


def test_an_input_past_the_servers_batch_is_too_long_and_not_an_outage():
    with llama_server(SHIPPED_MODEL, "--embeddings", "-t", "1", "-b", "32", "-ub", "32") as url:
        response = httpx.post(f"{url}/embedding", json={"content": "word " * 60})
    assert response.status_code == 500
    with pytest.raises(TooLongError):
        server_replies.read(url, response.status_code, response.content, Completion)


def test_a_wrong_key(connect, monkeypatch):
    monkeypatch.setenv("GRADER_KEY", "open-barley")
    with pytest.raises(GraderError, match="401; check the key"):
        connect().grade(WEATHER)
