"""Arguments as a tool gets them, held to what Pydantic really does with them."""

import datetime
import itertools
import uuid
from decimal import Decimal
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field, ValidationError, create_model

from handoff_watchdog.actions.fingerprints import fingerprint
from handoff_watchdog.tool_calls.tool_arguments import as_received


class Line(BaseModel):
    sku: str
    count: int = 1


ID = uuid.UUID(int=2**100 + 0xABC)
SPELLINGS = [
    (float, [49.9, "49.90", " 49.9", "4.99e1", 50, "50", "lots", "49,90", None]),
    (Decimal, [49.9, "49.90", "49.900", 50, "12345678901234567890", "12345678901234567891"]),
    (int, [7, "7", "007", 7.0, "7.0", 7.5, 8]),
    (int | str, [7, "007", "seven"]),
    (str, ["49.90", "49.9", "007", ["a"]]),
    (bool, [True, "true", "yes", 1, False, "0", "perhaps"]),
    (Annotated[float, Field(gt=0, le=100)] | None, [1, "1.0", 0, "-3", 101, None]),
    (Annotated[str, Field(pattern=r"^\w+$", max_length=4)], ["Kim", "Zoë", "K-m", "Kimberly"]),
    (Literal["a", "b"], ["a", "b", "c"]),
    (datetime.datetime, ["2026-03-01T10:00:00Z", "2026-03-01T11:00+01:00", "2026-03-01", "soon"]),
    (uuid.UUID, [str(ID), str(ID).upper(), ID.hex, "none"]),
    (list[Line], [[{"sku": "A"}], [{"sku": "A", "count": "1", "x": 0}], [{"sku": "B"}], [{}], []]),
    (dict[str, float], [{"a": 1}, {"a": "1.00"}, {"b": 1}, {"a": "x"}]),
]


@pytest.mark.parametrize(("kind", "spellings"), SPELLINGS)
def test_it_agrees_with_pydantic(kind, spellings):
    model, accepted = create_model("Arguments", value=(kind, ...)), []
    for spelling in spellings:
        received = as_received(model.model_json_schema(), {"value": spelling})
        try:
            accepted.append((model(value=spelling), fingerprint(received.value)))
        except ValidationError:
            assert received.is_refused, spelling
        else:
            assert not received.is_refused, spelling
    for (one, one_mark), (other, other_mark) in itertools.combinations(accepted, 2):
        assert (one == other) == (one_mark == other_mark), (one, other)


@pytest.mark.parametrize(
    "schema",
    [
        None,
        {"type": "object"},
        {"type": "object", "properties": {}},
        {"properties": {"a": {}}, "additionalProperties": True},
        {"properties": {"a": {"$ref": "money.json"}, "b": True}},
        {"properties": {"a": {"$ref": "#/properties/a"}}},
        {"properties": {"a": {"pattern": "(", "type": "text"}, "b": {"minimum": "x"}}},
        {"properties": 3, "required": True},
    ],
)
def test_a_schema_that_tells_nothing_changes_nothing(schema):
    received = as_received(schema, {"a": "1.0", "b": 2})
    assert received.value == {"a": "1.0", "b": 2}
    assert not received.is_refused
