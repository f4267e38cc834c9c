"""Read the runs in files and folders. A file's format is recognised from what it holds."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.payload.limits import LimitError
from handoff_watchdog.trace.exports import (
    agent_steps,
    atif,
    claude_transcripts,
    codex_rollouts,
    langfuse,
    langsmith,
    otlp,
    plain_runs,
)
from handoff_watchdog.trace.exports.json_entries import entries_of
from handoff_watchdog.trace.exports.recorded_run import Damage, RecordedRun
from handoff_watchdog.trace.exports.span import Span
from handoff_watchdog.trace.exports.span_spool import SpanSpool
from handoff_watchdog.trace.exports.stitching import runs_of

Found = Iterator[RecordedRun | Damage]

UNKNOWN_FORMAT = (
    "This is in no format that can be read. The formats are JSON or JSON Lines of runs such as "
    '{"messages": [...]}, lists of messages or steps, Claude Code transcripts, Codex rollouts, '
    "ATIF, OTLP JSON with GenAI or OpenInference attributes, and exports of Langfuse and LangSmith."
)
_NOT_A_STEP = 'This is no step. Write it like {"agent": "planner", "content": "..."}.'
_ENDINGS = (".json", ".jsonl", ".ndjson")
# The pages of an API hold their list under one of these.
_PAGES = ("data", "runs", "traces")
_MOST_UNKNOWN_FIRST = 1000
_SPANS = (
    (otlp.is_a_batch, otlp.spans_in),
    (langsmith.is_an_export, langsmith.spans_in),
    (langfuse.is_an_export, langfuse.spans_in),
)
# In these formats a whole file is one session.
_SESSIONS: tuple[tuple[Callable[[Any], bool], Callable[[Any], Iterable[RecordedRun]]], ...] = (
    (claude_transcripts.is_a_line, claude_transcripts.runs_in),
    (codex_rollouts.is_a_line, codex_rollouts.runs_in),
)


def read_runs(paths: Iterable[Path]) -> Found:
    """Each run, and in its place whatever cannot be read. Runs made of spans come last."""
    with closing(SpanSpool()) as spool:
        for path in paths:
            for file in _files_in(path):
                yield from _read_file(file, spool, is_named=file == path)
        for place, spans in spool.traces():
            # A service's own traces, with no model or tool in them, lie among an agent's.
            is_stray = all(span.kind == "other" for span in spans)
            for run in _guarded(partial(runs_of, spans), place):
                yield replace(run, is_stray=is_stray) if isinstance(run, Damage) else run


def _files_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    named = (f for f in path.rglob("*") if f.name.lower().removesuffix(".gz").endswith(_ENDINGS))
    shown = (f for f in named if not any(p[0] == "." for p in f.relative_to(path).parts))
    return sorted(filter(Path.is_file, shown))


def _read_file(file: Path, spool: SpanSpool, is_named: bool) -> Found:
    """The first entry of a known kind says whether entries stand alone or make up a session."""
    held: list[tuple[str, Any]] = []
    is_whole, stand_alone, read_session = True, False, None
    for found in entries_of(file):
        if isinstance(found, Damage):
            is_whole = False
            yield found
            continue
        for place, entry in _listed(*found):
            if not read_session and _stands_alone(entry):
                stand_alone = True
                keep = partial(spool.add, file=file, place=place)
                yield from _guarded(partial(_runs_in, entry, keep), place)
            else:
                read_session = None if stand_alone else read_session or _session_reader(entry)
                held.append((place, entry))
        if stand_alone:
            yield from (Damage(place, UNKNOWN_FORMAT) for place, _ in held)
            held.clear()
        elif not read_session and len(held) > _MOST_UNKNOWN_FIRST:
            break
    if held and agent_steps.is_a_step(held[0][1]):
        yield from (Damage(at, _NOT_A_STEP) for at, e in held if not plain_runs.is_a_message(e))
    if read_session:
        for run in _guarded(partial(read_session, [entry for _, entry in held]), str(file)):
            yield run if isinstance(run, Damage) or is_whole else replace(run, is_whole=False)
    elif not stand_alone and (held or is_whole):
        problem = UNKNOWN_FORMAT if held else "There is nothing to check, since it is empty."
        yield Damage(str(file), problem, is_stray=not is_named)


def _listed(place: str, entry: Any) -> Iterator[tuple[str, Any]]:
    """The entries in a list of them, or in a page of an API."""
    if isinstance(entry, dict) and "messages" not in entry:
        entry = next((entry[key] for key in _PAGES if isinstance(entry.get(key), list)), entry)
    if isinstance(entry, list) and not _is_a_list_of_messages(entry):
        yield from ((f"{place}, item {number}", item) for number, item in enumerate(entry, 1))
    else:
        yield place, entry


def _is_a_list_of_messages(entries: list[Any]) -> bool:
    is_a_session = any(is_of_it(entry) for entry in entries[:9] for is_of_it, _ in _SESSIONS)
    return plain_runs.is_a_run(entries) and not is_a_session


def _session_reader(entry: Any) -> Callable[[Any], Iterable[RecordedRun]] | None:
    for is_of_it, read in _SESSIONS:
        if is_of_it(entry):
            return read
    # Claude Code's first lines may have a type and a content too.
    is_a_message = plain_runs.is_a_message(entry) and "sessionId" not in entry
    return (lambda messages: [RecordedRun(messages)]) if is_a_message else None


def _stands_alone(entry: Any) -> bool:
    is_a_span = any(is_of_it(entry) for is_of_it, _ in _SPANS)
    return is_a_span or atif.is_a_trajectory(entry) or plain_runs.is_a_run(entry)


def _runs_in(entry: Any, keep: Callable[[Span], None]) -> Iterator[RecordedRun]:
    """A span is kept for later, and gives no run yet."""
    spans_in = next((read for is_of_it, read in _SPANS if is_of_it(entry)), None)
    if atif.is_a_trajectory(entry):
        yield from atif.runs_in(entry)
    elif spans_in and "messages" not in entry:
        for span in spans_in(entry):
            keep(span)
    else:
        yield plain_runs.run_in(entry)


def _guarded(read: Callable[[], Iterable[RecordedRun]], place: str) -> Found:
    """An export is another program's word, so any part of it may have the wrong shape."""
    try:
        for run in read():
            yield replace(run, id=run.id or place, place=place)
    except (WatchdogUsageError, LimitError) as error:
        yield Damage(place, str(error))
    except KeyError as error:
        yield Damage(place, f"The field {error} is missing.")
    except (TypeError, AttributeError, LookupError, ValueError, RecursionError) as error:
        yield Damage(place, f"A part of it has the wrong shape ({error}).")
