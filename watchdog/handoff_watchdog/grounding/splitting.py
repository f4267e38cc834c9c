"""A text as its claims, without the sentences that claim nothing."""

from collections.abc import Iterator
from dataclasses import dataclass

from handoff_watchdog.core.paths import Path
from handoff_watchdog.core.patterns import regex
from handoff_watchdog.grounding.claim_words import Word, words_in
from handoff_watchdog.grounding.references import without_references
from handoff_watchdog.grounding.stated_figures import Figure, figures_in, set_beside
from handoff_watchdog.text.layout import blocks
from handoff_watchdog.text.sentences import LONGEST, sentences_of

_MATERIAL = (
    r"(?:passage|document|doc|source|context|text|article|excerpt|snippet|chunk|material|data"
    r"|record|information|note|table|transcript|result|report|policy|documentation)s?"
)
_SAYS = (
    r"(?:say|said|state|mention|specif|provid|contain|includ|give|list|cover|address|indicat|show"
    r"|explain|discuss|describ|offer|detail|tell|answer|clarif|disclos|confirm|name|record)"
)
_NOT = r"(?:\bnot|n['’]t|\bcannot|\bunable to|\bnever)"
_ADMITS_A_GAP = regex(
    rf"(?i)\b{_MATERIAL}\b (?:\w+ ){{0,3}}?\w*{_NOT} (?:\w+ )?{_SAYS}"
    r"(?<!cover)(?<!includ)(?<!offer)"
    rf"|\b(?:passage|document|source|context|text|article|excerpt|note|data)s? (?:\w+ ){{0,3}}?"
    rf"\w*(?:{_NOT}|\bsilent|\bnothing|\bno\b)"
    rf"|\b(?:information|details?) (?:\S+ ){{0,9}}?\w*(?:{_NOT}|unavailable|missing)"
    rf"|{_NOT} (?:\w+ ){{0,2}}?(?:mentioned|specified|stated|known|clear|disclosed|possible to \w+)"
    rf"|{_NOT} (?:\w+ ){{0,2}}?{_SAYS}\w* (?:in|by) (?:\w+ ){{0,3}}?{_MATERIAL}\b"
    rf"|\b(?:no|any|enough|insufficient) (?:\w+ ){{0,2}}?"
    r"(?:information|mention|details?|indication)"
    rf"|\b(?:I|we)\b[\w'’ ]{{0,12}}?{_NOT} (?:\w+ ){{0,2}}?(?:find|know|see|sure|tell|say|determine"
    r"|confirm|answer|have)|\bunable to (?:answer|determine)|\b(?:none|neither) of the "
    rf"(?:\w+ )?{_MATERIAL}|\bunclear\b"
)
_NAMES_THE_SOURCES = regex(r"(?i)\b(?:passage|doc(?:ument\w*)?|source|context|article|excerpt)s?\b")
_COURTESY = regex(
    r"(?i)\W{0,4}(?:hi|hello|hey|dear|good (?:morning|afternoon|evening|luck|question)|greetings"
    r"|thanks?|many thanks|(?:best|kind|warm)(?: regards| wishes|,|$)|regards|sincerely|cheers"
    r"|(?:great|excellent) question|you['’]re welcome|have a|enjoy|sorry|welcome"
    r"|(?:I|we)(?:['’]m|['’]re| am| are|['’]d be)? (?:\w+ )?(?:sorry|hope|apologi[sz]e|glad|happy"
    r"|appreciate|understand)|hope|happy to)\b"
    r"|.{0,120}?\b(?:let (?:me|us) know|feel free|hesitate to|(?:other|further|more) questions"
    r"|anything else)"
)
_ADVICE = regex(
    r"(?i)\b(?:(?:I|we)(?:['’]d| would)? (?:\w+ly |also )?(?:recommend|suggest|advise|propose)"
    r"|(?:you|we) (?:may|might|could) (?:also )?(?:want|wish|like|consider|try)"
    r"|(?:it['’]s|it is|it would be|it may be|it might be) (?:\w+ )?(?:best|wise|advisable|worth"
    r"|a good idea|recommended|important|helpful|essential)|consult|(?:be|make) sure to"
    r"|for (?:more|further) (?:details|information))\b"
    r"|(?:^\W{0,4}|, |please )(?:consider|try|contact|check|ask|reach out|remember to|keep in mind"
    r"|talk to|speak|refer to)\b"
    r"|^\W{0,4}(?:tip|(?:my )?(?:recommend|suggest|propos)\w*(?: \w+){0,2}|next steps?)\W{0,2}:"
)
# Numbering, citations, scales and sites, which say nothing about the subject.
_APPARATUS = regex(
    r"(?i)^[\s*#>•-]{0,9}\d\d?[.):](?!\d)|\[[^\]\d]{0,12}\d{1,3}(?:[,–-] ?\d{1,3}){0,9}\]"
    r"|\(\d\)|24/7"
    r"|\b(?:passage|document|doc|source|step|option|chunk|paragraph|excerpt|point)s? #?\d\d?"
    r"(?:(?:,|,? and| &) \d\d?){0,5}\b|(?: out of |/)(?:5|five|10|ten|100)(?:\.0)?\b(?![/.,]\d)"
    r"|\b\d{2,3}[ -]words?\b|\b[\w-]{1,60}(?:\.[\w-]{1,60}){0,3}\.(?:com|org|net|gov|edu|io)\b"
)
_LABEL = regex(r"[\W\d]{0,9}+(?:[\w&/'’-]{1,30}+[ *]{0,3}+){1,5}+:(?=[ *])")
_MOST_FIGURES = 30
_BUT = regex(r"(?i)[,;] (?:but|however|though|although)\b")


