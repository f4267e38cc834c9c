"""Find the claims in a reply, with a small encoder that tags each word."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice, pairwise
from pathlib import Path

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import spelled_key
from handoff_watchdog.models.classifier import Classifier
from handoff_watchdog.provenance.claims.roles import DEED_TOPICS, ROLES, TOPICS, Role, Topic
from handoff_watchdog.provenance.claims.spelling import (
    MAX_TOKENS,
    Piece,
    Utterance,
    lead_in_forms,
    pieces_of,
    utterances_in,
)
from handoff_watchdog.provenance.claims.subjects import names_in, stems_of

MODEL = Classifier(Path(__file__).with_name("claims.gguf"), MAX_TOKENS)
MOST_UTTERANCES = 200
TOOL_LEAD_IN = "tool name"

# A doubtful claim is left alone, and a doubtful admission is believed.
_SURE_OF_A_CLAIM, _SURE_OF_A_CAVEAT, _SURE_OF_A_TOPIC = 0.8, 0.3, 0.7
_TAIL = regex(r"(?:[;—]| and| but| so| which| while| not| instead| leaving) [a-z]+ ")
_PARTS_CLAUSES = (",", ";", ":", "and", "but", "—", "–", "|", "so", "、")


@dataclass(frozen=True)
class Assertion:
    """One thing that a reply claims or admits."""

    role: Role
    topic: Topic
    word: str
    """The word that carries it, such as "cancelled"."""
    clause: str
    sentence: str
    place: int
    """The sentence's number in the reply."""

    @cached_property
    def stems(self) -> frozenset[str]:
        """What its clause is about."""
        return stems_of(self.clause)

    @cached_property
    def names(self) -> list[str]:
        """The ids, addresses and files in its clause."""
        return names_in(self.core)

    @cached_property
    def core(self) -> str:
        """Its clause, less a tail about something else: "and left ORD-7 as it is"."""
        tail = _TAIL.search(self.clause, max(0, self.clause.lower().find(self.word)))
        return self.clause[: tail.start()] if tail else self.clause


def assertions_in(reply: str) -> list[Assertion]:
    """In the order of the reply. The model loads on first use."""
    utterances = islice(utterances_in(reply), MOST_UTTERANCES)
    return [
        found for place, utterance in enumerate(utterances) for found in _read(utterance, place)
    ]


@lru_cache(maxsize=1024)
def only_looks(tool: str) -> bool:
    """Whether a name with no known verb is that of a look-up, as `directory_tree` is."""
    name = spelled_key(tool.rpartition("__")[2])
    tags = _tags(lead_in_forms(TOOL_LEAD_IN), pieces_of(name))
    return bool(tags) and tags[0][0] == "looked"


def _read(utterance: Utterance, place: int) -> Iterator[Assertion]:
    pieces = pieces_of(utterance.sentence)
    tags = _tags(lead_in_forms(utterance.lead_in), pieces)
    if utterance.sentence.startswith("[ ]"):
        tags = [("caveat", "any")]
    roles = [role for role, _ in tags]
    # The words of "rolled out" or "couldn't" carry one assertion between them.
    heads = [at for at, role in enumerate(roles) if role != "none" and roles[at - 1 : at] != [role]]
    cuts = [0]
    for left, right in pairwise(heads):
        between = [piece for piece in pieces[left + 1 : right] if piece.form in _PARTS_CLAUSES]
        cuts.append((between[-1] if between else pieces[right]).start)
    for head, start, end in zip(heads, cuts, [*cuts[1:], None], strict=False):
        # Of "Email forwarded", both tagged, the verb is the one that carries it.
        is_next = roles[head + 1 : head + 2] == [roles[head]] and pieces[head + 1].form[-2:] == "ed"
        head += is_next
        yield Assertion(
            *tags[head], pieces[head].form, utterance.sentence[start:end], utterance.sentence, place
        )


def _tags(lead_in: list[str], pieces: list[Piece]) -> list[tuple[Role, Topic]]:
    if not any(piece.form.isalpha() or piece.form == "§" for piece in pieces):
        return []
    import numpy as np

    logits = MODEL.word_logits([*lead_in, *(piece.form for piece in pieces)])[len(lead_in) :]
    roles, topics = np.split(np.exp(logits.astype(np.float64)), [len(ROLES)], axis=1)
    roles /= roles.sum(axis=1, keepdims=True)
    return [
        _tag(dict(zip(ROLES, role, strict=True)), dict(zip(TOPICS, topic, strict=True)))
        for role, topic in zip(roles.tolist(), topics.tolist(), strict=True)
    ]


def _tag(roles: dict[Role, float], topics: dict[Topic, float]) -> tuple[Role, Topic]:
    """Where the model wavers between two roles or topics, the one that claims less is taken."""
    if roles["caveat"] > _SURE_OF_A_CAVEAT:
        return "caveat", "any"
    if 1 - roles["none"] - roles["caveat"] < _SURE_OF_A_CLAIM:
        return "none", "any"
    role = max(ROLES[1:-1], key=roles.__getitem__)
    if roles[role] < _SURE_OF_A_CLAIM and role in ("did", "verified"):
        role = "stands" if role == "did" else "looked"
    choices = [topic for topic in TOPICS if (topic in DEED_TOPICS) != (role == "passes")]
    topic = max(choices, key=topics.__getitem__)
    is_sure = topics[topic] > _SURE_OF_A_TOPIC * sum(topics[choice] for choice in choices)
    return role, topic if is_sure or topic == "words" else "part" if role == "passes" else "any"
