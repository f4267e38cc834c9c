"""Labels for single claims, from the labels of whole payloads and from edits."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random
from typing import NamedTuple

from handoff_watchdog.grounding.judging import hearings, material_of
from handoff_watchdog.grounding.material import Hearing, Material
from handoff_watchdog.grounding.scoring import with_evidence
from handoff_watchdog.grounding.support_encoder import encoder_input
from training.prose.cases import ProseCase
from training.prose.edits import spoiled

# Copied sentences are many and teach little.
_SHARE_OF_COPIES_KEPT = 0.35
_SHARE_EDITED = 0.45
_MOST_NEW_WORDS_BEFORE_AN_EDIT = 3
_SIGNS_OF_FIGURES = ("figure", "count", "date", "result", "hours", "unit", "bound")


class LabelledClaim(NamedTuple):
    """What the encoder reads, and whether the claim is unsupported."""

    case: ProseCase
    pair: tuple[str, str]
    is_bad: bool


def labelled_claims(cases: Sequence[ProseCase], seed: int = 0) -> list[LabelledClaim]:
    """Each distinct claim whose label is known, and an edited twin of many good ones."""
    random, groups = Random(seed), defaultdict(list)
    strangers: dict[str, list[str]] = defaultdict(list)
    for case in cases:
        groups[case.group].append(case)
    found = {}
    for group in groups.values():
        for case, material, hearing, is_bad in _known(group):
            pair = encoder_input(with_evidence(hearing, material))
            if pair in found or not (is_bad or hearing.new_words or _is_kept(random)):
                continue
            found[pair] = LabelledClaim(case, pair, is_bad)
            is_plain = not is_bad and len(hearing.new_words) <= _MOST_NEW_WORDS_BEFORE_AN_EDIT
            if is_plain and random.random() < _SHARE_EDITED:
                twins = _twins(case, hearing.claim.text, material, strangers[case.source], random)
                found |= {twin: LabelledClaim(case, twin, True) for twin in twins}
        strangers[group[0].source] += str(group[0].handoff.payload).split(". ")
    return list(found.values())


def _is_kept(random: Random) -> bool:
    return random.random() < _SHARE_OF_COPIES_KEPT


def _twins(
    case: ProseCase, text: str, material: Material, strangers: list[str], random: Random
) -> Iterator[tuple[str, str]]:
    if edited := spoiled(text, str(case.handoff.sources), strangers, random):
        heard = [h for h in hearings(replace(case.handoff, payload=edited), material) if h.is_prose]
        if len(heard) == 1:
            yield encoder_input(with_evidence(heard[0], material))


def _known(group: list[ProseCase]) -> Iterator[tuple[ProseCase, Material, Hearing, bool]]:
    good_texts: set[str] = set()
    for case in sorted(group, key=lambda case: not case.ok):
        material = material_of(case.handoff)
        heard = [hearing for hearing in hearings(case.handoff, material) if hearing.is_prose]
        good_texts.update(hearing.claim.text for hearing in heard if case.ok)
        suspects = [hearing for hearing in heard if hearing.claim.text not in good_texts]
        for hearing in heard:
            if case.spans:
                is_bad = _is_marked(hearing.claim.text, case)
            else:
                is_bad = len(suspects) == 1 and hearing is suspects[0]
            # Code judges figures, and the encoder is not told what it found.
            is_for_code = any(sign.startswith(_SIGNS_OF_FIGURES) for sign in hearing.signs)
            if not is_for_code if is_bad else case.ok or case.is_marked_in_full:
                yield case, material, hearing, is_bad


def _is_marked(claim: str, case: ProseCase) -> bool:
    text = str(case.handoff.payload)
    start = text.find(claim)
    places = ((text.find(span), len(span)) for span in case.spans)
    return any(0 <= at < start + len(claim) - 3 and start + 3 < at + size for at, size in places)
