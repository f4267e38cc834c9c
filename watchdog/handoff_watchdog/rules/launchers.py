"""Programs such as `sudo`, `xargs` and `sh -c`, whose job is to run another command."""

import re
import shlex
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from handoff_watchdog.rules.shell_words import UnreadableCommandError

SHELLS = frozenset({"sh", "bash", "zsh", "dash", "ksh", "ash", "fish", "csh", "tcsh"})


class _Launcher(NamedTuple):
    valued: str = ""
    """The options that take a value."""
    operands: int = 0
    """How many words of its own, such as a host or a duration, come before the command."""
    joins: bool = False
    """It joins the remaining words and hands them to a shell."""


_RUNNER = _Launcher(
    "-p -n --python --with --extra --group --project --directory --package --env-file --name --from"
)
_CONTAINER = _Launcher("-e -u -w -c -n --env --user --workdir --container --namespace", 1)
_LAUNCHERS = {
    "sudo": _Launcher(
        "-u -g -C -D -h -p -R -r -T -t -U --user --group --close-from --chdir --host --prompt "
        "--chroot --role --type --command-timeout --other-user"
    ),
    "doas": _Launcher("-u -C"),
    "env": _Launcher("-u -C -a -P --unset --chdir --argv0"),
    "xargs": _Launcher(
        "-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-procs --max-chars"
    ),
    "timeout": _Launcher("-k -s --kill-after --signal", 1),
    "time": _Launcher("-f -o --format --output"),
    "nice": _Launcher("-n --adjustment"),
    "ionice": _Launcher("-c -n --class --classdata"),
    "stdbuf": _Launcher("-i -o -e --input --output --error"),
    "strace": _Launcher("-e -o -p -s -u"),
    "exec": _Launcher("-a"),
    "flock": _Launcher("-w -E --timeout --wait --conflict-exit-code", 1),
    "eval": _Launcher(joins=True),
    "watch": _Launcher("-n --interval", joins=True),
    "parallel": _Launcher("-j -n -N -I -a --jobs", joins=True),
    "ssh": _Launcher("-b -c -D -E -e -F -i -J -L -l -m -O -o -p -R -S -W -w", 1, joins=True),
    **dict.fromkeys(("chroot", "taskset"), _Launcher(operands=1)),
    **dict.fromkeys(("command", "builtin", "nohup", "setsid", "busybox", "coproc"), _Launcher()),
    **dict.fromkeys(("npx", "uvx", "uv run", "poetry run", "pipenv run", "conda run"), _RUNNER),
    **dict.fromkeys(("bundle exec", "pnpm exec", "npm exec"), _RUNNER),
    **dict.fromkeys(("docker exec", "podman exec", "kubectl exec"), _CONTAINER),
}


def launched_by(words: list[str], standard_input: str | None) -> Iterator[str | list[str]]:
    """What a command runs in its turn: a script as text, or a command as its words.

    `standard_input` is None where it comes from a pipe or the like, and so cannot be seen.
    """
    program, rest = words[0], words[1:]
    if " ".join(words[:2]) in _LAUNCHERS and rest:
        program, rest = " ".join(words[:2]), words[2:]
    if program in SHELLS:
        yield from _script_of_shell(rest, standard_input)
    elif program == "find":
        for place, word in enumerate(rest):
            if word in ("-exec", "-execdir", "-ok", "-okdir"):
                yield list(takewhile(lambda word: word not in (";", "+"), rest[place + 1 :]))
    elif program == "trap":
        yield from _after_options(rest, "")[:1]
    elif program == "alias":
        yield from (word.partition("=")[2] for word in rest)
    elif program in ("su", "runuser", "script"):
        yield from _from_option(rest, "c", "--command", len(rest))[:1]
    elif program == "command" and rest[:1] in (["-v"], ["-V"]):
        return
    elif launcher := _LAUNCHERS.get(program):
        command = _after_options(rest, launcher.valued)
        if launcher.operands:
            command = _after_options(command[launcher.operands :], launcher.valued)
        own = len(rest) - len(command)
        if program == "env" and (split := _from_option(rest, "S", "--split-string", own)):
            yield f"env {split[0]} {shlex.join(split[1:])}"
        elif program == "flock" and (script := _from_option(rest, "c", "--command", own)):
            yield script[0]
        else:
            yield " ".join(command) if launcher.joins else command


def _after_options(words: list[str], valued: str) -> list[str]:
    """The words that follow a program's options and the variables that it sets."""
    takes_a_value, place = valued.split(), 0
    while place < len(words) and re.match(r"-|\w+=", word := words[place]):
        # In a cluster such as -Eu, only the last letter can take the next word.
        letters = [f"-{letter}" for letter in word[1:]] if re.match(r"-\w", word) else [word]
        is_valued = [option in takes_a_value for option in letters]
        place += 2 if is_valued[-1] and not any(is_valued[:-1]) else 1
    return words[place:]


def _from_option(words: list[str], letter: str, name: str, among: int) -> list[str]:
    """The value of an option among the first words, and all the words after it."""
    for place, word in enumerate(words[:among]):
        if found := re.fullmatch(rf"(?:-[a-z]*?{letter}|{name}=?)(.*)", word, re.DOTALL):
            return [found[1], *words[place + 1 :]] if found[1] else words[place + 1 :]
    return []


def _script_of_shell(words: list[str], standard_input: str | None) -> list[str]:
    place, flags = 0, ""
    while place < len(words) and (word := words[place]).startswith(("-", "+")):
        if word in ("--version", "--help"):
            return []
        flags += "c" if word == "--command" else "" if word.startswith("--") else word
        place += 2 if re.fullmatch(r"[-+]\w*[oO]\w*|--rcfile|--init-file", word) else 1
    operand = words[place : place + 1]
    # `xargs` and `find` put what they read in place of {}.
    if operand == ["{}"] and "c" in flags:
        standard_input = None
    elif operand and "c" in flags:
        return operand
    elif operand and "s" not in flags and not operand[0].startswith(("<(", "/dev/stdin")):
        return []
    if standard_input is None:
        raise UnreadableCommandError("a shell is handed a script that cannot be seen here")
    return [standard_input]
