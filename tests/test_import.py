"""A short-lived process, such as a hook, pays only for what it uses."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from handoff_watchdog.checks.examine import CHECKS
from handoff_watchdog.checks.examine_call import CALL_CHECKS

HEAVY = """asyncio dateutil httpx jinja2 jsonschema jsonschema_rs llama_cpp numpy rich structlog
tenacity tomlkit typer"""
JUDGE_A_CALL = """
conversation = [{"role": "user", "content": "Send invoice INV-2041."}]
dog = handoff_watchdog.Watchdog()
for invoice, outcome in (("INV-2041", "pass"), ("INV-2014", "reject")):
    verdict = dog.check("send", {"invoice_id": invoice}, kind="call", conversation=conversation)
    assert verdict.outcome == outcome, verdict
"""


@pytest.mark.parametrize("work", ["", JUDGE_A_CALL], ids=["import", "judge a call"])
def test_no_heavy_library_is_imported(work):
    Path("watchdog.toml").write_text("[defaults]\nfloor = 0.5\n")
    program = (
        f"import handoff_watchdog.cli, json, sys\n{work}\nprint(json.dumps(list(sys.modules)))"
    )
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert set(HEAVY.split()).intersection(json.loads(done.stdout)) == set()


def test_the_short_way_for_calls_leaves_out_no_check():
    assert [check for check in CHECKS if "call" in check.kinds] == CALL_CHECKS
