"""A run fails, blame finds the agent at fault, and that agent alone corrects itself.

`triage` stands in for a language model that takes the wrong id out of a ticket. With a real
model, add `str(feedback())` to its prompt.
"""

import re

from handoff_watchdog import HandoffRejectedError, Watchdog, feedback

TICKET = "Please refund the double charge on my account ACC-1042."
CHARGES = {"ACC-1042": [49.0, 49.0], "ACC-1024": [12.0]}

# A slip this plain is normally halted at once. Without checks it travels, as subtler ones do.
dog = Watchdog(grader=None, builtin_checks=False)


@dog.guard("triage")
def triage(ticket: str) -> dict[str, str]:
    """Find the account that a ticket is about."""
    if hint := feedback():
        print(f"\nOnly triage is told:\n{hint}\n")
        return {"account_id": re.findall(r"ACC-\d+", ticket)[0]}
    return {"account_id": "ACC-1024"}


@dog.guard("billing")
def billing(account_id: str) -> dict[str, object]:
    """Fetch the charges of an account."""
    return {"account_id": account_id, "charges": CHARGES[account_id]}


def names_the_customers_account(payload: str, ticket: str) -> str | None:
    strangers = [account for account in re.findall(r"ACC-\d+", payload) if account not in ticket]
    return f"{strangers[0]} is not the account in the ticket" if strangers else None


@dog.guard("reply", checks=[names_the_customers_account])
def reply(ticket: str, history: dict[str, object]) -> str:
    """Draft the reply to the customer."""
    if history["charges"] == [49.0, 49.0]:
        return f"We refunded $49.00 to {history['account_id']}."
    return f"{history['account_id']} was charged only once, so there is nothing to refund."


def pipeline(ticket: str) -> str:
    return reply(ticket, billing(triage(ticket)["account_id"]))


def main() -> None:
    try:
        with dog.run(task=TICKET) as run:
            pipeline(TICKET)
    except HandoffRejectedError as error:
        print(f"{error}\n\n{run.blame()}")
        run.reflect()

    with dog.run(task=TICKET):
        print(f"The rerun replies: {pipeline(TICKET)}")


if __name__ == "__main__":
    main()
