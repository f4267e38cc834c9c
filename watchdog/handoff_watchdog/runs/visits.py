"""Who has taken steps under a run's id, so that a run knows when it has not seen them all."""

import time
from contextlib import suppress
from pathlib import Path

from handoff_watchdog.runs.database import Database, StoreError, keyed

_SECONDS_KEPT = 30 * 86_400
_TABLES = (
    "CREATE TABLE visits (run TEXT, visitor TEXT, time REAL, PRIMARY KEY (run, visitor))",
    "CREATE INDEX visits_by_time ON visits (time)",
)
# In memory there is no disk to grow into.
_MOST_IN_MEMORY = 100_000


class Visits:
    def __init__(self, log_dir: Path | None) -> None:
        self._database = Database(log_dir and log_dir / "runs.sqlite", _TABLES, durable=False)

    def note(self, run: str, visitor: str) -> None:
        with suppress(StoreError), self._database.transaction() as db:
            db.execute("DELETE FROM visits WHERE time < ?", [time.time() - _SECONDS_KEPT])
            row = [keyed(db, run), visitor, time.time()]
            last = db.execute("INSERT OR IGNORE INTO visits VALUES (?, ?, ?)", row).lastrowid or 0
            if self._database.path is None:
                db.execute("DELETE FROM visits WHERE rowid < ?", [last - _MOST_IN_MEMORY])

    def is_alone(self, run: str, visitor: str) -> bool:
        """False also where that cannot be told."""
        if self._database.is_unused:
            return True
        with suppress(StoreError), self._database.transaction() as db:
            others = "SELECT 1 FROM visits WHERE run = ? AND visitor != ?"
            return db.execute(others, [keyed(db, run), visitor]).fetchone() is None
        return False
