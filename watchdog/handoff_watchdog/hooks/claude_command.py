"""`handoff-watchdog hook claude-code`: one event in, and at most one line of JSON out."""

import json
import os
import shlex
import shutil
import sys
import sysconfig
import warnings
from typing import Any

from handoff_watchdog.core.errors import WatchdogWarning
from handoff_watchdog.hooks.claude_answers import answer, notice
from handoff_watchdog.hooks.claude_event import AFTER_A_TOOL, AT_A_STOP, BEFORE_A_TOOL, ClaudeEvent


def answer_standard_input() -> None:
    """It never exits with 2, which Claude Code would take for a refusal."""
    if sys.stdin.isatty():
        sys.exit("This reads an event from Claude Code. To set that up, add --print-settings.")
    try:
        text = sys.stdin.buffer.read().decode("utf-8-sig", errors="replace")
        event = ClaudeEvent(json.loads(text))
    except (ValueError, RecursionError) as error:
        sys.exit(f"handoff-watchdog: Standard input holds no event of Claude Code. {error}")
    with warnings.catch_warnings(record=True) as caught:
        answered = answer(event, os.environ.get("CLAUDE_PROJECT_DIR", ""), {})
    if warned := [str(item.message) for item in caught if item.category is WatchdogWarning]:
        answered = notice(" ".join(warned)) | answered
    if answered:
        print(json.dumps(answered))
    if "systemMessage" in answered:
        print(answered["systemMessage"], file=sys.stderr)


def settings_to_paste() -> dict[str, Any]:
    """The program has its full path, since Claude Code may start outside its environment."""
    folders = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    program = shutil.which("handoff-watchdog", path=folders) or "handoff-watchdog"
    hook = {"type": "command", "command": f"{shlex.quote(program)} hook claude-code", "timeout": 60}
    options: dict[str, dict[str, Any]] = {
        # Without this, a hook that is missing or runs out of time lets the call run.
        BEFORE_A_TOOL: {"onFailure": "block"},
        **{name: {"async": True} for name in AFTER_A_TOOL},
        **{name: {} for name in AT_A_STOP},
    }
    return {"hooks": {name: [{"hooks": [hook | more]}] for name, more in options.items()}}
