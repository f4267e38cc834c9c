"""A small encoder that reads a claim beside its evidence. `training/prose` makes it.

It was trained on what the share of new words leaves unexplained, so its answer is a correction:
above zero for a claim that is worse than it looks, and below for a harmless paraphrase.
"""

from pathlib import Path

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import shown
from handoff_watchdog.grounding.material import Hearing, Material
from handoff_watchdog.grounding.model import ENCODER
from handoff_watchdog.grounding.quoting import excerpt
from handoff_watchdog.grounding.scoring import SourcedClaim, with_evidence
from handoff_watchdog.grounding.words import words_in
from handoff_watchdog.models.classifier import Classifier

MAX_TOKENS = 128
SUPPORT_MODEL = Classifier(Path(__file__).with_name("support.gguf"), MAX_TOKENS)
# Each takes tens of milliseconds, and reading more was measured to add nothing.
_MOST_CLAIMS_READ = 4
_CLAIM_CHARACTERS = 260
_PASSAGE_CHARACTERS = 180
_EVIDENCE_CHARACTERS = 220
_JOINT_IN_A_KEY = regex(r"(?<=[a-z])(?=[A-Z][a-z]{2})|_")


def read_with_encoder(hearings: list[Hearing], material: Material) -> None:
    """Add the encoder's sign to the claims whose wording is most in doubt."""
    for hearing in most_doubtful(hearings):
        supported, unsupported = SUPPORT_MODEL.logits(
            *encoder_input(with_evidence(hearing, material))
        )
        hearing.signs[ENCODER] = float(unsupported - supported)


def most_doubtful(hearings: list[Hearing]) -> list[Hearing]:
    """The sentences that the encoder reads."""
    prose = [hearing for hearing in hearings if hearing.is_prose]
    prose.sort(key=lambda hearing: -hearing.signs.get("share of new words", 0))
    return prose[:_MOST_CLAIMS_READ]


def encoder_input(claim: SourcedClaim) -> tuple[str, str]:
    """The claim and its evidence as the encoder reads them, in training and at run time.

    A small model is poor at finding which words two texts share, so the claim's words are marked:
    `*` is new, `#` is new and capitalised, and `^` is in the sources but not in this evidence.
    """
    text = excerpt(shown(claim.text), " ".join(claim.new_words), _CLAIM_CHARACTERS)[1:-1]
    text = " ".join(text.translate(dict.fromkeys(map(ord, "*#^"), " ")).split())
    words, evidence = words_in(text), ""
    lacking = {word.stem for word in words}
    for passage in claim.evidence:
        passage = _JOINT_IN_A_KEY.sub(" ", excerpt(shown(passage), text, _PASSAGE_CHARACTERS)[1:-1])
        found = lacking.intersection(word.stem for word in words_in(passage))
        if (found or not evidence) and len(evidence) < _EVIDENCE_CHARACTERS:
            evidence, lacking = f"{evidence} {passage} |", lacking - found
    for word in reversed(words):
        mark = "^" if word.stem in lacking else ""
        if word.text in claim.new_words:
            mark = "#" if word.start and word.text[0].isupper() else "*"
        text = f"{text[: word.start]}{mark}{text[word.start :]}"
    return text, evidence.strip(" |") or "nothing"
