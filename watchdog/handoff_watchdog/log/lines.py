"""The lines of a log's file, however it was saved."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from pathlib import Path

from handoff_watchdog.core.files import unreadable

GZIP_START = b"\x1f\x8b"


class Lines:
    """Remembers how far each file was read, for `logs --follow`."""

    def __init__(self) -> None:
        self._positions: dict[Path, int] = {}

    def of(self, path: Path, only_new: bool = False) -> Iterator[str]:
        try:
            with open(path, "rb") as raw:
                is_packed = raw.peek(2).startswith(GZIP_START) or path.suffix == ".gz"
                file = gzip.GzipFile(fileobj=raw) if is_packed else raw
                # PowerShell's `>` writes UTF-16.
                is_wide = file.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
                if not (is_packed or is_wide):
                    yield from self._of_a_growing_file(path, raw, only_new)
                elif not (only_new and path in self._positions):
                    self._positions[path] = 0
                    encoding = "utf-16" if is_wide else "utf-8-sig"
                    with io.TextIOWrapper(file, encoding, "replace", newline="\n") as text:
                        yield from text
        except FileNotFoundError:
            return  # Retention removed it after it was listed.
        except (OSError, EOFError, zlib.error) as error:
            raise unreadable(path, error) from error

    def _of_a_growing_file(
        self, path: Path, file: io.BufferedReader, only_new: bool
    ) -> Iterator[str]:
        position = self._positions.get(path, 0) if only_new else 0
        # A file that has shrunk was rotated.
        position = file.seek(position if position <= file.seek(0, io.SEEK_END) else 0)
        for line in file:
            is_whole = line.endswith(b"\n")
            if only_new and not is_whole:
                return
            self._positions[path] = position = position + len(line) * is_whole
            yield line.decode(errors="replace").removeprefix("\ufeff")
