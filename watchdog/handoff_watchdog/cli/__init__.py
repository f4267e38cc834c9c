"""The `handoff-watchdog` command."""

import gc
import os
import sys


def main() -> None:
    """The entry point. Importing it is cheap, since Typer and the commands are loaded only here."""
    if sys.argv[1:] == ["hook", "claude-code"]:
        return _answer_an_event()
    from handoff_watchdog.cli.commands import run_command

    try:
        run_command()
    except SystemExit as stop:
        # To a coding agent, 2 means a refusal. A mistyped hook must not refuse every stop.
        raise SystemExit(1 if stop.code == 2 and sys.argv[1:2] == ["hook"] else stop.code) from None


def _answer_an_event() -> None:
    """Answer a hook quickly. The process is too short to need garbage collection."""
    gc.disable()
    # Pydantic would otherwise search every installed package for a plugin.
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "1"
    from handoff_watchdog.hooks.claude_command import answer_standard_input

    answer_standard_input()
    gc.freeze()
