"""Lookups of an owner's rows, which may be owed, not there yet, or honestly absent."""

from typing import Any

from handoff_watchdog.core.text import spelled_key, word_set
from handoff_watchdog.tuning.cases import Case
from training.data.corruptions import as_defaults
from training.data.envelopes import Style
from training.data.material import spoiled
from training.data.records import Maker, stored

UNDER_WAY = ("active", "active", "completed", "paid", "delivered", "processed", "renewed", "closed")
NOT_BEGUN = ("new", "new", "trial", "draft", "invited", "just_created", "not_started", "prospect")

_OWNERS = sorted(word_set("account customer member subscriber tenant vendor client contract"))
_TOPICS = sorted(word_set("payment usage invoice order activity statement transaction billing"))
# What a running account has, under names that its purpose need not use.
_ROWS = sorted(
    word_set(
        "charges payments invoices transactions statements bills receipts orders purchases "
        "line_items ledger postings events readings sessions shipments deposits renewals history"
    )
)
# A healthy owner may well have none of these.
_TROUBLES = sorted(
    word_set(
        "disputes incidents violations chargebacks complaints outages overdue_invoices alerts "
        "open_tickets recalls penalties refunds allergies blockers conflicts failed_payments fines "
        "coupons add_ons roles aliases webhooks attachments custom_fields restrictions groups"
    )
)
_PURPOSES = (
    "Fetch the {topic} history of the {owner}.",
    "Get a {owner}'s {topic} history.",
    "Return the {owner} with its {rows}.",
    "Load the {rows} of one {owner}.",
    "{topic} history",
    "Look up a {owner}.",
    "Get what the {owner} has been billed so far.",
    "Retrieve past {topic}s for a refund decision.",
    "",
)


def lookup(maker: Maker, entity: dict[str, Any]) -> list[Case]:
    random, style = maker.random, Style(maker)
    owner, topic = random.choice(_OWNERS), random.choice(_TOPICS)
    key = random.choice((f"{topic}_records", f"{topic}s", f"{topic}_history", "records", "entries"))
    key = random.choice(_ROWS) if maker.chance(0.5) else key
    request: dict[str, Any] = {f"{owner}_id": maker.identifier(entity["id"]).stored}
    details = {
        random.choice(("name", f"{owner}_name")): "@name",
        random.choice(("plan", "tier")): ["free", "basic", "pro", "business", "gold", "free trial"],
        "region": "@country",
        random.choice(("since", "joined")): "@date",
    }
    head = request | stored(maker.record({k: v for k, v in details.items() if maker.chance(0.5)}))
    state = random.choice(("status", "status", "state", f"{owner}_status"))
    running = head | {state: random.choice(("active", "active", "paying", *UNDER_WAY))}
    row = {"date": "@date", "amount": "@money 5 400"}
    rows = [stored(maker.record(row)) for _ in range(random.randint(1, 4))]
    counted = random.choice((f"{topic}_count", f"total_{topic}s", "lifetime_count"))
    hollow = running | ({counted: random.randint(2, 90)} if maker.chance(0.2) else {}) | {key: []}
    kind = random.choices(("rows", "new", "trouble", "period", "bare"), (1, 4, 4, 1, 1))[0]
    if kind == "trouble":
        key = topic = random.choice(_TROUBLES)
    elif kind == "period":
        request["month"] = maker.value("@date").stored[:7]
    body = {
        "rows": running | {key: rows},
        "new": head | {state: random.choice(NOT_BEGUN), key: []},
        "bare": head | {key: []},
    }.get(kind, running | {key: []})
    purposes = (*_PURPOSES[2:4], *_PURPOSES[5::3]) if kind == "trouble" else _PURPOSES
    purpose = random.choice(purposes).format(topic=topic, owner=owner, rows=spelled_key(key))
    good = Case(
        edge=f"{entity['domain']}.{random.choice(('history', f'get_{owner}', f'{topic}_history'))}",
        purpose=purpose,
        request=request,
        payload=style.one(style.restyle(body)),
        ok=True,
        source="generated",
    )
    if kind in ("trouble", "period"):
        return [good]
    twins = [spoiled(good, "empty_result", style.one(style.restyle(hollow)))] * 3
    if len(running) > 2:
        blank = as_defaults(running | {key: rows}, request, random)
        twins.append(spoiled(good, "default_fallback", style.one(style.restyle(blank))))
    return [good, *twins]
