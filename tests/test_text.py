"""Each reader of text against the table of examples that lies beside it."""

import random
import tomllib
from importlib.resources import files

import pytest

from handoff_watchdog.text.sentences import LONGEST, sentences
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
