"""Which thread a call of an action belonged to, for a framework that names no threads."""

import time
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from handoff_watchdog.actions.store import SECONDS_A_DAY, new_id
from handoff_watchdog.runs.database import Database, StoreError, keyed

THREADS_FILE = "threads.sqlite"

_DAYS_KEPT = 365
_TABLES = (
    "CREATE TABLE threads (call TEXT PRIMARY KEY, thread TEXT, expires REAL)",
    "CREATE INDEX threads_by_expiry ON threads (expires)",
)


def join_thread(log_dir: Path | None, call: str, known: str | None, earlier: Sequence[str]) -> str:
    """The `known` thread, that of the first of the `earlier` calls to have one, or a new one."""
    thread = known or new_id()
    # If the folder cannot be written, the claim will say so.
    with suppress(StoreError), _database(log_dir).transaction() as db:
        for other in () if known else earlier:
            query = "SELECT thread FROM threads WHERE call = ?"
            if row := db.execute(query, [keyed(db, other)]).fetchone():
                thread = row[0]
                break
        now = time.time()
        db.execute("DELETE FROM threads WHERE expires < ?", [now])
        kept = [keyed(db, call), thread, now + _DAYS_KEPT * SECONDS_A_DAY]
        db.execute("INSERT OR REPLACE INTO threads VALUES (?, ?, ?)", kept)
    return thread


@lru_cache(maxsize=64)
def _database(log_dir: Path | None) -> Database:
    return Database(log_dir and log_dir / THREADS_FILE, _TABLES, durable=False)
