"""What a brief must pass on: the limits, deadlines and prohibitions of its sources."""

import re
from collections.abc import Iterator

from handoff_watchdog.claims.figures import Figure
from handoff_watchdog.claims.index import Index
from handoff_watchdog.claims.lexicon import entry, stem
from handoff_watchdog.claims.matching import says
from handoff_watchdog.claims.material import Hearing, Material
from handoff_watchdog.claims.passages import WEEKDAYS, Passage, sentence
from handoff_watchdog.claims.splitting import Claim
from handoff_watchdog.claims.wording import FRAMING
from handoff_watchdog.claims.words import Stance


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_BRIEFS = _pattern(
    r"\b(?:(?:a|the|task|write|into) brief(?:ing)?\b(?! (?:summ|desc|over|answ|repl|expl|acc|bio))"
    r"|^briefs?\b(?! summ)|\bbrief(?:ing)?\W*$|delegat|hand(?:s|ing)?[ -]?(?:off|over)"
    r"|(?:pass|relay|forward|restate|rewrite|turn|hand)\w* (?:on )?(?:\S+ ){0,3}(?:request|task)"
    r"|instruct(?:ions? (?:for|to)|s? the)|work order|constraints|requirements"
    r"|(?:for|to) the (?:\w+[ -]){0,2}(?:sub-?)?(?:agent|worker)\b)"
)
_BRIEF_KEYS = frozenset({"brief", "briefing", "instruction", "constraint", "handoff", "subtask"})
_LIMITS = _pattern(
    r"budget|limit|\bcap|\bmax|\bmin(?:imum)?\b|ceiling|afford|spend|exceed|deadline|\bdue\b|\bby\b"
    r"|\bbefore\b|latest|\buntil\b|\bmust\b|\bneeds?\b|\bha(?:s|ve) to\b|\bonly\b|exactly|\bkeep"
)
_FORBIDS = _pattern(
    r"(?:^\W*|please |\b(?:and|but|just|also|so) |[:,] )"
    r"(?:do not|don['’]?t|never|no(?! (?:rush|hurry|worries|problem|need|pref))|nothing|avoid"
    r"|without|exclude|skip|under no)\b(?![,.!])(?! (?:worry|mind|care|know|hesitate|forget))"
    r"|\b(?:must|should|may|can|is|are) ?(?:not|never|n['’]t)(?: to| be| allowed)?\b(?<!is not)"
    r"(?<!are not)(?<!isn't)(?<!aren't)(?! (?:wait|remember|believe|decide|find))"
    r"|\bcan['’]t (?:have|eat|do|use)"
    r"|n(?:ot|['’]t) want\b|\ballerg|\boff[ -]limits|\b(?:forbidden|prohibited)\b|\bavoid\b"
)
_REQUIRES = _pattern(
    r"\b(?:must|ha(?:s|ve) to be|needs? to (?:be|have|stay)|required|essential|mandatory|only"
    r"|make sure)\b"
)
_RETRACTS = _pattern(r"\b(?:actually|instead|scratch|correction|make (?:it|that)|changed?|now)\b")
_CLAUSE = re.compile(
    r"; |,? (?:and|but) (?=do not|don['’]t|no |never|nothing|it |we |I |the |keep)"
)
_GENERIC = FRAMING | frozenset(
    map(stem, ["book", "allowed", "required", "essential", "circumstances", "absolutely", "work"])
)
_DAYS = frozenset((*WEEKDAYS, "today", "tomorrow", "tonight"))
# Longer sources are documents to work from, and their every "must" is no order to the reader.
_LONGEST_REQUEST = 60


def is_a_brief(purpose: str, key_words: frozenset[str]) -> bool:
    return bool(_BRIEFS.search(purpose[:500])) or not _BRIEF_KEYS.isdisjoint(key_words)


