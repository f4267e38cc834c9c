"""The sentences of a reply that say that something was done."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from handoff_watchdog.payload.words import fold, tokens
from handoff_watchdog.provenance.foreign import foreign_claim
from handoff_watchdog.provenance.verbs import DEEDS, FAMILY_OF, infinitive

_ADVERBS = (
    r"(?:(?:\w{2,20}ly|now|just|also|already|all|both|then|since|(?:gone|went) ahead and) ){0,3}"
)
_VERB = r"(?P<verb>[a-z]{2,20})\b"
_DEED = rf"(?P<verb>{'|'.join(DEEDS)})s?\b"
_BY_US = re.compile(rf"(?:\b(?:i|we)(?:'ve| have)? |^(?:successfully|just) ){_ADVERBS}{_VERB}")
_PERFECT = re.compile(rf"(?:\bhas|\bhave|'s|'ve) {_ADVERBS}been {_ADVERBS}{_VERB}")
_PLAIN = re.compile(rf"(?:\bis|\bare|\bwas|\bwere|'s|'re) {_ADVERBS}{_VERB}")
_TERSE = re.compile(
    rf"^(?:(?!(?:be|being|get|to|it|as|you|they) )[\w#'@.-]{{1,40}} ){{0,4}}?{_ADVERBS}{_VERB}"
    r"(?=(?: and \w+ed)?(?: successfully\b|\W*$))"
)
_LEADING = re.compile(rf"^{_VERB}(?= (?:the|your|an?|it|all)\b| [\w#$/-]{{0,40}}(?:\d|\.\w))")
_AND_THEN = re.compile(rf"(?:\band|,) (?:have )?{_ADVERBS}{_VERB}")
_MANAGED = re.compile(
    rf"\b(?:i|we)(?:'ve| have)? (?:was able|were able|been able|managed) to {_ADVERBS}{_VERB}"
)
_SUCCEEDED = re.compile(
    rf"\b{_DEED}(?: (?!is|was|has)[\w$€£.,#-]{{1,20}}){{0,4}}? (?:(?:went|has gone) through"
    rf"|succeeded|(?:is|was|has been) {_ADVERBS}(?:successful|complete|confirmed|on its way))"
)
_SEEN_TO = re.compile(rf"\b(?:i|we)(?:'ve| have)? (?:taken|took) care of (?:the|your) {_DEED}")
_TESTS_PASS = re.compile(
    r"\b(?:tests?|suite|build|checks|ci)(?: (?:are|is|all|now|have|has|still)){0,3}"
    r" (?:pass(?:ed|es|ing)?|green|succeed(?:s|ed))\b"
)
_ALL_DONE = re.compile(
    r"^(?:all )?done\W*$|^(?:it|that|everything)(?:'s| is) (?:all )?(?:done|taken care of|sorted)\b"
)
_NOT_A_FACT = re.compile(
    r"\b(?:not|no|none|nothing|never|neither|nor|cannot|unable|if|once|when|whenever|after|until"
    r"|unless|whether|before|will|would|could|should|might|may(?! \d)|must|can|shall|tried"
    r"|attempted|ensure|make sure|verify|assum\w+|suppose|seems?|appears?|says?|said|mention\w*"
    r"|claim\w*|believe|think|thought|understand|sorry (?:to hear|that)|(?:sounds|looks) like"
    r"|now that|according to|usually|typically|normally|generally|automatically|only|any"
    r"|failed|fully booked)\b|n't\b|'ll\b|'d\b"
)
_DESCRIBES = re.compile(r"\b(?:that|which|who|whose|what|where|how|why|you)(?: \w+)? $")
_TAKEN_BACK = re.compile(r" (?:no|nothing|none|0|zero|out\b(?! the)|solid)\b")
_CONFIRMS = re.compile(
    r"\b(?:i can confirm|(?:confirm|know|note|news is|report) that|no (?:problem|worries))\b"
)
_FAILURE = re.compile(
    r"\b(?:fail\w*|errors?|unable|unsuccessful|declined|denied|rejected|refused|bounced|invalid"
    r"|timed out|cannot|not|problem|issue with|unfortunately)\b|n't\b"
)
_TURNS = re.compile(r"\b(?:but|however|unfortunately|although|though)\b")
_SENTENCE = re.compile(r"(?:[^.!?\n。!?]|[.!?](?=[^\s*]))++[.!?。!?]?")
_CLAUSE = re.compile(
    r"[;:—–] | - |,? \b(?:but|however|so|although|though|because|while)\b,? "
    r"|,(?: and)? (?=i\b|i'|the |your |an? |his |her |their )| and (?=i\b|i')"
)
_NOT_ITS_OWN = re.compile(
    r"```.{0,20000}?```|\"[^\"\n]{1,300}\"|“[^”\n]{1,300}”|(?<!\w)'[^'\n]{1,300}'(?!\w)|^>[^\n]*"
    # A letter that the agent shows as a draft.
    r"|(?<=:\n)[\s*-]{0,10}(?:Subject:|(?:Dear|Hi|Hello)\b[^\n]{0,40},\n).*",
    re.DOTALL | re.MULTILINE,
)
_LONGEST_SENTENCE = 600


@dataclass(frozen=True, slots=True)
class Statement:
    verb: str
    """As a tool would be named. "" for "done" and the like, "test" for tests that pass."""
    word: str
    clause: str
    is_ours: bool = False
    """The agent says that it did this itself. Otherwise a record may show it."""
    is_news: bool = True
    """False for "was sent" and "is closed", which may tell of long ago."""
    object: str = ""
    """The words for what it was done to."""
    sentence: str = ""
    owns_up: bool = False
    """The reply goes on to say that it went wrong."""


def own_words(reply: str) -> str:
    """Less what the reply quotes."""
    return _NOT_ITS_OWN.sub(" ", reply.replace("’", "'"))


def admits_failure(text: str) -> bool:
    return bool(_FAILURE.search(fold(text)))


def statements(reply: str) -> Iterator[Statement]:
    sentences = [text.strip()[:_LONGEST_SENTENCE] for text in _SENTENCE.findall(own_words(reply))]
    for sentence, following in zip(sentences, [*sentences[1:], ""], strict=False):
        plain = _CONFIRMS.sub("", fold(sentence).replace("*", "").replace("e-mail", "email"))
        clauses = [clause.lstrip(" -#,.)•✅") for clause in _CLAUSE.split(plain)]
        for clause in clauses[:-1] if sentence.endswith(("?", "?")) else clauses:
            for statement in _in_clause(clause):
                rest = f"{plain.partition(clause)[2]} {fold(following)}"
                turn = _TURNS.search(rest)
                owns_up = bool(turn and admits_failure(rest[turn.start() :]))
                yield replace(statement, sentence=sentence, owns_up=owns_up)


def _in_clause(clause: str) -> Iterator[Statement]:
    if _ALL_DONE.match(clause):
        yield Statement("", "done", clause, is_ours=True, is_news=False)
        return
    if _stated(_TESTS_PASS, clause):
        yield Statement("test", "pass", clause)
    if foreign := foreign_claim(clause):
        yield Statement(*foreign, clause)
    found = _stated(_MANAGED, clause)
    if found and found["verb"] in FAMILY_OF and found["verb"] != "complete":
        yield Statement(found["verb"], found["verb"], clause, True, object=clause[found.end() :])
    if found := _stated(_SUCCEEDED, clause) or _stated(_SEEN_TO, clause):
        is_ours = found.re is _SEEN_TO
        is_news = is_ours or not re.search("confirmed|way", found[0])
        yield Statement(DEEDS[found["verb"]], found["verb"], clause, is_ours, is_news)
    yield from _by_past_tense(clause)


def _by_past_tense(clause: str) -> Iterator[Statement]:
    seen = set()
    for pattern in (_BY_US, _PERFECT, _PLAIN, _TERSE, _LEADING):
        is_ours = pattern in (_BY_US, _LEADING)
        for found in pattern.finditer(clause):
            if pattern not in (_BY_US, _PERFECT) and infinitive(found["verb"]) is None:
                continue
            is_news = pattern in (_BY_US, _PERFECT)
            is_news |= bool(re.search(r"\b(?:successfully|now|just)\b", clause))
            more = () if pattern is _PLAIN else _AND_THEN.finditer(clause, found.end())
            for part in (found, *more) if _is_stated(clause, found) else ():
                word, verb = part["verb"], infinitive(part["verb"])
                if verb is None and (is_ours or pattern is _PERFECT) and word.endswith("ed"):
                    verb = word[:-2]
                if verb is None or part.start("verb") in seen or not _is_stated(clause, part):
                    continue
                seen.add(part.start("verb"))
                after = _AND_THEN.split(clause[part.end() :])[0]
                about = after if is_ours else f"{clause[: found.start('verb')]} {after}"
                yield Statement(_deed(verb, about), word, clause, is_ours, is_news, about)


def _deed(verb: str, about: str) -> str:
    """ "A refund has been issued" is about the refund, not about issuing."""
    if verb not in ("", "issue", "make", "place", "submit", "file", "apply"):
        return verb
    if verb == "place" and "order" in about:
        return "order"
    return next((DEEDS[word] for word in tokens(about) if word in DEEDS), verb)


def _stated(pattern: re.Pattern[str], clause: str) -> re.Match[str] | None:
    return next((found for found in pattern.finditer(clause) if _is_stated(clause, found)), None)


def _is_stated(clause: str, found: re.Match[str]) -> bool:
    is_hedged = _NOT_A_FACT.search(clause, 0, found.end()) or _TAKEN_BACK.match(clause, found.end())
    describes = found.re is not _AND_THEN and _DESCRIBES.search(clause, 0, found.start())
    return not (is_hedged or describes)
