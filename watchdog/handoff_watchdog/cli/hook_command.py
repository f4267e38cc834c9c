"""The `hook` command. An event itself is answered by `cli.main`, before Typer is imported."""

import json
from enum import StrEnum
from typing import Annotated

import typer


class CodingAgent(StrEnum):
    """The programs whose hooks are understood."""

    CLAUDE_CODE = "claude-code"


def hook(
    agent: Annotated[CodingAgent, typer.Argument(help="The program that calls the hook.")],
    print_settings: Annotated[
        bool, typer.Option("--print-settings", help="Print the settings that turn the hook on.")
    ] = False,
) -> None:
    """Guard a coding agent: judge one of its events, which comes on standard input."""
    from handoff_watchdog.hooks.claude_command import answer_standard_input, settings_to_paste

    if print_settings:
        print(json.dumps(settings_to_paste(), indent=2))
    else:
        answer_standard_input()
