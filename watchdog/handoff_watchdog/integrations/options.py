"""The options that adapters take."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Literal

from handoff_watchdog.gate.edge import CodeOptions, CommonSettings, EdgeOptions
from handoff_watchdog.watchdog import Watchdog

OnReject = Literal["halt", "feedback"]


class Options(EdgeOptions, total=False):
    """What one edge takes."""

    schema: Any


class AdapterOptions(CommonSettings, CodeOptions, total=False):
    """`only` picks what is guarded by name, and `edges` gives options to single edges."""

    schema: Any
    watchdog: Watchdog | None
    only: str | Collection[str] | None
    edges: Mapping[str, Options]


@contextmanager
def needing(extra: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise ImportError(
            f"This adapter needs its framework ({error}). In the folder that you installed "
            f'handoff-watchdog from, run: pip install ".[{extra}]"',
            name=error.name,
        ) from error
