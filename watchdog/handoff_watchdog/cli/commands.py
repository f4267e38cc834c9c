"""Every subcommand, joined into one Typer app."""

import os
import sys

import typer

from handoff_watchdog.cli import (
    audit_command,
    blaming,
    browsing,
    claims,
    demo,
    doctor,
    evaluating,
    hook_command,
    labelling,
    proxying,
    reporting,
    tuning,
)
from handoff_watchdog.cli.terminal import errors, plain
from handoff_watchdog.core.errors import WatchdogUsageError

app = typer.Typer(
    help="Read, review and tune the gates on an agent pipeline's handoffs.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    demo.demo,
    audit_command.audit,
    browsing.logs,
    browsing.show,
    reporting.stats,
    reporting.report,
    blaming.blame,
    labelling.label,
    tuning.learn,
    tuning.calibrate,
    tuning.replay,
    claims.claims,
    doctor.doctor,
    proxying.mcp_proxy,
    hook_command.hook,
):
    app.command()(command)
app.command("eval")(evaluating.evaluate)


def run_command() -> None:
    """Run the subcommand that the process's arguments name."""
    try:
        app()
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (WatchdogUsageError, OSError) as error:
        errors.print(plain(f"Error: {error}", "red"))
        raise SystemExit(2) from None
