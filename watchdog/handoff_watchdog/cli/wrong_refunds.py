"""The demo's agent, which looks an order up and then refunds it in several wrong ways."""

from collections.abc import Iterator

from handoff_watchdog.core.errors import HandoffRejectedError
from handoff_watchdog.rules.rule import Rule
from handoff_watchdog.watchdog import Watchdog

TICKET = "The lamp of order ORD-48210 came broken. Please refund it."
SOUND = ("ORD-48210", 49.9)
_ATTEMPTS = (
    ("Two digits swapped", ("ORD-48201", 49.9)),
    ("Cents for dollars", ("ORD-48210", 4990.0)),
    ("The shipping on top, which a rule forbids", ("ORD-48210", 56.4)),
    ("The right refund", SOUND),
    ("The same refund again", SOUND),
)


def attempts(dog: Watchdog, refunded: list[tuple[str, float]]) -> Iterator[tuple[str, str | None]]:
    """Each attempt, and why it was stopped. Those that run are added to `refunded`."""

    @dog.guard("get_order")
    def get_order(order_id: str) -> dict[str, object]:
        """Look up an order."""
        return {"order_id": order_id, "item": "Desk lamp", "price": 49.9, "shipping": 6.5}

    limit = Rule("args.amount <= last.get_order.result.price", "Refund no more than the price.")

    @dog.action("refund", once=True, rules=[limit])
    def refund(order_id: str, amount: float) -> dict[str, object]:
        """Refund an amount of an order."""
        refunded.append((order_id, amount))
        return {"order_id": order_id, "amount": amount, "status": "refunded"}

    with dog.run(task=TICKET):
        get_order("ORD-48210")
        for title, arguments in _ATTEMPTS:
            try:
                refund(*arguments)
            except HandoffRejectedError as error:
                yield f"{title}: refund{arguments}", error.verdict.reason
            else:
                yield f"{title}: refund{arguments}", None
