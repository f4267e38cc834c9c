"""Signs of the wrong unit, and of data too old for the request."""

import re
from collections.abc import Iterator

from handoff_watchdog.checks.purpose import Purpose
from handoff_watchdog.checks.registry import check
from handoff_watchdog.checks.survey import Survey, context
from handoff_watchdog.core.handoff import Evidence
from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import counted, shown, spelled_key, word_set
from handoff_watchdog.payload.values import as_bool
from handoff_watchdog.text.dates import WRITTEN_DATE, as_date
from handoff_watchdog.text.numerals import as_number

# Within a family, each string names one unit.
_FAMILIES = [
    [word_set(unit) for unit in family]
    for family in (
        ("celsius °c metric", "fahrenheit °f imperial", "kelvin"),
        (
            "km kilometer kilometre kilometers kilometres kmh kph metric",
            "mi mile miles mph imperial",
        ),
        ("kg kilogram kilograms metric", "lb lbs imperial", "grams gram"),
        ("meter metre meters metres metric", "ft feet imperial"),
        ("cm centimeters centimetres metric", "inch inches imperial", "mm millimeters"),
        ("liter litre liters litres metric", "gal gallon gallons imperial"),
        ("usd dollars $", "eur euro euros €", "gbp £", "jpy yen ¥", "inr rupees ₹", "cad", "chf"),
        ("ms millisecond milliseconds millis", "second seconds sec", "minutes", "hours"),
        ("mg milligrams", "mcg micrograms"),
        ("hectare hectares ha", "acre acres"),
        ("mmol", "dl"),
        ("thousands", "millions", "billions"),
        ("kwh", "mwh", "wh"),
        ("bytes", "kb", "mb mib megabytes", "gb gib gigabytes"),
    )
]
_UNITS = {
    name: (family, unit)
    for family, members in enumerate(_FAMILIES)
    for unit, names in enumerate(members)
    for name in names - {"metric", "imperial"}
}
_QUANTITY = regex(r"(?<![\d.,])(\d[\d,]{0,15}(?:\.\d{1,6})?) ?(°[cf]|[a-z]{1,12})\b")
_UNIT_TOKEN = regex(r"°[cf]|[$€£¥₹]|[a-z]+")
_YEAR = regex(r"(?<![\w.$-])20[0-3]\d(?![\w.])")
# These say when a thing began, and not when it was last seen.
_LIFE_EVENTS = word_set(
    "born birth dob hired hire joined since founded established created opened registered signup "
    "release released launched built purchased"
)
_NOW_KEYS = word_set("now today current requested request asof")


@check(
    "relabelled_number",
    code="wrong_unit",
    fires={"weight_kg": 44},
    quiet={"weight_kg": 20},
    request="It weighs 44 lb.",
)
def relabelled_numbers(survey: Survey) -> Iterator[Evidence]:
    """A number copied from the request, now under another unit: 44 lb as `weight_kg: 44`."""
    given = {
        (as_number(number), name)
        for number, name in _QUANTITY.findall(survey.given_folded[:3000])
        if name in _UNITS
    }
    if not given:
        return
    stated = [
        (as_number(number), name, path)
        for path, text in survey.payload.texts[:30]
        for number, name in _QUANTITY.findall(text[:1000].lower())
    ]
    stated += [
        (as_number(column.values[0]), word, column.paths[0])
        for column in survey.payload.content[:100]
        for word in spelled_key(column.name).split()
    ]
    for number, name, path in stated:
        for given_number, given_name in sorted(given, key=str) if name in _UNITS else ():
            ours, theirs = _UNITS[name], _UNITS[given_name]
            if number == given_number and ours[0] == theirs[0] and ours != theirs:
                expected, seen = f"{number:g} {given_name}", f"{number:g} {name}"
                message = "keeps the number but changes its unit"
                yield Evidence("wrong_unit", path, message, expected, seen, "sign")
                return


