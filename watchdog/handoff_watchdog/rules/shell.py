"""The simple commands that a shell argument would run, read with tree-sitter's Bash grammar.

This reads what was typed. It does not open scripts, and it is no sandbox.
"""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import spelled_key
from handoff_watchdog.rules.launchers import SHELLS, launched_by
from handoff_watchdog.rules.shell_words import UnreadableCommandError, source_of, words_of

if TYPE_CHECKING:
    from tree_sitter import Language, Node

_MOST_CHARACTERS = 200_000
_DEEPEST = 16

_A_SHELL_ARGUMENT = regex(
    rf"\b({'|'.join(SHELLS)}|commands?|cmds?|cmdline|script|argv)( line| text)?[ \d]*$"
)
_TOOL_WORDS = SHELLS | {"shell", "terminal", "command", "cmd", "exec"}
_COMMANDS = ("command", "declaration_command", "unset_command")
_CHAINS = ("list", "pipeline", "negated_command")


def commands_of_call(tool: str, args: Mapping[str, Any]) -> list[list[str]]:
    """The commands in a call's shell arguments, which are known by names such as `command`.

    A shell tool with no such name has all its text read. Any other tool has no commands. A launcher
    such as `sudo` is listed, and then what it runs. Raises `UnreadableCommandError`.
    """
    # `command_line` holds a command, but `command_id` and `script_path` do not.
    names = [name for name in args if _A_SHELL_ARGUMENT.search(spelled_key(str(name)))]
    is_a_shell = _TOOL_WORDS.intersection(spelled_key(tool).split()) or tool in ("run", "execute")
    if is_a_shell and not names:
        names = list(args)
    reader = _ShellReader()
    for name in names:
        value, more = args[name], args.get("args", args.get("arguments"))
        if isinstance(value, str):
            is_program = isinstance(more, list) and more and len(value.split()) == 1
            reader.run([value, *map(str, more or ())] if is_program else value)
        elif isinstance(value, list) and value:
            words = list(map(str, value))
            is_argv = not name.lower().endswith("s") or name == "args"
            for item in [words] if is_argv and len(words[0].split()) == 1 else words:
                reader.run(item)
    return reader.commands


class _ShellReader:
    def __init__(self) -> None:
        self.commands: list[list[str]] = []
        self._variables: dict[str, str | None] = {}
        self._room = _MOST_CHARACTERS * 4

    def run(self, what: str | list[str], depth: int = 0, standard_input: str | None = None) -> None:
        """Take in a script, or one command as its words."""
        size = len(what) if isinstance(what, str) else sum(map(len, what))
        self._room -= size
        if depth > _DEEPEST or size > _MOST_CHARACTERS or self._room < 0:
            raise UnreadableCommandError("it is too long or too deeply nested")
        if isinstance(what, str):
            self._read_script(what, depth)
        elif what:
            program = what[0].rstrip("/").rpartition("/")[2]
            if re.search(r"[$`*?]|\[.|\{\}|\)$", program):
                raise UnreadableCommandError("a program's name is only known when it runs")
            self.commands.append([program, *what[1:]])
            for launched in launched_by(self.commands[-1], standard_input):
                self.run(launched, depth + 1, standard_input)

    def _read_script(self, script: str, depth: int) -> None:
        from tree_sitter import Parser

        source = script.replace("\r\n", "\n").encode(errors="replace") + b"\n"
        # The grammar takes a line that starts with a backslash for more words of the line before.
        source = re.sub(rb"(?<!\\)\n(?=\\[^\n])", b"\n ", source)
        root = Parser(_bash()).parse(source).root_node
        if root.has_error:
            raise UnreadableCommandError("it does not parse as a shell command")
        # The grammar hangs a command's redirections on the whole chain that the command ends.
        pending: list[tuple[Node, list[Node]]] = [(root, [])]
        while pending:
            node, redirects = pending.pop()
            children, heir = node.named_children, None
            if node.type in _COMMANDS:
                self._read_command(node, redirects, source, depth)
            elif node.type == "redirected_statement":
                redirects = [*node.children_by_field_name("redirect"), *redirects]
                heir = node.child_by_field_name("body")
            elif node.type in _CHAINS:
                heir = children[-1]
            elif node.type in ("variable_assignment", "for_statement"):
                self._assign(node)
            elif node.type == "command_substitution" and source_of(node).startswith("`"):
                children = []
            for script in _backquoted(node):
                self.run(script, depth + 1)
            pending += [(child, redirects if child == heir else []) for child in children[::-1]]

    def _read_command(
        self, node: "Node", redirects: list["Node"], source: bytes, depth: int
    ) -> None:
        parts: list[Node] = []
        standard_input = None
        for child in (*node.children, *redirects):
            if child.type == "file_redirect":
                # Words after a redirection's target are still the command's arguments.
                closes = any(token.type.endswith("&-") for token in child.children)
                parts += child.children_by_field_name("destination")[0 if closes else 1 :]
            elif child.type == "heredoc_redirect":
                parts += child.children_by_field_name("argument")
                standard_input = "".join(source_of(c) for c in child.children if "body" in c.type)
            elif child.type == "herestring_redirect":
                standard_input = " ".join(words_of(child.named_children, self._variables))
            elif child.type == "subshell":
                continue
            elif child.type != "variable_assignment" or node.type != "command":
                parts.append(child)
        touching: list[list[Node]] = []
        for part in parts:
            gap = source[touching[-1][-1].end_byte : part.start_byte] if touching else b" "
            if gap.replace(b"\\\n", b""):
                touching.append([])
            touching[-1].append(part)
        words = [word for group in touching for word in words_of(group, self._variables)]
        for child in node.children:
            if child.type == "variable_assignment":
                self._assign(child)
        # The grammar takes `time` and `!` for programs, and so a group after them for arguments.
        while words[:1] in (["{"], ["!"]) or words[:2] == ["time", "{"]:
            del words[0]
        self.run(words, depth + 1, standard_input)

    def _assign(self, node: "Node") -> None:
        """A variable is known only while the script gives it one value."""
        name = node.child_by_field_name("name") or node.child_by_field_name("variable")
        values = node.children_by_field_name("value")
        value = None
        if node.type == "variable_assignment" and node.children[1].type == "=":
            value = " ".join(words_of(values, self._variables))
        if name and self._variables.setdefault(source_of(name), value) != value:
            self._variables[source_of(name)] = None


def _backquoted(node: "Node") -> Iterator[str]:
    """Scripts between backquotes. The grammar misses nested ones, and those in a here-document."""
    text = ""
    if node.type == "command_substitution" and source_of(node).startswith("`"):
        text = source_of(node)
    elif node.type == "heredoc_redirect":
        parts = {child.type: source_of(child) for child in node.children}
        is_literal = re.search(r"['\"\\]", parts["heredoc_start"])
        text = "" if is_literal else parts.get("heredoc_body", "")
    for script in re.findall(r"\\.|`((?:\\.|[^`\\])*)`", text, re.DOTALL):
        if script:
            yield re.sub(r"\\([`\\$])", r"\1", script)


@cache
def _bash() -> "Language":
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())
