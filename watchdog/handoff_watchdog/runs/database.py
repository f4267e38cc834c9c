"""A small SQLite file under the log folder, shared by threads and processes."""

import hmac
import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from handoff_watchdog.core.forks import reset_after_fork
from handoff_watchdog.log.writer import make_private_folder

FORMAT_VERSION = 1
_SECONDS_TO_WAIT = 10


class StoreError(Exception):
    """The database cannot be read or written. The message says which, and why."""


class Database:
    """With no path it lives in memory. What is not `durable` may be lost when the power fails."""

    def __init__(self, path: Path | None, tables: tuple[str, ...], durable: bool) -> None:
        self.path, self._tables, self._durable = path, tables, durable
        self._in_memory: sqlite3.Connection | None = None
        self._turns = 0
        self.after_fork()
        reset_after_fork(self)

    def after_fork(self) -> None:
        self._lock = threading.Lock()

    @property
    def is_unused(self) -> bool:
        return not (os.path.exists(self.path) if self.path else self._in_memory)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """No other writer comes between its reads and its writes."""
        try:
            with ExitStack() as stack:
                # SQLite makes waiting threads sleep, and a lock wakes them sooner.
                self._wait_for_a_turn()
                stack.callback(self._lock.release)
                connection = stack.enter_context(self._connect(stack))
                connection.execute(f"PRAGMA synchronous = {'EXTRA' if self._durable else 'OFF'}")
                connection.execute("BEGIN IMMEDIATE")
                self._prepare(connection)
                self._turns += 1
                yield connection
        except (sqlite3.Error, OSError) as error:
            raise StoreError(f"{self.path}: {getattr(error, 'strerror', None) or error}") from error

    def _wait_for_a_turn(self) -> None:
        """A long queue is no failure while it moves."""
        turns = self._turns
        while not self._lock.acquire(timeout=_SECONDS_TO_WAIT):
            if turns == self._turns:
                raise sqlite3.OperationalError("database is locked")
            turns = self._turns

    def _connect(self, stack: ExitStack) -> sqlite3.Connection:
        if self.path is None:
            self._in_memory = self._in_memory or _open(":memory:")
            return self._in_memory
        make_private_folder(self.path.parent)
        # An open connection must not cross a fork, so none is kept.
        return stack.enter_context(closing(_open(self.path)))

    def _prepare(self, connection: sqlite3.Connection) -> None:
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise StoreError(f"{self.path} is from a later release. Upgrade handoff-watchdog")
        if not version:
            if self.path:
                self.path.chmod(0o600)
            for statement in ("CREATE TABLE hashing (key BLOB NOT NULL)", *self._tables):
                connection.execute(statement)
            connection.execute("INSERT INTO hashing VALUES (?)", [os.urandom(32)])
            connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def _open(place: Path | str) -> sqlite3.Connection:
    return sqlite3.connect(place, _SECONDS_TO_WAIT, isolation_level=None, check_same_thread=False)


def keyed(connection: sqlite3.Connection, text: str) -> str:
    """What a database keeps of a text that it must recognise."""
    (key,) = connection.execute("SELECT key FROM hashing").fetchone()
    return hmac.new(key, text.encode(errors="backslashreplace"), "sha256").hexdigest()
