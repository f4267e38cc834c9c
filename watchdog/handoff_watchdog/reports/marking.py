"""A record's data as outlines, with what its findings quote marked on both sides."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

from handoff_watchdog.core.paths import Path, format_path
from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.verdict import Finding
from handoff_watchdog.log.record import Record
from handoff_watchdog.payload.plain import scalars
from handoff_watchdog.payload.view import View
from handoff_watchdog.reports.outline import Marks, OutlineLine, Span, outline

_LAST_STEP_OF_A_PATH = regex(r"(?:\.\w+|\[[^\[]*\])$")
_CLIPPED = " … "
_MESSAGES_SHOWN = 30


class Section(NamedTuple):
    title: str
    lines: list[OutlineLine]


def inputs(record: Record) -> list[Section]:
    """What the payload was held against. Marked is what a finding expected."""
    findings = (*record.findings, *record.warnings)
    sections = []
    if record.request is not None or not (record.sources or record.conversation):
        sections.append(Section("Request", _with_evidence(record.request, findings)))
    if record.sources is not None:
        sections.append(Section("Sources", _with_evidence(record.sources, findings)))
    if record.conversation:
        lines = _with_evidence(record.conversation[-_MESSAGES_SHOWN:], findings, _MESSAGES_SHOWN)
        earlier = len(record.conversation) - _MESSAGES_SHOWN
        gap = [OutlineLine(f"… {earlier:,} earlier")] if earlier > 0 else []
        sections.append(Section("Conversation", gap + lines))
    return sections


def payload(record: Record) -> Section:
    """Where a finding is about a field that is missing, what should hold it is marked."""
    findings = record.findings or record.warnings
    marks: Marks = {finding.path: [] for finding in findings}
    if record.sources is not None or record.conversation:
        for path, value in scalars(View(record.payload).root):
            if isinstance(value, str) and (here := format_path(path)) in marks:
                quotes = (_span(f.seen, value) for f in findings if f.path == here)
                marks[here] = [span for span in quotes if span]
    lines = outline(record.payload, marks)
    if not any(line.is_marked for line in lines):
        lines = outline(record.payload, {_LAST_STEP_OF_A_PATH.sub("", p): [] for p in marks})
    return Section("Arguments" if record.kind == "call" else "Payload", lines)


def _with_evidence(data: Any, findings: Sequence[Finding], rows: int = 5) -> list[OutlineLine]:
    leaves = list(scalars(View(data).root))
    marks: Marks = {}
    for finding in findings:
        found = (way(finding.expected, leaves) for way in (_quoted, _fields, _cells))
        for path, spans in next(filter(None, found), []):
            marks.setdefault(format_path(path), []).extend(spans)
    return outline(data, marks, rows)


def _quoted(quote: str, leaves: list[tuple[Path, Any]]) -> list[tuple[Path, list[Span]]]:
    """The values that are the quote, or else the first text that holds it."""
    texts = [(path, value) for path, value in leaves if isinstance(value, str)]
    if whole := [path for path, text in texts if f'"{text}"' == quote]:
        return [(path, []) for path in whole[:5]]
    return next(([(path, [span])] for path, text in texts if (span := _span(quote, text))), [])


def _fields(evidence: str, leaves: list[tuple[Path, Any]]) -> list[tuple[Path, list[Span]]]:
    """Evidence from JSON reads `key: value; key: value`. Marks the record that has most of it."""
    pairs = set(re.split(f"; |{_CLIPPED}", evidence.lower()))
    records: dict[Path, list[Path]] = {}
    for path, value in leaves:
        key = next((step for step in reversed(path) if isinstance(step, str)), "")
        if f"{key}: {'null' if value is None else value}".lower() in pairs:
            records.setdefault(path[:-1], []).append(path)
    return [(path, []) for path in max(records.values(), key=len, default=[])]


def _cells(evidence: str, leaves: list[tuple[Path, Any]]) -> list[tuple[Path, list[Span]]]:
    """Evidence from a list of lists reads `"cell | cell"`."""
    for _, run in groupby(leaves, lambda leaf: leaf[0][:-1]):
        row = list(run)
        if len(row) > 1 and _span(evidence, " | ".join(str(value) for _, value in row)):
            return [(path, []) for path, _ in row]
    return []


def _span(quote: str, text: str) -> Span | None:
    """Where a finding's quote lies in a text. A long quote has lost its middle."""
    if len(quote) < 3 or not (quote.startswith('"') and quote.endswith('"')):
        return None
    words = quote[1:-1]
    if (start := text.find(words)) >= 0:
        return start, start + len(words)
    head, _, tail = words.partition(_CLIPPED)
    if tail and (start := text.find(head)) >= 0 and (end := text.find(tail, start)) >= 0:
        return start, end + len(tail)
    return None
