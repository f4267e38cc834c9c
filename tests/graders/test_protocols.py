"""Replies that llama-server never gives, as other servers document them."""

import json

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


def test_parameters_that_a_reasoning_model_refuses_are_dropped_or_replaced(serve):
    refusals = map(unsupported, ["max_tokens", "temperature", "logprobs"])
    server = serve(*refusals, verdict(True))
    grader = ChatServerGrader(server.url, "m", extra_body={"reasoning_effort": "low"})
    assert grader.grade(WEATHER).confidence == 0.9
    sent = server.requests[-1].body
    assert sent.pop("max_completion_tokens") > 400
    assert set(sent) == {"model", "messages", "response_format", "reasoning_effort"}


@pytest.mark.parametrize("name", ["max_tokens", "max_completion_tokens"])
def test_a_users_limit_on_tokens_holds_under_the_name_that_the_server_takes(serve, name):
    advice = Reply({"error": {"message": "Use 'max_completion_tokens', not 'max_tokens'."}}, 400)
    server = serve(lambda body: advice if "max_tokens" in body else verdict(True))
    ChatServerGrader(server.url, "m", logprobs=False, extra_body={name: 77}).grade(WEATHER)
    assert server.requests[-1].body["max_completion_tokens"] == 77


def test_a_server_that_takes_no_limit_on_tokens_is_asked_without(serve):
    server = serve(unsupported("max_tokens"), unsupported("max_completion_tokens"), YES)
    assert ChatServerGrader(server.url, "m").grade(WEATHER).confidence == pytest.approx(0.9)
    assert not any("tokens" in key for key in server.requests[-1].body)


def test_azure_gives_probabilities_for_five_tokens_at_most(serve):
    server = serve(lambda body: YES if body["top_logprobs"] <= 5 else unsupported("top_logprobs"))
    assert check(ChatServerGrader(server.url, "m")).confidence == pytest.approx(0.9)


def test_gemini_takes_an_enum_of_strings_alone(serve):
    def gemini(body):
        fields = body["response_format"]["json_schema"]["schema"]["properties"]
        if any("enum" in field and field["type"] != "string" for field in fields.values()):
            return Reply([{"error": {"message": "enum: only allowed for STRING type"}}], 400)
        said = {"is_plausible": True, "reason": "", "answer_is_yes": True}
        return chat(json.dumps({**said, "confidence": fields["confidence"]["enum"][-1]}))

    grader = ChatServerGrader(serve(gemini).url, "m", logprobs=False)
    assert check(grader).confidence == grader.yes_probability("Answer.", "Is it?") == 0.99


def test_a_prompt_past_llama_servers_batch_is_shortened(serve):
    too_large = Reply({"error": {"message": "input (900 tokens) is too large to process."}}, 500)
    answer = Reply({"answers": {"plausible": {"noul": 0.9}}})
    server = serve(lambda body: too_large if len(body["state"]) > 2000 else answer)
    result = check(DecisionGrader(server.url, "d"), {"notes": "Clear skies all day. " * 300})
    assert (result.outcome, result.graded_in_part) == ("pass", True)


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
