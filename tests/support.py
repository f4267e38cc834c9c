"""What many tests share."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from pydantic import BaseModel

ROOT = Path(__file__).parent.parent
CORPUS = ROOT.parent / "shared" / "data" / "handoffs"

needs_corpus = pytest.mark.skipif(not CORPUS.is_dir(), reason="the handoff corpus is absent")


class Account(BaseModel):
    """A customer's account."""

    account_id: str
    balance: float


def log_lines(folder=".watchdog"):
    files = sorted(Path(folder).glob("handoffs-*.jsonl"))
    return [json.loads(line) for path in files for line in path.read_bytes().splitlines() if line]


def log_text():
    return "".join(path.read_text() for path in Path(".watchdog").glob("*.jsonl"))


def write_cases(path, cases):
    Path(path).write_text("".join(json.dumps(case) + "\n" for case in cases))
    return str(path)


def command(*arguments, status=0, input=None):
    done = subprocess.run(
        [sys.executable, "-m", "handoff_watchdog", *map(str, arguments)],
        capture_output=True,
        text=True,
        input=input,
        timeout=600,
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stdout + done.stderr
    return done


def json_output(*arguments, **options):
    return [
        json.loads(line) for line in command(*arguments, "--json", **options).stdout.splitlines()
    ]


def script(source, timeout=120):
    done = subprocess.run(
        [sys.executable, "-c", source], capture_output=True, text=True, timeout=timeout
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done