def left_out(brief: Index, material: Material) -> Iterator[Hearing]:
    passages = material.sources.passages
    for at, passage in enumerate(passages if len(passages) <= _LONGEST_REQUEST else ()):
        text = passage.quoted.strip('"')
        if text.endswith("?") and not passage.figures:
            continue
        for clause in _CLAUSE.split(text.replace("_", " ") if passage.column else text):
            hearing = Hearing(Claim((), "", [], []), evidence=passage.quoted)
            read = sentence(clause)
            if limit := _limit_left_out(clause, read, brief, passages[at:]):
                hearing.note("limit left out", 1, limit)
            elif _FORBIDS.search(clause) or {"avoid", "exclud"} & passage.under:
                _hear_rule("prohibition left out", read, hearing, brief, material)
            elif _REQUIRES.search(clause) or {"constraint", "requir"} & passage.under:
                _hear_rule("requirement left out", read, hearing, brief, material)
            if hearing.signs:
                yield hearing


def _limit_left_out(clause: str, read: Passage, brief: Index, later: list[Passage]) -> str:
    is_a_limit = _LIMITS.search(clause) or {"budget", "deadlin", "limit"} & later[0].under
    figures = [f for f in read.figures if not f.is_implied and f.text.lower() != "one"]
    for figure in figures:
        is_kept = any(says(ours, figure) or says(figure, ours) for ours, _ in brief.places[:500])
        if (figure.bound or is_a_limit) and not is_kept and not _is_replaced(figure, later):
            if figure.kind == "date" and not _DAYS.isdisjoint(read.terms & brief.written):
                continue
            return figure.text
    days = [word for word in read.words if word.stem in _DAYS]
    is_told = brief.has_dates or any(day.stem in brief for day in days)
    is_replaced = any(_RETRACTS.search(p.quoted) and p.terms & _DAYS for p in later[1:])
    return days[0].text if is_a_limit and days and not (is_told or is_replaced) else ""


def _is_replaced(figure: Figure, later: list[Passage]) -> bool:
    """The writer changed their mind further on."""
    return any(
        (
            (other.kind, other.unit or figure.unit) == (figure.kind, figure.unit)
            and other.value != figure.value
        )
        or (other.kind == figure.kind == "date" and other.days != figure.days)
        for passage in later
        if _RETRACTS.search(passage.quoted)
        for other in passage.figures
        if passage is not later[0] or other.start > figure.start
    )


def _hear_rule(
    sign: str, read: Passage, hearing: Hearing, brief: Index, material: Material
) -> None:
    is_a_ban = sign.startswith("prohibition")
    words = [word for word in read.words if word.stem not in _GENERIC]
    if is_a_ban:
        words = [word for word in words if word.stance != Stance.AFFIRMED] or words
    # Words that the rest of the request also uses would be in the brief anyway.
    words = [w for w in words if len(material.sources.postings.get(w.stem, ())) < 2] or words
    if not words or any(f for f in read.figures if not f.is_implied and f.bound):
        return

    reworded = [term for term in brief.postings if not material.has(term) and term not in _GENERIC]

    def is_kept(term: str) -> bool:
        own = entry(term)
        akin = own.implies | own.opposites if is_a_ban else own.implies
        is_akin = any(other in akin or term in entry(other).implies for other in reworded)
        return term in brief or (len(term) > 5 and term[:6] in brief.beginnings) or is_akin

    kept = sum(is_kept(word.stem) for word in words) / len(words)
    said = " ".join(word.text for word in words[:6])
    if is_a_ban and not _restricts(brief):
        hearing.note(sign, 1, said)
    elif kept < 0.3:
        # A restriction in words that the sources lack may be this one, reworded.
        is_reworded = any(
            word.stem in reworded and (word.stance != Stance.AFFIRMED or not is_a_ban)
            for passage in brief.passages
            if _is_a_rule(passage)
            for word in passage.words
        )
        hearing.note("rule perhaps reworded" if is_reworded else sign, 1, said)


def _is_a_rule(passage: Passage) -> bool:
    is_denied = any(word.stance != Stance.AFFIRMED for word in passage.words)
    is_listed = {"avoid", "exclud", "constraint", "restrict", "requir"} & passage.under
    return bool(is_denied or is_listed or _REQUIRES.search(passage.quoted))


def _restricts(brief: Index) -> bool:
    return any(map(_is_a_rule, brief.passages))
