"""Made-up services over the written entities: a good call, and near twins that are not."""

import datetime
from collections.abc import Iterator
from typing import Any

from handoff_watchdog.core.text import spelled_key
from handoff_watchdog.tuning.cases import Case
from training.data.corruptions import as_defaults
from training.data.envelopes import Style
from training.data.histories import NOT_BEGUN, UNDER_WAY
from training.data.material import Split, lines, split_of, spoiled
from training.data.records import Maker, Record, Value, stored

Twins = Iterator[tuple[str, Any]]

_NAMES = ("@name", "@company", "@title")
_WITHHELD = (None, None, "", "N/A", "unknown", 0)
_OPTIONAL_LISTS = (
    "attachments",
    "flags",
    "comments",
    "discounts",
    "alerts",
    "holds",
    "saved_items",
)
_STEERING: tuple[dict[str, Any], ...] = (
    {"limit": 20},
    {"page": 1},
    {"sort": "relevance"},
    {"top_k": 10},
    {"locale": "en-US"},
    {"include_details": True},
    {"api_version": "v2"},
    {"session_id": "s-81f2"},
    {"tenant": "northwind"},
    {"region": "eu-west-1"},
)
_PURPOSES = {
    "get": ("Get the details of a {}.", "Fetch the {}.", "get {}", "Return one {} by its id."),
    "search": ("Find {}s.", "List {}s that match the filters.", "search {}s", "Browse {}s."),
    "create": (
        "Book a {}.",
        "Reserve the selected {}.",
        "Reserve {}s for the given details.",
        "create {}",
        "Buy a {}.",
        "Purchase {}s.",
        "Make a {} for the user.",
        "Set up a {}.",
    ),
    "update": ("Change a {} and return it.", "update {}", "Modify the {}."),
}
_PLACE_PAIRS = (
    ("origin", "destination"),
    ("from_city", "to_city"),
    ("pickup_city", "dropoff_city"),
)


def entities(split: Split) -> list[dict[str, Any]]:
    return [entity for entity in lines("entities") if split_of(entity["domain"]) == split]


