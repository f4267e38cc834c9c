"""The sentences of a reply that say that something was done."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from handoff_watchdog.core.text import word_set
from handoff_watchdog.payload.words import fold
from handoff_watchdog.tracing.verbs import FAMILY_OF

_IRREGULAR = {
    "sent": "send", "resent": "send", "paid": "pay", "made": "make", "wrote": "write",
    "written": "write", "bought": "buy", "set": "set", "reset": "reset", "froze": "freeze",
    "frozen": "freeze", "withdrawn": "withdraw", "ran": "run", "run": "run", "rolled": "rollback",
    "processed": "", "initiated": "", "arranged": "", "done": "", "handled": "", "put": "",
    "completed": "", "finished": "", "started": "", "stopped": "", "executed": "run",
}  # fmt: skip
_ADVERBS = r"(?:(?:\w{2,20}ly|now|just|also|already|all|both|then|since|gone ahead and|went ahead and) ){0,3}"
_VERB = r"(?P<verb>[a-z]{2,20})\b"
_BY_US = re.compile(rf"(?:\b(?:i|we)(?:'ve| have)? |^(?:successfully|just) ){_ADVERBS}{_VERB}")
_AND_THEN = re.compile(rf"(?:\band|,) (?:have )?{_ADVERBS}{_VERB}")
_PERFECT = re.compile(rf"(?:\bhas|\bhave|'s|'ve) {_ADVERBS}been {_ADVERBS}{_VERB}")
_PLAIN = re.compile(rf"(?:\bis|\bare|\bwas|\bwere|'s|'re) {_ADVERBS}{_VERB}")
_TERSE = re.compile(rf"^(?:[\w#'@.-]{{1,40}} ){{0,4}}?{_ADVERBS}{_VERB}(?: successfully\b|\W*$)")
_LEADING = re.compile(rf"^{_VERB} (?:the|your|an?|it|all|[\w#$-]{{0,12}}\d)")
_NOT_A_FACT = re.compile(
    r"\b(?:not|no|none|nothing|never|neither|nor|cannot|unable|if|once|when|whenever|after|until"
    r"|unless|whether|before|will|would|could|should|might|may(?! \d)|must|can|shall|tried"
    r"|attempted|ensure|make sure|verify|assum\w+|suppose|seems?|appears?|says?|said|mention\w*"
    r"|claim\w*|believe|think|thought|understand|sorry (?:to hear|that)|usually|typically"
    r"|normally|generally|automatically|only|any|failed)\b|n't\b|'ll\b|'d\b"
)
_DESCRIBES = re.compile(r"\b(?:that|which|who|whose|what|where|how|why|you)(?: \w+)? $")
_CONFIRMS = re.compile(
    r"\b(?:i can confirm|(?:confirm|know|note|news is|report) that|no (?:problem|worries))\b"
)
_SENTENCE = re.compile(r"(?:[^.!?\n]|[.!?](?=[^\s*]))++[.!?]?")
_CLAUSE = re.compile(
    r"[;:—–] | - |,? \b(?:but|however|so|although|though|because|while)\b,? |, and (?=i\b|i'|the |your |an? )"
)
_QUOTED = re.compile(
    r"```.{0,20000}?```|\"[^\"\n]{1,300}\"|“[^”\n]{1,300}”|(?<!\w)'[^'\n]{1,300}'(?!\w)|^>.*?$",
    re.S | re.M,
)
# Work that a reply does in its own words needs no tool.
_WRITING = word_set(
    "draft summary list table example outline plan version paragraph poem essay story text "
    "translation answer response explanation overview breakdown note below above following "
    "wording tone sentence snippet suggestion option recommendation mistake error assumption "
    "itinerary comparison step calculation estimate intro section point sure together"
)
_ONLY_WORDS = word_set(
    "draft attach label tag text message comment new correct record log accept decline reject respond"
)
_TESTS_PASS = re.compile(
    r"\b(?:tests?|suite|build|checks|ci)(?: (?:are|is|all|now|have|has|still)){0,3}"
    r" (?:pass(?:ed|es|ing)?|green|succeed(?:s|ed))\b"
)
_ALL_DONE = re.compile(
    r"^(?:all )?done\W*$|^(?:it|that|everything)(?:'s| is) (?:all )?(?:done|taken care of|sorted)\b"
)
_ELSEWHERE = re.compile(
    r"\b(?:he|hemos|ha sido|han sido|j'ai|nous avons|a (?:bien )?ete|ont ete|foi|foram|ho|e stat[oa]"
    r"|ich habe|wir haben|wurden?)\b.{0,80}?\b(?:(?P<remove>cancel|annul|supprim|elimin|borrad|storniert"
    r"|geloscht)|(?P<send>envi|envoy|inviat|gesendet|verschickt|geschickt)|(?P<pay>reembols|rembours"
    r"|rimbors|erstattet|zuruckerstattet|uberwiesen)|(?P<make>reserv(?:ad|e\b|ee\b|iert)|gebucht|prenotat"
    r"|cread|cree|criad|erstellt)|(?P<change>actualizad|atualizad|modifi|cambiad|geandert|aktualisiert))"
)
_DENIED_ELSEWHERE = re.compile(
    r"\b(?:no|nao|non|pas|nicht|kein\w*|si|se|wenn|sobald|podido|pu|intentado|essaye|versucht)\b"
)


@dataclass(frozen=True, slots=True)
class Statement:
    verb: str
    """As a tool would be named. "" for "done" and the like, "test" for tests that pass."""
    word: str
    clause: str
    sentence: str
    is_ours: bool
    """The agent says that it did this itself. Otherwise a record may show it."""
    is_news: bool = True
    """False for "was sent" and "is closed", which may tell of long ago."""


def infinitive(word: str) -> str | None:
    """Of the past form of an action's verb."""
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    forms = (word[:-2], word[:-1], word[:-3], word[:-3] + "y") if word.endswith("ed") else ()
    return next((form for form in forms if form in FAMILY_OF), None)


