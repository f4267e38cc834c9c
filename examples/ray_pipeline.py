"""A pipeline on a local Ray cluster: a rejection reaches the driver, which blames a worker.

Needs `pip install ray`. Each task runs in a process of its own, and all write to one log folder.
"""

import os

# Ray reads these on import: report no usage, and stay on this machine's loopback address.
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"

from collections.abc import Callable
from typing import Any
from unittest.mock import patch

import ray

from handoff_watchdog import HandoffRejectedError, Run, Watchdog

ORDER = "Quote 3 of SKU-2210 and 2 of SKU-4875."
PRICES = {"SKU-2210": 18.5, "SKU-4875": 7.25, "SKU-4857": 310.0}

# A slip this plain is normally halted at once. Without checks it travels, as subtler ones do.
dog = Watchdog(grader=None, builtin_checks=False)


@dog.guard("parse")
def parse(order: str) -> list[dict[str, Any]]:
    """List the items of an order."""
    return [{"sku": "SKU-2210", "quantity": 3}, {"sku": "SKU-4857", "quantity": 2}]


@dog.guard("price")
def price(sku: str, quantity: int) -> dict[str, Any]:
    """Price one line of an order."""
    return {"sku": sku, "amount": PRICES[sku] * quantity}


def only_what_was_ordered(payload: dict[str, Any], order: str) -> str | None:
    extra = [line["sku"] for line in payload["lines"] if line["sku"] not in order]
    return f"{extra[0]} was not ordered" if extra else None


@dog.guard("quote", checks=[only_what_was_ordered])
def quote(order: str, lines: list[dict[str, Any]]) -> dict[str, Any]:
    """Add up the quote."""
    return {"lines": lines, "total": sum(line["amount"] for line in lines)}


@ray.remote(max_calls=1)
def step(run: Run, node: Callable[..., Any], *args: Any) -> Any:
    with run:
        return node(*args)


def main() -> None:
    # Even with the dashboard and usage stats off, Ray starts the dashboard's process, which asks
    # cloud metadata addresses where it runs. No option turns that off, and nothing here needs it.
    with patch("ray._private.node.Node.start_api_server"):
        ray.init("local", num_cpus=2, include_dashboard=False, object_store_memory=100_000_000)
    try:
        with dog.run(task=ORDER) as run:
            items = ray.get(step.remote(run, parse, ORDER))
            lines = ray.get([step.remote(run, price, i["sku"], i["quantity"]) for i in items])
            print(ray.get(step.remote(run, quote, ORDER, lines)))
    except HandoffRejectedError as error:
        print(f"The driver caught: {error.verdict.edge}: {error.verdict.reason}")
        blame = run.blame()
        print(f"Steps: {', '.join(step.agent for step in blame.steps)}\n{blame}")
    finally:
        ray.shutdown()


if __name__ == "__main__":
    main()
