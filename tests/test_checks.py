"""Each built-in check, on a fault and on a good twin that looks like it."""

import datetime
import json

import pytest

from handoff_watchdog import checks

ROWS = [{"city": "Lyon", "price": 80 + n % 9} for n in range(1000)]
SOURCE = (
    "Order ORD-5521 shipped on 2026-03-04 and costs $1,250.50 plus $40 shipping. See "
    "https://a.example/o"
)

# code, path, purpose, request, bad payload, good twin
PAIRS = [
    ("contradiction", "$.mean", "", None, {"min": 18, "mean": 94.2, "max": 61}, {"min": 18, "mean": 18, "max": 18}),
    ("contradiction", "$.soldOut", "", None, {"seatsLeft": 58, "soldOut": True}, {"seatsLeft": 0, "soldOut": True}),
    ("contradiction", "$.in_stock", "", None, {"stock": 0, "in_stock": True}, {"stock": -1, "in_stock": True}),
    ("default_fallback", "$.embedding", "", None, {"embedding": [0.0] * 8}, {"embedding": [0.0] * 7 + [1.0]}),
    ("default_fallback", "$", "Geocode an address.", "Leeds", {"lat": 0, "lon": 0.0}, {"lat": 51.5, "lon": 0}),
    ("ignored_constraint", "$.summary", "Summarise the text.", {"text": SOURCE * 5}, {"summary": SOURCE * 5}, {"summary": "The order has shipped."}),
    ("truncated", "$", "Write a reply from the facts.", {"hotel": "Aurora", "stars": 4}, "Aurora is a 4 star hotel and", "Aurora is a 4 star hotel"),
    ("wrong_entity", "$.account.id", "", {"account_id": "A-1"}, {"account": {"id": "A-2"}}, {"account": {"id": "a1"}}),
    ("wrong_entity", "$.accountId", "", {"ticket": {"account_id": 7}}, {"accountId": 8}, {"accountId": "7"}),
    ("wrong_entity", "$.id", "Get an order.", {"order_id": "ORD-1"}, {"id": "ORD-2"}, {"id": "ORD-1", "parent_id": "ORD-2"}),
    ("wrong_entity", "$.rows[1].user_id", "", {"user_id": 1}, {"user_id": 1, "rows": [{"user_id": 1}, {"user_id": 2}, {"user_id": 1}]}, {"user_id": 1, "friends": [{"user_id": 2}]}),
    ("wrong_entity", "$.account_id", "Classify the ticket.", {"text": "Please refund account ACC-1042 today"}, {"account_id": "ACC-1024"}, {"account_id": "acc 1042"}),
    ("wrong_entity", "$.order_id", "", "where is my order 583920, please?", {"order_id": 583902}, {"order_id": 583920}),
    ("ignored_constraint", "$[900].city", "", {"city": "lyon", "top_k": 5000}, [*ROWS[:900], {"city": "Nice"}, *ROWS[900:]], ROWS),
    ("ignored_constraint", "$[0].price", "", {"max_price": 90}, [{"price": "$95.00"}], [{"price": 90}]),
    ("ignored_constraint", "$[0].price", "", {"price": {"gte": 90}}, [{"price": 5}], [{"price": 90}]),
    ("ignored_constraint", "$.date", "", {"date": "March 4th"}, {"date": "2026-03-05"}, {"date": "2026-03-04"}),
    ("ignored_constraint", "$[0].day", "", {"since": "2026-03-01"}, [{"day": "2025-01-01"}], [{"day": "2026-03-01"}]),
    ("wrong_unit", "$.currency", "Quote a price.", {"currency": "EUR"}, {"currency": "USD"}, {"currency": "eur"}),
    ("error_in_success", "$.error", "", None, {"error": "Rate limited", "data": None}, {"error": None, "data": [1]}),
    ("error_in_success", "$.errors", "", None, {"data": {"user": None}, "errors": [{"message": "Denied"}]}, {"data": {"user": "kim"}, "errors": []}),
    ("error_in_success", "$.error", "", None, {"jsonrpc": "2.0", "id": 1, "error": {"code": -32601, "message": "No method"}}, {"jsonrpc": "2.0", "id": 1, "result": 0}),
    ("error_in_success", "$.isError", "", None, {"isError": True, "content": [{"type": "text", "text": "No"}]}, {"isError": False, "content": [{"type": "text", "text": "No"}]}),
    ("error_in_success", "$.body.success", "", None, {"body": '{"success": false}'}, {"body": '{"success": true}'}),
    ("error_in_success", "$", "Get the price.", None, "Error: timed out", "12.50, with no error"),
    ("error_in_success", "$.status", "Get a job.", None, {"status": 503, "message": "Down"}, {"status": "failed", "job": "j1", "error": "OOM"}),
    ("error_in_success", "$", "Get the price.", None, "<!DOCTYPE html><title>Sign in</title>", "<b>12.50</b>"),
    ("empty_result", "$.total", "", None, {"total": 3, "items": []}, {"total": 0, "items": []}),
    ("default_fallback", "$", "Get a user.", None, {"name": "", "city": "unknown", "born": "1970-01-01", "age": 0}, {"name": "Kim", "city": "unknown", "born": None, "age": 0}),
    ("placeholder", "$.body", "Write a mail.", None, {"body": "Dear {{name}},"}, {"template": "Dear {{name}},"}),
    ("truncated", "$", "", None, '{"rows": [{"a": 1}, {"a', '{"rows": [{"a": "{"}]}'),
    ("truncated", "$.finish_reason", "", None, {"text": "Hi", "finish_reason": "length"}, {"text": "Hi", "finish_reason": "stop"}),
    ("truncated", "$.total", "", None, {"total": 9, "has_more": False, "items": [1]}, {"total": 9, "has_more": True, "items": [1]}),
    ("contradiction", "$.count", "", None, {"count": 1, "items": [1, 2]}, {"count": 2, "items": [1, 2]}),
    ("contradiction", "$.total", "", None, {"id": "x", "total": 99.5, "lines": [{"price": 10, "qty": 2}]}, {"id": "x", "total": 99.5, "shipping": 79.5, "lines": [{"price": 10, "qty": 2}]}),
    ("contradiction", "$.end_date", "", None, {"start_date": "2026-05-09", "end_date": "2026-05-01"}, {"start_date": "2026-05-09", "end_date": "2026-05-09"}),
]  # fmt: skip