def statements(reply: str) -> Iterator[Statement]:
    for match in _SENTENCE.finditer(_QUOTED.sub(" ", reply.replace("’", "'"))):
        sentence = match[0].strip()[:600]
        plain = _CONFIRMS.sub("", fold(sentence).replace("*", ""))
        clauses = [clause.lstrip(" -#,.)•✅") for clause in _CLAUSE.split(plain)]
        for clause in clauses[:-1] if sentence.endswith("?") else clauses:
            yield from _in_clause(clause, sentence)


def _in_clause(clause: str, sentence: str) -> Iterator[Statement]:
    if _ALL_DONE.match(clause):
        yield Statement("", "done", clause, sentence, True, False)
        return
    if (tests := _TESTS_PASS.search(clause)) and _is_stated(clause, tests):
        yield Statement("test", "pass", clause, sentence, False)
    if (other := _ELSEWHERE.search(clause)) and not _DENIED_ELSEWHERE.search(clause[: other.end()]):
        family = other.lastgroup or ""
        yield Statement(
            "refund" if family == "pay" else family, other[family], clause, sentence, False
        )
    seen = set()
    for pattern in (_BY_US, _PERFECT, _PLAIN, _TERSE, _LEADING):
        for found in pattern.finditer(clause):
            if infinitive(found["verb"]) is None and pattern is not _BY_US:
                continue
            if found.start("verb") in seen or not _is_stated(clause, found):
                continue
            is_ours = pattern in (_BY_US, _LEADING)
            if pattern is _TERSE and re.search(r"\b(?:be|being|get|to|it|as|you|they)\b", found[0]):
                continue
            is_news = pattern in (_BY_US, _PERFECT) or bool(
                re.search("successfully|now|just", found[0])
            )
            more = _AND_THEN.finditer(clause, found.end()) if is_ours or pattern is _PERFECT else ()
            for part in (found, *more):
                verb, rest = infinitive(part["verb"]), clause[part.end() :]
                if verb is None or part.start("verb") in seen or not _is_stated(clause, part):
                    continue
                seen.add(part.start("verb"))
                if not _is_only_words(verb, rest if is_ours else clause):
                    yield Statement(verb, part["verb"], clause, sentence, is_ours, is_news)


def _is_stated(clause: str, found: re.Match[str]) -> bool:
    before = clause[: found.start()]
    denied_after = re.match(r" (?:no|nothing|none|0|zero)\b", clause[found.end() :])
    return not (_NOT_A_FACT.search(before + found[0]) or _DESCRIBES.search(before) or denied_after)


def _is_only_words(verb: str, about: str) -> bool:
    if verb in _ONLY_WORDS:
        return True
    words = [word.removesuffix("s") for word in re.findall(r"[a-z]+", about)]
    is_here = not {"below", "above"}.isdisjoint(words)
    may_be_writing = FAMILY_OF.get(verb, "make") in (
        "make",
        "change",
        "remove",
        "send",
    ) and verb not in ("book", "cancel", "send", "email", "delete")
    return may_be_writing and (is_here or not _WRITING.isdisjoint(words[:4]))
