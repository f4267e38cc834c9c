"""What everyday tools return, through the whole gate with default settings."""

import pytest

from handoff_watchdog import Watchdog
from tests.support import CORPUS, json_output, needs_corpus

ORDER = {
    "order_id": "W-204",
    "status": "pending",
    "items": [{"item_id": "5512", "name": "Kettle"}, {"item_id": "8830", "name": "Toaster"}],
}
ISSUE = {
    "id": 41,
    "title": "Export hangs",
    "user": {"id": 7, "name": "kim", "repos_url": "https://git.example/kim/repos{/name}"},
    "compare_url": "https://git.example/compare/{base}...{head}",
}
FLAGS = {"id": 9, "following": False, "blocking": False, "muting": False, "pinned": False}
FLAGS |= {"languages": None, "note": ""}

GOOD = {
    "ok": ("Send a text message.", {"to": "+4790000001"}, "OK"),
    "true": ("Archive the project.", {"project": "atlas"}, True),
    "nothing": ("Delete a label.", {"name": "wontfix"}, {}),
    "any verb": ("Star a repository.", {"name": "atlas"}, {}),
    "rows": ("Update a row.", {"id": 4}, {"rows_affected": 1}),
    "branch": ("List branches.", {}, "  bugfix/error-pages\n* main"),
    "nested": ("Get an issue.", {"id": 41}, ISSUE),
    "no purpose": ("", {"id": 41}, ISSUE),
    "flags": ("", {"id": 9}, FLAGS),
    "parts": ("Return some items.", {"order_id": "W-204", "item_ids": ["5512"]}, ORDER),
    "replaced": ("Replace an item.", {"order_id": "W-204", "item_ids": ["1107"]}, ORDER),
    "log": ("Fetch a pod's logs.", {"pod": "api-0"}, "start\nERROR db down\nretry\nok\nready"),
    "looked up": ("Get a payment.", {"id": "P-7"}, {"id": "P-7", "status": "declined"}),
    "no match": ("Search the catalogue.", {"query": "anvil"}, {"results": []}),
    "last page": ("", {"cursor": "x9"}, {"ok": True, "members": [], "next_cursor": "", "pins": 0}),
    "empty page": ("List the calls.", {}, {"calls": [], "total": 40, "next_page": "/calls?p=3"}),
    "zero counts": ("", {"id": 3}, {"opens": 0, "clicks": 0, "bounces": 0, "replies": 0}),
    "no labels": ("", {"id": 41}, {**ISSUE, "state": "open", "assignees": []}),
    "no disputes": (
        "Get an account.",
        {"id": "A1"},
        {"id": "A1", "status": "active", "disputes": []},
    ),
    "diff": (
        "",
        {"sha": "3fa1c02"},
        "diff --git a/a b/a\n--- a/a\n+++ b/a\n+print('Error: failed')",
    ),
}
BAD = {
    "not found": ("Get a repository.", {"name": "atlas"}, {"message": "Not Found"}),
    "no purpose": ("", {"name": "atlas"}, {"message": "Requires authentication"}),
    "declined": ("Charge the card.", {"invoice": "I-7"}, {"charge": None, "status": "declined"}),
    "false": ("Cancel the booking.", {"booking": "B-19"}, False),
    "xml": ("Get a quote.", {"symbol": "NOK"}, "<reply><error>Invalid key</error></reply>"),
    "spanish": ("Get a parcel.", {"code": "RR12"}, {"mensaje": "Error interno del servidor"}),
    "chinese": ("Get the weather.", {"city": "上海"}, {"msg": "请求失败，请稍后重试"}),
    "shell": ("Run a command.", {"command": "kubctl get"}, "sh: kubctl: command not found"),
    "status": ("Get a job's status.", {"job": "J-1"}, {"error": "Too many requests"}),
    "details": ("", {}, {"error": "Validation failed", "details": {"email": ["is taken"]}}),
    "only a code": ("", {"station": "OSL"}, {"errorCode": 12}),
    "code and message": ("", {"user": "kim"}, {"code": 50, "message": "Account is frozen"}),
    "nested": ("", {"name": "a"}, {"json": {"errors": [["TOO_SHORT", "pick a longer name"]]}}),
    "one row": ("Get an indicator.", {"code": "GDP"}, [{"message": "The value is not valid"}]),
    "table": ("Export the prices.", {"day": "Sat"}, "error_code,error_text\n3,Unknown market\n"),
    "boilerplate": ("", {}, {"provider": "Acme", "terms": "See the site.", "error": "bad region"}),
    "no charges": (
        "Fetch the billing history.",
        {"id": "A1"},
        {"id": "A1", "status": "active", "charges": []},
    ),
    "other subject": (
        "Find hotels.",
        {"city": "Lisbon", "stars": 4},
        [{"song": "Blue Hour", "artist": "Mira Vale", "album": "Tides"}],
    ),
    "other order": ("Return some items.", {"order_id": "W-977", "item_ids": ["5512"]}, ORDER),
}


def judged(purpose, request, payload, **options):
    dog = Watchdog(log_dir=None, timeout=120)
    return dog.check("tool", payload, request=request, purpose=purpose, **options)


@pytest.mark.parametrize("name", GOOD)
def test_good_work_passes(name):
    assert judged(*GOOD[name]).findings == ()


@pytest.mark.parametrize("name", BAD)
def test_a_failure_is_caught_however_politely_it_is_put(name):
    assert judged(*BAD[name]).outcome == "reject"


@pytest.mark.parametrize("text", ["Error: disk full", "Dear {{name}},", "I cannot help with that."])
def test_what_content_says_is_no_fault_but_its_envelope_may_be(text):
    asked = ("Get it.", {"id": "T-4"})
    assert judged(*asked, {"id": "T-4", "body": text}, kind="content").outcome == "pass"
    assert judged(*asked, {"id": "T-5", "body": text}, kind="content").outcome == "reject"


@needs_corpus
def test_quality_on_real_replies_of_unseen_services_does_not_slip():
    (whole,) = json_output("eval", CORPUS.parent / "tool-results" / "dev.jsonl.gz")
    assert whole["caught"]["rate"] > 0.88 and whole["false_halts"]["rate"] < 0.005
