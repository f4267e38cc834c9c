"""Each reader of text against the table of examples that lies beside it."""

import random
import time
import tomllib
from datetime import date
from importlib.resources import files

import pytest

from handoff_watchdog.text import hedges
from handoff_watchdog.text.clock import times
from handoff_watchdog.text.dates import dates
from handoff_watchdog.text.days import days_meant, lengths_in_days
from handoff_watchdog.text.implied import implied_quantities
from handoff_watchdog.text.language import is_english, is_foreign
from handoff_watchdog.text.prohibitions import prohibitions
from handoff_watchdog.text.quantities import quantities
from handoff_watchdog.text.sentences import LONGEST, sentences
from handoff_watchdog.text.units import UNITS
from handoff_watchdog.text.verbs import family_of, verb_of


def examples(reader, section=None):
    table = tomllib.loads((files("handoff_watchdog.text") / f"{reader}.toml").read_text("utf-8"))
    rows = table[section] if section else table
    return pytest.mark.parametrize(("text", "expected"), rows.items(), ids=list(rows))


def jumbles(reader):
    """Pieces of a reader's examples in any order, to reach cases that nobody thought of."""
    chance = random.Random(0)
    text = (files("handoff_watchdog.text") / f"{reader}.toml").read_text("utf-8")
    text = text.replace("\\n", "\n")
    for _ in range(300):
        starts = chance.choices(range(len(text)), k=chance.randint(1, 30))
        yield "".join(text[start : start + chance.randint(1, 15)] for start in starts)


@examples("sentences")
def test_sentences(text, expected):
    assert [f"{s.part}: {s.text}".removeprefix("prose: ") for s in sentences(text)] == expected


def test_sentences_are_verbatim_in_order_and_bounded():
    for text in [*jumbles("sentences"), "word " * 1000, "x" * 2000]:
        end = 0
        for sentence in sentences(text):
            assert text[sentence.start : sentence.end] == sentence.text
            assert end <= sentence.start < sentence.end <= sentence.start + LONGEST
            end = sentence.end


@examples("verbs")
def test_verbs(text, expected):
    verb = verb_of(*text.split(": "))
    assert [verb, family_of(verb)] == expected


def assert_quantities(found, expected):
    assert len(found) == len(expected)
    for quantity, written in zip(found, expected, strict=True):
        values, _, unit = written.partition(" ")
        assert quantity.values == tuple(map(float, values.split("|")))
        assert (quantity.money or quantity.unit or "") == UNITS.get(unit, unit)


@examples("quantities", "digits")
def test_quantities_in_digits(text, expected):
    assert_quantities(quantities(text), expected)


@examples("quantities", "words")
def test_quantities_in_words(text, expected):
    assert_quantities(quantities(text), expected)
    assert not quantities(text, in_words=False)


@examples("implied")
def test_implied_quantities(text, expected):
    assert_quantities(list(implied_quantities(text)), expected)


def test_an_amount_has_one_value_in_every_countrys_spelling():
    chance = random.Random(0)
    for _ in range(200):
        value = chance.randrange(10 ** chance.randint(3, 11)) / 100
        for group, point in (",.", ".,", "'.", " ,", "\u202f,"):
            written = f"{value:,.2f}".translate({ord(","): group, ord("."): point})
            assert [(q.value, q.step) for q in quantities(f"Pay {written} €.")] == [(value, 0.01)]


@examples("hedges")
def test_hedges(text, expected):
    (number,) = quantities(text)
    bound, _ = hedges.bound_of(text, number.start, number.end)
    plain = "roughly" if hedges.is_rough(text, number.start) else "exactly"
    assert {hedges.AT_MOST: "at most", hedges.AT_LEAST: "at least"}.get(bound, plain) == expected


@examples("dates")
def test_dates(text, expected):
    found = (sorted(written.days) for written in dates(text, months=True))
    assert [" ".join(f"{y or 0}-{m}-{d}" for y, m, d in days) for days in found] == expected


@examples("days", "days")
def test_days(text, expected):
    found = days_meant(text, date(2025, 3, 3))
    assert [" ".join(map(str, sorted(set(meant.days)))) for meant in found] == expected


@examples("days", "lengths")
def test_lengths_of_time(text, expected):
    assert sorted(set(lengths_in_days(text))) == expected


@examples("clock")
def test_times(text, expected):
    found = [f"{t.minutes // 60:02}:{t.minutes % 60:02}{'?' * t.may_be_pm}" for t in times(text)]
    assert found == expected


@examples("language")
def test_language(text, expected):
    assert (is_english(text), is_foreign(text)) == (expected == "english", expected == "foreign")


@examples("prohibitions")
def test_prohibitions(text, expected):
    assert [found.text for found in prohibitions(text)] == expected


READERS = {
    "quantities": quantities,
    "implied": implied_quantities,
    "dates": dates,
    "clock": times,
    "prohibitions": prohibitions,
    "sentences": sentences,
}


@pytest.mark.parametrize("name", READERS)
def test_a_reader_gives_the_place_of_what_it_read(name):
    for text in jumbles(name):
        assert all(text[found.start : found.end] == found.text for found in READERS[name](text))


@pytest.mark.parametrize("piece", ["1", "1,", "111 ", "one ", "a. ", " ", "no, ", "|", "May 1 "])
def test_no_reader_is_slow_on_a_repeated_piece(piece):
    start = time.process_time()
    for read in READERS.values():
        list(read(piece * (20_000 // len(piece))))
    assert time.process_time() - start < 2
