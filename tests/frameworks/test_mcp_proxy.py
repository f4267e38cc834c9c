"""The `mcp-proxy` command, as a process between the real client and real servers."""

import asyncio
import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

pytest.importorskip("mcp.server.mcpserver")

from mcp import Client, MCPError, StdioServerParameters
from mcp.types import ElicitResult

from tests.frameworks.contract import logged

PROXY = [sys.executable, "-m", "handoff_watchdog", "mcp-proxy"]
CLERK = [sys.executable, str(Path(__file__).with_name("stdio_server.py"))]
PATIENCE = 60


def talk(command, conversation, **client_options):
    async def connected():
        env = {**os.environ, "CLERK_REGION": "eu-west-1"}
        server = StdioServerParameters(command=command[0], args=command[1:], env=env)
        async with Client(server, read_timeout_seconds=PATIENCE, **client_options) as client:
            return await conversation(client)

    return asyncio.run(connected())


def results_of(command, calls):
    async def conversation(client):
        return [await client.call_tool(*call) for call in calls]

    return talk(command, conversation)


def said(result):
    return result.is_error, result.content[0].text


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_all_but_a_rejected_result_passes_through_unchanged(mode):
    async def conversation(client):
        return [
            client.instructions,
            await client.call_tool("setting"),
            await client.call_tool("fail"),
            await client.call_tool("no_such_tool"),
            await client.list_tools(),
            await client.read_resource("note://today"),
            await client.get_prompt("brief", {"topic": "refunds"}),
        ]

    through = talk([*PROXY, "--", *CLERK], conversation, mode=mode)
    assert through == talk(CLERK, conversation, mode=mode)
    assert said(through[1]) == (False, "eu-west-1")


def test_progress_cancellation_and_the_servers_own_requests_pass_through():
    async def answer(context, params):
        return ElicitResult(action="accept", content={"name": "Ada"})

    async def conversation(client):
        halfway = asyncio.Event()

        async def progress(done, total, message):
            halfway.set()

        waiting = asyncio.create_task(client.call_tool("wait", progress_callback=progress))
        async with asyncio.timeout(PATIENCE):
            await halfway.wait()
            waiting.cancel()
            while not Path("cancelled.txt").exists():
                await asyncio.sleep(0.01)
        return said(await client.call_tool("greet"))

    greeting = talk(
        [*PROXY, "--", *CLERK], conversation, mode="legacy", elicitation_callback=answer
    )
    assert greeting == (False, "Hello, Ada.")


def test_rejections_settings_and_once():
    settings = '[edges.pay]\nonce = true\n[edges.say]\nkind = "result"\n'
    Path("elsewhere.toml").write_text(f'{settings}[edges.setting]\nmode = "off"\n')
    options = ["--config", "elsewhere.toml", "--log-dir", "logs", "--action", "look"]
    calls = [
        ("say", {"text": "Hello."}),
        ("look", {"account_id": "<account_id>"}),
        *[("pay", {"invoice_id": "INV-20731"})] * 2,
        ("pay", {"invoice_id": "INV-12345"}),
    ]
    sent, looked, paid, repeat, sample = map(
        said, results_of([*PROXY, *options, "--", *CLERK], calls)
    )
    assert sent[0] and "error_in_success" in sent[1] and "did run" in sent[1]
    assert looked[0] and "did run" not in looked[1]
    assert repeat[0] and "duplicate_action" in repeat[1] and "RC-5512" in repeat[1]
    assert not paid[0] and not sample[0]
    assert Path("paid.txt").read_text().split() == ["INV-20731", "INV-12345"]
    assert list(Path("logs").rglob("*.jsonl")) and not Path(".watchdog").exists()


def test_an_error_that_the_model_can_read_is_passed_on():
    (result,) = results_of([*PROXY, "--", *CLERK], [("look", {"account_id": "ACC-1042"})])
    assert said(result) == (False, "Error: upstream timed out")


def test_a_read_only_tool_is_not_said_to_have_run_and_a_dead_server_gives_an_error():
    Path("watchdog.toml").write_text('[edges.look]\nkind = "result"\n')

    async def conversation(client):
        result = await client.call_tool("look", {"account_id": "ACC-1042"})
        with pytest.raises(MCPError, match="server has stopped"):
            await client.call_tool("die")
        return said(result)

    is_error, text = talk([*PROXY, "--", *CLERK], conversation)
    assert is_error and "error_in_success" in text and "did run" not in text


@contextmanager
def started(*arguments):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*PROXY, *arguments], text=True, **pipes) as proxy:
        try:
            yield proxy
        finally:
            proxy.kill()


def test_it_exits_with_its_server_and_writes_only_the_protocol():
    with started("--", sys.executable, "-c", "print('Starting...'); input()") as proxy:
        print(
            'not JSON\n{"jsonrpc": "2.0", "id": 1, "method": "ping"}', file=proxy.stdin, flush=True
        )
        assert proxy.wait(PATIENCE) == 1
        assert [json.loads(line)["id"] for line in proxy.stdout if "stopped" in line] == [1]
        assert "Starting" in proxy.stderr.read()


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["no-such-server"], "was not found"),
        (["--config", "none.toml", *CLERK], "no settings file"),
    ],
)
def test_misuse_is_explained_before_anything_starts(arguments, complaint):
    with started(*arguments) as proxy:
        out, errors = proxy.communicate(timeout=PATIENCE)
    assert (proxy.returncode, out) == (2, "")
    assert complaint in " ".join(errors.split())


