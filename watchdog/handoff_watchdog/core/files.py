"""Read and write the text files that people hand to the gate."""

import gzip
import json
import os
import shutil
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from handoff_watchdog.core.errors import WatchdogUsageError, first_problem

_Model = TypeVar("_Model", bound=BaseModel)


def unreadable(path: Path, error: Exception) -> WatchdogUsageError:
    if isinstance(error, UnicodeDecodeError):
        return WatchdogUsageError(f"{path} is not UTF-8 text. Save it as UTF-8.")
    return WatchdogUsageError(f"{path} cannot be read: {getattr(error, 'strerror', None) or error}")


def read_text(path: Path) -> str:
    return "".join(read_lines(path))


def read_lines(path: Path) -> Iterator[str]:
    opener = gzip.open if path.suffix == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            yield from file
    except (OSError, EOFError, UnicodeDecodeError) as error:
        raise unreadable(path, error) from error


def json_lines(path: Path) -> Iterator[tuple[int, Any]]:
    """Each line's number and value. Blank lines are skipped, and a broken one is an error."""
    for number, line in enumerate(read_lines(path), 1):
        if line.strip():
            try:
                yield number, json.loads(line.lstrip("\ufeff"))
            except (ValueError, RecursionError) as error:
                raise WatchdogUsageError(
                    f"{path}, line {number}: not JSON ({getattr(error, 'msg', error)}). "
                    "The file needs one whole object a line."
                ) from error


def read_toml(path: Path, model: type[_Model]) -> _Model:
    try:
        return model.model_validate(tomllib.loads(read_text(path)))
    except tomllib.TOMLDecodeError as error:
        raise WatchdogUsageError(f"{path} is not valid TOML: {error}") from None
    except ValidationError as error:
        raise WatchdogUsageError(f"{path}: {first_problem(error)}") from None


def replace_text(path: Path, text: str) -> None:
    """Running processes watch these files, and must never read half of one."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    draft.write_text(text, encoding="utf-8", newline="")
    if path.exists():
        shutil.copymode(path, draft)
    draft.replace(path)
