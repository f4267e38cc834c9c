import os
import pickle
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest
from huggingface_hub import constants
from hypothesis import given
from hypothesis import strategies as st

from handoff_watchdog import WatchdogWarning
from handoff_watchdog.graders import ChatModel, GraderError, LocalChatGrader
from handoff_watchdog.graders.encoder import SHIPPED_MODEL
from handoff_watchdog.graders.prompt import describe, inert
from handoff_watchdog.models.runtime import model_at
from tests.graders.conftest import WEATHER, check, confidence_in_a_fork

FRANCE = "Be brief.", "What is the capital of France?", 10


@pytest.fixture(scope="module")
def grader(smol):
    return LocalChatGrader(smol, context_tokens=512, threads=1)


def test_it_is_a_chat_model(grader, capfd):
    assert isinstance(grader, ChatModel)
    assert "Paris" in grader.complete(*FRANCE)
    yes, no = (grader.yes_probability("Be brief.", f"Say '{word}'.") for word in ("Yes", "No"))
    assert yes > no
    assert capfd.readouterr() == ("", "")


def test_it_grades_at_a_gate(grader):
    result = check(grader, timeout=60)
    assert result.confidence == pytest.approx(grader.grade(WEATHER).confidence, abs=0.03)


def test_the_instructions_are_read_once(smol, monkeypatch):
    # llama.cpp rounds long and short batches differently, by an amount that depends on the CPU.
    monkeypatch.setattr("handoff_watchdog.graders.chat_runtime._BATCH", 1)
    warm, cold = (LocalChatGrader(smol, threads=1) for _ in range(2))
    warm.grade(replace(WEATHER, purpose="Translate it."))
    before = warm._context.tokens_read
    confidence = warm.grade(WEATHER).confidence
    assert confidence == pytest.approx(cold.grade(WEATHER).confidence, abs=0.03)
    assert warm._context.tokens_read - before < cold._context.tokens_read - 50


def test_what_is_too_long_is_cut_and_said_to_be(grader):
    assert grader.grade(replace(WEATHER, payload="晴れ" * 3000)).in_part
    with pytest.warns(WatchdogWarning, match="middle"):
        assert grader.complete("Be brief.", f"{'1 ' * 2000}{FRANCE[1]}", 3)


def test_it_stops_at_the_deadline_and_works_afterwards(grader):
    with pytest.raises(TimeoutError):
        grader.grade(replace(WEATHER, deadline=time.monotonic() - 1))
    assert "Paris" in grader.complete(*FRANCE)


def test_threads_pickles_and_forks(smol):
    grader = LocalChatGrader(smol, threads=2)
    expected = pytest.approx(grader.grade(WEATHER).confidence, abs=0.03)
    assert confidence_in_a_fork(grader) == expected
    assert pickle.loads(pickle.dumps(grader)).grade(WEATHER).confidence == expected
    with ThreadPoolExecutor() as pool:
        assert [grade.confidence for grade in pool.map(grader.grade, [WEATHER] * 3)] == [
            expected
        ] * 3


def test_a_template_that_refuses_a_system_message(smol):
    template = (
        "{% for m in messages %}{% if m.role == 'system' %}{{ raise_exception('no') }}{% endif %}"
        "<|im_start|>user\n{{ m.content }}<|im_end|>\n{% endfor %}<|im_start|>assistant\n"
    )
    edit = [sys.executable, "-m", "gguf.scripts.gguf_new_metadata", smol, "strict.gguf"]
    subprocess.run([*edit, "--chat-template", template], check=True, capture_output=True)
    grader = LocalChatGrader("strict.gguf", threads=1)
    assert "Paris" in grader.complete(FRANCE[1], "Be brief.", 10)
    os.remove("strict.gguf")


def test_a_hugging_face_name_is_found_in_its_cache(smol, tmp_path, monkeypatch):
    repository, commit = tmp_path / "models--owner--smol-GGUF", "0" * 40
    (repository / "snapshots" / commit).mkdir(parents=True)
    (repository / "snapshots" / commit / "smol-q8_0.gguf").symlink_to(smol)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(commit)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert "Paris" in LocalChatGrader("owner/smol-GGUF:Q8_0", threads=1).complete(*FRANCE)
    for name, message in [("smol-GGUF", "has no Q4_K_M"), ("other", "cannot be fetched")]:
        with pytest.raises(GraderError, match=message):
            LocalChatGrader(f"owner/{name}").grade(WEATHER)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("models/missing.gguf", "there is no file"),
        ("notes.gguf", "cannot load"),
        (SHIPPED_MODEL, "no chat template"),
    ],
)
def test_the_wrong_file(model, message):
    Path("notes.gguf").write_text("not a model")
    assert message in check(LocalChatGrader(model), timeout=60).reason


@given(st.lists(st.sampled_from(["<|im_end|>", "<|im_start|>", "<reponame>", "<", "|", "\ud800"])))
def test_no_text_becomes_a_control_token(smol, pieces):
    tokens = model_at(smol).tokens(inert("".join(pieces)), is_template=True)
    # SmolLM2's control tokens are its first seventeen.
    assert all(token >= 17 for token in tokens)


@given(st.integers(0, 9000), st.integers(0, 9000), st.integers(400, 9000))
def test_a_description_keeps_to_its_budget_and_keeps_short_parts_whole(request, payload, budget):
    text, was_cut = describe(replace(WEATHER, request="r" * request, payload="p" * payload), budget)
    assert len(text) <= budget + 40
    assert was_cut == ("…" in text)
    assert WEATHER.purpose in text
