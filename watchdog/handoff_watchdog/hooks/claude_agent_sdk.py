"""Guard an agent of claude-agent-sdk, as `handoff-watchdog hook claude-code` guards Claude Code."""

from typing import Any, Unpack

from handoff_watchdog.config.settings import edge_settings
from handoff_watchdog.gate.edge import CommonSettings
from handoff_watchdog.hooks.claude_answers import answer
from handoff_watchdog.hooks.claude_event import AFTER_A_TOOL, AT_A_STOP, BEFORE_A_TOOL, ClaudeEvent
from handoff_watchdog.integrations.options import needing

with needing("claude-agent-sdk"):
    from anyio import to_thread
    from claude_agent_sdk import HookMatcher

__all__ = ["watchdog_hooks"]


def watchdog_hooks(**defaults: Unpack[CommonSettings]) -> dict[Any, list[HookMatcher]]:
    """The value for `ClaudeAgentOptions(hooks=...)`. Options such as `rules=` hold for every tool.

    watchdog.toml is looked for from the folder in which a session began.
    """
    edge_settings(defaults, "watchdog_hooks()")
    first_folders: dict[str, str] = {}

    async def hook(fields: Any, call_id: str | None, context: Any) -> Any:
        event = ClaudeEvent(fields)
        folder = first_folders.setdefault(event.text("session_id"), event.text("cwd"))
        return await to_thread.run_sync(answer, event, folder, defaults)

    others = {name: [HookMatcher(hooks=[hook])] for name in (*AFTER_A_TOOL, *AT_A_STOP)}
    return {BEFORE_A_TOOL: [HookMatcher(hooks=[hook], on_failure="block")], **others}
