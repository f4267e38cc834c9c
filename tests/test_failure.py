"""The one reader of whether a result reports a failure."""

import json
import time
import tomllib
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handoff_watchdog.text.failure import WEIGHTS, did_fail, likeliest_failure
from tests.support import script

EXAMPLES = tomllib.loads(WEIGHTS.with_name("failure.toml").read_text("utf-8"))
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.binary(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text() | st.integers(), inner),
)


@pytest.mark.parametrize(
    ("text", "has_failed"),
    [(text, name == "failed") for name, texts in EXAMPLES.items() for text in texts],
)
def test_an_example_reads_the_same_as_data_and_as_text(text, has_failed):
    result = text
    with suppress(ValueError):
        result = json.loads(text)
    assert did_fail(result) == did_fail(text) == has_failed


def test_it_points_at_the_field_that_declares_the_failure():
    failure = likeliest_failure({"took": 3, "response": {"status": 503, "message": "Not found"}})
    assert failure.is_declared and failure.place.path == ("response", "status")


@settings(max_examples=100, derandomize=True, deadline=None)
@given(VALUES)
def test_any_value_gets_an_answer(value):
    assert did_fail(value) in (True, False)


def test_the_cost_does_not_grow_with_the_result():
    endless = []
    endless.append(endless)
    huge = ["<" * 10**6, "a " * 10**6, '{"' * 10**6, "\n" * 10**6, [{"a": 1}] * 10**6, endless]
    did_fail("Loaded.")
    started = time.process_time()
    assert not any(map(did_fail, huge))
    assert time.process_time() - started < 0.2


def test_it_loads_no_numerical_library():
    done = script(
        "import sys, handoff_watchdog\n"
        "before = set(sys.modules)\n"
        "from handoff_watchdog.text.failure import did_fail\n"
        "print(did_fail('Error: no'), {'numpy', 'llama_cpp'} & set(sys.modules) - before)"
    )
    assert done.stdout == "True set()\n"
