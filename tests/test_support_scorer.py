"""A user's own model judges claims against their sources, behind the real gate."""

import pickle

import pytest

from handoff_watchdog import Watchdog, WatchdogUsageError
from handoff_watchdog.graders import SupportGrader

SOURCES = [
    "The strap is made of leather.",
    "The watch has a 2-year warranty.",
    "It ships in a box.",
]


class DoubtsNylon:
    def __init__(self):
        self.asked = []

    def support(self, claims):
        self.asked += claims
        return [0.02 if "nylon" in claim.text else 0.9 for claim in claims]


def check(scorer, payload, sources=SOURCES, **options):
    dog = Watchdog(SupportGrader(scorer), timeout=60)
    return dog.check("answer", payload, sources=sources, **options)


def test_the_finding_quotes_the_sentence_that_the_scorer_doubts():
    verdict = check(DoubtsNylon(), "It ships in a box. The strap is made of nylon.")
    first = verdict.findings[0]
    assert (first.code, first.seen) == ("unsupported_claim", '"The strap is made of nylon."')
    assert first.expected == '"The strap is made of leather."'
    assert verdict.confidence == pytest.approx(0.02)


def test_a_claim_comes_with_evidence_for_each_of_its_parts():
    scorer = DoubtsNylon()
    check(scorer, "The sturdy leather strap ships in a box.")
    (claim,) = scorer.asked
    assert set(claim.evidence[:2]) == {SOURCES[0], SOURCES[2]}
    assert claim.new_words == ("sturdy",)


def test_the_scorer_overrules_new_words_and_its_doubts_do_not_add_up():
    text = "Tanned animal hide wraps around your wrist, sturdy yet supple. " * 20
    assert check(DoubtsNylon(), text).confidence > 0.8


def test_code_still_judges_figures():
    assert check(DoubtsNylon(), "The watch has a 9-year warranty.").outcome == "reject"


def test_silenced_text_and_payloads_without_sources_reach_no_scorer():
    scorer, text = DoubtsNylon(), "The strap is made of nylon."
    assert check(scorer, text, ignore="unsupported_claim").outcome == "pass"
    assert check(scorer, text, sources=None).outcome == "pass"
    assert scorer.asked == []


def test_one_silenced_field_leaves_the_others_to_the_scorer():
    payload = {"answer": "The strap is made of nylon.", "aside": "The watch costs $812 today."}
    verdict = check(DoubtsNylon(), payload, ignore="unsupported_claim:aside")
    assert [finding.path for finding in verdict.findings] == ["$.answer"]


def test_the_scorer_sees_no_secret():
    scorer, secret = DoubtsNylon(), "Xv9Tb4Rw8zk.Hn3Jd6Pc1Ys0"
    check(scorer, f"The export logs in with {secret}.", f"The export uses api_key = {secret}")
    assert scorer.asked and not any(half in repr(scorer.asked) for half in secret.split("."))


@pytest.mark.parametrize("answer", [[], [0.5, 0.5], [1.5], [float("nan")]])
def test_a_wrong_answer_leaves_the_handoff_unchecked(answer):
    class Wrong:
        def support(self, claims):
            return answer

    verdict = check(Wrong(), "The strap is made of leather.")
    assert verdict.outcome == "unchecked" and "one probability" in verdict.reason


def test_it_is_named_after_its_scorer_and_can_go_to_another_process():
    assert pickle.loads(pickle.dumps(SupportGrader(DoubtsNylon()))).name.endswith("DoubtsNylon")


def test_a_function_is_no_scorer():
    with pytest.raises(WatchdogUsageError, match="support"):
        SupportGrader(len)
