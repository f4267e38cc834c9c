import asyncio
import math
from typing import Annotated, Literal

import pytest
from annotated_types import Len
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, PositiveInt

from handoff_watchdog import HandoffRejectedError, Watchdog, checks

Amount = Annotated[float, Field(le=5000)]


class Line(BaseModel):
    amount: Amount


class Client:
    pass


def is_even(number):
    if number % 2:
        raise ValueError("it must be even")
    return number


@pytest.fixture
def dog():
    return Watchdog(None, builtin_checks=False)


def stopped(call, *arguments, **named):
    with pytest.raises(HandoffRejectedError) as caught:
        call(*arguments, **named)
    assert "did run" not in str(caught.value)
    return [(finding.code, finding.path) for finding in caught.value.verdict.findings]


@pytest.mark.parametrize(
    ("annotation", "good", "bad"),
    [
        (Amount, [5000, "49.90"], [5000.01, "7850", math.nan, "lots"]),
        ("Amount", [1], [7850]),
        (Amount | None, [None, 1], [7850]),
        (list[Amount], [[], [1]], [[1, 7850]]),
        (PositiveInt, [1], [0]),
        (Literal["EUR", "SEK"], ["EUR"], ["USD"]),
        (Annotated[str, Field(pattern="^INV-")], ["INV-1"], ["ORD-1"]),
        (Annotated[int, AfterValidator(is_even)], [2], [3]),
        (Annotated[list[Client], Len(max_length=1)], [[Client()]], [[Client(), Client()]]),
        (Annotated[list[str], BeforeValidator(str.split), Len(1)], [["a"]], [[]]),
        (Line, [Line(amount=1)], [{"amount": 7850}, Line.model_construct(amount=7850)]),
        (str, [1042, None], []),
        ("NotImported", [1], []),
    ],
)
def test_a_bound_holds_before_the_body_and_a_bare_type_is_no_bound(dog, annotation, good, bad):
    ran = []

    def pay(value):
        ran.append(value)

    pay.__annotations__["value"] = annotation
    pay = dog.action(pay)
    for value in bad:
        ((code, path),) = stopped(pay, value)
        assert code == "schema" and path.startswith("$.value")
    for value in good:
        pay(value)
    assert ran == good


def test_a_bound_holds_wherever_the_signature_puts_it(dog):
    @dog.action(request="note", on_unchecked="allow", conversation=lambda: 1 / 0)
    async def pay(
        note, *parts: Amount, fee: float = Field(0, le=9), tip: Amount = None, **more: Amount
    ):
        return "OK"

    def call(*arguments, **named):
        return asyncio.run(pay("rent", *arguments, **named))

    assert stopped(call, 1, 7850) == [("schema", "$.parts[1]")]
    assert stopped(call, fee=10) == [("schema", "$.fee")]
    assert stopped(call, extra=7850) == [("schema", "$.extra")]
    assert call(1, fee=9, tip=None, extra=2) == "OK"


@pytest.mark.parametrize(
    ("check", "good", "bad"),
    [
        (checks.in_range("amount", 0, 5000), {"amount": 49}, {"amount": "7850"}),
        (checks.in_range("fee", 0, 5), {"fee": 5}, {}),
        (checks.in_range("lines.n", 0, 9), {"lines": []}, {"lines": [{"n": 1}, {"n": 10}]}),
        (checks.in_range("$..n", 0, 9), {"lines": [{"n": 1}]}, {"lines": [{"n": 10}]}),
        (checks.not_empty("note"), {"note": "Rent"}, {"note": " "}),
        (checks.unit("note", "EUR"), {"note": "EUR"}, {"note": "USD"}),
        (checks.equals("amount", "fee"), {"amount": 7}, {"amount": 8}),
        (checks.sums_to("lines.n", "amount"), {"amount": 1, "lines": [{"n": 1}]}, {"amount": 1}),
    ],
)
def test_a_check_of_an_argument_holds_before_and_asks_for_no_echo(dog, check, good, bad):
    ran = []

    @dog.action(checks=[check])
    def pay(amount=0, fee=7, note="", lines=()):
        ran.append(amount)
        return "OK"

    assert stopped(pay, **bad)[0][0] == check.code and not ran
    assert pay(**good) == "OK"


@pytest.mark.parametrize(
    ("check", "result"),
    [
        (checks.in_range("amount", 0, 5000), {"amount": 7850}),
        (checks.equals("amount"), {"paid": True}),
        (checks.not_empty("receipt"), {"paid": True}),
        (checks.not_empty(), {}),
        (checks.in_range("[*].n", 0, 5), [{"n": 6}]),
        (checks.sums_to("parts", "amount"), {"amount": 49, "parts": [40]}),
    ],
)
def test_the_result_is_still_held_to_the_checks(dog, check, result):
    pay = dog.action("pay", checks=[check])(lambda amount, line, note=None: result)
    with pytest.raises(HandoffRejectedError, match=rf"{check.code}.*did run"):
        pay(49, {"n": 9})


def test_a_limit_is_observed_and_reviewed_like_any_finding(dog):
    def pay(amount: Amount):
        return "OK"

    assert dog.action(mode="observe")(pay)(7850) == "OK"
    assert dog.action(review=lambda verdict, payload: "5000" in verdict.reason)(pay)(7850) == "OK"
