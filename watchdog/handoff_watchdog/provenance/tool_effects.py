"""What a call would do to the world, be it a plain tool, a shell, SQL, HTTP or a dispatcher."""

import builtins
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import key_words, word_set
from handoff_watchdog.rules.shell import commands_of_call
from handoff_watchdog.rules.shell_words import UnreadableCommandError
from handoff_watchdog.text.verbs import FAMILY_OF, OPEN_ENDED, READS, verb_of

_HARMLESS_PROGRAMS = READS | word_set(
    "cd pwd echo printf wc sort uniq cut tr awk sed jq yq rg egrep fd tree file du df ps top env "
    "which type whoami id uname date nl less more cmp comm test [ true false sleep export set "
    "basename dirname realpath readlink md5sum sha256sum xxd od column seq free uptime lsof ss "
    "netstat ping dig nslookup journalctl printenv hostname source . sudo xargs time timeout exit "
    "bc expr strings hexdump paste join rev tac zcat nproc command"
)
_READING_SUBCOMMANDS = word_set(
    "get list ls search find show view describe count inspect grep cat stat status query "
    "validate verify plan explain diff log ps top blame history version info rev template"
)
_PROGRAM_VERBS = {"tee": "write", "ln": "create", "rmdir": "delete", "chmod": "set", "scp": "copy"}
_HTTP_VERBS = {
    "get": "read",
    "head": "read",
    "put": "update",
    "patch": "update",
    "delete": "delete",
}
_SQL_VERBS = {"alter": "update", "truncate": "delete", "merge": "update", "comment": "update"}
_NAMES_A_TOOL = word_set("tool action operation op method function command endpoint")
_SQL = regex(
    r"(?:^|;|\)|\bbegin\b)\s*+(select|with|show|explain|describe|pragma|insert(?= into| or )"
    r"|update(?=\s+\S+\s+(?:\w+\s+){0,2}set\b)|delete(?=\s+from)|merge(?= into)|comment(?= on)"
    r"|create|alter|drop|truncate|grant|revoke|copy|call|do|vacuum|refresh|reindex|rollback)\b"
)
_SQL_NOISE = regex(r"--[^\n]*|/\*.{0,2000}?\*/|'[^']*'", re.DOTALL)
_SQL_KEYS = word_set("sql query statement")
_PAGING = word_set("limit page offset k result")
_WRITES_A_GRAPH = regex(
    r"\bmutation\b|\b(?:CREATE|MERGE|SET|DELETE|REMOVE|INSERT|UPDATE)\b|\.\w+\("
)
_PATCHED = regex(r"(?m)^(?:\*\*\* \w+ File: |\+\+\+ b/)(\S+)")
_SQL_CLIENTS = word_set("psql mysql sqlite3 duckdb sqlcmd mariadb")
_QUOTED_OR_HEREDOC = regex(
    r"""<<-?\s*['"]?(\w+)['"]?([^\n]*).*?(?:\n\1\b|\Z)|'[^']*'|"[^"]*\"""", re.S
)
_REDIRECTION = regex(r"(?<![<>=2-])>>?(?![&=>])\s*+(?!/dev/)([^\s;|&)]+)")
_TRIAL_FLAG = regex(r"--(?:dry-?run(?!=(?:false|none))|what-?if|simulate|noop|check$)", re.I)
_TRIAL_KEYS = {("dry", "run"), ("dryrun",), ("simulate",), ("preview",), ("validate", "only")}
_LONGEST_KEPT = 20_000
_CALLED = regex(r"(?<!\w)(\w{1,60})\(")
_PURE_FUNCTIONS = {*dir(builtins), *dir(str), "items", "keys", "values", "listdir", "walk"} - {
    "exec", "eval", "replace",
}  # fmt: skip


@dataclass
class Effect:
    """What a call does if it succeeds."""

    tool: str
    """For a dispatcher, the tool that it calls, and below that tool's arguments."""
    arguments: Mapping[str, Any]
    verbs: set[str] = field(default_factory=set)
    """The actions that it is known to take, as `text.verbs.FAMILIES` names them."""
    is_open: bool = False
    """It runs a script, or has a name that tells nothing, so it may do anything."""
    looks: bool = False
    """It reads something, whatever else it does."""
    is_trial: bool = False
    """It is a dry run, or a transaction that is rolled back."""
    commands: list[list[str]] = field(default_factory=list)
    """Its shell commands, less those that only read."""
    files: list[str] = field(default_factory=list)
    """The files that it is known to write."""

    @property
    def only_reads(self) -> bool:
        """Whether it is certainly a look-up."""
        return not (self.verbs or self.is_open)

    def take(self, verb: str) -> None:
        """Note one thing that it does: "read", an action's verb, or anything unknown."""
        if verb in FAMILY_OF:
            self.verbs.add(verb)
        elif verb == "read":
            self.looks = True
        else:
            self.is_open = True


