"""The demo's pipeline: classify a ticket, fetch the account's history, draft the reply.

The nodes stand in for language models and a billing API, and each ticket shows one way in which
those fail without an error. No check is written for any of them.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, Field

from handoff_watchdog.watchdog import Watchdog


class Classification(BaseModel):
    intent: str
    account_id: str


class Charge(BaseModel):
    date: str
    amount: float
    description: str


class AccountHistory(BaseModel):
    account_id: str
    customer_name: str
    status: str
    plan: str
    billing_records: list[Charge] = Field(description="Every charge made to the account")


@dataclass(frozen=True)
class Scenario:
    title: str
    billing_reply: dict[str, Any]
    is_sound: bool = False
    misreads_id: bool = False
    ticket: str = "I was charged twice in March on account ACC-1042. Please refund one charge."


_CHARGE = {"date": "2026-03-02", "amount": 49.0, "description": "Pro plan, March"}
_HEALTHY = {
    "account_id": "ACC-1042",
    "customer_name": "Dana Whitlock",
    "status": "active",
    "plan": "pro",
    "billing_records": [_CHARGE, _CHARGE],
}
_OTHER = {**_HEALTHY, "customer_name": "Ravi Osei", "status": "new", "billing_records": []}

SCENARIOS = (
    Scenario(
        "The first node mixes up the id", {**_OTHER, "account_id": "ACC-1024"}, misreads_id=True
    ),
    Scenario("Billing returns another account's record", {**_OTHER, "account_id": "ACC-7731"}),
    Scenario("An active account comes back with no records", {**_HEALTHY, "billing_records": []}),
    Scenario(
        "Billing falls back to a default record",
        {**_OTHER, "customer_name": "unknown", "status": "unknown", "plan": "default"},
    ),
    Scenario("A healthy account", _HEALTHY, is_sound=True),
    Scenario(
        "A really new customer",
        {**_OTHER, "account_id": "ACC-9120", "plan": "free trial"},
        is_sound=True,
        ticket="I signed up today with account ACC-9120. If I was charged, please refund it.",
    ),
)


def run_pipeline(scenario: Scenario, dog: Watchdog | None) -> str:
    """The email that the customer gets."""

    def guarded(edge: str, node: Callable[[str], Any]) -> Callable[[str], Any]:
        return dog.guard(edge)(node) if dog else node

    def classify(ticket: str) -> Classification:
        """Classify a support ticket and extract its account id."""
        account_id = re.findall(r"ACC-\d+", ticket)[0]
        if scenario.misreads_id:
            account_id = account_id[:-2] + account_id[-1] + account_id[-2]
        return Classification(intent="refund", account_id=account_id)

    def history(account_id: str) -> AccountHistory:
        """Fetch the billing history of the account."""
        return AccountHistory.model_validate(scenario.billing_reply)

    classification = guarded("classify", classify)(scenario.ticket)
    return _draft(guarded("history", history)(classification.account_id))


def _draft(history: AccountHistory) -> str:
    greeting = f"Dear {history.customer_name},"
    if not history.billing_records:
        return f"{greeting} we have never charged you, so there is nothing to refund."
    return (
        f"{greeting} we have refunded ${history.billing_records[-1].amount:.2f}. Sorry about that."
    )
