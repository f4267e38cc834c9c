"""The JSON values in a file, each with its line, going on past any that are damaged."""

import gzip
import json
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from handoff_watchdog.trace.exports.recorded_run import Damage

_BLANK = b" \t\r\n\xef\xbb\xbf"


def entries_of(path: Path) -> Iterator[tuple[str, Any] | Damage]:
    """JSON Lines are read a line at a time, and anything else whole. A list is one value."""
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
            lines = enumerate(file, 1)
            first = list(islice((entry for entry in lines if entry[1].strip(_BLANK)), 3))
            if _are_json_lines([line for _, line in first]):
                yield from _by_line(path, chain(first, lines))
            else:
                file.seek(0)
                yield from _whole(path, file.read())
    except (OSError, EOFError, zlib.error) as error:
        yield Damage(str(path), f"It cannot be read ({getattr(error, 'strerror', None) or error}).")


def _are_json_lines(lines: list[bytes]) -> bool:
    """One whole value at the start of a line is enough, since the very first may be damaged."""
    if not lines or lines[0].strip(_BLANK) in (b"[", b"{") or b"\0" in lines[0]:
        return False
    for line in lines:
        try:
            return not line[:1].isspace() and isinstance(json.loads(line), dict | list)
        except (ValueError, RecursionError):
            continue
    return False


def _by_line(path: Path, lines: Iterable[tuple[int, bytes]]) -> Iterator[tuple[str, Any] | Damage]:
    for number, line in lines:
        if line.strip(_BLANK):
            try:
                yield f"{path}, line {number}", json.loads(line)
            except (ValueError, RecursionError) as error:
                yield Damage(f"{path}, line {number}", _problem(error))


def _whole(path: Path, data: bytes) -> Iterator[tuple[str, Any] | Damage]:
    """Several values may follow each other, as `jq` prints them."""
    line, start, decoder = 1, 0, json.JSONDecoder()
    try:
        text = data.decode(json.detect_encoding(data))
        while (at := json.decoder.WHITESPACE.match(text, start).end()) < len(text):  # type: ignore[attr-defined]
            line += text.count("\n", start, at)
            value, start = decoder.raw_decode(text, at)
            yield f"{path}, line {line}", value
            line += text.count("\n", at, start)
    except (ValueError, RecursionError) as error:
        # What does not even begin as JSON is in some other format.
        is_foreign = not (start or data.lstrip(_BLANK + b"\0\xfe\xff").startswith((b"{", b"[")))
        place = f"{path}, line {getattr(error, 'lineno', line)}"
        yield (place, None) if is_foreign else Damage(place, _problem(error))


def _problem(error: Exception) -> str:
    if isinstance(error, UnicodeDecodeError):
        return "This is not UTF-8 text. Save the file as UTF-8."
    return f"This is not JSON ({getattr(error, 'msg', 'it is nested too deeply or too long')})."