def effect_of(tool: str, arguments: Any, description: str = "") -> Effect:
    """Read a call. What cannot be read is taken to be open, never to be a look-up."""
    is_flat = isinstance(arguments, dict) and all(
        isinstance(value, str) and len(value) < _LONGEST_KEPT for value in arguments.values()
    )
    if is_flat:
        return _kept_effect(tool, tuple(arguments.items()), description[:40])
    return _read_effect(tool, arguments, description)


@lru_cache(maxsize=64)
def _kept_effect(tool: str, arguments: tuple[tuple[str, str], ...], description: str) -> Effect:
    """A call, its result and the trace each ask about one command, and a shell is slow to parse."""
    return _read_effect(tool, dict(arguments), description)


def _read_effect(tool: str, arguments: Any, description: str) -> Effect:
    given = arguments if isinstance(arguments, Mapping) else {"input": arguments}
    effect = Effect(*_dispatched(tool, given))
    verb = verb_of(effect.tool, description[:40] if effect.tool == tool else "")
    named = {key_words(str(k)): v for k, v in effect.arguments.items() if key_words(str(k))}
    texts = {words[-1]: value for words, value in named.items() if isinstance(value, str)}
    effect.is_trial = any(named.get(key) in (True, "true", "True") for key in _TRIAL_KEYS)
    method = texts.get("method", "").lower()
    keys = () if "search" in key_words(effect.tool) else _SQL_KEYS.intersection(texts)
    if any(_read_sql(texts[key], effect) for key in keys):
        return effect
    if verb in FAMILY_OF or verb == "read":
        effect.take(verb)
        paths = (texts[key] for key in ("path", "file", "filename") if key in texts)
        effect.files += paths if FAMILY_OF.get(verb) in ("make", "change") else ()
        effect.files += (
            _PATCHED.findall("\n".join(texts.values())) if "patch" in effect.tool else ()
        )
    elif method in (*_HTTP_VERBS, "post"):
        _read_request(method, " ".join(texts.get(k, "") for k in ("url", "path")), effect)
    elif {words[-1] for words in named} - _PAGING == {"query"} and "query" in texts:
        effect.take("" if _WRITES_A_GRAPH.search(texts["query"]) else "read")
    elif not _read_shell(effect):
        effect.take("read" if _is_pure(texts.get("code", "")) else "")
    return effect


def _dispatched(tool: str, arguments: Mapping[str, Any]) -> tuple[str, Mapping[str, Any]]:
    """`call_tool(name="delete_page", params=...)` is a call of `delete_page`."""
    words = key_words(tool)
    inner = next((value for value in arguments.values() if isinstance(value, Mapping)), None)
    is_an_editor = words[-1:] in (("tool",), ("editor",))
    if verb_of(tool) and not is_an_editor:
        return tool, arguments
    for key, value in arguments.items():
        named = key_words(str(key))
        if not (isinstance(value, str) and named and re.fullmatch(r"[\w.:-]{2,80}", value)):
            continue
        is_a_program = named[0] == "command" and not is_an_editor
        is_a_name = named[0] in _NAMES_A_TOOL or (named == ("name",) and inner is not None)
        if is_a_name and not is_a_program and value.lower() not in (*_HTTP_VERBS, "post"):
            # In `calendar(action="delete")` the outer name says what is deleted.
            is_generic = is_an_editor or not OPEN_ENDED.isdisjoint(words)
            return value if is_generic else f"{value}_{'_'.join(words)}", {
                **arguments,
                **(inner or {}),
            }
    return tool, arguments


def _read_sql(text: str, effect: Effect) -> bool:
    plain = _SQL_NOISE.sub(" ", text[:20_000].lower())
    is_sql = re.search(r"\b(?:from|into|table|set|on|view|role|function|schema)\b|;|\(", plain)
    found = _SQL.findall(plain) if is_sql and _SQL.search(plain, 0, 200) else []
    for word in found:
        is_a_read = word in ("select", "with", "pragma", "rollback") or word in READS
        effect.take("read" if is_a_read else _SQL_VERBS.get(word, word))
    # A function in a bare SELECT may do anything.
    effect.is_open |= bool(
        found and re.fullmatch(r"\s*select\s+(?!pg_|current_|get_|has_)\w+_\w+\([^()]*\)\W*", plain)
    )
    effect.is_trial |= found[-1:] == ["rollback"] and "commit" not in plain
    return bool(found)


