"""Read other libraries' responses, rows and frames, without importing or disturbing them.

A reader takes one step toward JSON. None reads a stream, moves a cursor or runs a query.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from handoff_watchdog.payload.json_text import looks_like_data
from handoff_watchdog.payload.limits import UNREAD, limit_characters, limit_values

Reader = Callable[[Any], Any]

# The request was not carried out. After a 302 or 303 it may well have been.
_MOVED = (301, 307, 308)


@dataclass(frozen=True, slots=True)
class FailedObject:
    """A value whose very type or status says that the work failed."""

    record: dict[str, Any]


def reader_of(value: Any) -> Reader | None:
    kind: type = type(value)
    return _reader_of(kind)


@lru_cache(maxsize=1024)
def _reader_of(kind: type) -> Reader | None:
    names = (f"{str(base.__module__).partition('.')[0]}.{base.__name__}" for base in kind.__mro__)
    return next((_READERS[name] for name in names if name in _READERS), None)


def json_in(data: bytes | bytearray) -> str | None:
    """Bytes are read only where they hold JSON: anything else may be a file of any format."""
    if not looks_like_data(data[:64].decode("utf-8-sig", "ignore")):
        return None
    return _text_in(data, "utf-8")


def is_mapped(value: Any) -> bool:
    return hasattr(type(value), "_sa_class_manager")


def mapped_fields(instance: Any, *, with_related: bool = True) -> dict[str, Any]:
    """What SQLAlchemy has loaded. Related objects show only their columns, as they link back."""
    state = instance._sa_instance_state
    absent = UNREAD if state.has_identity else None
    fields = dict.fromkeys(state.mapper.column_attrs.keys(), absent) | vars(instance)
    for name in state.mapper.relationships.keys() & fields.keys():
        if with_related:
            fields[name] = _related(fields[name])
        else:
            del fields[name]
    return {name: value for name, value in fields.items() if not name.startswith("_")}


def _related(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _related(item) for key, item in value.items()}
    if isinstance(value, list | set):
        return [_related(item) for item in value]
    return mapped_fields(value, with_related=False) if is_mapped(value) else value


def _exception(error: BaseException) -> FailedObject:
    try:
        message = str(error)
    except Exception:
        message = ""
    return FailedObject({"error": f"{type(error).__name__}: {message}".removesuffix(": ")})


def _response(response: Any) -> Any:
    """httpx and requests both keep a body that has been read in `_content`."""
    from email.message import Message
    from http.client import responses

    status, content = response.status_code, vars(response).get("_content")
    if status is None:
        return UNREAD
    body = None
    if isinstance(content, bytes):
        header = Message()
        header["content-type"] = response.headers.get("content-type", "")
        body = _text_in(content, header.get_content_charset("utf-8"))
    if status >= 400 or status in _MOVED:
        said = {"detail": body} if body else {}
        error = f"HTTP {status} {responses.get(status, '')}".rstrip()
        return FailedObject({"error": error, "status_code": status, **said})
    if status >= 300:
        place = {"location": response.headers["location"]} if "location" in response.headers else {}
        return {"status_code": status, **place}
    if status == 204 or (body == "" and status != 200):
        return {"ok": True, "status_code": status}
    return UNREAD if body is None else body


def _text_in(data: bytes | bytearray, charset: str) -> str | None:
    # No character takes more than four bytes.
    limit_characters(len(data) // 4)
    try:
        text = data.decode(charset).removeprefix("\ufeff")
    except (UnicodeError, LookupError):
        return None
    return None if "\0" in text or text.startswith("%PDF-") else text


def _distinct(names: Iterable[Any]) -> list[str]:
    """A join may repeat a column's name. The first keeps it, as it does in a look-up by name."""
    seen: dict[str, int] = {}
    distinct = []
    for name in names:
        spelled = " ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name)
        seen[spelled] = seen.get(spelled, 0) + 1
        distinct.append(spelled if seen[spelled] == 1 else f"{spelled} ({seen[spelled]})")
    return distinct


def _record(names: Iterable[Any], values: Iterable[Any]) -> dict[str, Any]:
    return dict(zip(_distinct(names), values, strict=True))


def _pandas_cells(table: Any) -> Any:
    """In pandas NaN, NaT and NA all mean null."""
    limit_values(table.size)
    cells = table.astype(object).to_numpy(copy=True)
    cells[table.isna().__array__()] = None
    return cells.tolist()


def _has_labels(index: Any) -> bool:
    return any(name is not None for name in index.names) or index.dtype.kind not in "iu"


def _pandas_frame(frame: Any) -> list[dict[str, Any]]:
    names, rows = list(frame.columns), _pandas_cells(frame)
    if _has_labels(frame.index):
        names += ["index" if name is None else name for name in frame.index.names]
        labels = _pandas_cells(frame.index.to_frame())
        rows = [row + label for row, label in zip(rows, labels, strict=True)]
    names = _distinct(names)
    return [dict(zip(names, row, strict=True)) for row in rows]


def _pandas_series(series: Any) -> Any:
    cells = _pandas_cells(series)
    return _record(series.index, cells) if cells and _has_labels(series.index) else cells


def _polars_frame(frame: Any) -> Any:
    limit_values(frame.height * frame.width)
    return frame.to_dicts()


def _polars_series(series: Any) -> Any:
    limit_values(len(series))
    return series.to_list()


_READERS: dict[str, Reader] = {
    "builtins.BaseException": _exception,
    "httpx.Response": _response,
    "httpx2.Response": _response,
    "requests.Response": _response,
    "sqlite3.Row": lambda row: _record(row.keys(), row),
    "sqlalchemy.Row": lambda row: _record(row._fields, row),
    "sqlalchemy.FrozenResult": lambda frozen: frozen().all(),
    "pandas.DataFrame": _pandas_frame,
    "pandas.Series": _pandas_series,
    "pandas.Index": lambda index: _pandas_cells(index.to_series()),
    "pandas.NAType": lambda _: None,
    "polars.DataFrame": _polars_frame,
    "polars.Series": _polars_series,
}
