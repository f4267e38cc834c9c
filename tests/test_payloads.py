"""Whatever the payload, `check` gives a verdict, and soon."""

import datetime
import decimal
import threading
import time

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handoff_watchdog import Watchdog
from handoff_watchdog.log.reader import LogReader
from handoff_watchdog.testing import ScriptedGrader
from tests.support import Path, script


def nested(depth):
    value = 1
    for _ in range(depth):
        value = [value]
    return value


class Hostile:
    def __repr__(self):
        raise RuntimeError

    __str__ = __repr__


CYCLE = {"name": "loop"}
CYCLE["self"] = [CYCLE]

ODD = {
    "cycle": CYCLE,
    "deep": nested(95),
    "deep in a string": "[" * 5000 + "]" * 5000,
    "huge integer": {"total": 10**5000, "count": 10**299, "items": [{"price": 10**299}]},
    "not finite": {
        "total": float("nan"),
        "items": [{"price": float("inf")}],
        "raw": '{"a": 1e999}',
    },
    "bytes": {"name": "logo", "blob": b"\xff\x00"},
    "surrogate and NUL": {"a\ud800": "b\udfff\x00 and some more words"},
    "odd keys": {1: 2, (3, 4): 5, None: 6, Hostile(): 7},
    "decimal": [decimal.Decimal("1.10"), decimal.Decimal("NaN"), decimal.Decimal("sNaN")],
    "times": [datetime.datetime.now(), datetime.date.min, datetime.timedelta(1)],
    "numpy": {"a": np.arange(6).reshape(2, 3), "b": np.float32(1.5), "c": np.bool_(True)},
    "not data": {"name": "job", "lock": threading.Lock(), "object": Hostile(), "function": print},
}


@pytest.mark.parametrize("name", ODD)
def test_odd_values_are_judged_and_logged(name):
    verdict = Watchdog(record="all", timeout=60).check("e", ODD[name], request={"given": ODD[name]})
    assert verdict.outcome != "unchecked", verdict.reason
    assert LogReader([Path(".watchdog")]).find(verdict.id).kept


def test_past_a_limit_the_verdict_is_quick_and_names_it_under_a_memory_cap():
    done = script(
        """
import resource, time
from handoff_watchdog import Watchdog
deep = wide = [1]
for _ in range(100_000): deep = [deep]
for _ in range(60): wide = [wide, wide]
payloads = deep, wide, "x" * 50_000_000, [0] * 5_000_000
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 400_000_000,) * 2)
for payload in payloads:
    started = time.process_time()
    verdict = Watchdog(None).check("e", payload)
    print(verdict.outcome, time.process_time() - started < 5, verdict.reason.partition(": ")[2])
"""
    )
    limits = (
        "100 levels of nesting",
        "1,000,000 values",
        "20,000,000 characters of text",
        "1,000,000 values",
    )
    assert done.stdout.splitlines() == [f"unchecked True more than {limit}" for limit in limits]


@pytest.mark.parametrize(
    "piece",
    [
        "a",
        "1",
        " ",
        "{{",
        "[",
        "a ",
        "1,",
        "1 ",
        "A-1 ",
        "<a ",
        '"',
        "\n",
        "a@",
        "a.",
        "/a",
        "Aa ",
        "x=",
        "a-",
        "é",
        "May 1 ",
        "# a\n",
        '{"',
        "password=",
    ],
)
def test_time_is_linear_in_the_length_of_text(piece):
    dog = Watchdog(ScriptedGrader(then=0.1))

    def seconds(length):
        text = "so it is a " + piece * (length // len(piece))
        started = time.process_time()
        for payload in (text, text[11:], {"order_id": "A-2", "text": text}):
            verdict = dog.check(
                "e", payload, request={"text": text + "!"}, purpose="Extract and summarise."
            )
            assert verdict.outcome != "unchecked", verdict.reason
        return time.process_time() - started

    assert seconds(80_000) < 16 * seconds(10_000) + 0.3


KEYS = st.sampled_from(
    [
        "id",
        "order_id",
        "total",
        "count",
        "items",
        "data",
        "error",
        "status",
        "price",
        "max_price",
        "date",
        "start_date",
        "end_date",
        "has_more",
        "text",
        "name",
        "qty",
        "since",
        "",
        "meta",
    ]
) | st.text(max_size=4)
SCALARS = (
    st.none()
    | st.booleans()
    | st.integers(-2, 5)
    | st.floats()
    | st.text(max_size=12)
    | st.sampled_from(
        [
            "2026-03-04",
            "2025-13-45",
            "A-1",
            "A-2",
            "{{x}}",
            "Error: no",
            '{"a": [',
            "unknown",
            "it was 30 km on May 4",
        ]
    )
)
JSON = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=6),
    max_leaves=14,
)
RECORDS = st.dictionaries(KEYS, JSON, max_size=5)


def reordered(value):
    if isinstance(value, dict):
        return {key: reordered(value[key]) for key in reversed(value)}
    return [reordered(item) for item in value] if isinstance(value, list) else value


@settings(max_examples=400)
@given(
    RECORDS | JSON,
    RECORDS | JSON,
    st.sampled_from(["", "Extract the latest order.", "Summarise it."]),
)
def test_no_json_crashes_and_key_order_changes_nothing(request_, payload, purpose):
    dog = Watchdog(None, log_dir=None)
    first = dog.check("e", payload, request=request_, purpose=purpose)
    second = dog.check("e", reordered(payload), request=reordered(request_), purpose=purpose)
    assert first.outcome != "unchecked", first.reason
    assert first.findings == second.findings
