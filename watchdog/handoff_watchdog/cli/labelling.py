"""`label`."""

import heapq
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from handoff_watchdog.cli.browsing import print_record
from handoff_watchdog.cli.piped import STANDARD_INPUT, is_piped
from handoff_watchdog.cli.selection import EdgeFilter, is_on_edge, open_log, places
from handoff_watchdog.cli.terminal import console, say
from handoff_watchdog.config.settings import tuned_name
from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.core.text import counted
from handoff_watchdog.log.labels import LABELS_FILE, save_label
from handoff_watchdog.log.reader import LogReader
from handoff_watchdog.log.record import Record
from handoff_watchdog.watchdog import usual_place

_MOST_TO_REVIEW = 200
_ANSWERS = {
    "approved": "A reviewer approved it. It is good only if the finding was wrong, and not if "
    "this was an exception.",
    "refused": "A reviewer refused it, so it is likely bad.",
}


def label(
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="[ID... good|bad]", help="With no id, review by keyboard."),
    ] = None,
    log: Annotated[
        list[Path] | None, typer.Option(help="A log file or folder; repeatable.")
    ] = None,
    edge: EdgeFilter = None,
) -> None:
    """Mark records good or bad, for `learn`, `calibrate` and `eval`."""
    if not words and log and STANDARD_INPUT in log:
        raise WatchdogUsageError("A review by keyboard needs standard input. Name the log's file.")
    folder = _folder_for_labels(log[0]) if log else places(None)[0]
    with open_log([*places(log), *folder.glob(LABELS_FILE)]) as reader:
        if not words:
            _review(reader, folder, edge)
            return
        judgements = {"good", "bad"} & set(words)
        ids = [word for word in words if word not in judgements]
        if not ids or len(judgements) != 1:
            raise WatchdogUsageError("Give ids and then good or bad, as in: label 3fa9c2 good")
        (judgement,) = judgements
        for record in [reader.find(record_id) for record_id in ids]:
            save_label(folder, record, ok=judgement == "good")
            note = "" if record.kept else " It kept no payload, so only `calibrate` can use it."
            say(f"Labelled {record.id} {judgement}.{note}")
            if record.review == "approved" and judgement == "good":
                say(f"{_ANSWERS['approved']} `learn` will let others like it through.", "yellow")


def _folder_for_labels(log: Path) -> Path:
    if is_piped(log):
        return usual_place("LOG_DIR")
    return log if log.is_dir() else log.parent


def most_informative(records: Iterable[Record]) -> list[Record]:
    """One of each kind of rejection, then those reviewed, then those closest to their floor."""
    seen: set[tuple[str, ...]] = set()

    def rank(record: Record) -> tuple[bool, bool, float]:
        edge = tuned_name(record.edge, record.kind)
        kind = (edge, *(f"{f.code}{f.path.split('[')[0]}" for f in record.findings[:1]))
        is_the_first = bool(record.findings) and kind not in seen
        seen.add(kind)
        distance = abs(record.confidence - record.floor) if record.grader else 0.3
        return not is_the_first, record.review not in _ANSWERS, distance

    return heapq.nsmallest(_MOST_TO_REVIEW, records, key=rank)


def _review(reader: LogReader, folder: Path, edge: str | None) -> None:
    queue = most_informative(
        record
        for record in reader.decisions()
        if record.kept
        and record.id not in reader.labels
        and is_on_edge(record.edge, record.kind, edge)
    )
    labelled = position = 0
    while position < len(queue):
        console.rule(f"{position + 1} of {len(queue)}")
        print_record(queue[position])
        say()
        if answer := _ANSWERS.get(queue[position].review or ""):
            say(answer, "yellow")
        say("Is this payload (g)ood or (b)ad?  (s)kip  (p)revious  (q)uit", "bold")
        key = _read_key()
        if key == "q":
            break
        if key in "gb":
            save_label(folder, queue[position], ok=key == "g")
            labelled += 1
        position = max(0, position - 1) if key == "p" else position + 1
    if not queue:
        say("There is no unlabelled record with a payload to review.")
    say(f"Saved {counted(labelled, 'label')}. `handoff-watchdog learn` puts them to use.")


def _read_key() -> str:
    while True:
        key = typer.getchar() if sys.stdin.isatty() else sys.stdin.readline()[:1] or "q"
        if key.lower() in ("g", "b", "s", "p", "q"):
            return key.lower()
