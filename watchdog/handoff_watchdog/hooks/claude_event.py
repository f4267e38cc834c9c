"""What Claude Code tells a hook."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from handoff_watchdog.core.errors import WatchdogUsageError

BEFORE_A_TOOL = "PreToolUse"
AFTER_A_TOOL = ("PostToolUse", "PostToolUseFailure")
AT_A_STOP = ("Stop", "SubagentStop")


@dataclass(frozen=True)
class ClaudeEvent:
    """One event. Any of its fields may be missing, depending on the program's version."""

    fields: dict[str, Any]

    def __post_init__(self) -> None:
        if not (isinstance(self.fields, dict) and self.name):
            raise WatchdogUsageError("The event is not a JSON object with a hook_event_name.")
        if self.name in (BEFORE_A_TOOL, *AFTER_A_TOOL) and not self.tool:
            raise WatchdogUsageError("The event has no tool_name.")

    def text(self, name: str) -> str:
        """A field that holds text, or "" if there is none."""
        value = self.fields.get(name)
        return value if isinstance(value, str) else ""

    @property
    def name(self) -> str:
        return self.text("hook_event_name")

    @property
    def tool(self) -> str:
        return self.text("tool_name")

    @property
    def call_id(self) -> str:
        return self.text("tool_use_id")

    @property
    def agent(self) -> str:
        """The id of a sub-agent, or "" for the main one."""
        return self.text("agent_id")

    @property
    def arguments(self) -> dict[str, Any]:
        given = self.fields.get("tool_input") or {}
        return given if isinstance(given, dict) else {"input": given}

    @property
    def is_of_a_built_in_tool(self) -> bool:
        """Claude Code's own tools have names like `WebFetch`, and all others `mcp__shop__pay`."""
        return self.tool.isalnum() and self.tool[0].isupper()

    @property
    def transcript(self) -> Path:
        """The main agent's transcript, even in the event of a sub-agent."""
        return Path(self.text("transcript_path")).expanduser()
