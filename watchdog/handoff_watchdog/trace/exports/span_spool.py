"""Hold spans on disk until every file is read, since those of one trace may lie far apart."""

import json
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from handoff_watchdog.trace.exports.span import Span


class SpanSpool:
    """SQLite keeps a database with no name in a private file, which it deletes at once."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.execute("CREATE TABLE spans (trace, file, place, span)")
        self._database.execute("CREATE INDEX by_trace ON spans (trace)")

    def close(self) -> None:
        self._database.close()

    def add(self, span: Span, file: Path, place: str) -> None:
        row = [json.dumps(field) for field in (span.trace, str(file), place, vars(span))]
        self._database.execute("INSERT INTO spans VALUES (?, ?, ?, ?)", row)

    def traces(self) -> Iterator[tuple[str, list[Span]]]:
        """Each trace with the place of its first span, in the order of the files."""
        query = self._database.execute
        for (trace,) in query("SELECT trace FROM spans GROUP BY trace ORDER BY min(rowid)"):
            files: dict[str, tuple[str, dict[str, Span]]] = {}
            for row in query("SELECT * FROM spans WHERE trace = ? ORDER BY rowid", [trace]):
                _, file, place, fields = map(json.loads, row)
                files.setdefault(file, (place, {}))[1][fields["id"]] = Span(**fields)
            # Files that share no span are parts of one export. Others are exports of their own.
            exports: list[tuple[str, dict[str, Span]]] = []
            for place, spans in files.values():
                if exports and exports[-1][1].keys().isdisjoint(spans):
                    exports[-1][1].update(spans)
                else:
                    exports.append((place, spans))
            yield from ((place, list(spans.values())) for place, spans in exports)
