"""Reflections wait beside the log, a file each, until their agent takes them."""

import hashlib
import os
import time
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from handoff_watchdog.core.errors import WatchdogUsageError, first_problem, warn
from handoff_watchdog.core.files import read_text, replace_text
from handoff_watchdog.core.verdict import Verdict
from handoff_watchdog.log.writer import make_private_folder
from handoff_watchdog.runs.reflection import Reflection

FOLDER = "reflections"
_SECONDS_KEPT = 7 * 86_400


def save_reflection(log_dir: Path | None, reflection: Reflection, task: str, run_id: str) -> None:
    """It replaces one that still waits for the same agent and task."""
    if log_dir is None:
        raise WatchdogUsageError("A reflection is stored beside the log, so it needs a log_dir.")
    folder = log_dir / FOLDER
    make_private_folder(log_dir)
    make_private_folder(folder)
    for path in folder.glob("*.json"):
        if _age(path) > _SECONDS_KEPT:
            path.unlink(missing_ok=True)
    path = _path(log_dir, reflection.agent, task or _run_as_task(run_id))
    replace_text(path, reflection.model_dump_json(indent=2))


def take_reflection(log_dir: Path | None, agent: str, task: str, run_id: str) -> Verdict | None:
    """A note quotes its task's data, so only that task gets it, or with no task only that run."""
    if log_dir is None:
        return None
    _give_to_its_run(log_dir, agent)
    paths = [_path(log_dir, agent, name) for name in (task, _run_as_task(run_id)) if name]
    for path in sorted(paths, key=_age):
        if _age(path) <= _SECONDS_KEPT and (reflection := _claim(path)):
            return reflection.as_verdict()
    return None


def take_unaddressed(log_dir: Path, agent: str) -> Verdict | None:
    """A note that the first release stored for no task. No such note is written any more."""
    path = _path(log_dir, agent, "")
    reflection = _claim(path) if _age(path) <= _SECONDS_KEPT else None
    return reflection.as_verdict() if reflection else None


def _give_to_its_run(log_dir: Path, agent: str) -> None:
    """The first release stored the note of a run with no task for whoever asked next."""
    path = _path(log_dir, agent, "")
    with suppress(OSError, ValidationError):
        run_id = Reflection.model_validate_json(path.read_bytes()).run_id
        path.replace(_path(log_dir, agent, _run_as_task(run_id or "")))


def _path(log_dir: Path, agent: str, task: str) -> Path:
    return log_dir / FOLDER / f"{_digest(agent)}-{_digest(task)}.json"


def _run_as_task(run_id: str) -> str:
    return run_id and f"\0run {run_id}"


def _claim(path: Path) -> Reflection | None:
    """Of several callers only one can rename the file."""
    claimed = path.with_suffix(f".{os.urandom(4).hex()}")
    try:
        path.rename(claimed)
    except OSError:
        return None
    try:
        return Reflection.model_validate_json(read_text(claimed))
    except (ValidationError, WatchdogUsageError) as error:
        problem = first_problem(error) if isinstance(error, ValidationError) else error
        warn(f"The reflection {path} cannot be read, and is dropped: {problem}")
        return None
    finally:
        with suppress(OSError):
            claimed.unlink()


def _age(path: Path) -> float:
    with suppress(OSError):
        return time.time() - path.stat().st_mtime
    return float("inf")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:16]
