"""A dict in `schema=` means what JSON Schema says it means."""

import random

import pytest

from handoff_watchdog import Watchdog, WatchdogUsageError

AMOUNT = {"type": "object", "properties": {"amount": {"type": "number"}}}


def findings(payload, schema):
    dog = Watchdog(None, config=None, log_dir=None, builtin_checks=False)
    return dog.check("edge", payload, schema=schema).findings


def test_multiples_are_decimal():
    cents = random.Random(1).sample(range(-(10**9), 10**9), 300)
    schema = {"items": {"multipleOf": 0.01}}
    assert not findings([n / 100 for n in cents], schema)
    assert len(findings([(10 * n + 5) / 1000 for n in cents[:9]], schema)) == 9


@pytest.mark.parametrize(
    ("pattern", "fits", "does_not"),
    [
        (r"^\p{L}+$", "Zoë", "Zo3"),
        (r"^\d+$", "12", "١٢"),
        (r"^[a-z]+$", "kim", "kim\n"),
        (r"^(?<digit>\d)-\k<digit>$", "1-1", "1-2"),
        (r"^.{3}$", "hi\ud83d", "hi"),
    ],
)
def test_patterns_are_those_of_javascript(pattern, fits, does_not):
    by_name = {"patternProperties": {pattern: {}}, "additionalProperties": False}
    assert not findings([fits], {"items": {"pattern": pattern}})
    assert findings([does_not], {"items": {"pattern": pattern}})
    assert not findings({fits: 1}, by_name)
    assert findings({does_not: 1}, by_name)


def test_the_dialect_is_the_one_that_is_named():
    pair = {"$schema": "http://json-schema.org/draft-07/schema#", "items": [{"format": "date"}]}
    assert not findings(["soon"], pair)
    assert findings([1], pair | {"items": [{"type": "string"}]})
    assert findings({"amount": "lots"}, AMOUNT | {"$schema": "urn:shop:dialect"})


def test_a_finding_names_the_field_and_the_rule():
    schema = {
        "$defs": {"small": {"maximum": 5}},
        "properties": {"count": {"$ref": "#/$defs/small"}},
        "required": ["name"],
        "additionalProperties": False,
    }
    found = {f.path: f.expected for f in findings({"count": 6, "extra": 1}, schema)}
    assert found == {"$.count": "maximum 5", "$.name": "a value", "$.extra": "only count"}


@pytest.mark.parametrize(
    ("schema", "advice"),
    [
        ({"name": "pay", "description": "Pay.", "input_schema": AMOUNT}, "input_schema"),
        ({"name": "pay", "inputSchema": AMOUNT, "outputSchema": AMOUNT}, "outputSchema"),
        ({"type": "function", "function": {"name": "pay", "parameters": AMOUNT}}, "function"),
        ({"type": "object", "name": "pay", "parameters": AMOUNT}, "parameters"),
        ({"name": "pay", "strict": True, "schema": AMOUNT}, "'schema'"),
        ({"function_declarations": [{"name": "pay"}]}, "allow anything"),
        (AMOUNT["properties"], "allow anything"),
        ({"$ref": "money.json"}, "nothing is fetched"),
        ({"$ref": "#/$defs/absent"}, "does not hold"),
    ],
)
def test_what_is_no_usable_schema_is_refused(schema, advice):
    with pytest.raises(WatchdogUsageError, match=advice):
        findings({"amount": "lots"}, schema)


@pytest.mark.parametrize(
    "schema", [{}, {"description": "Any.", "x-owner": "ops"}, AMOUNT | {"a": 1}]
)
def test_a_schema_may_allow_much_and_have_keywords_of_its_own(schema):
    assert not findings({"amount": 3}, schema)