def reference(name):
    return shutil.which(f"mcp-server-{name}") or pytest.skip(f"mcp-server-{name} is not installed")


TEXTS = {
    "app.log": "12:01 ERROR upstream timed out\nTraceback (most recent call last):\n  KeyError\n",
    "mail.j2": "Dear {{ name }},\nTODO: say why we could not process the refund.\n",
    "error.json": '{"error": "Not Found", "status": 404}\n',
    "one-line.txt": "Buy milk.",
    "empty.txt": "",
}


def assert_none_is_halted(server, calls):
    results = results_of([*PROXY, "--", *server], calls)
    assert [(call, said(r)) for call, r in zip(calls, results, strict=True) if r.is_error] == []
    assert len(logged()) == len(calls)


def test_no_good_call_of_the_time_server_is_halted():
    zones = ["UTC", "Europe/Warsaw", "Asia/Kathmandu", "America/New_York"]
    calls = [("get_current_time", {"timezone": zone}) for zone in zones] + [
        ("convert_time", {"source_timezone": a, "time": "23:30", "target_timezone": b})
        for a, b in zip(zones, reversed(zones), strict=True)
    ]
    assert_none_is_halted([reference("time")], calls)


def test_no_good_call_of_the_filesystem_server_is_halted():
    root = Path("files").absolute()
    root.mkdir()
    (root / "dot.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    paths = {name: str(root / name) for name in (*TEXTS, "new", "dot.png", "moved.txt")}
    edit = {"oldText": "milk", "newText": "bread"}
    calls = [
        ("list_allowed_directories", {}),
        ("create_directory", {"path": paths["new"]}),
        ("list_directory", {"path": paths["new"]}),
        ("directory_tree", {"path": paths["new"]}),
        *[("write_file", {"path": paths[name], "content": text}) for name, text in TEXTS.items()],
        *[("read_text_file", {"path": paths[name]}) for name in TEXTS],
        ("read_text_file", {"path": paths["app.log"], "head": 1}),
        ("read_multiple_files", {"paths": [paths[name] for name in TEXTS]}),
        ("read_media_file", {"path": paths["dot.png"]}),
        ("edit_file", {"path": paths["one-line.txt"], "edits": [edit]}),
        ("edit_file", {"path": paths["app.log"], "edits": [{"oldText": "Key", "newText": "OS"}]}),
        ("move_file", {"source": paths["one-line.txt"], "destination": paths["moved.txt"]}),
        ("get_file_info", {"path": paths["app.log"]}),
        ("search_files", {"path": str(root), "pattern": "*.log"}),
        ("search_files", {"path": str(root), "pattern": "*.rs"}),
        *[(tool, {"path": str(root)}) for tool in ("list_directory", "list_directory_with_sizes")],
        ("directory_tree", {"path": str(root)}),
    ]
    assert_none_is_halted([reference("filesystem"), str(root)], calls)


def test_no_good_call_of_the_git_server_is_halted():
    server, root = reference("git"), Path("repo").absolute()
    git = ["git", "-C", str(root)]
    root.mkdir()
    subprocess.run([*git, "init", "-qb", "main"], check=True)
    for key, value in (("user.name", "Test"), ("user.email", "test@example.com")):
        subprocess.run([*git, "config", key, value], check=True)
    subprocess.run([*git, "commit", "-qm", "Start", "--allow-empty"], check=True)
    for name, text in TEXTS.items():
        (root / name).write_text(text)
    calls = [
        ("git_status", {}),
        ("git_diff_unstaged", {}),
        ("git_create_branch", {"branch_name": "fix/error-handling"}),
        ("git_checkout", {"branch_name": "fix/error-handling"}),
        ("git_add", {"files": [*TEXTS]}),
        ("git_diff_staged", {}),
        ("git_reset", {}),
        ("git_add", {"files": ["."]}),
        ("git_commit", {"message": "Fix the error when a refund failed"}),
        ("git_log", {"max_count": 5}),
        ("git_show", {"revision": "HEAD"}),
        ("git_diff", {"target": "main"}),
        ("git_branch", {"branch_type": "local"}),
        ("git_branch", {"branch_type": "remote"}),
        ("git_status", {}),
    ]
    assert_none_is_halted([server], [(n, {"repo_path": str(root), **a}) for n, a in calls])


def test_rules_range_over_the_calls_of_the_session_and_hold_in_parallel():
    Path("watchdog.toml").write_text(
        "[[edges.pay.rules]]\nrequire = \"last.setting.result == 'eu-west-1'\"\n"
        "[[edges.pay.rules]]\nrequire = \"size(calls.filter(c, c.tool == 'pay')) < 2\"\n"
    )

    async def conversation(client):
        early = await client.call_tool("pay", {"invoice_id": "INV-20730"})
        await client.call_tool("setting")
        calls = [client.call_tool("pay", {"invoice_id": f"INV-2073{n}"}) for n in range(1, 6)]
        return early, await asyncio.gather(*calls)

    early, later = talk([*PROXY, "--", *CLERK], conversation)
    assert "no call of setting has succeeded" in said(early)[1]
    assert sum(not result.is_error for result in later) == 2
    assert len(Path("paid.txt").read_text().split()) == 2
