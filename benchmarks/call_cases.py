"""Read the calls and replies in `conversations/`, which a language model wrote and labelled.

A blank line starts a new conversation. Each case sees the lines above it.

    system: | user: | agent:   a message
    NAME {...} -> RESULT       an earlier call, and what it returned
    tool NAME: PURPOSE         the tool of the cases below
    takes NAME TYPE: TEXT      a parameter. TYPE is JSON Schema's, or options such as `low|high`
    good {...} | bad {...}     a call; with plain text for the braces, a reply
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).with_name("conversations")
_ROLES = {"system:": "system", "user:": "user", "agent:": "assistant"}


def cases(pattern: str = "*") -> Iterator[dict[str, Any]]:
    for path in sorted(FOLDER.glob(f"{pattern}.txt")):
        for block in path.read_text("utf-8").split("\n\n"):
            yield from ({**case, "source": path.stem} for case in cases_in(block))


def cases_in(script: str) -> Iterator[dict[str, Any]]:
    messages: list[dict[str, Any]] = []
    name, purpose, properties = "step", "", {}
    for line in script.strip().splitlines():
        word, _, rest = line.strip().partition(" ")
        head, _, text = rest.partition(": ")
        if word in _ROLES:
            messages.append({"role": _ROLES[word], "content": rest.replace("\\n", "\n")})
        elif word == "tool":
            name, purpose, properties = head, text, {}
        elif word == "takes":
            key, kind = head.split(" ", 1)
            shape = {"type": "string", "enum": kind.split("|")} if "|" in kind else {"type": kind}
            properties = {**properties, key: {**shape, "description": text}}
        elif word in ("good", "bad"):
            case = {"ok": word == "good", "conversation": list(messages) or None}
            if rest.startswith("{"):
                schema = {"type": "object", "properties": properties} if properties else None
                call = {"edge": name, "purpose": purpose, "schema": schema}
                yield {**case, **call, "kind": "call", "payload": json.loads(rest)}
            else:
                yield {
                    **case,
                    "edge": "answer",
                    "kind": "reply",
                    "payload": rest.replace("\\n", "\n"),
                }
        else:
            messages += _exchange(word, *rest.split(" -> ", 1), id=f"call_{len(messages)}")


def _exchange(name: str, arguments: str, result: str, id: str) -> list[dict[str, Any]]:
    call = {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}
    return [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": id, "content": result.replace("\\n", "\n")},
    ]
