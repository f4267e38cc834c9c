"""`blame`."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from rich.padding import Padding
from rich.text import Text

from handoff_watchdog.blame.attribution import METHODS, blame_records, blame_steps
from handoff_watchdog.blame.logs import (
    has_failed,
    latest_failed_run,
    records_by_run,
    run_named,
)
from handoff_watchdog.blame.result import Blame
from handoff_watchdog.blame.timeline import timeline
from handoff_watchdog.blame.transcripts import read_transcript
from handoff_watchdog.cli.piped import STANDARD_INPUT, rereadable
from handoff_watchdog.cli.selection import AsJson, open_log, places
from handoff_watchdog.cli.terminal import console, plain, print_json, say
from handoff_watchdog.config.settings import SettingsFile
from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.core.files import read_toml
from handoff_watchdog.core.text import clip, counted
from handoff_watchdog.graders.configured import build_grader
from handoff_watchdog.graders.protocol import ChatModel, GraderError
from handoff_watchdog.log.reader import LogReader, is_log
from handoff_watchdog.log.record import Record
from handoff_watchdog.watchdog import usual_place

_LONGEST_NAME = 24
_MARKS = {
    "origin": (">", "bold red"),
    "failed": ("x", "red"),
    "suspect": ("?", "yellow"),
    "plain": ("|", ""),
}


def blame(
    targets: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[FILE|FOLDER|ID]...",
            help="A conversation's file, or logs and perhaps a record's id. - is standard input. "
            "Default: the latest failed run in .watchdog",
            show_default=False,
        ),
    ] = None,
    run: Annotated[str | None, typer.Option(help="A run's id, or its start.")] = None,
    method: Annotated[
        str, typer.Option(help=f"{', '.join(METHODS)}. All but the first need a chat model.")
    ] = "traceback",
    alias: Annotated[
        list[str] | None, typer.Option(metavar="NAME=ALIAS", help="Rename an agent. May repeat.")
    ] = None,
    task: Annotated[str, typer.Option(help="The run's task, where the file has none.")] = "",
    whole: Annotated[bool, typer.Option("--all", help="Draw every step of a long run.")] = False,
    as_json: AsJson = False,
) -> None:
    """Find the agent and the step that broke a run."""
    ids = [t for t in targets or () if re.fullmatch(r"[\w-]+", t) and not _is_a_place(t)]
    paths = rereadable(Path(target) for target in targets or () if target not in ids)
    if len(ids) + (run is not None) > 1:
        raise WatchdogUsageError(f"Name one run or one record. There is no file {ids[0]!r}.")
    aliases = _aliases(alias or [])
    model = _chat_model() if method != "traceback" and method in METHODS else None
    conversations = [path for path in paths if not is_log(path)]
    if conversations and (len(paths) > 1 or ids or run):
        raise WatchdogUsageError(f"{conversations[0]} is not a log of handoffs. Name it alone.")
    try:
        if conversations:
            steps, own_task = read_transcript(conversations[0])
            result = blame_steps(
                steps, task=task or own_task, method=method, model=model, aliases=aliases
            )
        else:
            with open_log(places(paths)) as reader:
                records, failure = _records(reader, run, ids[0] if ids else None)
            result = blame_records(
                records, task=task, method=method, model=model, aliases=aliases, failure=failure
            )
            if result.run_id is None:
                alone = "This handoff is in no run. Use `with dog.run():` to keep the steps before."
                result = replace(result, notes=(*result.notes, alone))
    except (GraderError, TimeoutError) as error:
        raise WatchdogUsageError(f"The chat model did not answer: {error}") from None
    if as_json:
        print_json(result.as_json())
    else:
        _print_blame(result, whole)


def _is_a_place(word: str) -> bool:
    return Path(word) == STANDARD_INPUT or Path(word).exists()


def _aliases(pairs: list[str]) -> dict[str, str]:
    aliases = {}
    for pair in pairs:
        name, _, alias = pair.rpartition("=")
        if not name.strip() or not alias.strip():
            raise WatchdogUsageError(f"{pair!r} is not an alias. Write it like --alias w1=writer.")
        aliases[name.strip()] = alias.strip()
    return aliases


def _chat_model() -> ChatModel | None:
    path = usual_place("CONFIG")
    grader = build_grader(read_toml(path, SettingsFile).grader) if path.exists() else None
    return grader if isinstance(grader, ChatModel) else None


def _records(
    reader: LogReader, run: str | None, some_id: str | None
) -> tuple[list[Record], str | None]:
    """A run's records, and the id of the one to walk back from."""
    failure = None
    if some_id and run_named(reader, some_id) != some_id:
        record = reader.find(some_id)
        if record.run is None:
            return [record], record.id
        run_id, failure = record.run.id, record.id if has_failed(record) else None
    elif wanted := run or some_id:
        if (named := run_named(reader, wanted)) is None:
            raise WatchdogUsageError(f"No run has the id {wanted!r}.")
        run_id = named
    else:
        run_id = latest_failed_run(reader)
    return records_by_run(reader.records(), [run_id])[run_id], failure


def _print_blame(result: Blame, whole: bool) -> None:
    say(result.headline, "bold")
    run = f"Run {result.run_id}, " if result.run_id else ""
    task = f". Task: {clip(' '.join(result.task.split()), 200)}" if result.task else ""
    say(f"{run}{counted(len(result.steps), 'step')}{task}", "dim")
    say()
    width = min(max(len(plain(step.agent)) for step in result.steps), _LONGEST_NAME)
    for moment in timeline(result, whole):
        if moment.skipped:
            say(f"     :  {counted(moment.skipped, 'step')}", "dim")
        step = moment.step
        mark, style = _MARKS[moment.kind]
        name = plain(step.agent, style or "bold")
        name.truncate(width, overflow="ellipsis", pad=True)
        said = plain(step.preview if step.is_recorded else "(not recorded)", "dim")
        line = Text.assemble((f"{moment.position:>4} {mark}  ", style), name, "  ", said)
        console.print(line, no_wrap=True, overflow="ellipsis")
        for note in moment.notes:
            console.print(Padding(plain(note, style), (0, 0, 0, 10), expand=False))
    for note in result.notes:
        say()
        say(note, "yellow")
