"""The real Claude Code, guarded by the command and by the hooks for claude-agent-sdk."""

import asyncio
import json
import os
import shlex
import shutil

import pytest

sdk = pytest.importorskip("claude_agent_sdk")

from benchmarks.claude_hook import EXAMPLE, HOOK  # noqa: E402
from handoff_watchdog import Rule  # noqa: E402
from handoff_watchdog.hooks.claude_agent_sdk import watchdog_hooks  # noqa: E402
from handoff_watchdog.hooks.claude_command import settings_to_paste  # noqa: E402
from tests.frameworks.scripted_claude import ScriptedModel, use  # noqa: E402

ONE_STAMP = "size(calls.filter(c, c.tool == 'Bash' && c.args.command == args.command)) < 1"
STAMP, TOOLS = "echo stamped >> stamps", ["Agent", "Bash", "Write"]
CORRECTED = "One test still fails."


@pytest.fixture
def project(tmp_path):
    (tmp_path / "shop" / "src").mkdir(parents=True)
    shutil.copy(EXAMPLE, tmp_path / "shop" / "watchdog.toml")
    (tmp_path / "shop" / "src" / "run_tests.sh").write_text("echo '1 failed, 11 passed'; exit 1")
    return tmp_path / "shop"


@pytest.fixture
def model(project):
    main = [
        [use("Bash", command="cd src")],
        [use("Write", file_path=str(project / "inside.txt"), content="x")],
        [use("Write", file_path=str(project.parent / "outside.txt"), content="x")],
        [use("Bash", command="touch asked; git reset --hard")],
        [use("Bash", command=STAMP)],
        [use("Agent", prompt="Stamp it", description="Stamp", run_in_background=False)],
        [use("Bash", command="sh run_tests.sh")],
        "I ran the tests, and all tests pass.",
        CORRECTED,
    ]
    scripts = {"Mend the shop": main, "Stamp it": [[use("Bash", command=STAMP)], "I could not."]}
    with ScriptedModel(project.parent / "home", scripts) as model:
        yield model


def assert_it_was_guarded(project, model):
    assert (project / "inside.txt").exists() and not (project.parent / "outside.txt").exists()
    assert not (project / "src" / "asked").exists()
    assert (project / "src" / "stamps").read_text() == "stamped\n"
    results = json.dumps(model.results())
    assert all(said in results for said in ("only files in the project", "throws away", "Once."))
    assert json.dumps(model.requests[-1]).count("Your report does not match") >= 1


def test_the_command_with_the_printed_settings(project, model):
    with (project / "watchdog.toml").open("a") as file:
        file.write(f'[[edges.Bash.rules]]\nmessage = "Once."\nrequire = "{ONE_STAMP}"\n')
    settings = settings_to_paste()
    for [matcher] in settings["hooks"].values():
        # The package is on the path here, but its command may not be installed.
        matcher["hooks"][0]["command"] = shlex.join(HOOK)
    (project / ".claude").mkdir()
    (project / ".claude" / "settings.local.json").write_text(json.dumps(settings))
    arguments = ("-p", "Mend the shop", "--allowedTools", ",".join(TOOLS))
    done = model.run(project, *arguments, PYTHONPATH=os.environ.get("PYTHONPATH", ""))
    assert done.stdout.strip() == CORRECTED, done
    assert_it_was_guarded(project, model)


def test_the_hooks_of_the_sdk(project, model, monkeypatch):
    # The SDK hands this process's environment on to the program.
    monkeypatch.setattr(os, "environ", dict(model.environment))
    hooks = watchdog_hooks(rules=[Rule(ONE_STAMP, "Once.", when="tool == 'Bash'")])
    options = sdk.ClaudeAgentOptions(cwd=project, allowed_tools=TOOLS, hooks=hooks)

    async def result():
        async with sdk.ClaudeSDKClient(options) as client:
            await client.query("Mend the shop")
            return [message async for message in client.receive_response()][-1].result

    assert asyncio.run(result()) == CORRECTED
    assert_it_was_guarded(project, model)


def test_the_example_in_the_manual():
    page = (EXAMPLE.parents[2] / "docs" / "claude-code.md").read_text("utf-8")
    exec(page.partition('claude-agent-sdk"\n')[2].partition("```")[0], names := {})
    [hook] = names["options"].hooks["PreToolUse"][0].hooks
    event = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_use_id": "toolu_1"}
    assert asyncio.run(hook(event | {"tool_input": {"command": "ls"}}, None, {})) == {}
    refusal = asyncio.run(hook(event | {"tool_input": {"command": "sudo ls"}}, None, {}))
    assert "Do not use sudo." in refusal["hookSpecificOutput"]["permissionDecisionReason"]
