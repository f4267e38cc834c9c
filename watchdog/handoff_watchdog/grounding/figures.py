"""The numbers, dates and times of a sentence, each with its unit and its precision."""

import re
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from handoff_watchdog.grounding.lexicon import stem
from handoff_watchdog.grounding.units import Unit, unit_named
from handoff_watchdog.grounding.words import FUNCTION_WORDS, Word
from handoff_watchdog.payload.dates import MONTH, WRITTEN_DATE, Day, as_days
from handoff_watchdog.payload.numbers import SPELLED

_SCALES = {
    "hundred": 1e2, "k": 1e3, "thousand": 1e3, "lakh": 1e5, "m": 1e6, "mn": 1e6, "million": 1e6,
    "crore": 1e7, "b": 1e9, "bn": 1e9, "billion": 1e9, "tn": 1e12, "trillion": 1e12, "dozen": 12,
}  # fmt: skip
_COUNTING = "|".join(word for word in SPELLED if word not in ("half", "quarter"))
_SPELLED = (
    rf"(?:{_COUNTING})\b(?:(?:[- ]|(?<=hundred) and | point )(?:{_COUNTING})\b){{0,5}}"
    r"(?: and a half)?"
)
_DIGITS = (
    r"\d{1,3}(?:[,\u00a0\u202f]\d{3}){1,5}(?!\d)(?:\.\d{1,9})?"
    r"|(?P<european>\d{1,3}(?:[. ]\d{3}){0,4},\d\d?(?![\d]|[.,]\d)|\d{1,3}(?:\.\d{3}){2,5}(?!\d))"
    r"|\d{1,3}(?: 000){1,3}\b|\d{1,18}(?:\.\d{1,18})?|\.\d{1,9}"
)
_FIGURE = re.compile(
    rf"(?P<date>{WRITTEN_DATE.pattern})|\b(?P<month>{MONTH})\.?,? (?:of )?(?P<year>\d{{4}})\b"
    r"|(?<![\d:.])(?P<hour>[012]?\d)(?=:(?:\d\d|0)(?!\d)|(?:\.\d\d)? ?[ap]\.?m\b)"
    r"(?:[:.](?P<minute>\d\d?))?(?::\d\d(?:\.\d{1,9})?)?(?: ?(?P<half>[ap])\.?m\b)?"
    rf"|(?:(?<![a-z\d.])|(?<=usd|eur|gbp)|(?<=fy))(?:(?P<digits>{_DIGITS})|(?P<spelled>{_SPELLED}))"
    rf"(?:[ -]?(?P<scale>{'|'.join(_SCALES)})\b(?!/))?",
    re.IGNORECASE | re.ASCII,
)
_MAY_HOLD_ONE = re.compile(rf"\d|\b(?:{_COUNTING})\b")
_CURRENCY_BEFORE = re.compile(r"([$€£¥₹]|\b(?:usd|eur|gbp|chf|inr|jpy)) ?\(?-?$")
_IN_A_NAME = re.compile(r"[A-Z]{2}-$")
_RANGE = re.compile(r" ?(?:[-–]|to|or|and) ?[$€£]?")
_NEXT_WORDS = re.compile(
    r"(?:st|nd|rd|th)?\+?[ -]?(?:degrees? )?(%|[$€£](?! ?\d)|° ?[cf]\b|per cent|km/h|m/s|[^\W\d_]+)"
    r"(?:[ -]([^\W\d_]+))?"
)
_ABOUT = re.compile(
    r"(?:\b(?:about|around|approx\w*\.?|roughly|nearly|almost|some|close to|near|estimated|circa"
    r"|mid|low|high|upper|just)|[~≈])[ -]?\W{0,3}$"
)
_BOUND = re.compile(
    r"\b(?:(?P<most>under|below|(?:less|fewer|lower|earlier|shorter|younger) than|up to|at most"
    r"|max\w*|within|before|cap(?:ped)?|limit(?:ed)?)"
    r"|over|above|(?:more|greater|higher|later|longer|older) than|at least|min(?:imum)?|after"
    r"|exceed\w*)"
    r"(?: (?:of|at|is|to|the))?:? \W{0,3}$"
)
_DENIAL = re.compile(r"(?:\bnot?|n['’]t|\bnever|\bcannot|\bnothing|\bwithout|\bavoid)\b[^,;.]*$")
_CLAUSE_END = re.compile(r"[,;] | (?:and|but|while|whereas|versus|vs|against|compared|plus) ")
_ORDINALS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
)
_IMPLIED = {
    **{word: (rank, "") for rank, word in enumerate(_ORDINALS.split(), 1)},
    **dict.fromkeys(("both", "twice", "double", "doubled", "pair", "couple"), (2, "")),
    **dict.fromkeys(("annual", "annually", "yearly"), (1, "year")),
    "single": (1, ""), "once": (1, ""), "triple": (3, ""), "tripled": (3, ""), "half": (50, "%"),
    "halved": (50, "%"), "quarter": (25, "%"), "daily": (1, "day"), "weekly": (1, "week"),
    "fortnight": (2, "week"), "monthly": (1, "month"), "quarterly": (3, "month"),
    "two-thirds": (200 / 3, "%"), "one-third": (100 / 3, "%"), "three-quarters": (75, "%"),
    "century": (100, "year"), "noon": (12, ""), "midnight": (12, ""),
}  # fmt: skip
_IMPLIES_ONE = re.compile(
    r"\b(?:(?P<half>half )?(?:an?|per|each|every|last|next) "
    rf"(?P<unit>minute|hour|day|week|month|year|decade)(?P<more> and a half)?"
    rf"|{'|'.join(_IMPLIED)})\b",
    re.IGNORECASE | re.ASCII,
)
_COUNT_NOTHING = FUNCTION_WORDS - {"percent", "g"}
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


