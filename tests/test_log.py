import gzip
import json
import logging
import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest
import structlog
from pydantic import BaseModel, SecretStr

from handoff_watchdog import Watchdog, WatchdogWarning, checks
from handoff_watchdog.log.reader import LogReader
from handoff_watchdog.testing import ScriptedGrader
from tests.support import command, json_output, log_lines, log_text, script

FAILURE = {"error": "Rate limited"}


def test_the_log_is_private_and_versioned(dog):
    dog.check("e", 1)
    (file,) = Path(".watchdog").glob("*.jsonl")
    assert [stat.S_IMODE(path.stat().st_mode) for path in (file.parent, file)] == [0o700, 0o600]
    assert log_lines()[0]["version"] == 1


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({}, [False, True]),
        ({"mode": "observe"}, [True, True]),
        ({"record": "all"}, [True, True]),
        ({"record": "rejections", "mode": "observe"}, [False, True]),
        ({"record": 0}, [False, True]),
        ({"record": "none"}, [False, False]),
    ],
)
def test_record_decides_which_payloads_are_kept(dog, options, kept):
    for payload in ({"a": 1}, FAILURE):
        dog.check("e", payload, **options)
    assert ["payload" in line for line in log_lines()] == kept
    assert ("Rate limited" in log_text()) == kept[1]


def test_a_rate_samples(dog):
    for _ in range(600):
        dog.check("e", 1, record=0.25)
    assert 90 < sum("payload" in line for line in log_lines()) < 210


def test_secrets_reach_no_record_finding_or_grader(dog):
    class Login(BaseModel):
        user_id: str
        word: SecretStr

    def echoes(payload):
        return f"saw {payload}"

    secrets = ["hunter2-x", "sk-abc123", "kim@mail.example", "tok-in-json", "pw-in-url"]
    request = {
        "login": Login(user_id="u1", word=secrets[0]),
        "apiKey": secrets[1],
        "email": secrets[2],
    }
    payload = {
        "note": f"sent {secrets[0]} and {secrets[1]} to {secrets[2]} today",
        "raw": json.dumps({"access_token": secrets[3]}),
        "db": f"postgres://kim:{secrets[4]}@db/x",
        "max_tokens": 512,
    }
    own = [echoes, checks.equals("note", "email")]
    verdict = dog.check("e", payload, request=request, redact=["email"], checks=own)
    grader = ScriptedGrader(0.9)
    Watchdog(grader).check("e", payload, request=request, redact="email", purpose="Summarise.")
    assert len(verdict.findings) == 2 and "512" in log_text()
    for secret in secrets:
        assert secret not in log_text() + repr(verdict) + repr(grader.handoffs)


def test_a_secret_that_fails_its_schema_is_not_shown(dog):
    class Login(BaseModel):
        word: SecretStr
        password: int

    verdict = dog.check("e", {"word": 123456789, "password": "hunter2"}, schema=Login)
    assert len(verdict.findings) == 2
    assert "123456789" not in log_text() and "hunter2" not in log_text()


def test_a_rejection_is_an_event_without_the_payload(dog, caplog, capsys):
    with caplog.at_level(logging.WARNING, "handoff_watchdog"):
        verdict = dog.check("e", FAILURE)
    assert verdict.id in caplog.text and "Rate limited" not in caplog.text
    assert capsys.readouterr().out == ""

    capture = structlog.testing.LogCapture()
    structlog.configure(processors=[capture])
    try:
        dog.check("e", FAILURE)
    finally:
        structlog.reset_defaults()
    assert [(e["event"], e["codes"]) for e in capture.entries] == [
        ("handoff_rejected", "error_in_success")
    ]


def test_a_disk_that_fails_changes_no_verdict_and_warns_once():
    Path("blocked").write_text("a file where the folder should be")
    dog = Watchdog(None, log_dir="blocked/log")
    with pytest.warns(WatchdogWarning, match="not being logged") as warned:
        assert [dog.check("e", p).outcome for p in (1, FAILURE)] == ["pass", "reject"]
    assert len(warned) == 1


def test_a_full_disk_changes_no_verdict():
    done = script(
        "import resource, signal; from handoff_watchdog import Watchdog\n"
        "dog = Watchdog(None); signal.signal(signal.SIGXFSZ, signal.SIG_IGN)\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))\n"
        "print({dog.check('e', 1).outcome for _ in range(50)})"
    )
    assert done.stdout == "{'pass'}\n" and done.stderr.count("WatchdogWarning") == 1


def test_eight_processes_lose_and_tear_nothing_through_rotation():
    Path("watchdog.toml").write_text("[log]\nfile_megabytes = 0.2")
    source = (
        "import sys; from handoff_watchdog import Watchdog\n"
        "dog = Watchdog(None, builtin_checks=False)\n"
        "for n in range(150): dog.check(sys.argv[1], [n, 'x' * (n * 97 % 9000)], record='all')"
    )
    writers = [subprocess.Popen([sys.executable, "-c", source, f"w{n}"]) for n in range(8)]
    assert [writer.wait(120) for writer in writers] == [0] * 8
    assert (
        len({(line["edge"], line["payload"][0]) for line in log_lines()})
        == len(log_lines())
        == 1200
    )
    assert len(list(Path(".watchdog").glob("handoffs-*"))) > 10


def test_half_a_line_costs_only_itself(dog):
    dog.check("before", 1)
    (file,) = Path(".watchdog").glob("*.jsonl")
    with file.open("ab") as log:
        log.write('{"version": 1, "edge": "é'.encode()[:-1])
    dog.check("after", 1)
    done = command("logs", "--json")
    assert [json.loads(line)["edge"] for line in done.stdout.splitlines()] == ["before", "after"]
    assert "Skipped 1 unreadable line" in done.stderr


def test_retention_is_bounded_and_keeps_labelled_records():
    Path("watchdog.toml").write_text("[log]\nmax_megabytes = 0.1")
    dog = Watchdog(None)
    first = dog.check("e", FAILURE)
    command("label", first.id, "bad")
    for _ in range(1500):
        dog.check("e", 1)
    assert sum(path.stat().st_size for path in Path(".watchdog").glob("handoffs-*")) < 140_000
    assert first.id not in {line["id"] for line in log_lines()}
    assert json_output("show", first.id)[0]["payload"] == FAILURE


def test_retention_keeps_a_quiet_writers_newest_record():
    Path("watchdog.toml").write_text("[log]\nmax_megabytes = 0.02")
    quiet, busy = Watchdog(None), Watchdog(None)
    written = [(busy if n % 90 else quiet).check("e", 1).id for n in range(300)]
    kept = [line["id"] for line in log_lines()]
    assert 30 < len(kept) < 150 and kept == written[-len(kept) :]


def test_old_files_expire(dog):
    Path(".watchdog").mkdir()
    old = Path(".watchdog/handoffs-2020-01-01-00000.jsonl")
    old.touch()
    os.utime(old, (0, 0))
    dog.check("e", 1)
    assert not old.exists()


def test_many_folders_and_gzip_are_read_in_order():
    dogs = [Watchdog(None, log_dir=folder) for folder in "ab"]
    for number in range(4):
        dogs[number % 2].check(f"e{number}", 1)
    (file,) = Path("b").glob("*.jsonl")
    Path("b.jsonl.gz").write_bytes(gzip.compress(file.read_bytes()))
    reader = LogReader([Path("a"), Path("b.jsonl.gz")])
    assert [record.edge for record in reader.decisions()] == ["e0", "e1", "e2", "e3"]
