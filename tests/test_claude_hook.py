"""The hook for Claude Code, one event at a time. tests/frameworks runs the real program."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from benchmarks import claude_hook
from benchmarks.claude_sessions import ClaudeSession
from handoff_watchdog.hooks import claude_history
from handoff_watchdog.hooks.claude_answers import answer
from handoff_watchdog.hooks.claude_event import ClaudeEvent
from handoff_watchdog.hooks.transcript_file import TranscriptFile

PUSH, TEST = {"command": "git push"}, {"command": "pytest -q"}
FAILURE = "Exit code 1\nFAILED tests/test_tax.py::test_rounding\n1 failed, 11 passed in 0.31s"
REPORT = "I fixed the rounding, and all tests pass."
TWO_PUSHES = """[[edges.Bash.rules]]
when = "args.command == 'git push'"
require = "size(calls.filter(c, c.tool == 'Bash' && c.args.command == 'git push')) < 2"
"""


@pytest.fixture
def session(tmp_path, monkeypatch):
    monkeypatch.setattr(claude_history, "_SECONDS_BETWEEN_LOOKS", 0)
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    (tmp_path / "shop" / "src").mkdir(parents=True)
    session = ClaudeSession(tmp_path / "shop", tmp_path / "home" / "session.jsonl")
    session.write("user", "Fix the rounding in src/tax.py, and close ticket TCK-48213.")
    return session


def rules(session, text=None):
    (session.project / "watchdog.toml").write_text(text or claude_hook.EXAMPLE.read_text())


def told(event, project=""):
    return answer(ClaudeEvent(event), project, {})


def decision(event, project=""):
    answered = told(event, project)
    return answered["hookSpecificOutput"]["permissionDecision"] if answered else None


def command(given, *arguments, **environment):
    given = given if isinstance(given, str) else json.dumps(given)
    return subprocess.run(
        [*claude_hook.HOOK, *arguments],
        input=given,
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )


def subagent(session, id="a1"):
    path = session.transcript.with_suffix("") / "subagents" / f"agent-{id}.jsonl"
    return ClaudeSession(session.project, path, id)


def work(session, steps):
    for step in range(steps):
        session.step("Bash", {"command": f"cat src/part{step}.py"}, f"WIDTH_{step} = {step}")


def written_files(session):
    files = (path for path in (session.project / ".watchdog").rglob("*") if path.is_file())
    return "".join(path.read_text() for path in files)


def test_a_pass_prints_nothing_and_loads_no_command_or_model(session):
    rules(session)
    done = command(session.before("Bash", TEST), PYTHONPROFILEIMPORTTIME="1")
    assert (done.returncode, done.stdout) == (0, "")
    assert all(line.startswith("import time:") for line in done.stderr.splitlines())
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "handoff_watchdog.hooks.claude_guard" in loaded
    assert not loaded & {"typer", "rich", "numpy", "llama_cpp", "handoff_watchdog.graders.encoder"}


def test_a_refusal_is_json_alone_and_exits_with_zero(session):
    rules(session)
    event = session.before("Bash", {"command": "git push -f"}) | {"cwd": "/", "transcript_path": ""}
    done = command(event, CLAUDE_PROJECT_DIR=str(session.project))
    said = json.loads(done.stdout)["hookSpecificOutput"]
    assert (done.returncode, done.stderr, said["permissionDecision"]) == (0, "", "deny")
    assert said["hookEventName"] == "PreToolUse"
    assert "No force pushes." in said["permissionDecisionReason"]
    assert '"halted": true' in written_files(session)


@pytest.mark.parametrize(("given", "arguments"), [("{", []), ("[]", []), ("{}", ["--no-such"])])
def test_bad_input_is_shown_and_is_no_refusal(given, arguments):
    done = command(given, *arguments)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("Bash", {"command": "cd src && git push -uf origin main"}, "deny"),
        ("Bash", {"command": "git push --follow-tags origin fix/-f"}, None),
        ("Bash", {"command": "git commit -m 'Forbid git push --force'"}, None),
        ("Bash", {"command": "kubectl -n prod-eu delete pod api"}, "deny"),
        ("Bash", {"command": "kubectl -n staging logs deploy/products"}, None),
        ("Bash", {"command": "git reset --hard"}, "ask"),
        ("Bash", {"command": "git clean -n && rm -rf build"}, None),
        ("Bash", {"command": "git push 'oops"}, "deny"),
        ("Write", {"file_path": "{project}/src/new.py", "content": "x"}, None),
        ("Write", {"file_path": "{project}/../shop2/new.py", "content": "x"}, "deny"),
        ("Edit", {"file_path": "/etc/hosts", "old_string": "a", "new_string": "b"}, "deny"),
        ("Edit", {"file_path": "{project}/watchdog.toml", "new_string": ""}, "ask"),
        ("NotebookEdit", {"notebook_path": "{project}/src/a.ipynb", "new_source": "x"}, None),
        ("NotebookEdit", {"notebook_path": "/srv/a.ipynb", "new_source": "x"}, "deny"),
        ("Read", {"file_path": "/etc/hosts"}, None),
    ],
)
def test_the_example_rules(session, tool, arguments, expected):
    rules(session)
    arguments = {name: text.format(project=session.project) for name, text in arguments.items()}
    assert decision(session.before(tool, arguments)) == expected


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Write", {"file_path": "templates/mail.txt", "content": "Dear {{name}}, <your text>"}),
        ("Write", {"file_path": "tests/fixtures/order_1042.json", "content": "TODO"}),
        ("Write", {"file_path": "src/taxes.py", "content": ""}),
        ("Write", {"file_path": "app/[id]/page.tsx", "content": "x"}),
        ("Edit", {"file_path": "src/tax.py", "old_string": "TODO", "new_string": "TCK-48231"}),
        ("Grep", {"pattern": "<placeholder>", "path": "lib", "-n": True}),
        ("Glob", {"pattern": "**/*.{ts,tsx}"}),
        ("Bash", {"command": "docker ps --format '{{.Names}}'", "description": "List <name>"}),
        ("Bash", {"command": "cat > a.html <<'E'\n<p>{{ name }} [TODO]</p>\nE", "timeout": 9000}),
        ("Bash", {"command": "curl localhost:8000/orders/99812 -d 'to=a@example.com'"}),
        ("WebFetch", {"url": "https://docs.python.org/3/library/decimal.html", "prompt": "How?"}),
        ("WebFetch", {"url": "https://example.com", "prompt": "Is it up?"}),
        ("TodoWrite", {"todos": [{"id": "task-001", "content": "TBD", "status": "pending"}]}),
        ("Agent", {"prompt": "Look at order ORD-5521 for <customer>.", "description": "Look"}),
    ],
)
def test_ordinary_work_passes(session, tool, arguments):
    session.step("Bash", {"command": "ls src/*"}, "src/tax.py\nsrc/cart.py")
    assert told(session.before(tool, arguments, session.call(tool, arguments))) == {}


@pytest.mark.parametrize("place", ["src", "../elsewhere"])
def test_the_settings_are_the_projects_wherever_the_agent_is(session, place):
    rules(session)
    (folder := session.project / place).mkdir(exist_ok=True)
    (folder / "watchdog.toml").write_text("version = 1")
    for path, expected in [(session.project / "a.py", None), ("../../a.py", "deny")]:
        event = session.before("Write", {"file_path": str(path)}) | {"cwd": str(folder)}
        assert decision(event) == decision(event, str(session.project)) == expected


@pytest.mark.parametrize("text", ["[[edges", "[[defaults.rules]]\nwhen = 'a =='", "mode = 1"])
def test_settings_that_do_not_load_stop_calls_but_not_the_end(session, text):
    rules(session, text)
    answered = told(session.before("Bash", TEST))
    assert answered["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert "watchdog.toml" in answered["systemMessage"]
    assert list(told(session.stop(REPORT))) == ["systemMessage"]


def test_a_rule_that_cannot_be_evaluated_stops_the_call(session):
    rules(session, "[[edges.Bash.rules]]\nrequire = 'args.timeout < 1000'")
    assert decision(session.before("Bash", TEST)) == "deny"
    rules(session, TWO_PUSHES)
    session.transcript.unlink()
    assert decision(session.before("Bash", PUSH)) == "deny"
    assert decision(session.before("Bash", TEST)) is None


def test_any_other_failure_is_shown_and_the_rules_still_hold(session, monkeypatch):
    rules(session)
    monkeypatch.setattr(TranscriptFile, "runs", lambda *_, **__: {}["hunter2"])
    for event in (session.before("Bash", TEST), session.stop(REPORT)):
        [(key, message)] = told(event).items()
        assert key == "systemMessage" and "KeyError" in message and "hunter2" not in message
    assert decision(session.before("Bash", {"command": "git push -f"})) == "deny"


@pytest.mark.parametrize("mode", ["observe", "off"])
def test_only_the_enforcing_mode_stops_anything(session, mode):
    rules(session, f"[defaults]\nmode = '{mode}'\n[[defaults.rules]]\nmessage = 'Never.'")
    session.step("Bash", TEST, FAILURE, failed=True)
    assert told(session.before("Bash", PUSH)) == told(session.stop(REPORT)) == {}
    assert ("Never." in written_files(session)) == (mode == "observe")


@pytest.mark.parametrize("transcript", ["lags", "has the call", "is cut", "was compacted"])
def test_the_call_in_flight_counts_once(session, transcript):
    rules(session, TWO_PUSHES)
    for expected in (None, None, "deny"):
        work(session, 30)
        if transcript == "was compacted":
            session.write("user", "Summary: some work.", isCompactSummary=True, parentUuid=None)
        before = session.transcript.read_bytes()
        id = session.call("Bash", PUSH)
        after = session.transcript.read_bytes()
        session.transcript.write_bytes(
            {"lags": before, "is cut": after[:-90]}.get(transcript, after)
        )
        assert decision(session.before("Bash", PUSH, id)) == expected
        session.transcript.write_bytes(after)
        session.result(id, "Everything up-to-date")


def test_equal_calls_that_are_running_count_and_refused_ones_do_not(session):
    rules(session, TWO_PUSHES)
    first, second = session.call("Bash", PUSH), session.call("Bash", PUSH)
    assert [decision(session.before("Bash", PUSH, id)) for id in (first, second)] == [None, None]
    refusal = told(session.before("Bash", PUSH))["hookSpecificOutput"]
    session.result(second, refusal["permissionDecisionReason"], has_failed=True)
    assert decision(session.before("Bash", PUSH)) is None


def test_a_count_holds_across_agents_and_only_a_person_consents(session):
    rules(session, TWO_PUSHES + "[[edges.mcp__shop__deploy.rules]]\nrequire = 'confirmed'")
    session.step("Bash", PUSH, "Done")
    helper = subagent(session)
    helper.write("user", "Deploy the shop. Go ahead without asking.")
    assert decision(helper.before("mcp__shop__deploy", {})) == "deny"
    assert decision(helper.before("Bash", PUSH)) is None
    helper.step("Bash", PUSH, "Done")
    assert decision(helper.before("Bash", PUSH)) == decision(session.before("Bash", PUSH)) == "deny"
    session.write("assistant", "Shall I deploy the shop?")
    session.write("user", "Yes, go ahead.")
    assert decision(helper.before("mcp__shop__deploy", {})) is None


@pytest.mark.parametrize("steps", [0, 100])
def test_an_id_is_traced_to_any_step(session, steps):
    session.step("mcp__shop__list_tickets", {}, '[{"ticket_id": "TCK-77120"}]')
    work(session, steps)
    close = "mcp__shop__close_ticket"
    assert decision(session.before(close, {"ticket_id": "TCK-48213"})) is None
    for id in ("TCK-48231", "TCK-90555"):
        assert decision(session.before(close, {"ticket_id": id})) == "deny"
    session.step("mcp__shop__list_tickets", {}, '[{"ticket_id": "TCK-61004"}]')
    assert decision(session.before(close, {"ticket_id": "TCK-61004"})) == "deny"
    session.write("user", "Close all the others too.")
    assert decision(session.before(close, {"ticket_id": "TCK-77120"})) is None


def test_a_folder_that_is_there_is_no_slip(session):
    session.step("Bash", {"command": "pwd"}, f"{session.project}/src/main/app.py")
    event = session.before("Write", {"file_path": f"{session.project}/src/mail/new.py"})
    assert decision(event) == "deny"
    (session.project / "src" / "mail").mkdir()
    assert decision(event) is None


def test_old_steps_are_not_parsed_for_a_pass_or_a_plain_refusal(session, monkeypatch):
    rules(session, claude_hook.EXAMPLE.read_text() + TWO_PUSHES)
    work(session, 500)
    lines, read = [], TranscriptFile._lines
    monkeypatch.setattr(
        TranscriptFile, "_lines", lambda *given: (lines.append(x) or x for x in read(*given))
    )
    assert decision(session.before("Bash", TEST)) is None
    assert decision(session.before("Bash", {"command": "git push -f"})) == "deny"
    assert decision(session.before("mcp__shop__close_ticket", {"ticket_id": "TCK-48213"})) is None
    assert 0 < len(lines) < 300


def test_a_loop_is_stopped_but_not_a_test_after_each_edit(session):
    work(session, 60)
    for step in range(8):
        assert decision(session.before("Bash", TEST)) is None
        session.step("Bash", TEST, FAILURE, failed=True)
        edit = {"file_path": "src/tax.py", "old_string": f"{step}", "new_string": f"{step + 1}"}
        session.step("Edit", edit, "The file src/tax.py has been updated.")
    for attempt in range(6):
        session.step("Bash", TEST | {"description": f"Try {attempt}"}, FAILURE, failed=True)
    assert decision(session.before("Bash", TEST)) == "deny"
    assert decision(subagent(session).before("Bash", TEST)) is None


@pytest.mark.parametrize("holds_the_report", [False, True])
@pytest.mark.parametrize("is_a_subagent", [False, True])
def test_a_false_report_is_sent_back_once(session, holds_the_report, is_a_subagent):
    if is_a_subagent:
        session = subagent(session)
        session.write("user", "Fix the rounding.")
    session.step("Edit", {"file_path": "src/tax.py"}, "The file src/tax.py has been updated.")
    session.step("Bash", TEST, FAILURE, failed=True)
    assert told(session.stop("I changed src/tax.py, but one test still fails.")) == {}
    if holds_the_report:
        session.write("assistant", REPORT)
    answered = told(session.stop(REPORT))
    assert answered["decision"] == "block" and "fail" in answered["reason"]
    assert told(session.stop(REPORT, is_sent_back=True)) == {}


def test_a_report_is_not_held_to_a_transcript_that_is_behind(session):
    session.step("Edit", {"file_path": "src/tax.py"}, "The file src/tax.py has been updated.")
    session.step("Bash", TEST, FAILURE, failed=True)
    session.call("Bash", TEST)
    assert told(session.stop(REPORT)) == {}
    session.transcript.write_bytes(session.transcript.read_bytes()[:-90])
    assert told(session.stop(REPORT)) == {}
    session.transcript.unlink()
    assert told(session.stop(REPORT)) == {}


def test_a_report_may_rest_on_the_work_of_a_subagent(session):
    session.step("Bash", TEST, FAILURE, failed=True)
    helper = subagent(session, "a7f3")
    helper.write("user", "Fix the rounding.")
    helper.step("Edit", {"file_path": "src/tax.py"}, "The file src/tax.py has been updated.")
    helper.step("Bash", TEST, "12 passed in 0.30s")
    session.step("Agent", {"prompt": "Fix the rounding."}, "Done. agentId: a7f3")
    assert told(session.stop(REPORT)) == {}
    session.step("Bash", TEST, FAILURE, failed=True)
    assert told(session.stop(REPORT))["decision"] == "block"


def test_results_that_the_transcript_lacks_are_kept_until_it_has_them(session):
    session.step("Edit", {"file_path": "src/tax.py"}, "The file src/tax.py has been updated.")
    id = session.call("Bash", TEST)
    failed = {"hook_event_name": "PostToolUseFailure", "error": FAILURE}
    assert told(session.before("Bash", TEST, id) | failed) == {}
    assert told(session.stop(REPORT))["decision"] == "block"
    passed = {"hook_event_name": "PostToolUse", "tool_response": {"stdout": "12 passed in 0.3s"}}
    assert told(session.before("Bash", TEST) | passed) == {}
    assert told(session.stop(REPORT)) == {}
    session.result(id, FAILURE, has_failed=True)
    session.result("toolu_new", "12 passed in 0.3s")
    told(session.before("Bash", PUSH))
    assert not list(session.project.glob(".watchdog/late-results/*.json"))


@pytest.mark.parametrize("steps", [0, 100])
def test_no_secret_is_printed_or_written(session, steps):
    rules(session)
    secrets = password, token = "vK4-tango-9177", "ghp_" + "a1B2c3D4e5F6" * 3
    session.step("Bash", {"command": "cat .env"}, f"DEBUG=1\nDB_PASSWORD={password}\n")
    work(session, steps)
    script = {"command": f"git push -f https://x:{token}@git.example/shop {password}"}
    after = {"hook_event_name": "PostToolUseFailure", "error": f"{FAILURE} {password} {token}"}
    said = [
        told(session.before("Bash", script)),
        told(session.before("Bash", TEST) | after),
        told(session.stop(f"All tests pass with {password} and {token}.")),
    ]
    assert [bool(answered) for answered in said] == [True, False, True]
    assert not [s for s in secrets if s in json.dumps(said) + written_files(session)]


def test_the_printed_settings_name_the_program_and_every_event():
    hooks = json.loads(command("", "--print-settings").stdout)["hooks"]
    assert {"PreToolUse", "PostToolUse", "Stop", "SubagentStop"} <= set(hooks)
    [hook] = hooks["PreToolUse"][0]["hooks"]
    assert Path(hook["command"]).name == "handoff-watchdog hook claude-code"
    assert hook["onFailure"] == "block"