@dataclass(slots=True)
class Figure:
    kind: Literal["number", "year", "date", "time"]
    text: str
    start: int
    value: float = 0.0
    """Without its sign, which prose often gives in words. Of a time, minutes after midnight."""
    step: float = 1.0
    """The worth of its last written digit. A time without am or pm has 720."""
    scale: float = 1.0
    days: frozenset[Day] = frozenset()
    """The readings of a date. A whole month has the day 0."""
    unit: Unit | None = None
    counts: tuple[str, ...] = ()
    """The stems of the words after it."""
    bound: int = 0
    """1 for "at least", -1 for "at most"."""
    is_rough: bool = False
    is_implied: bool = False
    beside: frozenset[str] = frozenset()
    """The terms of its own clause, which say what it is a figure of."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def digits(self) -> int:
        """How many are significant, which says how easily it could match by chance."""
        return len(f"{self.value:.12g}".partition("e")[0].replace(".", "").strip("0"))

    @property
    def terms(self) -> list[str]:
        """What the index knows it by."""
        if self.kind != "date":
            return [f"{'@' if self.kind == 'time' else '#'}{self.value:.12g}"]
        named = [(f"#{y}", f"#{y}/{m}/", f"#{m}/{d}") for y, m, d in sorted(self.days, key=str)]
        return [t for terms in named for t in terms if "None" not in t and not t.endswith("/0")]


def figures_in(text: str) -> list[Figure]:
    lower = text.lower() if len(text.lower()) == len(text) else text
    if not _MAY_HOLD_ONE.search(lower):
        return []
    found = list(_figures(text, lower))
    # In "5 to 7 million euros" the first figure shares the words of the second.
    for first, second in zip(found[-2::-1], found[::-1], strict=False):
        is_a_range = _RANGE.fullmatch(lower, first.end, second.start)
        if is_a_range and first.kind == second.kind == "number":
            first.unit, first.counts = first.unit or second.unit, second.counts
            second.unit = second.unit or first.unit
            first.bound, second.is_rough = 0, first.is_rough
        elif is_a_range and {first.kind, second.kind} == {"date", "number"}:
            date, day = (first, second) if first.kind == "date" else (second, first)
            if day.value in range(1, 32) and not day.unit and (day is first or not day.counts):
                day.days = frozenset(d._replace(day=int(day.value)) for d in date.days)
                day.kind = "date"
    return found


def _figures(text: str, lower: str) -> Iterator[Figure]:
    for match in _FIGURE.finditer(lower):
        figure = Figure("date", text[match.start() : match.end()], match.start())
        before = lower[max(match.start() - 40, 0) : match.start()]
        if match["digits"] and _IN_A_NAME.search(text, max(match.start() - 3, 0), match.start()):
            continue
        if match["date"]:
            figure.days = as_days(match["date"])
        elif match["month"]:
            month = MONTHS.index(match["month"][:3].lower()) + 1
            figure.days = frozenset({Day(int(match["year"]), month, 0)})
        elif match["hour"]:
            _read_time(figure, match)
        else:
            _read_number(figure, match, before, lower[match.end() : match.end() + 50])
        figure.is_rough = figure.is_rough or bool(_ABOUT.search(before[-18:]))
        if bound := _BOUND.search(before, max(len(before) - 22, 0)):
            is_denied = _DENIAL.search(before, 0, bound.start())
            figure.bound = (-1 if bound["most"] else 1) * (-1 if is_denied else 1)
        if figure.kind != "date" or figure.days:
            yield figure


def _read_time(figure: Figure, match: re.Match[str]) -> None:
    hour = int(match["hour"])
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"] == "p")
    figure.kind, figure.value = "time", hour % 24 * 60 + int(match["minute"] or 0)
    figure.step = 1 if match["half"] or hour > 12 else 720


def _read_number(figure: Figure, match: re.Match[str], before: str, after: str) -> None:
    figure.kind = "number"
    if match["spelled"]:
        figure.value = _spelled_value(match["spelled"].lower())
        figure.step = 0.1 if figure.value % 1 else 1
    else:
        digits = match["digits"]
        digits = digits.replace(".", "").replace(",", ".") if match["european"] else digits
        digits = re.sub(r"[^\d.]", "", digits)
        figure.value, figure.step = float(digits), 10.0 ** -len(digits.partition(".")[2])
    if currency := _CURRENCY_BEFORE.search(before[-7:]):
        figure.unit = unit_named(currency[1])
    scale = (match["scale"] or "").lower()
    if scale == "m" and not currency and match[0].endswith(" m"):
        # A transcript spells a unit out: "500 M G".
        figure.unit = None if re.match(r" \w\b(?<!a)", after) else unit_named("m")
        after = after if figure.unit else ""
    elif scale:
        figure.scale = _SCALES[scale]
        figure.value, figure.step = figure.value * figure.scale, figure.step * figure.scale
    if re.fullmatch(r"(?:1\d|20)\d\d", match[0]) and not currency:
        figure.kind = "year"
    if re.match(r"['’]?s\b", after) and figure.value % 10 == 0:
        figure.step, figure.is_rough = 100 if figure.value % 100 == 0 else 10, True
    elif following := _NEXT_WORDS.match(after):
        first, second = following[1].replace(" ", ""), following[2]
        names = [] if first in _COUNT_NOTHING else [first, second]
        names = [name for name in names if name and name not in _COUNT_NOTHING]
        figure.unit = figure.unit or next(filter(None, map(unit_named, names)), None)
        figure.counts = tuple(stem(name) for name in names if name.isalpha())
        if figure.unit and figure.unit.dimension != "time":
            figure.kind = "number"
    if re.match(r"\+|(?: \w+)? or (?:more|over|above|older|later)", after):
        figure.bound = 1
    elif re.match(r"(?: \w+)? (?:or (?:less|under|fewer)|max\b|at (?:the )?most|tops)", after):
        figure.bound = -1


def _spelled_value(text: str) -> float:
    whole, _, decimals = text.removesuffix(" and a half").partition(" point ")
    total, group = 0, 0
    for word in re.findall(r"[a-z]+", whole.replace(" and ", " ")):
        if word == "thousand":
            total, group = total + (group or 1) * 1000, 0
        elif word in ("hundred", "dozen"):
            group = (group or 1) * SPELLED[word]
        elif group % 100 == 0 or (group % 10 == 0 and group % 100 != 10 and SPELLED[word] < 10):
            group += SPELLED[word]
        elif SPELLED[word] >= 10:
            # As a year is spoken: "nineteen sixty".
            group = group * 100 + SPELLED[word]
    digits = "".join(str(SPELLED.get(word, "")) for word in re.findall(r"[a-z]+", decimals))
    return total + group + float(f"0.{digits}0") + 0.5 * text.endswith("half")


def figures_implied(text: str) -> Iterator[Figure]:
    """What a source says without a number, and a claim may say with one."""
    for match in _IMPLIES_ONE.finditer(text):
        figure = Figure("number", match[0], match.start(), is_implied=True)
        word = (match["unit"] or match[0]).lower()
        if match["unit"]:
            figure.value = 0.5 if match["half"] else 1.5 if match["more"] else 1
            figure.unit = unit_named(word)
        else:
            figure.value, unit = _IMPLIED[word]
            figure.unit = unit_named(unit)
        yield figure


def set_beside(text: str, words: list[Word], figures: list[Figure]) -> None:
    if not figures:
        return
    cuts = [cut.start() for cut in _CLAUSE_END.finditer(text)]
    cuts = [at for at in cuts if not any(f.start <= at < f.end for f in figures)]
    clauses: list[set[str]] = [set() for _ in range(len(cuts) + 1)]
    for word in words:
        clauses[bisect(cuts, word.start)].add(word.stem)
    for figure in figures:
        own = bisect(cuts, figure.start)
        said = next((c for c in clauses[own::-1] if c.difference(figure.counts)), clauses[own])
        others = (f for f in figures if f.kind != figure.kind and bisect(cuts, f.start) == own)
        figure.beside = frozenset(said.union(*(f.terms for f in others))).difference(figure.terms)
