import tomllib
from pathlib import Path

import pytest

from handoff_watchdog import Watchdog, WatchdogUsageError, graders
from handoff_watchdog.graders.configured import GraderSettings, build_grader
from tests.graders.conftest import check
from tests.graders.faults import YES, Reply
from tests.support import command, script

URL = 'url = "http://grader.invalid"'
CHAT = f'kind = "chat-server"\nmodel = "m"\n{URL}'


def configure(table):
    Path("watchdog.toml").write_text(f"[grader]\n{table}\n")


@pytest.mark.parametrize(
    ("table", "name"),
    [
        ('kind = "local-chat"\nmodel = "m.gguf"\nthreads = 2', "LocalChatGrader"),
        (f"{CHAT}\nextra_body = {{ a = {{ b = [1] }} }}\nlogprobs = false", "ChatServerGrader"),
        (f'kind = "shared"\n{URL}', "SharedGrader"),
        (f'kind = "decision"\nmodel = "m"\n{URL}', "DecisionGrader"),
        (f'kind = "cascade"\n[first]\nkind = "shared"\n{URL}\n[larger]\n{CHAT}', "CascadeGrader"),
    ],
)
def test_every_kind_builds_and_hashes(table, name):
    one, other = (GraderSettings.model_validate(tomllib.loads(table)) for _ in range(2))
    assert len({one, other}) == 1
    assert type(build_grader(one)) is getattr(graders, name)


def test_a_configured_cascade_reaches_its_server(serve):
    server = serve(YES)
    larger = f'kind = "chat-server"\nmodel = "m"\nurl = "{server.url}"\nextra_body = {{ seed = 7 }}'
    configure(f'kind = "cascade"\nunsure = [0, 1]\n[grader.larger]\n{larger}')
    assert check(timeout=60).confidence == pytest.approx(0.9)
    assert server.requests[0].body["seed"] == 7


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (f'{CHAT}\nmodle = "m"', "grader.modle: there is no such key"),
        (f'{CHAT}\napi_key = "hunter22"', "grader.api_key: there is no such key"),
        (f'{CHAT}\napi_key_env = "hunter22"', "not the key"),
        (f"{CHAT}\nthreads = 2", 'threads is not for kind "chat-server", which takes url'),
        (f"{CHAT}\ncontext_tokens = 5", "512 or more"),
        (URL, 'url is not for kind "builtin"'),
        ('kind = "chat"', "'chat-server'"),
        ('kind = "shared"', "needs url"),
        (f'kind = "decision"\n{URL}', "needs model"),
        ('kind = "shared"\nurl = "grader.invalid:8080"', "starts with http"),
        ('kind = "shared"\nurl = "http://me:hunter22@grader.invalid"', "api_key_env"),
        ('kind = "shared"\nurl = "http://grader.invalid?key=hunter22"', "api_key_env"),
        ('kind = "cascade"', "needs larger"),
        ('kind = "cascade"\nlarger = { kind = "none" }', "larger cannot be"),
        ('kind = "cascade"\nlarger = { knid = "shared" }', "grader.larger.knid"),
        (f'kind = "cascade"\nunsure = [0.9, 0.1]\n[grader.larger]\n{CHAT}', "unsure takes"),
    ],
)
def test_a_mistake_is_named(table, message):
    configure(table)
    with pytest.raises(WatchdogUsageError, match=r"watchdog\.toml") as raised:
        Watchdog()
    assert message in str(raised.value) and "hunter22" not in str(raised.value)


def test_doctor_says_how_to_mend_a_grader(serve):
    configure(f'kind = "chat-server"\nmodel = "m"\nurl = "{serve(Reply(status=401)).url}"')
    assert "check the key" in command("doctor", "--json", status=1).stdout


def test_importing_loads_no_client_or_runtime():
    code = "import sys, handoff_watchdog.graders; print({'httpx', 'llama_cpp'} & set(sys.modules))"
    assert script(code).stdout.strip() == "set()"