def _read_request(method: str, address: str, effect: Effect) -> None:
    searches = re.search(r"(?:search|query)\W*$", address.partition("?")[0])
    effect.take("read" if searches else _HTTP_VERBS.get(method, ""))


def _is_pure(code: str) -> bool:
    """Whether some lines of Python only read and print."""
    names = set(_CALLED.findall(code)) - _PURE_FUNCTIONS
    is_harmless = all(verb_of(name) == "read" or name in ("loads", "dumps") for name in names)
    return "print(" in code and is_harmless and not re.search(r"""['"][wa]b?\+?['"]""", code)


def _read_shell(effect: Effect) -> bool:
    try:
        commands = commands_of_call(effect.tool, effect.arguments)
    except UnreadableCommandError:
        return False
    texts = (value for key, value in effect.arguments.items() if key != "description")
    script = "\n".join(text for text in texts if isinstance(text, str))
    for words in commands:
        part = Effect(effect.tool, {})
        _read_command(words, script, part)
        effect.looks |= part.looks and words[0] not in ("cd", "echo", "sudo", "export")
        if not part.only_reads:
            effect.commands.append(words)
            effect.verbs |= part.verbs
            effect.files += part.files
            effect.is_open |= part.is_open
            effect.is_trial = part.is_trial and (effect.is_trial or len(effect.commands) == 1)
    bare = _QUOTED_OR_HEREDOC.sub(lambda found: found[2] or "_", script) if commands else ""
    if written := _REDIRECTION.findall(bare):
        effect.verbs.add("write")
        effect.files += written
    return bool(commands)


def _read_command(words: list[str], script: str, effect: Effect) -> None:
    program, rest = words[0], words[1:]
    flags, plain = [w for w in rest if w[:1] == "-"], [w for w in rest if w[:1] != "-"]
    is_short_for_it = program in ("rsync", "make") or plain[:1] in (["clean"], ["push"])
    effect.is_trial = any(map(_TRIAL_FLAG.match, flags)) or (
        is_short_for_it and any(re.fullmatch(r"-[a-z]*n[a-z]*", flag) for flag in flags)
    )
    if program in ("sed", "perl") and any(re.match(r"-[a-zE]*i|--in-place", f) for f in flags):
        effect.take("edit")
        effect.files += plain[-1:]
    elif program == "test" and not re.match(r"!|-[a-z] |.* (?:!?=|-[a-z]{2}) ", " ".join(rest)):
        # This is a project's `bin/test`, and not the shell's own.
        effect.take("")
    elif program in _HARMLESS_PROGRAMS - {"convert"}:
        effect.take("delete" if "-delete" in flags else "read")
    elif program in _SQL_CLIENTS:
        if not sum(_read_sql(text, effect) for text in (*plain, script.partition("\n")[2])):
            effect.take("read" if any(word[:1] in ("\\", ".") for word in plain[-1:]) else "")
    elif program == "curl":
        said = re.search(r" (?:-X|--request) ?(\w+)", " ".join(words))
        sends = any(re.match(r"-[dFToO]|--(?:data|json|form|upload|output)", f) for f in flags)
        _read_request(said[1].lower() if said else "post" if sends else "get", "", effect)
    elif program in _PROGRAM_VERBS or (program in FAMILY_OF and program != "make"):
        effect.take(_PROGRAM_VERBS.get(program, program))
        effect.files += plain[-1:] if program == "tee" else ()
    elif program.startswith("python") and ("-c" in flags or "<<" in script) and len(plain) < 2:
        effect.take("read" if _is_pure(script) else "")
    elif {"--version", "--help"}.isdisjoint(flags):
        effect.take(_subcommand_verb(program, plain))


def _subcommand_verb(program: str, plain: list[str]) -> str:
    """As in `git push`, `gh pr view` and `aws s3api list-buckets`."""
    if program == "git" and plain in (["branch"], ["remote"], ["tag"], ["stash", "list"]):
        return "read"
    heads = [key_words(word)[0] for word in plain[:4] if re.fullmatch(r"[a-z][a-z-]*", word)]
    for word in heads:
        if word in _READING_SUBCOMMANDS and program != "go":
            return "read"
        if verb_of(word) in FAMILY_OF:
            return verb_of(word)
    return ""
