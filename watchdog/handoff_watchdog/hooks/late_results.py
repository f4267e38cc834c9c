"""Results that a hook was told of before the transcript held them."""

import json
import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from handoff_watchdog.hooks.claude_event import ClaudeEvent
from handoff_watchdog.log.writer import append, make_private_folder

_SECONDS_KEPT = 86_400


class LateResults:
    """Each result has a file, since hooks run in parallel, until the transcript holds it too."""

    def __init__(self, log_dir: Path, event: ClaudeEvent) -> None:
        self._folder = log_dir / "late-results"
        self._prefix = f"{_as_a_name(event.text('session_id'))}.{_as_a_name(event.agent)}."

    def keep(self, step: dict[str, Any]) -> None:
        """`step` has the call's `id`, `tool`, `arguments`, `result` and `has_failed`, redacted."""
        make_private_folder(self._folder.parent)
        path = self._folder / f"{self._prefix}{time.time_ns()}.{_as_a_name(step['id'])}.json"
        append(path, json.dumps({"version": 1, **step}).encode())
        # A session that was killed leaves its last ones behind.
        for other in self._folder.glob("*.json"):
            with suppress(OSError):
                if other.stat().st_mtime < time.time() - _SECONDS_KEPT:
                    other.unlink()

    def missing_from(self, has_answered: Callable[[str], bool]) -> Iterator[dict[str, Any]]:
        """The steps that a transcript still lacks, the oldest first."""
        for path in sorted(self._folder.glob(f"{self._prefix}*.json")):
            # Another hook may be writing or deleting it.
            with suppress(OSError, ValueError):
                step = json.loads(path.read_bytes())
                if has_answered(step["id"]):
                    path.unlink()
                else:
                    yield step


def _as_a_name(id: str) -> str:
    return re.sub(r"[^A-Za-z\d_-]", "_", id)[:64]
