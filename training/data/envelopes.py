"""The many ways in which services wrap the same data."""

import json
from typing import Any

from handoff_watchdog.core.text import spelled_key
from training.data.records import Maker

_STATUSES: tuple[dict[str, Any], ...] = (
    {},
    {},
    {"status": "ok"},
    {"status": "success"},
    {"status": 200},
    {"statusCode": 200},
    {"ok": True},
    {"success": True},
    {"code": 0},
    {"errno": 0},
    {"error": None},
    {"error": ""},
    {"errors": []},
    {"object": "result", "livemode": True},
    {"api_version": "2", "took_ms": 12},
)
_MESSAGE_KEYS = ("message", "msg", "detail", "info", "note", "statusMessage", "reason")
_DATA_KEYS = ("data", "result", "response", "body", "payload", "value", "output")
_ROWS_KEYS = ("data", "results", "items", "records", "rows", "hits", "entries", "value")
_COUNT_KEYS = ("total", "count", "total_count", "num_results", "totalResults", "numFound")


class Style:
    """One service's habits. Good and bad payloads of an edge share them."""

    def __init__(self, maker: Maker, plural: str = "") -> None:
        choose, chance = maker.random.choice, maker.chance
        self._maker = maker
        self._is_bare = chance(0.35)
        self._status = {**choose(_STATUSES), **(choose(_STATUSES) if chance(0.3) else {})}
        self._message_key = choose(_MESSAGE_KEYS) if chance(0.35) else ""
        self._message = maker.pick("success") if chance(0.4) else choose(("OK", "success", None))
        self._data_key = choose(_DATA_KEYS)
        self._rows_key = plural if plural and chance(0.3) else choose(_ROWS_KEYS)
        self._count_key = choose(_COUNT_KEYS) if chance(0.55) else ""
        self._more_key = choose(("has_more", "hasMore", "has_next")) if chance(0.3) else ""
        self._all_text = chance(0.2)
        self._casing = choose(("as is", "as is", "snake", "camel", "pascal"))
        self._encoding = maker.random.choices(("none", "json", "mcp", "lines"), (20, 2, 1, 1))[0]

    def key(self, name: str) -> str:
        words = spelled_key(name).split()
        if self._casing == "as is" or not words:
            return name
        if self._casing == "snake":
            return "_".join(words)
        joined = "".join(map(str.capitalize, words))
        return joined if self._casing == "pascal" else joined[0].lower() + joined[1:]

    def restyle(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.key(name): self.restyle(child) for name, child in value.items()}
        if isinstance(value, list):
            return [self.restyle(child) for child in value]
        return str(value) if self._all_text and value is not None else value

    def one(self, data: Any) -> Any:
        if self._is_bare:
            return self._encode(data)
        return self._encode({**self._head(self._message), self._data_key: data})

    def many(
        self, rows: list[Any] | None, total: int | None = None, message: str | None = None
    ) -> Any:
        if self._is_bare:
            return self._encode(rows if message is None else {"message": message})
        body = self._head(message or self._message, always=message is not None)
        if self._count_key:
            body[self._count_key] = total or len(rows or ())
        if self._more_key:
            body[self._more_key] = bool(total)
        return self._encode({**body, self._rows_key: rows})

    def short(self, rows: list[Any], count: int) -> Any:
        """Rows under a count that claims to be theirs."""
        return self._encode({**self._head(self._message), "count": count, self._rows_key: rows})

    def failure(self, message: str) -> Any:
        choose = self._maker.random.choice
        key = choose((*_MESSAGE_KEYS, *_DATA_KEYS, "error", "text", "content"))
        return choose(
            (
                message,
                message,
                self.one(message),
                self.one({"message": message}),
                self._encode({key: message}),
                self.many(choose(([], None)), message=message),
                self._encode({**self._head(message, always=True), self._data_key: None}),
            )
        )

    def _head(self, message: str | None, always: bool = False) -> dict[str, Any]:
        key = self._message_key or ("message" if always else "")
        return {**self._status, **({key: message} if key else {})}

    def _encode(self, payload: Any) -> Any:
        if self._encoding == "none" or isinstance(payload, str):
            return payload
        is_flat = isinstance(payload, dict) and not any(
            isinstance(value, dict | list) for value in payload.values()
        )
        if self._encoding == "lines":
            return "\n".join(f"{k}: {v}" for k, v in payload.items()) if is_flat else payload
        text = json.dumps(payload, ensure_ascii=False)
        return text if self._encoding == "json" else {"content": [{"type": "text", "text": text}]}
