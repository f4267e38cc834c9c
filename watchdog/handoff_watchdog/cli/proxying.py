"""The `mcp-proxy` command."""

import asyncio
import os
import shutil
import threading
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from handoff_watchdog.cli.terminal import errors, plain
from handoff_watchdog.config.profile import PROFILES_FOLDER
from handoff_watchdog.config.settings import PREFIX
from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.integrations.adapter import Adapter
from handoff_watchdog.integrations.mcp_stdio import serve
from handoff_watchdog.watchdog import Place, Watchdog


def mcp_proxy(
    command: Annotated[list[str], typer.Argument(help="The server's command, after --.")],
    config: Annotated[
        Path | None, typer.Option(help="The settings file. Default: watchdog.toml")
    ] = None,
    log_dir: Annotated[
        Path | None, typer.Option(help="The log's folder. Default: .watchdog")
    ] = None,
    action: Annotated[
        list[str] | None, typer.Option(help="A tool whose arguments are judged before it runs.")
    ] = None,
) -> None:
    """Run an MCP server behind the gate, over stdio."""
    if not (program := shutil.which(command[0])):
        raise WatchdogUsageError(f"The server's command {command[0]!r} was not found.")
    dog = Watchdog(
        config=config.expanduser() if config else "auto",
        log_dir=log_dir.expanduser() if log_dir else "auto",
        profiles=_profiles_beside(config),
    )
    adapter = Adapter({"watchdog": dog}, "feedback", action or False, can_halt=False)
    threading.Thread(target=_warm_up, args=(dog,), daemon=True).start()
    if trouble := asyncio.run(serve(adapter, [program, *command[1:]])):
        errors.print(plain(f"Error: The MCP server {command[0]!r} {trouble}.", "red"))
        raise typer.Exit(1)


def _profiles_beside(config: Path | None) -> Place:
    """Look for profiles beside the settings, since the client chooses the working folder."""
    folder = config and config.expanduser().with_name(PROFILES_FOLDER)
    is_named = os.environ.get(f"{PREFIX}PROFILES")
    return folder if folder and folder.is_dir() and not is_named else "auto"


def _warm_up(dog: Watchdog) -> None:
    # If the grader does not work, each verdict will say so.
    with suppress(Exception):
        dog.warm_up()