@pytest.mark.parametrize(("code", "path", "purpose", "request_", "bad", "good"), PAIRS)
def test_a_fault_is_named_and_its_twin_passes(dog, code, path, purpose, request_, bad, good):
    def check(payload, **options):
        return dog.check("edge", payload, request=request_, purpose=purpose, **options)

    finding = check(bad).findings[0]
    assert (finding.code, finding.path) == (code, path)
    assert finding.expected and finding.seen
    assert check(json.dumps(bad) if not isinstance(bad, str) else bad).outcome == "reject"
    assert check(good).findings == ()
    assert check(bad, ignore=f"{code}:{path}").outcome == "pass"


@pytest.mark.parametrize(
    ("request_", "payload"),
    [
        ({"city": "NYC"}, [{"city": "New York"}] * 3),
        ({"city": "Big Apple"}, {"city": "New York"}),
        ({"status": "open"}, {"status": "success", "data": [{"status": "open"}]}),
        (
            {"limit": 5, "query": "shoes", "sort": "price"},
            {"limit": 20, "query": "shoe", "sort": "asc"},
        ),
        ({"ticket": {"id": 1, "status": "open"}}, {"id": 2, "status": "active"}),
        ({"ids": [1, 2]}, [{"id": 2}, {"id": 1}]),
        ({"origin": "JFK"}, {"origin": "JFK", "flights": [{"origin": "JFK"}, {"origin": "ORD"}]}),
        ({"date": "2026-03-04"}, {"date": "2026-03-05T01:00:00Z"}),
        ({"page": 3}, {"total": 21, "has_more": False, "items": [1]}),
    ],
)
def test_what_is_not_near_certain_is_left_to_the_grader(dog, request_, payload):
    assert dog.check("edge", payload, request=request_).findings == ()


@pytest.mark.parametrize(
    ("text", "unsupported"),
    [
        ("Order ORD-5521 went out on March 4 for about $1,250.", None),
        ("With shipping it comes to $1,290.50 [1], see https://a.example/o.", None),
        ("Your order is ORD-5512, and it has shipped.", "ORD-5512"),
        ("It went out on March 7, as planned.", "It went out on March 7, as planned."),
        ("It costs $1,785 and has shipped.", "It costs $1,785 and has shipped."),
        ("You can track it at https://b.example/o now.", "https://b.example/o"),
    ],
)
def test_prose_must_be_grounded_in_its_sources(dog, text, unsupported):
    verdict = dog.check(
        "answer", text, request={"q": "Where?", "chunks": [SOURCE]}, sources="chunks"
    )
    noticed = verdict.findings or verdict.warnings
    assert [f.seen for f in noticed] == ([f'"{unsupported}"'] if unsupported else [])


def test_silencing_one_field_leaves_the_others_checked(dog):
    payload = {"a": '{"x": [1', "b": '{"y": [2'}
    assert [f.path for f in dog.check("e", payload, ignore="truncated:a").findings] == ["$.b"]


NOON = datetime.datetime(2026, 3, 4, 12, tzinfo=datetime.UTC)


@pytest.mark.parametrize(
    ("declaration", "code", "good", "bad"),
    [
        (checks.not_empty("citations"), "empty_result", {"citations": [0]}, {"citations": []}),
        (checks.not_empty("rows.name"), "empty_result", {"rows": []}, {"rows": [{"title": "x"}]}),
        (checks.equals("owner", "user"), "ignored_constraint", {"owner": "KIM"}, {"owner": "Lee"}),
        (checks.in_range("rows[*].score", 0, 1), "out_of_range", {"rows": [{"score": 1}]}, {"rows": [{"score": 2}]}),
        (checks.in_range("score", 0, 1), "out_of_range", {"score": None}, {"score": float("nan")}),
        (checks.unit("distance", "km"), "wrong_unit", {"distance": "12 Kilometres"}, {"distance": "12 miles"}),
        (checks.max_age("at", 3600, clock=lambda: NOON), "stale", {"at": NOON.timestamp() * 1000}, {"at": "2026-03-04T10:59Z"}),
        (checks.sums_to("lines.cost", "due"), "contradiction", {"lines": [{"cost": 0.1}, {"cost": 0.2}], "due": 0.3}, {"lines": [{"cost": 0.1}], "due": 0.12}),
    ],
)  # fmt: skip
def test_declarations(dog, declaration, code, good, bad):
    def codes(payload):
        verdict = dog.check("e", payload, request={"user": "kim"}, checks=[declaration])
        return [finding.code for finding in verdict.findings]

    assert (codes(good), codes(bad)) == ([], [code])
