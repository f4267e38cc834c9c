"""Fill an entity's fields with made-up values, each with the ways a user might say it."""

import datetime
from dataclasses import dataclass
from random import Random
from typing import Any

from faker import Faker

from training.data.material import Split, pools

_FAKER_METHODS = {
    "name": "name",
    "first_name": "first_name",
    "last_name": "last_name",
    "company": "company",
    "address": "street_address",
    "email": "free_email",
    "phone": "phone_number",
    "url": "url",
    "username": "user_name",
    "uuid": "uuid4",
}
_CURRENCIES = ("USD", "EUR", "GBP", "JPY", "CAD", "AUD", "CHF", "INR")
_DATE_FORMATS = ("%B %-d", "%b %-d, %Y", "%-d %B %Y", "%m/%d/%Y", "%A, %B %-d")


@dataclass(frozen=True)
class Value:
    stored: Any
    aliases: tuple[Any, ...] = ()


Record = dict[str, Value]


class Maker:
    def __init__(self, random: Random, split: Split) -> None:
        self.random = random
        self.pools = pools(split)
        self._fakers = [Faker(locale) for locale in ("en_US", "en_GB", "en_IN", "de_DE", "fr_FR")]
        for faker in self._fakers:
            faker.seed_instance(random.random())

    def pick(self, pool: str) -> Any:
        return self.random.choice(self.pools[pool])

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def record(self, fields: dict[str, Any]) -> Record:
        return {name: self.value(spec) for name, spec in fields.items()}

    def other(self, spec: Any, current: Value) -> Value:
        """A value that differs from `current`, where the field allows one."""
        candidates = (self.value(spec) for _ in range(20))
        return next((value for value in candidates if value.stored != current.stored), current)

    def identifier(self, pattern: str) -> Value:
        return self.value(pattern if pattern.startswith("@") else f"@code {pattern}")

    def value(self, spec: Any) -> Value:
        random = self.random
        if isinstance(spec, list):
            choice = random.choice(spec)
            return _named(choice) if isinstance(choice, str) else Value(choice)
        kind, _, arguments = spec[1:].partition(" ")
        faker = random.choices(self._fakers, (8, 2, 1, 1, 1))[0]
        if kind in _FAKER_METHODS:
            text = getattr(faker, _FAKER_METHODS[kind])().replace("\n", " ")
            return Value(text, (text.lower(),))
        if kind == "title":
            makers = (self._words, self._words, self._fakers[0].catch_phrase, faker.company)
            text = random.choice(makers)()
            return Value(text, (text.lower(),))
        if kind == "airport":
            return Value(faker.lexify("???").upper())
        if kind == "city" and self.chance(0.2):
            return Value(faker.city())
        if kind in ("city", "country"):
            return _named(self.pick("place" if kind == "city" else "country"))
        if kind == "code":
            return Value(faker.bothify(arguments, letters="ABCDEFGHJKLMNPQRSTUVWXYZ"))
        if kind in ("date", "datetime", "time"):
            return self._moment(kind)
        if kind == "bool":
            return Value(self.chance(0.5))
        if kind == "currency":
            return Value(random.choice(_CURRENCIES))
        low, high = map(float, arguments.split())
        if kind == "int":
            return Value(random.randint(int(low), int(high)))
        return Value(round(random.uniform(low, high), 2 if kind == "money" or high < 2 else 1))

    def _words(self) -> str:
        return " ".join(self._fakers[0].words(self.random.randint(1, 4))).title()

    def _moment(self, kind: str) -> Value:
        quarter_hours = datetime.timedelta(minutes=15 * self.random.randrange(9 * 35_000))
        moment = datetime.datetime(2018, 1, 1) + quarter_hours
        if kind == "time":
            return Value(f"{moment:%H:%M}", (f"{moment:%-I:%M %p}".lower(),))
        if kind == "datetime":
            return Value(f"{moment:%Y-%m-%dT%H:%M:%S}Z")
        return Value(f"{moment:%Y-%m-%d}", tuple(map(moment.strftime, _DATE_FORMATS)))


def _named(names: str) -> Value:
    stored, *aliases = names.split("|")
    return Value(stored, tuple(aliases))


def stored(record: Record) -> dict[str, Any]:
    return {name: value.stored for name, value in record.items()}
