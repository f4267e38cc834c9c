"""Units of measure, and what one is worth in another."""

from typing import NamedTuple


class Unit(NamedTuple):
    """A unit, by what it measures and by its size in that dimension's base unit."""

    dimension: str
    size: float
    zero: float = 0.0


_SIZES = {
    "time": {
        "ms millisecond": 1e-3, "s sec second": 1, "min minute": 60, "h hr hour": 3600,
        "day night": 86_400, "week wk": 604_800, "fortnight": 1_209_600, "month mo": 2_629_800,
        "year yr": 31_557_600, "decade": 315_576_000,
    },
    "length": {
        "mm millimeter millimetre": 1e-3, "cm centimeter centimetre": 0.01, "m meter metre": 1,
        "km kilometer kilometre": 1e3, "inch inche": 0.0254, "ft foot feet": 0.3048,
        "yd yard": 0.9144, "mi mile": 1609.344,
    },
    "mass": {
        "mcg µg microgram": 1e-6, "mg milligram": 1e-3, "g gram": 1, "kg kilo kilogram": 1e3,
        "oz ounce": 28.3495, "lb": 453.592, "ton tonne": 1e6,
    },
    "volume": {"ml milliliter millilitre": 1e-3, "l liter litre": 1, "gal gallon": 3.78541},
    "data": {
        "byte": 1, "kb kilobyte": 1e3, "mb megabyte": 1e6, "gb gigabyte": 1e9, "tb terabyte": 1e12,
    },
    "speed": {"m/s": 1, "km/h kph kmh": 1 / 3.6, "mph": 0.44704, "knot": 0.514444},
    "share": {"% percent pct percentage": 1, "bp basis": 0.01},
}  # fmt: skip
# Currencies have no fixed rate, so their sizes only tell them apart.
_CURRENCIES = (
    "$ usd dollar buck", "€ eur euro", "£ gbp quid", "¥ jpy yen yuan cny", "₹ inr rupee",
    "chf franc", "cad", "aud", "nzd", "sek", "nok", "dkk", "pln", "brl", "mxn", "sgd", "hkd", "zar",
)  # fmt: skip
CURRENCY_CODES = tuple(
    name for names in _CURRENCIES for name in names.split() if len(name) == 3 and name != "yen"
)
UNITS = {
    **{
        name: Unit(dimension, size)
        for dimension, sizes in _SIZES.items()
        for names, size in sizes.items()
        for name in names.split()
    },
    **{
        name: Unit("money", -1 - rank)
        for rank, names in enumerate(_CURRENCIES)
        for name in names.split()
    },
    **dict.fromkeys(("°c", "celsius"), Unit("temperature", 1)),
    **dict.fromkeys(("°f", "fahrenheit"), Unit("temperature", 5 / 9, 32)),
}
PERCENT = UNITS["%"]


def unit_named(word: str) -> Unit | None:
    """The unit that a word in lower case names, in the singular or the plural."""
    return UNITS.get(word) or (UNITS.get(word[:-1]) if word[2:].endswith("s") else None)


def is_a_currency(word: str) -> bool:
    """Whether a word in lower case names a currency."""
    return word == "pound" or bool((unit := unit_named(word)) and unit.dimension == "money")


def converted(value: float, unit: Unit, into: Unit) -> float | None:
    """A value in another unit, or None where no fixed rate leads there."""
    if unit.dimension != into.dimension or unit.dimension == "money":
        return None
    return (value - unit.zero) * unit.size / into.size + into.zero


def units_like(unit: Unit) -> set[Unit]:
    """The other units of the same dimension."""
    return {other for other in UNITS.values() if other.dimension == unit.dimension} - {unit}
