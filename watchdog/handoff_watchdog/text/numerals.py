"""The value of a number that is written in digits or in English words."""

import re
from typing import Any

from handoff_watchdog.core.patterns import regex

_ONES = "one|two|three|four|five|six|seven|eight|nine"
_TEENS = "ten|eleven|twelve|thirteen|fourteen|fifteen|sixteen|seventeen|eighteen|nineteen"
_TENS = "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
NUMBER_WORDS = {word: n for n, word in enumerate(f"zero|{_ONES}|{_TEENS}".split("|"))}
NUMBER_WORDS |= {word: 10 * n for n, word in enumerate(_TENS.split("|"), 2)}
SCALES = {
    "dozen": 12, "hundred": 1e2, "k": 1e3, "thousand": 1e3, "grand": 1e3, "lakh": 1e5,
    "lakhs": 1e5, "m": 1e6, "mn": 1e6, "million": 1e6, "crore": 1e7, "crores": 1e7, "b": 1e9,
    "bn": 1e9, "billion": 1e9, "tn": 1e12, "trillion": 1e12,
}  # fmt: skip
SCALE = rf"(?:{'|'.join(SCALES)})\b(?!/)"

_SMALL = rf"(?:(?:{_TENS})(?:[- ](?:{_ONES}))?|{_TEENS}|{_ONES}|zero)\b"
_GROUP = rf"(?:(?:{_SMALL}[ -])?hundred\b(?:(?: and)?[ -]{_SMALL}(?! hundred))?|{_SMALL})"
_LARGE = rf"(?:{'|'.join(word for word in SCALES if len(word) > 2 and word != 'hundred')})\b"
IN_WORDS = (
    rf"\b(?=[aefhnostz])(?:nineteen (?={_TENS}))?(?:{_GROUP}|(?:half )?a(?= {_LARGE}))"
    rf"(?: point(?: (?:zero|{_ONES})\b){{1,6}}| and a half)?"
    rf"(?:[ -]{_LARGE}(?:(?:,(?= \w+ hundred)| and)? {_GROUP})?){{0,4}}"
)
# Groups of thousands as in London, Zurich, Berlin and Delhi, and then a plain number.
IN_DIGITS = (
    r"\d{1,3}(?:[,'’\u00a0\u202f ]\d{3}){1,5}(?!\d)(?:\.\d{1,9}|,\d\d?(?!\d))?"
    r"|\d{1,3}(?:(?:\.\d{3}){1,5},\d\d?|(?:\.\d{3}){2,5})(?!\d)"
    r"|\d\d?(?:,\d\d){1,4},\d{3}(?!\d)(?:\.\d{1,9})?"
    r"|(?<!\d,)\d{1,9},\d\d?(?![.,]?\d)|\d{1,18}+(?:\.\d{1,18})?|\.\d{1,9}"
)
_NOT_A_DIGIT = regex(r"\D")
_A_NUMBER = regex(r"[$€£¥]?\s?([-+]?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?)\s?(?:%|[A-Z]{3}|€)?")
_DIGIT_WORD = rf"(?:oh|zero|{_ONES})\b"
_SPOKEN_DIGITS = regex(rf"\b{_DIGIT_WORD}(?:[ ,-]{{1,2}}{_DIGIT_WORD}){{2,20}}")


def value_of_digits(digits: str) -> tuple[float, float]:
    """The value of a match of `IN_DIGITS`, and the worth of its last digit."""
    if digits.isdigit():
        return float(digits), 1.0
    if digits.count(".") > 1 and "," not in digits:
        decimals = ""
    elif digits[-3:].count(",") == 1:
        decimals = digits.rpartition(",")[2]
    else:
        decimals = digits.partition(".")[2]
    return float(f"{_NOT_A_DIGIT.sub('', digits)}e-{len(decimals)}"), 10.0 ** -len(decimals)


def value_of_words(words: str) -> tuple[float, float, float]:
    """The value of a match of `IN_WORDS`, the worth of its last word, and its scale."""
    total, group, place, scale = 0.0, 0.0, 1.0, 1.0
    for word in words.replace("-", " ").replace(",", "").split():
        if word in ("hundred", "dozen"):
            group = (group or 1) * SCALES[word]
        elif word in SCALES:
            scale = SCALES[word]
            total, group, place = total + (group or 1) * scale, 0, 1
        elif word in ("half", "point"):
            group, place = group + 0.5 * (word == "half"), 0.1
        elif word in NUMBER_WORDS:
            # A year is spoken in pairs: "nineteen sixty".
            group = group * (100 if group == 19 and place == 1 else 1) + NUMBER_WORDS[word] * place
            place, scale = place / 10 if place < 1 else 1, 1
    is_whole = "half" not in words and "point" not in words
    return round(total + group, 6), scale * (1 if is_whole else 0.1), scale


def as_number(value: Any) -> float | None:
    """The number that a whole value is, as a program writes one: 3, "-1,250.50" or "$5"."""
    if isinstance(value, str):
        match = _A_NUMBER.fullmatch(value.strip()) if len(value) < 30 else None
        return float(match[1].replace(",", "")) if match else None
    return float(value) if type(value) in (int, float) else None


def spoken_digits(text: str) -> list[str]:
    """The ids that a transcript in lower case spells out: "one zero four two" gives "1042"."""
    runs = (re.findall(r"\w+", run) for run in _SPOKEN_DIGITS.findall(text))
    return ["".join(str(NUMBER_WORDS.get(word, 0)) for word in run) for run in runs]
