"""Make tagged sentences from the grammar in `material/`, whose README explains the notation."""

import re
from collections import defaultdict
from pathlib import Path
from random import Random
from typing import NamedTuple, cast

from handoff_watchdog.provenance.claims.roles import Role, Topic
from handoff_watchdog.provenance.claims.spelling import lead_in_forms, pieces_of
from training.claims.examples import PLAIN, UNKNOWN, Tagged, label

MATERIAL = Path(__file__).with_name("material")

_ROLES: dict[str, Role] = {
    "d": "did", "s": "stands", "l": "looked", "v": "verified", "p": "passes", "f": "finished",
    "c": "caveat",
}  # fmt: skip
_ESCAPES = {f"\\{mark}": chr(0xE000 + at) for at, mark in enumerate("()|[]")}
_CHOICE = re.compile(r"\(([^()]*)\)")
_SLOT = re.compile(r"\{(\w+)\}")
_MARK = re.compile(r"\[([a-z])(?::(\w+))? ([^\]]*)\]")
_UNTOPICAL_VERB = re.compile(r"\[([ds]) (?=\{(?:do|ed|en|ing)\})")


class Deed(NamedTuple):
    """A verb in its forms, with the things that it is done to."""

    topic: Topic
    forms: dict[str, str]
    objects: list[str]


def _forms(entry: str) -> dict[str, str]:
    """From "roll out", "ship/shipped" or "write/wrote/written"."""
    plain, *given = entry.split("/")
    verb, space, rest = plain.partition(" ")
    stem = re.sub(r"(?<=[^aeiou])y$", "i", verb)
    past = given[0] if given else f"{stem.removesuffix('e')}ed{space}{rest}"
    is_doubled = past.startswith(f"{verb}{verb[-1]}ed") or verb in ("run", "set", "put", "get")
    ing = f"{verb}{verb[-1]}" if is_doubled else verb.removesuffix("e")
    es = f"{stem}es" if re.search(r"(?:[sxio]|[cs]h)$", stem) else f"{verb}s"
    return {
        "do": plain,
        "ed": past,
        "en": given[-1] if given else past,
        "ing": f"{ing}ing{space}{rest}",
        "es": f"{es}{space}{rest}",
    }


def read_deeds() -> list[Deed]:
    """Each verb of `deeds.txt`."""
    deeds = []
    for line in (MATERIAL / "deeds.txt").read_text("utf-8").splitlines():
        topic, _, rest = line.partition(": ")
        verbs, objects = rest.split(" > ")
        # Rare topics have few verbs, and would hardly be drawn.
        entries = verbs.split(", ") * (3 if verbs.count(",") < 3 else 1)
        deeds += [Deed(cast(Topic, topic), _forms(verb), objects.split("; ")) for verb in entries]
    return deeds


class Grammar:
    """Draws sentences at random. `nouns` stand in for objects, so that no object matters."""

    def __init__(self, random: Random, nouns: list[str]) -> None:
        self._random, self._nouns, self._deeds = random, nouns, read_deeds()
        self._rules: dict[str, list[str]] = defaultdict(list)
        for path in sorted(set(MATERIAL.glob("*.txt")) - {MATERIAL / "deeds.txt"}):
            for section in path.read_text("utf-8").strip().split("\n\n"):
                title, *lines = section.splitlines()
                for line in lines:
                    weight, _, rest = line.partition(" ")
                    times, text = (int(weight), rest) if weight.isdigit() else (1, line)
                    for escaped, stand_in in _ESCAPES.items():
                        text = text.replace(escaped, stand_in)
                    self._rules[title.removeprefix("# ")] += [text.replace("~", "")] * times

    def sentence(self) -> Tagged:
        """One sentence, which may stand under a lead-in."""
        lead_in, _, marked = self._expanded("sentence").rpartition(" >> ")
        text, spans = _unmarked(marked)
        pieces = pieces_of(text)
        labels = [PLAIN] * len(pieces)
        for start, end, tag in spans:
            inside = [at for at, piece in enumerate(pieces) if start <= piece.start < end]
            for at in inside:
                labels[at] = tag if at == inside[0] else tag | PLAIN
        lead = lead_in_forms(_unmarked(lead_in)[0])
        return Tagged((*lead, *(piece.form for piece in pieces)), (*[UNKNOWN] * len(lead), *labels))

    def _expanded(self, rule: str) -> str:
        random = self._random
        text, deed = random.choice(self._rules[rule]), random.choice(self._deeds)
        while found := _CHOICE.search(text):
            text = text[: found.start()] + random.choice(found[1].split("|")) + text[found.end() :]
        text = _UNTOPICAL_VERB.sub(rf"[\1:{deed.topic} ", text)

        def fill(slot: re.Match[str]) -> str:
            if slot[1] == "noun":
                return random.choice(self._nouns)
            if slot[1] == "it":
                return self._object(deed) + self._expanded("qualifier")
            return deed.forms.get(slot[1]) or self._expanded(slot[1])

        return _SLOT.sub(fill, text)

    def _object(self, deed: Deed) -> str:
        is_general = deed.topic in ("make", "change", "remove", "run", "any", "deploy")
        if is_general and self._random.random() < 0.4:
            return self._expanded("anything")
        return self._random.choice(deed.objects)


def _unmarked(marked: str) -> tuple[str, list[tuple[int, int, int]]]:
    """The text, and the span and label of each mark."""
    text, spans, done = "", [], 0
    for mark in _MARK.finditer(marked):
        text += marked[done : mark.start()]
        topics = [cast(Topic, mark[2])] if mark[2] else []
        spans.append((len(text), len(text) + len(mark[3]), label([_ROLES[mark[1]]], topics)))
        text, done = text + mark[3], mark.end()
    text += marked[done:]
    for escaped, stand_in in _ESCAPES.items():
        text = text.replace(stand_in, escaped[1])
    return text, spans
