"""Every built-in check keeps to its own examples, and is counted by its id."""

import gzip
import json
from pathlib import Path

import pytest

from docs.check_reference import PAGE, page
from handoff_watchdog.checks.examine import CHECKS, examine
from tests.support import command, json_output


@pytest.mark.parametrize("check", CHECKS, ids=lambda check: check.id)
def test_a_check_fires_on_its_example_and_is_quiet_on_the_twin(check):
    found = examine(check.example.handoff(check.example.fires)).evidence
    assert (check.id, check.code) in {(item.check, item.code) for item in found}
    assert check.on(check.example.quiet) == []
    assert check.summary


def test_the_reference_page_is_current():
    assert PAGE.read_text("utf-8") == page(), "Run `make generated`."


def test_eval_counts_each_check_in_a_gzipped_file():
    asked = {"edge": "order", "request": {"order_id": "ORD-1"}}
    cases = [
        {**asked, "payload": {"order_id": "ORD-2"}, "ok": False},
        {**asked, "payload": {"order_id": "ORD-3"}, "ok": True},
        {**asked, "payload": [], "ok": True},
    ]
    Path("cases.jsonl.gz").write_bytes(gzip.compress("\n".join(map(json.dumps, cases)).encode()))
    arguments = ("eval", "cases.jsonl.gz", "--by-check", "--no-grader")
    (result,) = json_output(*arguments)
    assert list(result["by_check"]["request_mismatch"].values()) == [1, 1, 0, 0, 1]
    assert list(result["by_check"]["empty"].values()) == [0, 0, 1, 0, 0]
    assert "request_mismatch" in command(*arguments).stdout
