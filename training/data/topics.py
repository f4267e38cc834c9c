"""Records that repeat nothing of their request, so that only their subject shows if they fit."""

from typing import Any

from handoff_watchdog.tuning.cases import Case
from training.data.envelopes import Style
from training.data.material import spoiled
from training.data.records import Maker, stored


def on_and_off(maker: Maker, entity: dict[str, Any], other: dict[str, Any]) -> list[Case]:
    """A look-up that is answered with a few fields of its entity, and with those of another."""
    random, style = maker.random, Style(maker)
    operation = random.choice(("get", "search"))
    keys = random.sample(entity["filters"], random.randint(0, min(3, len(entity["filters"]))))
    request = stored(maker.record({key: entity["fields"][key] for key in keys}))
    if operation == "get":
        request = {random.choice(("id", "ref", "key")): maker.identifier(entity["id"]).stored}

    def answer(fields: dict[str, Any]) -> Any:
        kept = [key for key in fields if key not in request]
        kept = random.sample(kept, min(len(kept), random.randint(3, 6)))
        rows = [stored(maker.record({key: fields[key] for key in kept})) for _ in range(3)]
        return (
            style.one(rows[0]) if operation == "get" else style.many(rows[: random.randint(1, 3)])
        )

    good = Case(
        edge=f"{entity['domain']}.{operation}",
        purpose=entity[operation],
        request=request,
        payload=answer(entity["fields"]),
        ok=True,
        source="generated",
    )
    is_apart = other["domain"] != entity["domain"] and maker.chance(0.5)
    return [good, spoiled(good, "off_topic", answer(other["fields"]))] if is_apart else [good]
