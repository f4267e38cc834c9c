"""Standard input and other pipes, which commands need to read more than once."""

import atexit
import shutil
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from handoff_watchdog.log.lines import GZIP_START

STANDARD_INPUT = Path("-")


def rereadable(places: Iterable[Path]) -> list[Path]:
    return [_copy(place) if is_piped(place) else place for place in places]


def is_piped(place: Path) -> bool:
    return place == STANDARD_INPUT or place.is_fifo() or place == Path("/dev/stdin")


def _copy(pipe: Path) -> Path:
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    with sys.stdin.buffer if pipe == STANDARD_INPUT else pipe.open("rb") as source:
        start = source.read(len(GZIP_START))
        copy = folder / ("stdin.gz" if start == GZIP_START else "stdin")
        with copy.open("wb") as target:
            target.write(start)
            shutil.copyfileobj(source, target)
    return copy