class Service:
    """One edge: an entity, an operation and a style."""

    def __init__(self, maker: Maker, entity: dict[str, Any]) -> None:
        self.maker, self.random, self.entity = maker, maker.random, entity
        self.noun = spelled_key(entity["entity"])
        self.style = Style(maker, f"{entity['entity']}s")
        self.fields = dict(entity["fields"])
        self.filters = list(entity["filters"])
        if maker.chance(0.2):
            self._keep_few_fields()
        self._add_fields()
        self.id_argument = f"{entity['entity']}_id"
        self.id_key = self.random.choice((self.id_argument, self.id_argument, "id", ""))
        self.asked: dict[str, Any] = {}

    def _keep_few_fields(self) -> None:
        self.filters = self.random.sample(self.filters, 1)
        kept = {*self.filters, *self.random.sample(list(self.fields), 2)}
        self.fields = {key: spec for key, spec in self.fields.items() if key in kept}

    def _add_fields(self) -> None:
        extra: dict[str, Any] = {}
        if self.maker.chance(0.3):
            extra[self.random.choice(("title", "name", f"{self.entity['entity']}_name"))] = "@title"
        if self.maker.chance(0.2):
            key, *values = self.maker.pick("synonyms")
            extra[key] = values
        if self.maker.chance(0.25):
            extra[self.random.choice(("city", "location", "area", "where"))] = "@city"
        elif self.maker.chance(0.1):
            kind = self.random.choice(("@city", "@city", "@airport"))
            extra |= dict.fromkeys(self.random.choice(_PLACE_PAIRS), kind)
        if self.maker.chance(0.15):
            extra[self.random.choice(("party_size", "seats", "quantity", "rooms"))] = "@int 1 6"
        if self.maker.chance(0.15):
            extra[self.random.choice(("time", "start_time", "slot"))] = "@time"
        extra = {key: spec for key, spec in extra.items() if key not in self.fields}
        self.fields |= extra
        self.filters = [*extra, *self.filters]

    def cases(self) -> list[Case]:
        """The good case first."""
        operation = self.random.choices(("get", "search", "create", "update"), (4, 5, 3, 1))[0]
        if operation not in self.entity:
            operation = self.random.choice(("get", "search"))
        purpose = self.entity[operation]
        if self.maker.chance(0.3):
            purpose = self.random.choice(_PURPOSES[operation]).format(self.noun)
        twins = {"get": self._get, "search": self._search}.get(operation, self._write)(operation)
        (_, payload), *bad = twins
        if self.maker.chance(0.2):
            self.asked |= self.random.choice(_STEERING)
        request = self.style.restyle(self.asked) if self.maker.chance(0.5) else self.asked
        good = Case(
            edge=f"{self.entity['domain']}.{operation}_{self.entity['entity']}",
            purpose=purpose,
            request=request,
            payload=payload,
            ok=True,
            source="generated",
        )
        return [good, *(spoiled(good, fault, twin) for fault, twin in bad)]

    def _body(self, record: Record, identifier: Value | None = None) -> dict[str, Any]:
        identifier = identifier or self.maker.identifier(self.entity["id"])
        return {**({self.id_key: identifier.stored} if self.id_key else {}), **stored(record)}

    def _roughen(self, body: dict[str, Any], keep: list[str]) -> dict[str, Any]:
        """Honest blemishes: withheld fields, empty extras, and notes that sound alarming."""
        body = dict(body)
        spare = [key for key in self.fields if key not in keep and key in body]
        if self.maker.chance(0.3):
            for key in self.random.sample(spare, min(len(spare) // 2, self.random.randint(1, 3))):
                body[key] = self.random.choice(_WITHHELD)
        if self.maker.chance(0.12):
            body[self.random.choice(_OPTIONAL_LISTS)] = []
        if self.maker.chance(0.06):
            body[self.random.choice(("note", "comment", "description"))] = self.maker.pick(
                "quoted_error"
            )
        if self.maker.chance(0.04):
            body["notes"] = self.maker.pick("foreign")[2]
        return body

    def _one(self, body: Any) -> Any:
        return self.style.one(self.style.restyle(body))

    def _ask_for(self, record: Record, keys: list[str]) -> None:
        for key in keys:
            value = record[key]
            uses_alias = value.aliases and self.maker.chance(0.08)
            self.asked[key] = self.random.choice(value.aliases) if uses_alias else value.stored

    def _changed(self, record: Record, key: str) -> Record:
        return {**record, key: self.maker.other(self.fields[key], record[key])}

    def _elsewhere(self, record: Record, keys: list[str]) -> Record:
        """The answer to another call, which shares only some of the arguments."""
        for key in self.random.sample(keys, max(2, len(keys) - self.random.randint(0, 2))):
            record = self._changed(record, key)
        return record

    def _hollow(self) -> Any:
        return self.random.choice((self._one({}), self._one(None), self.style.many([]), None, ""))

    def _get(self, _: str) -> Twins:
        record, identifier = (
            self.maker.record(self.fields),
            self.maker.identifier(self.entity["id"]),
        )
        names = [key for key, spec in self.fields.items() if spec in _NAMES]
        by_name = names and self.maker.chance(0.3)
        if by_name:
            self._ask_for(record, names[:1])
        elif names and self.fields[names[0]] == "@name" and self.maker.chance(0.3):
            slug = "_".join(record[names[0]].stored.lower().split()[:2])
            self.asked["user_id"] = f"{slug}_{self.random.randrange(9999)}"
            self.id_key, by_name = "", True
        else:
            self.asked[self.id_argument] = identifier.stored
        rows = self.entity.get("rows")
        if rows and self.maker.chance(0.25):
            rows = {**rows, **self._plain_states(record, rows)}
        states = [*rows.get("owed", ()), *rows.get("not_yet", ())] if rows else []
        body = self._roughen(self._body(record, identifier), [*names[:1], *states])
        if rows:
            yield from self._with_rows(body, rows)
        else:
            yield "ok", self._one(body)
        if by_name:
            yield "wrong_entity", self._one(body | stored(self._changed(record, names[0])))
        elif self.id_key:
            yield "wrong_entity", self._one(self._body(self.maker.record(self.fields)))
        yield "empty_result", self._hollow()
        yield "default_fallback", self._one(as_defaults(body, self.asked, self.random))

    def _plain_states(self, record: Record, rows: dict[str, Any]) -> dict[str, Any]:
        """Swap the entity's own states for the everyday words that many services use."""
        for key in (*rows.get("owed", ()), *rows.get("not_yet", ())):
            record.pop(key, None)
        key = self.random.choice(("status", "status", "state", "stage"))
        return {"owed": {key: UNDER_WAY}, "not_yet": {key: NOT_BEGUN}} if "owed" in rows else {}

    def _with_rows(self, body: dict[str, Any], spec: dict[str, Any]) -> Twins:
        key = spec["key"]
        rows = [stored(self.maker.record(spec["fields"])) for _ in range(self.random.randint(1, 5))]

        def in_state(states: dict[str, list[str]]) -> dict[str, Any]:
            chosen = {name: self.random.choice(values) for name, values in states.items()}
            return body | {name: str(value).split("|")[0] for name, value in chosen.items()}

        owed = in_state(spec.get("owed", {}))
        amounts = [name for name, kind in spec["fields"].items() if str(kind).startswith("@money")]
        if spec.get("not_yet") and self.maker.chance(0.5):
            yield "ok", self._one({**in_state(spec["not_yet"]), key: []})
        elif amounts and self.maker.chance(0.6):
            rows = [{("amount" if k == amounts[0] else k): v for k, v in r.items()} for r in rows]
            total = sum(row["amount"] for row in rows)

            def paid(factor: float, as_payment: bool = self.maker.chance(0.5)) -> Any:
                amount = round(total * factor, 2)
                part = {"payments": [{"amount": amount}]} if as_payment else {"total": amount}
                return self._one({**owed, key: rows, **part})

            yield "ok", paid(1)
            yield "contradiction", paid(self.random.choice((0.1, 0.4, 0.8, 1.27, 2.5, 10)))
        elif self.maker.chance(0.15):
            place, elsewhere = self.maker.value("@city").stored, self.maker.value("@city").stored
            field = self.random.choice(("origin", "destination", "site", "location"))
            rows = [{field: place, **row} for row in rows]
            yield "ok", self._one({**owed, field: place, key: rows})
            yield "contradiction", self._one({**owed, field: elsewhere, key: rows})
        else:
            yield "ok", self._one({**owed, key: rows})
        if spec.get("owed"):
            yield from [("empty_result", self._one({**owed, key: []}))] * 3

    def _search(self, _: str) -> Twins:
        model = self.maker.record(self.fields)
        keys = self.random.sample(self.filters, self.random.randint(1, min(4, len(self.filters))))
        self._ask_for(model, keys)
        size = self.random.choice((1, 1, 2, 2, 3, 3, 4, 6, 12))
        records = [
            self.maker.record(self.fields) | {k: model[k] for k in keys} for _ in range(size)
        ]
        hidden = [key for key in keys[1:] if self.maker.chance(0.15)]
        total = size + self.random.randint(1, 90) if self.maker.chance(0.25) else None

        def bodies(found: list[Record]) -> list[Any]:
            rows = [{k: v for k, v in self._body(r).items() if k not in hidden} for r in found]
            return [self.style.restyle(row) for row in [self._roughen(rows[0], keys), *rows[1:]]]

        floors = [
            k for k, s in self.fields.items() if k not in keys and str(s).startswith("@float")
        ]
        if floors and "rat" in floors[0] + self.noun and self.maker.chance(0.7):
            self.asked[floors[0]] = min(record[floors[0]].stored for record in records)
        bounded = self._bound(records, keys) if self.maker.chance(0.2) else None
        rows = bodies(records)
        if self.maker.chance(0.2):
            message = self.maker.pick("no_results") if self.maker.chance(0.25) else None
            yield "ok", self.style.many([], message=message)
        else:
            yield "ok", self.style.many(rows, total)
        for key in sorted({keys[0], keys[-1]}.difference(hidden)):
            wrong = self._changed(model, key)[key]
            if wrong.stored != model[key].stored:
                moved = [record | {key: wrong} for record in records]
                if size > 1 and self.maker.chance(0.3):
                    moved = [*records[:-1], moved[-1]]
                yield "ignored_constraint", self.style.many(bodies(moved), total)
        if len(keys) > 1:
            other = self._elsewhere(model, keys)
            moved = [record | {key: other[key] for key in keys} for record in records]
            if any(other[key].stored != model[key].stored for key in keys if key not in hidden):
                yield "wrong_entity", self.style.many(bodies(moved), total)
        if bounded:
            yield "ignored_constraint", self.style.many(bodies(bounded), total)
        blank = as_defaults(self._body(records[0]), self.asked, self.random)
        yield "default_fallback", self.style.many([self.style.restyle(blank)])
        if not total and self.maker.chance(0.3):
            yield "truncated", self.style.short(rows, size + self.random.randint(1, 9))

    def _bound(self, records: list[Record], taken: list[str]) -> list[Record] | None:
        """Ask for a range that the records keep, and return records that break it."""
        for key, spec in self.fields.items():
            if key not in taken and str(spec).startswith(("@money", "@int")):
                top = max(record[key].stored for record in records)
                self.asked[self.random.choice((f"max_{key}", f"{key}_lte"))] = int(top) + 1
                return [*records[:-1], records[-1] | {key: Value(int(top * 1.5) + 3)}]
            if key not in taken and spec == "@date":
                first = datetime.date.fromisoformat(min(record[key].stored for record in records))
                self.asked[self.random.choice(("since", "start_date", f"{key}_from"))] = str(first)
                early = first - datetime.timedelta(self.random.randint(3, 400))
                return [*records[:-1], records[-1] | {key: Value(str(early))}]
        return None

    def _write(self, operation: str) -> Twins:
        record, identifier = (
            self.maker.record(self.fields),
            self.maker.identifier(self.entity["id"]),
        )
        count = self.random.randint(1, 2) if operation == "update" else self.random.randint(2, 6)
        candidates = list(dict.fromkeys([*self.filters, *self.fields]))[: count + 3]
        keys = self.random.sample(candidates, min(count, len(candidates)))
        if operation == "update":
            self.asked[self.id_argument] = identifier.stored
        self._ask_for(record, keys)
        body = self._roughen(self._body(record, identifier), keys)
        as_row = self.maker.chance(0.3)

        def answer(data: dict[str, Any]) -> Any:
            return self.style.many([self.style.restyle(data)]) if as_row else self._one(data)

        is_terse = self.maker.chance(0.1)
        yield "ok", answer({"id": identifier.stored, "status": "confirmed"} if is_terse else body)
        for key in sorted({keys[0], keys[-1]}):
            changed = self._changed(record, key)[key].stored
            if changed != record[key].stored:
                is_name = "name" in key or "title" in key
                fault = "wrong_entity" if is_name else "ignored_constraint"
                yield fault, answer(body | {key: changed})
        if len(keys) > 1 and (other := self._elsewhere(record, keys)) != record:
            yield "wrong_entity", answer(body | stored(other))
        if operation == "create":
            yield from [("empty_result", self._hollow()), ("empty_result", self.style.many([]))]
        yield "default_fallback", answer(as_defaults(body, self.asked, self.random))
