"""Append to the log from any number of threads and processes."""

import datetime
import os
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from handoff_watchdog.core.errors import warn

DEFAULT_FOLDER = ".watchdog"
LOG_FILES = "handoffs-*.jsonl"
_MEGABYTE = 1_000_000


class LogSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    keep_days: float = Field(default=30, gt=0)
    max_megabytes: float = Field(default=1000, gt=0)
    file_megabytes: float = Field(default=50, gt=0)
    forward: Literal["structlog", "logging"] | None = Field(
        default=None, description="Send every line through the host's logging too."
    )


def append(path: Path, line: bytes) -> int:
    """Add a line in one write, which the system keeps whole. Returns the size before it."""
    flags = os.O_RDWR | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0)
    try:
        descriptor = os.open(path, flags, 0o600)
    except FileNotFoundError:
        make_private_folder(path.parent)
        descriptor = os.open(path, flags, 0o600)
    with open(descriptor, "r+b", buffering=0) as file:
        size = file.seek(0, os.SEEK_END)
        if size:
            file.seek(size - 1)
            # A writer that was killed may have left half a line.
            line = line if file.read(1) == b"\n" else b"\n" + line
        if file.write(line) != len(line):
            raise OSError("the disk is full")
    return size


def make_private_folder(folder: Path) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        folder.mkdir(mode=0o700)
        append(folder / ".gitignore", b"*\n")


class LogWriter:
    """Files are never renamed: a writer moves on to the next name, so none loses its file."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._current = ("", 0)
        self._has_warned = False

    def write_line(self, line: bytes, settings: LogSettings) -> None:
        """If the disk fails this warns once, and the verdict stands."""
        try:
            day, part = self._place()
            size = append(self._file(day, part), line)
            if size >= min(settings.file_megabytes, settings.max_megabytes / 4) * _MEGABYTE:
                self._current = day, max(part + 1, self._last_part(day))
            if not size:
                self._expire(settings)
        except OSError as error:
            if not self._has_warned:
                self._has_warned = True
                warn(f"Decisions are not being logged to {self.folder}: {error.strerror or error}")

    def _file(self, day: str, part: int) -> Path:
        return self.folder / f"handoffs-{day}-{part:05}.jsonl"

    def _place(self) -> tuple[str, int]:
        """The day and number of the newest file, even if another process began that file."""
        today = f"{datetime.datetime.now(datetime.UTC):%Y-%m-%d}"
        day, part = self._current
        if day != today or self._file(day, part + 1).exists() or not self._file(day, part).exists():
            self._current = today, max(part if day == today else 0, self._last_part(today))
        return self._current

    def _last_part(self, day: str) -> int:
        parts = (
            path.stem.rpartition("-")[2] for path in self.folder.glob(f"handoffs-{day}-*.jsonl")
        )
        return max((int(part) for part in parts if part.isdigit()), default=0)

    def _expire(self, settings: LogSettings) -> None:
        oldest = datetime.datetime.now().timestamp() - settings.keep_days * 86_400
        room = settings.max_megabytes * _MEGABYTE
        for rank, path in enumerate(sorted(self.folder.glob(LOG_FILES), reverse=True)):
            # Another process may be expiring the same file.
            with suppress(FileNotFoundError):
                status = path.stat()
                room -= status.st_size
                if rank and (room < 0 or status.st_mtime < oldest):
                    path.unlink()
