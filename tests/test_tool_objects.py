"""What tools really return: responses, rows, frames, exceptions and things that cannot be read."""

import asyncio
import io
import json
import sqlite3
import threading
import time
from types import SimpleNamespace

import httpx
import pandas as pd
import polars as pl
import pytest
import requests
import sqlalchemy as sa
from sqlalchemy import orm

from handoff_watchdog.payload.plain import UNREAD, Copier, LimitError
from handoff_watchdog.payload.unread import is_unread, without_unread
from tests.support import script

ASKED = {"request": {"order_id": "ORD-48210"}, "purpose": "Look up an order by its id."}


def order(key="ORD-48210"):
    return {"order_id": key, "item": "Desk lamp", "total": 49.9}


def read(value):
    return Copier().payload(value)


def from_httpx(status, body=b"", **headers):
    return httpx.Response(status, content=body, headers=headers)


def from_requests(status, body=b"", *, stream=False, **headers):
    response = requests.Response()
    response.status_code, response.raw = status, io.BytesIO(body)
    response.headers.update(headers)
    if not stream:
        assert response.content == body
    return response


def select(connection, record):
    query = "select :order_id order_id, :item item, :total total"
    return connection.execute(
        query if type(connection) is sqlite3.Connection else sa.text(query), record
    )


def from_sqlite(record):
    database = sqlite3.connect(":memory:")
    database.row_factory = sqlite3.Row
    return select(database, record)


def from_sqlalchemy(record):
    return select(sa.create_engine("sqlite://").connect(), record)


HOLDERS = {
    "httpx": lambda record: httpx.Response(200, json=record),
    "requests": lambda record: from_requests(200, json.dumps(record).encode()),
    "bytes of JSON": lambda record: json.dumps(record).encode("utf-8-sig"),
    "sqlite row": lambda record: from_sqlite(record).fetchone(),
    "sqlite rows": lambda record: from_sqlite(record).fetchall(),
    "SQLAlchemy row": lambda record: from_sqlalchemy(record).one(),
    "SQLAlchemy mappings": lambda record: from_sqlalchemy(record).mappings().all(),
    "SQLAlchemy frozen": lambda record: from_sqlalchemy(record).freeze(),
    "pandas frame": lambda record: pd.DataFrame([record]),
    "pandas indexed": lambda record: pd.DataFrame([record]).set_index("order_id"),
    "pandas series": pd.Series,
    "Polars frame": lambda record: pl.DataFrame([record]),
    "rows in an object": lambda record: SimpleNamespace(rows=from_sqlite(record).fetchall()),
}


@pytest.mark.parametrize("holder", HOLDERS)
def test_a_record_is_judged_whatever_holds_it(dog, holder):
    good, bad = (
        dog.check("order", HOLDERS[holder](order(key)), **ASKED)
        for key in ("ORD-48210", "ORD-77310")
    )
    assert (good.outcome, good.graded_in_part) == ("pass", False)
    assert [finding.code for finding in bad.findings] == ["wrong_entity"]


@pytest.mark.parametrize("make", [from_httpx, from_requests])
@pytest.mark.parametrize("status", [301, 400, 404, 429, 503, 599])
def test_a_failed_status_is_a_failure_whatever_the_body(make, status):
    copier = Copier()
    plain = copier.payload({"pages": [make(status, json.dumps(order()).encode())]})
    (failure,) = copier.failures(plain)
    assert failure.path == ("pages", 0) and f"HTTP {status}" in failure.seen


@pytest.mark.parametrize("make", [from_httpx, from_requests])
def test_bodies_are_decoded_as_their_headers_say(make):
    latin = {"content-type": "text/plain; charset=ISO-8859-1"}
    assert read(make(200, "Malmö".encode("latin-1"), **latin)) == "Malmö"
    assert read(make(200, "Malmö".encode("utf-8-sig"))) == "Malmö"
    assert read(make(200, b"\x89PNG\r\n\x1a\n\0")) == UNREAD
    assert read(make(204)) == {"ok": True, "status_code": 204}
    assert read(make(303, location="/o/1")) == {"status_code": 303, "location": "/o/1"}


def test_streams_and_cursors_are_left_for_their_owner():
    streamed, lazy = (
        httpx.Response(200, content=iter([b"ab"])),
        from_requests(200, b"ab", stream=True),
    )
    cursor, result = from_sqlite(order()), from_sqlalchemy(order())
    assert read([streamed, lazy, cursor, result, pl.LazyFrame([order()])]) == [UNREAD] * 5
    assert (streamed.read(), lazy.content) == (b"ab", b"ab")
    assert len(cursor.fetchall()) == len(result.all()) == 1
    assert read(httpx.Response(502, content=iter([b"ab"])))["status_code"] == 502


