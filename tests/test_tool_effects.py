"""Look-ups are told from actions, whatever carries them."""

import pytest

from handoff_watchdog.provenance.tool_effects import effect_of


def shell(command):
    return effect_of("Bash", {"command": command, "description": "Do it > now"})


@pytest.mark.parametrize(
    "effect",
    [
        shell("cd app && grep -rn 'a > b' . 2>/dev/null | head -5"),
        shell("git status && git log --oneline && git branch -a"),
        shell("kubectl -n shop get pods; aws s3api list-buckets"),
        shell("psql shop -c 'SELECT count(*) FROM orders'"),
        shell("curl -s https://example.org/health"),
        shell("python -c \"print(len(open('a.txt').read()))\""),
        effect_of("execute_sql", {"sql": "-- drop later\nSELECT 'x; delete from a' FROM a"}),
        effect_of("call_tool", {"name": "list_pages", "arguments": {"limit": 3}}),
        effect_of("execute-tool", {"tool_name": "read_file", "params": {"path": "a"}}),
        effect_of("str_replace_editor", {"command": "view", "path": "a.py"}),
        effect_of("http", {"method": "POST", "url": "/v1/search"}),
        effect_of("search", {"query": "create a table in Word"}),
    ],
)
def test_a_look_up(effect):
    assert effect.only_reads


@pytest.mark.parametrize(
    ("effect", "verb"),
    [
        (shell("cat <<'EOF' > notes.txt\nhello\nEOF"), "write"),
        (shell("sed -i 's/a/b/' app.py"), "edit"),
        (shell("find . -name '*.tmp' -delete"), "delete"),
        (shell("git add . && git push origin main"), "push"),
        (shell("sqlite3 a.db 'DELETE FROM logs'"), "delete"),
        (effect_of("query", {"sql": "WITH a AS (SELECT 1) UPDATE t SET x = 1"}), "update"),
        (effect_of("calendar", {"action": "cancel", "id": 4}), "cancel"),
        (effect_of("http", {"method": "DELETE", "url": "/pages/4"}), "delete"),
    ],
)
def test_an_action(effect, verb):
    assert verb in effect.verbs
    assert not effect.is_trial


@pytest.mark.parametrize(
    "effect",
    [shell("./tidy.sh"), shell("if ("), effect_of("frobnicate", {}), effect_of("step", None)],
)
def test_what_cannot_be_read_may_do_anything(effect):
    assert effect.is_open


@pytest.mark.parametrize(
    "effect",
    [
        shell("ls && kubectl apply --dry-run=client -f a.yaml"),
        shell("rsync -avn a b"),
        effect_of("purge", {"dryRun": True}),
        effect_of("sql", {"sql": "BEGIN; DELETE FROM a; ROLLBACK;"}),
    ],
)
def test_a_trial(effect):
    assert effect.is_trial


def test_a_trial_that_is_followed_by_the_real_thing_is_none():
    assert not shell("git push --dry-run && git push").is_trial
