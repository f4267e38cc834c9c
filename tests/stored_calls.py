"""The calls whose claims lie in tests/formats/v1/stores, which the first release wrote."""

import dataclasses
import datetime
from decimal import Decimal

from pydantic import BaseModel, SecretStr

ASKED = [{"role": "user", "content": "Pay INV-2041 to INV-2045, 49.90 each."}]
# The longest that a claim can be kept, so that the stored ones do not expire.
OPTIONS = {"conversation": ASKED, "once_days": 36_500}


class Line(BaseModel):
    item: str
    price: Decimal


@dataclasses.dataclass
class Account:
    name: str


class Payee:
    def __init__(self, number):
        self.number = number


def calls(dog, ran):
    """Functions of no arguments, by name. They are made in the run "ticket-77"."""

    @dog.action(once=["invoice_id"], **OPTIONS)
    def pay(invoice_id: str, amount: float = 49.9):
        ran.append(invoice_id)
        if invoice_id == "INV-2042":
            raise TimeoutError

    @dog.action("book", once=True, sources="notes", **OPTIONS)
    def book(lines, day, key, client, notes, amount=49):
        ran.append(lines)

    @dog.action("notify", once=["payee"], **OPTIONS)
    def notify(payee):
        ran.append(payee)

    @dog.action("close", once=True, **OPTIONS)
    def close(self, reason):
        ran.append(reason)

    lines = [Line(item="Lamp", price=Decimal("49.90")), {"tags": {"b", "a"}, "scan": b"%PDF"}]
    day = datetime.datetime(2026, 3, 2, 9, tzinfo=datetime.timezone(datetime.timedelta(hours=1)))
    return {
        "returned": lambda: pay("INV-2041"),
        "raised": lambda: pay("INV-2042"),
        "mixed data": lambda: book(lines, day, SecretStr("not a real key"), object(), "Paid."),
        "plain object": lambda: notify(Payee(7731)),
        "method": lambda: close(Account("Kvarn"), "paid"),
    }
