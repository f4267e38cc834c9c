"""Claims on actions, and what a paused review showed, in one SQLite file."""

import json
import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import astuple, dataclass, field
from pathlib import Path
from typing import Literal

from handoff_watchdog.runs.database import Database, keyed

STORE_FILE = "actions.sqlite"
SECONDS_A_DAY = 86_400

State = Literal["started", "paused", "raised", "returned"]

_DAYS_A_PAUSE_IS_KEPT = 365
_TABLES = (
    """CREATE TABLE claims (
        id TEXT, edge TEXT, time REAL, expires REAL, arguments TEXT, call TEXT, state TEXT,
        outcome TEXT, result TEXT, not_kept TEXT, depth INTEGER, PRIMARY KEY (id, depth))""",
    "CREATE INDEX claims_by_expiry ON claims (expires)",
    "CREATE TABLE keys (key TEXT PRIMARY KEY, id TEXT, depth INTEGER)",
    "CREATE INDEX keys_by_claim ON keys (id, depth)",
    "CREATE TABLE pauses (place TEXT PRIMARY KEY, shown TEXT, expires REAL)",
    "CREATE INDEX pauses_by_expiry ON pauses (expires)",
)


def new_id() -> str:
    return os.urandom(6).hex()


@dataclass
class ActionClaim:
    """One attempt at an action. Nothing in it is secret."""

    id: str
    edge: str
    time: float
    expires: float
    arguments: str = ""
    call: str | None = field(default=None, repr=False)
    """A hash by which a replay of this very call is known."""
    state: State = "started"
    outcome: str = ""
    """What it returned or raised, for people to read."""
    result: str | None = None
    not_kept: str = ""
    """Why there is no `result` for a replay."""
    depth: int = 0
    """Nested guards on one call share an id, and each keeps the result as it saw it."""


@dataclass(frozen=True)
class EarlierClaim:
    """An earlier claim that holds one of a call's keys."""

    claim: ActionClaim
    is_the_same_call: bool

    @property
    def is_resumed(self) -> bool:
        return self.is_the_same_call and self.claim.state == "paused"


@dataclass(frozen=True)
class Shown:
    """A payload that a reviewer was shown when the work paused."""

    mark: str
    verdict: dict[str, object]


class Store:
    """Every method may raise `StoreError`. With no folder it lives in memory.

    `also_in` gives other log folders, whose claims are found but never written.
    """

    def __init__(self, log_dir: Path | None, also_in: Callable[[], Iterable[Path]] = tuple) -> None:
        self._database = Database(log_dir and log_dir / STORE_FILE, _TABLES, durable=True)
        self._log_dir, self._also_in = log_dir, also_in
        self.is_durable = log_dir is not None

    def find(self, keys: Sequence[str], call: str | None) -> EarlierClaim | None:
        if not self._database.is_unused:
            with self._database.transaction() as db:
                if found := _find(db, keys, call):
                    return found
        others = set(self._also_in()) - {self._log_dir}
        return next(filter(None, (Store(other).find(keys, call) for other in others)), None)

    def claim(
        self, claim: ActionClaim, keys: Sequence[str], former: Sequence[str]
    ) -> EarlierClaim | None:
        """Write the claim under `keys`, unless an earlier one holds one of those or of `former`."""
        with self._database.transaction() as db:
            _delete(db, "expires < ?", [time.time()])
            earlier = _find(db, [*keys, *former], claim.call)
            if earlier and not earlier.is_resumed:
                return earlier
            if earlier:
                claim.id = earlier.claim.id
            _insert(db, claim, keys)
            return None

    def settle(self, claim: ActionClaim, keys: Sequence[str]) -> None:
        """Write how a call ended, even if its claim was released meanwhile."""
        with self._database.transaction() as db:
            _insert(db, claim, keys)

    def withdraw(self, claim: ActionClaim) -> None:
        """Delete the claim of a call that never began."""
        with self._database.transaction() as db:
            _delete(db, "id = ? AND depth = ?", [claim.id, claim.depth])

    def forget(self, key: str) -> None:
        """Delete one key, and its claim too if it has no other."""
        with self._database.transaction() as db:
            db.execute("DELETE FROM keys WHERE key = ?", [keyed(db, key)])
            _delete(db, "id NOT IN (SELECT id FROM keys)", [])

    def claims(self) -> list[ActionClaim]:
        """Oldest first. Where guards are nested on one call, only the innermost is listed."""
        if self._database.is_unused:
            return []
        with self._database.transaction() as db:
            rows = db.execute(
                "SELECT * FROM claims WHERE expires >= ? ORDER BY depth", [time.time()]
            )
            by_id = {row[0]: ActionClaim(*row) for row in rows}
        return sorted(by_id.values(), key=lambda claim: claim.time)

    def release(self, ids: Iterable[str]) -> None:
        """Delete these claims at a person's request, so that their actions may run again."""
        with self._database.transaction() as db:
            for id in ids:
                _delete(db, "id = ?", [id])

    def shown(self, place: str, mark: str) -> tuple[list[Shown], str]:
        """What was shown at a place, in order, and the mark as it would be stored there."""
        if self._database.is_unused:
            return [], ""
        with self._database.transaction() as db:
            row = db.execute(
                "SELECT shown FROM pauses WHERE place = ?", [keyed(db, place)]
            ).fetchone()
            return [Shown(*entry) for entry in json.loads(row[0] if row else "[]")], keyed(db, mark)

    def pause(self, place: str, earlier: Sequence[Shown], now: Shown) -> None:
        """Keep what a reviewer is shown, so that the answer holds for that payload alone."""
        with self._database.transaction() as db:
            db.execute("DELETE FROM pauses WHERE expires < ?", [time.time()])
            entries = [*map(astuple, earlier), (keyed(db, now.mark), now.verdict)]
            expires = time.time() + _DAYS_A_PAUSE_IS_KEPT * SECONDS_A_DAY
            row = [keyed(db, place), json.dumps(entries), expires]
            db.execute("INSERT OR REPLACE INTO pauses VALUES (?, ?, ?)", row)


def _find(db: sqlite3.Connection, keys: Sequence[str], call: str | None) -> EarlierClaim | None:
    query = "SELECT claims.* FROM keys JOIN claims USING (id, depth) WHERE key = ? AND expires >= ?"
    for key in keys:
        if row := db.execute(query, [keyed(db, key), time.time()]).fetchone():
            claim = ActionClaim(*row)
            return EarlierClaim(claim, call is not None and claim.call == keyed(db, call))
    return None


def _insert(db: sqlite3.Connection, claim: ActionClaim, keys: Sequence[str]) -> None:
    row = {**vars(claim), "call": claim.call and keyed(db, claim.call)}
    db.execute(
        f"INSERT OR REPLACE INTO claims VALUES ({', '.join('?' * len(row))})", [*row.values()]
    )
    for key in keys:
        db.execute(
            "INSERT OR IGNORE INTO keys VALUES (?, ?, ?)", [keyed(db, key), claim.id, claim.depth]
        )


def _delete(db: sqlite3.Connection, which: str, values: Sequence[object]) -> None:
    db.execute(
        f"DELETE FROM keys WHERE (id, depth) IN (SELECT id, depth FROM claims WHERE {which})",
        values,
    )
    db.execute(f"DELETE FROM claims WHERE {which}", values)