@pytest.mark.parametrize("bases", [(), (orm.MappedAsDataclass,)], ids=["plain", "dataclass"])
def test_a_mapped_object_shows_what_is_loaded_and_runs_no_query(bases):
    class Base(*bases, orm.DeclarativeBase):
        pass

    class Order(Base):
        __tablename__ = "orders"
        id: orm.Mapped[int] = orm.mapped_column(primary_key=True)
        lines: orm.Mapped[list["Line"]] = orm.relationship(backref="order")

    class Line(Base):
        __tablename__ = "lines"
        sku: orm.Mapped[str] = orm.mapped_column(primary_key=True)
        order_id: orm.Mapped[int] = orm.mapped_column(sa.ForeignKey("orders.id"))

    engine, queries = sa.create_engine("sqlite://"), []
    Base.metadata.create_all(engine)
    sa.event.listen(engine, "before_cursor_execute", lambda *call: queries.append(call))
    with orm.Session(engine) as session:
        session.add(stored := Order(id=7, lines=[Line(sku="A-1", order_id=7)]))
        assert read(stored) == {"id": 7, "lines": [{"sku": "A-1", "order_id": 7}]}
        session.commit()
        queries.clear()
        assert is_unread(read(stored)) and not queries
        assert stored.id == 7
        assert read(stored) == {"id": 7} and len(queries) == 1


def test_frames_keep_labels_nulls_and_repeated_names():
    frame = pd.DataFrame(
        {"n": [1, 2], "x": [0.5, None], "day": pd.to_datetime(["2026-03-04", None])}
    )
    before = frame.copy()
    assert read(frame) == [
        {"n": 1, "x": 0.5, "day": "2026-03-04T00:00:00"},
        {"n": 2, "x": None, "day": None},
    ]
    assert frame.equals(before)
    assert read(frame[frame.n > 1][["n", "n"]]) == [{"n": 2, "n (2)": 2}]
    assert read(frame.groupby("n").agg({"n": ["count"]}))[0] == {"n count": 1, "n": 1}
    assert read([frame.n, frame[:0], frame.columns]) == [[1, 2], [], ["n", "x", "day"]]
    assert read([pd.array([1, None]).tolist(), pl.Series([1, None])]) == [[1, None]] * 2


@pytest.mark.parametrize(
    "make", [pd.Series, pl.Series, pd.DataFrame, lambda n: pl.DataFrame({"n": n})]
)
def test_a_frame_past_the_limit_is_refused_but_may_be_an_argument(dog, make):
    frame = make(range(3_000_000))
    with pytest.raises(LimitError):
        read(frame)
    assert dog.check("count", {"rows": 3_000_000}, request={"table": frame}).outcome == "pass"


@pytest.mark.parametrize(
    "error",
    [
        TimeoutError("timed out"),
        KeyError(),
        asyncio.CancelledError(),
        ExceptionGroup("", [OSError()]),
    ],
)
def test_an_exception_is_found_wherever_it_stands(error):
    for payload, path in ((error, ()), ([order(), error], (1,)), ({"a": {"b": error}}, ("a", "b"))):
        copier = Copier()
        (failure,) = copier.failures(copier.payload(payload))
        assert failure.path == path and type(error).__name__ in failure.seen


def test_what_holds_only_unread_values_is_left_out_with_them():
    copier = Copier()
    plain = copier.payload(
        {"id": 1, "tags": [], "scans": [b"\xff"], "by": {"lock": threading.Lock()}}
    )
    assert copier.has_skipped and not is_unread(plain)
    assert without_unread(plain) == {"id": 1, "tags": []}
    assert is_unread(read([object(), {"a": b"%PDF-1.7"}])) and not is_unread(read([]))


@pytest.mark.parametrize(
    "wrap",
    [
        lambda text: text,
        lambda text: {"body": f"```json\n{text}\n```"},
        lambda text: json.dumps({"body": text}),
        lambda text: text.replace('"', "'"),
        lambda text: httpx.Response(200, text=text),
        lambda text: "[" + "[1]," * 600_000 + "[1]]",
        lambda text: [text[:200_000] + "1]}"] * 11,
    ],
)
def test_json_text_past_the_limit_is_a_quick_unchecked(dog, wrap):
    payload = wrap('{"readings": [' + "1," * 1_000_001 + "1]}")
    started = time.process_time()
    verdict = dog.check("e", payload)
    assert verdict.outcome == "unchecked" and "1,000,000 values" in verdict.reason
    assert time.process_time() - started < 1


def test_commas_inside_a_json_string_are_not_values():
    text = json.dumps({"csv": "1," * 1_100_000})
    assert read(text) == text


def test_no_reader_imports_its_library():
    script(
        """
import sys
from handoff_watchdog import Watchdog
Watchdog(None).check("e", [object(), OSError()])
assert not {"pandas", "polars", "requests", "sqlalchemy"} & sys.modules.keys()
"""
    )
