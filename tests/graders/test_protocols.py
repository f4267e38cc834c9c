"""Replies that llama-server never gives, as other servers document them."""

import pytest

from handoff_watchdog.graders import ChatModel, ChatServerGrader, DecisionGrader
from tests.graders.conftest import WEATHER, check
from tests.graders.faults import YES, Reply, chat, verdict


def unsupported(parameter):
    return Reply({"error": {"param": parameter, "code": "unsupported_parameter"}}, 400)


def test_every_spelling_of_an_answer_counts(serve):
    server = serve(chat(**{"Yes": 0.1, " yes": 0.1, "No": 0.5, "NO": 0.1, "Not": 0.2}))
    result = check(ChatServerGrader(server.url, "m"))
    assert (result.outcome, result.confidence) == ("reject", pytest.approx(0.25))


@pytest.mark.parametrize("without", [chat("Yes"), unsupported("logprobs")])
def test_a_server_without_probabilities_is_asked_for_json_from_then_on(serve, without):
    server = serve(without, verdict(False, 0.6))
    grader = ChatServerGrader(server.url, "m")
    for _ in range(2):
        result = check(grader)
        assert (result.outcome, result.confidence) == ("reject", pytest.approx(0.4))
        assert "it is for Oslo" in result.reason
    assert ["response_format" in request.body for request in server.requests] == [False, True, True]


def test_a_model_that_starts_by_thinking_is_asked_for_json(serve):
    server = serve(chat(**{"<think>": 0.999, "No": 0.001}), verdict(True))
    assert ChatServerGrader(server.url, "m").grade(WEATHER).confidence == 0.9


def test_parameters_that_a_reasoning_model_refuses_are_dropped(serve):
    refusals = map(unsupported, ["max_tokens", "temperature", "logprobs"])
    server = serve(*refusals, verdict(True))
    grader = ChatServerGrader(server.url, "m", extra_body={"reasoning_effort": "low"})
    assert grader.grade(WEATHER).confidence == 0.9
    sent = server.requests[-1].body
    assert set(sent) == {"model", "messages", "response_format", "reasoning_effort"}


def test_a_verdict_that_is_cut_off_says_how_to_mend_it(serve):
    server = serve(chat('{"is_plausible": true', finish_reason="length"))
    assert "extra_body" in check(ChatServerGrader(server.url, "m", logprobs=False)).reason


@pytest.mark.parametrize("suffix", ["", "/", "/v1", "/v1/", "/v1/chat/completions"])
def test_the_url_as_users_write_it(serve, suffix):
    server = serve(YES)
    ChatServerGrader(server.url + suffix, "m").grade(WEATHER)
    assert server.requests[0].path == "/v1/chat/completions"


def test_a_decision_model(serve):
    answers = {"plausible": {"type": "noul", "noul": 0.12}}
    server = serve(Reply({"model": "d", "answers": answers, "usage": {"output_tokens": 0}}))
    grader = DecisionGrader(f"{server.url}/inference/v1", "d")
    result = check(grader, expect="gives the wind")
    assert (result.outcome, result.confidence) == ("reject", 0.12)
    (request,) = server.requests
    assert (request.path, request.body["model"]) == ("/inference/v1/systemone", "d")
    assert request.body["questions"]["plausible"]["type"] == "noul"
    assert "Lisbon" in request.body["state"] and "gives the wind" in request.body["state"]
    assert not isinstance(grader, ChatModel)