@check(
    "other_unit",
    code="wrong_unit",
    fires="12 miles",
    quiet="19 km",
    purpose="Give the distance in km.",
)
def units(survey: Survey) -> Iterator[Evidence]:
    """Another unit or currency than the purpose or the request names."""
    short_arguments = " ".join(str(value) for ask in survey.asks for value in ask.values[:3])
    short_arguments += " ".join(
        re.findall(r"\b(?:in|to|as) [a-z]{2,14}\b", survey.given_folded[:300])
    )
    wanted = set(_UNIT_TOKEN.findall(f"{survey.purpose.text} {short_arguments}".lower()))
    families = [family for family in _FAMILIES if any(unit & wanted for unit in family)]
    if not families:
        return
    used = set(_UNIT_TOKEN.findall(survey.payload_folded[:5000])) | survey.payload.key_vocabulary
    used |= {f"°{letter}" for letter in "cf" if letter in used}
    named = set(_UNIT_TOKEN.findall(survey.purpose.text))
    for family in families:
        # The purpose says what to deliver; the request may hold what to convert from.
        asked = [u for u in family if u & named] or [u for u in family if u & wanted]
        other = [unit & used for unit in family if unit not in asked and unit & used]
        if other and not any(unit & used for unit in asked):
            expected, seen = min(asked[0] & wanted), min(other[0])
            yield Evidence("wrong_unit", (), "uses another unit", expected, seen, "sign")
            return


@check(
    "stale",
    code="stale",
    fires={"updated": "2025-01-04"},
    quiet={"updated": "2026-03-01"},
    request={"today": "2026-03-01"},
)
def staleness(survey: Survey) -> Iterator[Evidence]:
    """Data that is older than the request, or marked as stale.

    Judged against the request's own date, so that a recorded handoff keeps its verdict.
    """
    for column in survey.payload.columns:
        if "stale" in column.words and as_bool(column.values[0]):
            yield Evidence("stale", column.paths[0], "is marked stale", "false", "true", "sign")
            return
    dated = [(ask, date) for ask in survey.asks if (date := as_date(ask.values[0]))]
    says_now = [
        d for ask, d in dated if _NOW_KEYS & set(ask.column.words) or ask.name in ("as of", "at")
    ]
    if not says_now and (
        survey.purpose.wants_fresh or Purpose(survey.given_folded[:300]).wants_fresh
    ):
        written = WRITTEN_DATE.findall(survey.request.text[:500])
        says_now = [date for text in written if (date := as_date(text))]
    if not says_now:
        yield from _earlier_years(survey)
        return
    asked = {ask.column.words for ask in survey.asks}
    stamps = [
        (date, path, value)
        for column in survey.payload.columns
        if column.words not in asked and isinstance(column.values[0], str)
        if _LIFE_EVENTS.isdisjoint(column.words)
        for path, value in zip(column.paths, column.values, strict=True)
        if (date := as_date(value))
    ]
    stamps += [
        (date, path, written)
        for path, text in survey.payload.prose[:3]
        for written in WRITTEN_DATE.findall(text[:1000])
        if (date := as_date(written))
    ]
    if not stamps:
        yield from _earlier_years(survey)
        return
    newest, path, value = max(stamps, key=lambda stamp: (stamp[0], str(stamp[1])))
    age = (max(says_now) - newest).days
    if age <= 1:
        yield context("is up to date")
        return
    span = counted(age, "day") if age < 60 else counted(age // 30, "month")
    message = f"is {span} older than the request"
    yield Evidence("stale", path, message, str(max(says_now)), shown(value), "sign")


def _earlier_years(survey: Survey) -> Iterator[Evidence]:
    asked = _YEAR.findall(survey.request.text) if len(survey.request.text) < 400 else []
    if not asked:
        return
    columns = (c for c in survey.payload.columns if _LIFE_EVENTS.isdisjoint(c.words))
    said = " ".join(str(value)[:3000] for column in columns for value in column.values[:20])
    got = _YEAR.findall(said)
    if got and max(got) < max(asked):
        message = "names only years before the request's"
        yield Evidence("stale", (), message, max(asked), max(got), "sign", is_faint=True)


def same_unit(name: str, text: str) -> bool:
    """Whether `text` names the unit, as "km", "Kilometres" and "12 km" all do."""
    wanted, written = (
        re.sub(r"^°|[\d.,\s+-]", "", t.lower()[:100]).lstrip("°") for t in (name, text)
    )
    units = (unit - {"metric", "imperial"} for family in _FAMILIES for unit in family)
    return wanted == written or any(
        {wanted, written} <= {word.lstrip("°") for word in unit} for unit in units
    )
