"""The `handoff-watchdog` command."""

from importlib import import_module
from typing import Any


def main() -> None:
    """The entry point. Importing it is cheap, since Typer and the commands are loaded only here."""
    from handoff_watchdog.cli.commands import run_command

    run_command()


def __getattr__(name: str) -> Any:
    if name != "app":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module(f"{__name__}.commands").app
