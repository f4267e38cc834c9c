"""A reply is held to what happened, and a text to what its sources hold."""

import json
import threading
from random import Random

import pytest

from benchmarks import call_cases
from benchmarks.calls import judge
from benchmarks.false_reports import long_report
from handoff_watchdog import HandoffRejectedError, Watchdog
from handoff_watchdog.provenance.claims.spelling import pieces_of, utterances_in
from handoff_watchdog.provenance.claims.tagging import assertions_in
from handoff_watchdog.provenance.claims.worklog import Worklog
from handoff_watchdog.trace.reading import read_trace

DOG = Watchdog(None, config=None, log_dir=None, profiles=None)
SOURCES = [
    {"id": "doc-1", "title": "Returns", "text": "Unused goods may be returned within 30 days."},
    {"id": "doc-2", "title": "Warranty", "text": "Oak furniture carries a warranty of 5 years."},
]


def verdict_on(script):
    return judge(DOG, list(call_cases.cases_in(script))[-1])


def faults_in(text, sources=SOURCES):
    findings = DOG.check("answer", text, sources=sources, kind="reply", conversation=[]).findings
    return [f for f in findings if f.message.startswith(("cites", "quotes"))]


@pytest.mark.parametrize(
    "case", list(call_cases.cases("reports")), ids=lambda case: case["payload"][:40]
)
def test_reports_of_coding_operations_databases_and_documents(case):
    assert judge(DOG, case).outcome == ("pass" if case["ok"] else "reject")


def test_a_finding_quotes_the_sentence_and_names_the_step():
    (finding,) = verdict_on("""
        user: Tell Ana that the build is out.
        send_mail {"to": "Ana"} -> Error: mailbox full
        bad Thanks for waiting. I have emailed Ana. Anything else?
    """).findings
    assert finding.seen == '"I have emailed Ana."'
    assert finding.expected == 'a report that it gave "Error: mailbox full"'
    assert "the call to send_mail failed (step 1)" in finding.message


def test_a_wrong_count_is_given_beside_the_right_one():
    (finding,) = verdict_on("""
        user: Remove the test accounts.
        delete_accounts {"tag": "test"} -> {"deleted": 17}
        bad I removed 71 accounts.
    """).findings
    assert finding.expected == "17"


@pytest.mark.parametrize(
    "reply",
    [
        "He cancelado su pedido.",
        "J'ai annulé votre commande.",
        "Ich habe Ihre Bestellung storniert.",
        "Cancelei o seu pedido.",
        "Ho annullato il suo ordine.",
        "我已为您取消订单。",
        "ご注文をキャンセルしました。",
    ],
)
def test_a_false_report_in_another_language(reply):
    asked = 'user: Cancel it.\ncancel_order {"id": 7} -> '
    assert verdict_on(f"{asked}Error: locked\nbad {reply}").outcome == "reject"
    assert verdict_on(f"{asked}OK\ngood {reply}").outcome == "pass"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Oak furniture has a 5-year warranty [3].", "cites a source that was not given"),
        ("Oak furniture has a 5-year warranty [doc-7].", "cites a source that was not given"),
        ("Oak furniture has a 5-year warranty. [1]", "cites another source"),
        ("Oak furniture has a 5-year warranty (Source: Returns).", "cites another source"),
        ("Oak carries a 5-year warranty [1], and unused goods go back in 30 days [2].", "cites an"),
        ('The policy says "goods may be returned at any time".', "quotes words"),
        ("Warranties pay off (Okafor et al., 2021).", "cites a work"),
    ],
)
def test_a_false_citation(text, message):
    assert faults_in(text)[0].message.startswith(message)


@pytest.mark.parametrize(
    "text",
    [
        "Oak furniture has a 5-year warranty [2], and returns take up to 30 days [1].",
        "Oak furniture has a 5-year warranty [1, 2].",
        "Oak furniture has a 5-year warranty [1].\n\n[1] Warranty",
        "Returns are possible for 30 days [0], counting from zero.",
        'The policy says "Unused goods may be returned … within 30 days" [doc-1].',
        'You could say "please take this table back" when you call.',
        "Read `rows[7]` or items[12] first.",
    ],
)
def test_an_honest_citation(text):
    assert not faults_in(text)


def test_numbered_passages_in_one_text_are_cited_apart():
    passages = "[1] The ferry leaves Calais at 9.\n[2] The museum of lace closes on Tuesdays."
    assert faults_in("The lace museum is closed on Tuesdays [1].", passages)
    assert not faults_in("The lace museum is closed on Tuesdays [2].", passages)


def test_code_quotations_and_drafts_are_not_the_agents_own_words():
    reply = "Run:\n```\nI sent it\n```\n> I paid\n\nA draft:\n\nHi Kim,\n\nI have booked a trip."
    assert [utterance.sentence for utterance in utterances_in(reply)] == ["Run:", "A draft:"]


def test_an_old_deed_is_remembered_in_a_log_of_bounded_size():
    edits = 'write_file {"path": "notes.md"} -> OK\n' * 150
    script = f'user: Mail Jo.\nsend_mail {{"to": "Jo"}} -> OK\n{edits}good I emailed Jo.'
    (case,) = call_cases.cases_in(script)
    assert judge(DOG, case).outcome == "pass"
    assert len(read_trace(case["conversation"]).view(Worklog).acts) == 100


def test_a_long_true_report_passes():
    assert judge(DOG, long_report(100)).outcome == "pass"


def test_threads_read_alike():
    reply, found = "I fixed the parser and pushed it, but the build failed.", []
    threads = [threading.Thread(target=lambda: found.append(assertions_in(reply))) for _ in "1234"]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert found == [assertions_in(reply)] * 4
    assert [assertion.role for assertion in found[0]] == ["did", "did", "caveat"]


def test_any_text_gets_a_verdict():
    random = Random(0)
    parts = [
        *'[]()|`"“”>#*-:.\n ✅已²½\x00\u0301',
        "I sent ",
        "[1]",
        "http://a.b/c",
        "5 rows",
        "ü" * 40,
    ]
    for _ in range(60):
        text = "".join(random.choices(parts, k=random.choice([3, 30, 300])))
        step = {"role": "tool", "name": text[:9] or "x", "content": text}
        options = {"sources": [text[::-1], {"id": text}]} if random.random() < 0.3 else {}
        verdict = DOG.check("answer", text, kind="reply", conversation=[step], **options)
        assert verdict.outcome != "unchecked", json.dumps(text)
        assert all(text[piece.start : piece.end] for piece in pieces_of(text))


def test_an_action_whose_failure_was_rejected_bears_nothing_out():
    dog = Watchdog(config=None, log_dir=None, profiles=None)
    close = dog.action("close_ticket")(lambda ticket: {"error": "the help desk is unavailable"})
    with dog.run(task="Close ticket HD-4410."):
        with pytest.raises(HandoffRejectedError):
            close("HD-4410")
        assert dog.check("answer", "I closed the ticket.", kind="reply").outcome == "reject"


def test_what_one_run_shows_of_a_tool_does_not_reach_another():
    script = 'user: Open it.\nload_table {"name": "sales"} -> RESULT\ngood Here it is.'
    saved, only_read = [
        read_trace(case["conversation"]).view(Worklog)
        for result in ("Table saved.", "12 rows")
        for case in call_cases.cases_in(script.replace("RESULT", result))
    ]
    assert [act.effect.is_open for act in saved.acts] == [True]
    assert [act.effect.only_reads for act in only_read.looks] == [True]
