"""Put any number of records in the order of their time, in bounded memory."""

import json
import sqlite3
import weakref
from collections.abc import Iterable, Iterator

from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.log.record import Record, json_line


class Spool:
    def __init__(self, records: Iterable[Record]) -> None:
        # With no name, SQLite spills to a private file that it has already unlinked.
        self._database = sqlite3.connect("")
        weakref.finalize(self, self._database.close)
        rows = ((record.time.timestamp(), json_line(record.as_json())) for record in records)
        try:
            self._database.execute("CREATE TABLE lines (time REAL, line BLOB)")
            self._database.executemany("INSERT INTO lines VALUES (?, ?)", rows)
            self._database.execute("CREATE INDEX by_time ON lines (time)")
        except sqlite3.OperationalError as error:
            raise WatchdogUsageError(
                f"The records could not be sorted: {error}. Set TMPDIR to a folder with room."
            ) from error

    def __iter__(self) -> Iterator[Record]:
        for (line,) in self._database.execute("SELECT line FROM lines ORDER BY time, rowid"):
            yield Record.model_validate(json.loads(line))
