"""`claims`."""

import datetime
from pathlib import Path
from typing import Annotated

import typer

from handoff_watchdog.actions.store import STORE_FILE, ActionClaim, Store
from handoff_watchdog.cli.selection import AsJson, EdgeFilter, is_on_edge
from handoff_watchdog.cli.terminal import print_json, say
from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.core.text import counted
from handoff_watchdog.runs.database import StoreError
from handoff_watchdog.watchdog import usual_place

_STATES = {"started": "running or killed"}


def claims(
    folder: Annotated[
        Path | None, typer.Argument(help="The log's folder. Default: .watchdog", show_default=False)
    ] = None,
    release: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Let that action run again.")
    ] = None,
    unfinished: Annotated[
        bool, typer.Option("--unfinished", help="Only those that raised or never ended.")
    ] = False,
    edge: EdgeFilter = None,
    as_json: AsJson = False,
) -> None:
    """List the actions that `once` will not let run again, or release some."""
    if folder and not folder.is_dir():
        raise WatchdogUsageError(f"{folder} is not a folder. Name the one that holds {STORE_FILE}.")
    store = Store(folder or usual_place("LOG_DIR"))
    try:
        held = store.claims()
        if release:
            _release(store, held, release)
            return
    except StoreError as error:
        raise WatchdogUsageError(f"The claims cannot be opened: {error}.") from None
    held = [
        c
        for c in held
        if is_on_edge(c.edge, None, edge) and not (unfinished and c.state == "returned")
    ]
    for claim in held:
        print_json(_as_json(claim)) if as_json else _show(claim)
    if not (held or as_json):
        say("There are no such claims." if edge or unfinished else "There are no claims.")


def _release(store: Store, held: list[ActionClaim], ids: list[str]) -> None:
    if unknown := sorted(set(ids) - {claim.id for claim in held}):
        raise WatchdogUsageError(
            f"There is no claim {unknown[0]}, so none was released. `claims` lists them."
        )
    store.release(ids)
    say(f"Released {counted(len(set(ids)), 'claim')}.")


def _show(claim: ActionClaim) -> None:
    style = "" if claim.state == "returned" else "yellow"
    say(
        f"{claim.id}  {_local(claim.time):%Y-%m-%d %H:%M:%S}  {claim.edge} {claim.arguments}",
        "bold",
    )
    ending = f"{_STATES.get(claim.state, claim.state)} {claim.outcome}".strip()
    say(f"  {ending}; expires {_local(claim.expires):%Y-%m-%d %H:%M}", style)


def _as_json(claim: ActionClaim) -> dict[str, str]:
    shown = {name: getattr(claim, name) for name in ("id", "edge", "state", "arguments", "outcome")}
    return shown | {name: _local(getattr(claim, name)).isoformat() for name in ("time", "expires")}


def _local(seconds: float) -> datetime.datetime:
    return datetime.datetime.fromtimestamp(seconds).astimezone()
