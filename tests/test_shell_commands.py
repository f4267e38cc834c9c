"""What `commands` sees in a shell argument."""

import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handoff_watchdog.rules.shell import commands_of_call
from handoff_watchdog.rules.shell_words import UnreadableCommandError

PUSH = ["git", "push", "--force"]
RUNS_IT = r"""
git push --force
cd repo && git push --force || echo failed; ls &
ls | git push --force | tee log
(cd repo; { git push --force; })
echo "done: $(git push --force)"
echo `git push --force`
echo `echo \`git push --force\``
diff <(git push --force) old
out=$(git push --force)
export OUT="$(git push --force)"
echo ${OUT:-$(git push --force)}
[[ -n $(git push --force) ]]
if ! git push --force; then exit 1; fi
for r in a b; do git push --force; done
case x in x) git push --force;; esac
ship() { git push --force; }; ship
A=1 B="two words" git push --force
F=--force; git push $F
export G="git push"; $G "--force"
C='git push --force' sh -c '$C'
/usr/bin/git push --force
"$HOME"/bin/git push --force
\git 'push' "--for"ce
g''it pu\sh $'--f\x6frce'
git {push,--force}
git push > log --force 2>&1
ls && git push 2>/dev/null --force
>log git push --force
git push >&- --force
git push --force # as agreed
sudo git push --force
sudo -Eu deploy -- git push --force
sudo --user deploy A=1 git push --force
sudo -uroot git push --force
env -i -u HOME A=1 git push --force
env -S 'git push' --force
env --split-string='git push' --force
echo origin | xargs -n 1 -I{} git push --force
xargs -0 -I % sh -c 'git push --force'
sh -c 'git push --force'
/bin/bash -euo pipefail -lc "cd x && git push --force" name
bash --norc -c -- 'git push --force'
sudo env A=1 bash -c "sh -c \"git push --force\""
bash <<< 'git push --force'
eval "git push" --force
nohup nice -n 5 timeout -s KILL 30s git push --force &
time git push --force
time (git push --force)
time { git push --force; }
command exec git push --force
find . -name .git -execdir git push --force \;
ssh -p 22 build 'cd x; git push --force'
su - deploy -c 'git push --force'
flock /tmp/lock -c 'git push --force'
trap 'git push --force' EXIT
uv run --with x git push --force
docker exec -it -u root web git push --force
""".strip().splitlines()
OVER_LINES = [
    "ls\ngit push --force",
    "ls\r\ngit push --force\r\n",
    "ls\n\\git push --force",
    "git pu\\\nsh \\\n  --force",
    "ls # note \\\ngit push --force",
    "bash <<'EOF'\ngit push --force\nEOF",
    "sudo sh -s <<EOF\nls\ngit push --force\nEOF",
    "cat <<EOF\n$(git push --force)\nEOF",
    "cat <<EOF\nsee `git push --force`\nEOF",
    "cat <<EOF > notes && git push --force\ntext\nEOF",
]
ONLY_MENTIONS_IT = [
    "echo git push --force",
    "git commit -m 'never git push --force'",
    "echo '$(git push --force)' \"\\$(git push --force)\"",
    "ls # git push --force",
    "git push; rm --force x",
    "cat > notes <<'EOF'\ngit push --force\n$(git push --force) `git push --force`\nEOF",
    "git commit -m \"$(cat <<'EOF'\nDon't git push --force\nEOF\n)\"",
    "command -v git push --force",
    "bash deploy.sh -c 'git push --force'",
    "python -c 'print(1)' && [ -f x ] && bash --version",
    "",
]


def commands_in(script):
    return commands_of_call("Bash", {"command": script})


@pytest.mark.parametrize("script", RUNS_IT + OVER_LINES)
def test_a_command_is_seen_however_it_is_spelt(script):
    assert PUSH in commands_in(script)


@pytest.mark.parametrize("script", ONLY_MENTIONS_IT)
def test_text_about_a_command_is_not_one(script):
    assert not any(c[0] == "git" and "--force" in c for c in commands_in(script))


@pytest.mark.parametrize(
    "script",
    [
        "echo 'unclosed",
        "git push $(",
        "if true; then",
        "$TOOL push",
        "$(which git) push",
        "/usr/bin/gi? push",
        "G=git; test -f x && G=ls; $G push",
        'sh -c "$SCRIPT"',
        "cat steps | sh",
        "bash <(cat steps)",
        "cat steps | xargs -I{} sh -c {}",
        "sudo " * 40 + "ls",
        "echo " + "{a,b}" * 40,
        "ls " * 100_000,
    ],
    ids=lambda script: script[:30],
)
def test_what_hides_its_program_is_unreadable(script):
    with pytest.raises(UnreadableCommandError):
        commands_in(script)


def test_a_launcher_is_listed_before_what_it_runs():
    assert commands_in("A=1 sudo rm -r '' \"$DIR/a b\" > log") == [
        ["sudo", "rm", "-r", "", "$DIR/a b"],
        ["rm", "-r", "", "$DIR/a b"],
    ]


@pytest.mark.parametrize(
    ("tool", "args"),
    [
        ("Bash", {"command": "git push --force", "description": "Don't wait"}),
        ("run", {"commandLine": "git push --force", "command_id": "it's 7"}),
        ("shell", {"command": ["bash", "-lc", "git push --force"]}),
        ("spawn", {"command": "git", "args": ["push", "--force"]}),
        ("batch", {"commands": ["ls", "git push --force"]}),
        ("run_shell", {"line": "git push --force", "seconds": 5}),
    ],
)
def test_shell_arguments_are_found(tool, args):
    assert PUSH in commands_of_call(tool, args)


def test_another_tool_has_no_commands():
    assert commands_of_call("write_file", {"path": "a", "content": "git push --force '"}) == []


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.text("ab -'\"\\$`{},;#\n*é", max_size=6), max_size=4), st.integers(0, 2))
def test_quoted_words_come_back_whole_through_any_shells(words, shells):
    script = shlex.join(["tool", *words])
    for _ in range(shells):
        script = shlex.join(["sh", "-c", script])
    assert commands_in(script)[-1] == ["tool", *words]