@dataclass(slots=True)
class Claim:
    """A sentence, a row or a field of the payload, which the sources should bear out."""

    path: Path
    text: str
    words: list[Word]
    figures: list[Figure]
    body: int = 0
    """Where it starts, after any label such as "Opening hours:"."""
    is_advice: bool = False
    """It may go beyond the sources, but not against them."""
    is_a_field: bool = False

    @property
    def is_terse(self) -> bool:
        """As "Five years." is, which means nothing without its question."""
        return len(self.words) < 4

    @property
    def terms(self) -> list[str]:
        """Its stems and figures, as the index knows them."""
        stems = [word.stem for word in self.words]
        return list(dict.fromkeys(stems + [term for f in self.figures for term in f.terms]))


def claims_in(text: str, path: Path) -> Iterator[Claim]:
    """The claims of a text, without its headings, code, questions and admitted gaps."""
    for block in blocks(text):
        if isinstance(block, list):
            yield from (_claim_of(r.text[:LONGEST], path) for r in block[1:] if r.part == "row")
        elif block.part in ("prose", "item"):
            for sentence in sentences_of(block):
                yield from _claimed(sentence.text, path)


def blames_the_sources(text: str) -> bool:
    """Whether it says that the sources lack the answer, which is an answer too."""
    return bool(_ADMITS_A_GAP.search(text) and _NAMES_THE_SOURCES.search(text))


def _claim_of(text: str, path: Path) -> Claim:
    plain = _APPARATUS.sub(lambda match: " " * len(match[0]), without_references(text))
    figures = [f for f in figures_in(plain) if f.unit or f.text.lower() not in ("one", "zero")]
    words, figures = words_in(plain), figures[:_MOST_FIGURES]
    set_beside(plain, words, figures)
    label = _LABEL.match(plain[:120])
    return Claim(path, text, words, figures, label.end() if label else 0)


def _claimed(sentence: str, path: Path) -> Iterator[Claim]:
    if sentence.rstrip("*\"'”) ").endswith("?"):
        return
    parts = _BUT.split(sentence) if _ADMITS_A_GAP.search(sentence) else [sentence]
    for part in parts:
        if _ADMITS_A_GAP.search(part):
            continue
        claim = _claim_of(part.strip(), path)
        introduces = part.rstrip("* ").endswith(":")
        claim.is_advice = bool(introduces or _COURTESY.match(part) or _ADVICE.search(part))
        if claim.words or claim.figures:
            yield claim
