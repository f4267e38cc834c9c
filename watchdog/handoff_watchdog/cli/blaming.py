"""`blame`."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Annotated

import typer
from rich.padding import Padding
from rich.text import Text

from handoff_watchdog.audit.auditing import AuditedRun
from handoff_watchdog.blame.attribution import METHODS, blame_records, concluded
from handoff_watchdog.blame.logs import has_failed, records_by_run
from handoff_watchdog.blame.result import Blame
from handoff_watchdog.blame.timeline import timeline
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
from handoff_watchdog.trace.exports.recorded_run import Damage
from handoff_watchdog.trace.exports.run_files import read_runs
from handoff_watchdog.watchdog import Watchdog, usual_place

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
            help="A recorded run's file, or logs and perhaps a record's id. - is standard input. "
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
    recorded = [path for path in paths if not is_log(path)]
    if recorded and (len(paths) > 1 or ids):
        raise WatchdogUsageError(f"{recorded[0]} is not a log of handoffs. Name it alone.")
    if recorded:
        traced = _of_a_file(recorded[0], run or "", task)
    else:
        with open_log(places(paths)) as reader:
            traced = _of_the_log(reader, run, ids[0] if ids else None, task)
    model = _chat_model() if method != "traceback" else None
    try:
        result = concluded(traced, method, model, dict(map(_alias, alias or [])))
    except (GraderError, TimeoutError) as error:
        raise WatchdogUsageError(f"The chat model did not answer: {error}") from None
    if as_json:
        print_json(result.as_json())
    else:
        _print_blame(result, whole)


def _is_a_place(word: str) -> bool:
    return Path(word) == STANDARD_INPUT or Path(word).exists()


def _alias(pair: str) -> tuple[str, str]:
    name, _, alias = map(str.strip, pair.rpartition("="))
    if not name or not alias:
        raise WatchdogUsageError(f"{pair!r} is not an alias. Write it like --alias w1=writer.")
    return name, alias


def _chat_model() -> ChatModel | None:
    path = usual_place("CONFIG")
    grader = build_grader(read_toml(path, SettingsFile).grader) if path.exists() else None
    return grader if isinstance(grader, ChatModel) else None


def _of_a_file(path: Path, wanted: str, task: str) -> Blame:
    runs = {}
    for found in read_runs([path]):
        if isinstance(found, Damage):
            raise WatchdogUsageError(str(found))
        if found.id.startswith(wanted):
            runs[found.id] = found
    # Checks and written rules judge the run. A grader would only make it slow.
    gate, run = Watchdog(None, log_dir=None)._find_gate(), runs[_one_of(runs, wanted)]
    try:
        return AuditedRun(gate, run).blame(task)
    except WatchdogUsageError as error:
        raise WatchdogUsageError(f"{run.place}: {error}") from None


def _of_the_log(reader: LogReader, run: str | None, some_id: str | None, task: str) -> Blame:
    wanted, failure = run or some_id or "", None
    records = (r for r in reader.decisions() if wanted or has_failed(r))
    ids = [r.run.id for r in records if r.run and r.run.id.startswith(wanted)]
    if some_id and some_id not in ids:
        record = reader.find(some_id)
        if record.run is None:
            return blame_records([record], task, record.id)
        ids, failure = [record.run.id], record.id if has_failed(record) else None
    if not (ids or wanted):
        raise WatchdogUsageError(
            "The log holds no failed run. Handoffs form a run inside `with dog.run(task=...)`. "
            "To blame a recorded run, name its file."
        )
    id = _one_of(set(ids), wanted) if wanted else ids[-1]
    return blame_records(records_by_run(reader.records(), [id])[id], task, failure)


def _one_of(ids: Collection[str], wanted: str) -> str:
    if not ids:
        raise WatchdogUsageError(f"No run has the id {wanted!r}.")
    if len(ids) > 1 and wanted not in ids:
        raise WatchdogUsageError(f"That fits {len(ids)} runs. Name one, as in --run {min(ids)!r}.")
    return wanted if wanted in ids else min(ids)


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
