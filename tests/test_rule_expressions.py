"""What a rule's expression means, and what is said when it cannot be used."""

import logging
import pickle
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.rules.breaches import Situation
from handoff_watchdog.rules.cel_runtime import compile_cel
from handoff_watchdog.rules.rule import Rule
from handoff_watchdog.trace.events import Call

ARGS = {
    "whole": 3,
    "real": 3.0,
    "price": 49.9,
    "big": 1234567890123456789,
    "name": "a + b",
    "none": None,
    "rows": [{"n": 0.1}, {"n": 0.2}],
    "mixed": ["failed", {"n": 1}],
    "odd-key": {"in": 1},
}


def breach_of(condition, args=ARGS):
    return next(iter(Situation(Call("tool", args), args, None).breaches([Rule(condition)])), None)


@pytest.mark.parametrize(
    "expression",
    [
        "args.whole == args.real && args.real in [3] && string(args.real) == '3'",
        "args.real * 2 == 6 && args.whole * 0.5 == 1.5 && args.price * 2 == 99.8",
        "args.whole / 2 == 1.5 && args.real % 2 == 1 && [0, 1, 2, 7][args.real] == 7",
        "1 + 2 * 3 - -4 == 11 && 10 - 3 - 2 == 5 && -(args.real + 1) == -4 && 1e-1 * 10 == 1",
        "sum(args.rows.map(r, r.n)) == 0.3 && args.rows.map(r, r.n).sum() + 0.6 <= 0.9",
        "sum([]) == 0 && size(args.rows) * 1.5 == 3 && max(1, args.price) == 49.9",
        "args.big != 1234567890123456788 && args.big - 1 == 1234567890123456788",
        "args.name == 'a + b' && args.name + '!' == \"a + b!\" // a comment, with a ' in it",
        r"args.name.matches(r'^a \+') && args.name.upperAscii().split(' ')[2] == 'B'",
        "args.none == null && has(args.none) && !has(args.gone) && 'none' in args",
        "args.gone > 1 || true",
        "args.mixed.exists(m, m.n == 1) && !args.mixed.all(m, m.n == 2)",
        "args.rows.exists_one(r, r.n > 0.1) && args.rows.map(r, r.n > 0.1, r.n) == [0.2]",
        "[1, 2].all(x, [x + 1].all(x, x > 1) && x < 3)",
        "(args.whole > 5 ? args.gone : {'k': args.real + 1}.k) == 4",
        "args['odd-key']['in'] == 1 && math.abs(1 - args.real) == 2 && type(args.name) == string",
        "timestamp('2026-01-02T00:00:00Z') - timestamp('2026-01-01T00:00:00Z') == duration('24h')",
        "within('/srv/app/a/../b', '/srv/app') && !within('/srv/app/../etc', '/srv/app')",
        "!within('/srv/application', '/srv/app')",
        "args.whole < 5 || confirmed",
    ],
)
def test_these_hold(expression):
    assert breach_of(expression) is None


@pytest.mark.parametrize(
    ("condition", "why"),
    [
        ("args.gone > 1", "args has no 'gone'"),
        ("!(args.gone > 1)", "args has no 'gone'"),
        ("args.name > 1", "do not go together"),
        ("args.none < 1", "do not go together"),
        ("args.name * 2 == 1", "two numbers"),
        ("args.whole / 0 > 1", "divides by zero"),
        ("args.mixed.all(m, m.n == 1)", "m has no 'n'"),
        ("args.whole", "not true or false"),
        ("size(calls) < 3", "needs the history"),
        ("confirmed", "needs the history"),
        (lambda call: call.args.gone > 1, "args has no 'gone'"),
        (lambda call: 1 / 0, "ZeroDivisionError"),
        (lambda call: "too much", "not true or false"),
    ],
)
def test_what_cannot_be_evaluated_is_broken_and_says_why(condition, why, caplog):
    with caplog.at_level(logging.DEBUG):
        assert why in breach_of(condition).note
    assert not caplog.records


async def later(call):
    return False


@pytest.mark.parametrize(
    ("options", "why"),
    [
        ({"require": "args.amount <"}, "not valid CEL .*column"),
        ({"require": ""}, "not valid CEL"),
        ({"when": "a and b"}, "not valid CEL"),
        ({"require": "arg.amount < 1"}, "did you mean 'args'"),
        ({"require": "calls.exists(c, c.ok) && c.ok"}, "no name 'c'"),
        ({"require": "tool.startswith('a')"}, "did you mean 'startsWith'"),
        ({"require": True}, "neither"),
        ({"require": later}, "neither"),
        ({"require": lambda: True}, "neither"),
        ({"then": "allow"}, "deny"),
    ],
)
def test_a_mistake_is_an_error_when_the_rule_is_made(options, why):
    with pytest.raises(WatchdogUsageError, match=why):
        Rule(**options)


def test_a_breach_keeps_the_values_that_decided_it():
    assert breach_of("args.whole > 1 && args.price < size(args.rows) || false").seen == {
        "args.whole": 3,
        "args.price": 49.9,
        "size(args.rows)": 2,
    }
    assert breach_of(lambda call: call.args["price"] < 1).seen == {"args.price": 49.9}


def test_a_function_cannot_change_the_call():
    args = {"rows": [1]}
    assert breach_of(lambda call: call.args.rows.clear() is None, args) is None
    assert args == {"rows": [1]}


def test_a_rule_can_be_pickled():
    rule = Rule("args.n < 1", "Small.", then="ask")
    assert pickle.loads(pickle.dumps(rule)) == rule


def test_the_library_is_loaded_without_its_command_line_and_can_still_be_imported():
    program = (
        "import sys; from handoff_watchdog.rules.rule import Rule; Rule('size(args) > 1')\n"
        "assert 'prompt_toolkit' not in sys.modules\n"
        "import cel; assert cel.evaluate('1 + 1') == 2"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


NUMBERS = st.recursive(
    st.sampled_from(["args.a", "args.b", "2", "size([1])"]),
    lambda inner: (
        st.builds("{} {} {}".format, inner, st.sampled_from("+-*"), inner)
        | st.builds("-({})".format, inner)
        | st.builds("({} < {} ? {} : 1)".format, inner, inner, inner)
        | st.builds("[{}].map(x, x + {})[0]".format, inner, inner)
    ),
    max_leaves=8,
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(NUMBERS, st.integers(-9, 9), st.integers(-9, 9))
def test_whole_numbers_give_the_librarys_answer_however_json_wrote_them(expression, a, b):
    answer = compile_cel(expression).execute({"args": {"a": a, "b": b}})
    assert breach_of(f"{expression} == {answer}", {"a": float(a), "b": b}) is None
