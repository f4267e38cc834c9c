"""What a brief must pass on: the limits, deadlines and prohibitions of its sources."""

from collections import Counter
from collections.abc import Iterator

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.grounding.index import Index
from handoff_watchdog.grounding.material import Hearing, Material
from handoff_watchdog.grounding.passages import Passage, sentence
from handoff_watchdog.grounding.rules import hear_rules
from handoff_watchdog.grounding.same_figures import says
from handoff_watchdog.grounding.splitting import Claim
from handoff_watchdog.grounding.stated_figures import Figure
from handoff_watchdog.text.dates import WEEKDAYS

_BRIEFS = regex(
    r"(?i)\b(?:(?:a|the|task|write|into) brief(?:ing)?\b"
    r"(?! (?:summ|desc|over|answ|repl|expl|acc|bio))"
    r"|^briefs?\b(?! summ)|\bbrief(?:ing)?\W*$|delegat|hand(?:s|ing)?[ -]?(?:off|over)"
    r"|(?:pass|relay|forward|restate|rewrite|turn|hand)\w* (?:on )?(?:\S+ ){0,3}(?:request|task)"
    r"|instruct(?:ions? (?:for|to)|s? the)|work order|constraints|requirements"
    r"|(?:for|to) the (?:\w+[ -]){0,2}(?:sub-?)?(?:agent|worker)\b)"
)
_BRIEF_KEYS = frozenset({"brief", "briefing", "instruction", "constraint", "handoff", "subtask"})
_LIMITS = regex(
    r"(?i)budget|limit|\bcap|\bmax|\bmin(?:imum)?\b|ceiling|afford|spend|exceed|deadline|\bdue\b|\bby\b"
    r"|\bbefore\b|latest|\buntil\b|\bmust\b|\bneeds?\b|\bha(?:s|ve) to\b|\bonly\b|exactly|\bkeep"
)
_RETRACTS = regex(r"(?i)\b(?:actually|instead|scratch|correction|make (?:it|that)|changed?|now)\b")
_CLAUSE = regex(
    r"; |,? (?:and|but) (?=do not|don['’]t|no |never|nothing|it |we |I |the |keep)|, (?:and|but) "
    r"|[,:] (?=no |nothing|never|do not|don['’]t|it['’ ])"
)
_DAYS = frozenset((*WEEKDAYS, "today", "tomorrow", "tonight"))
# Longer sources are documents to work from, and their every "must" is no order to the reader.
_LONGEST_REQUEST = 60


def is_a_brief(purpose: str, key_words: frozenset[str]) -> bool:
    """Whether a payload passes a task on, by its purpose or by the words of its keys."""
    return bool(_BRIEFS.search(purpose[:500])) or not _BRIEF_KEYS.isdisjoint(key_words)


def left_out(brief: Index, material: Material) -> Iterator[Hearing]:
    """A hearing for each clause of the sources whose constraint the brief does not keep."""
    passages = material.sources.passages
    clauses = [
        (at, clause, sentence(clause, passage.under))
        for at, passage in enumerate(passages if len(passages) <= _LONGEST_REQUEST else ())
        for clause in _CLAUSE.split(_as_text(passage))
        if passage.figures or not clause.endswith("?")
    ]
    uses = Counter(term for _, _, read in clauses for term in read.terms)
    for at, clause, read in clauses:
        hearing = Hearing(Claim((), "", [], []), evidence=passages[at].quoted)
        if limit := _limit_left_out(clause, read, brief, passages[at:]):
            hearing.note("limit left out", 1, limit)
        elif not any(
            _RETRACTS.search(p.quoted) and p.terms & read.terms for p in passages[at + 1 :]
        ):
            hear_rules(clause, read, uses, hearing, brief, material)
        if hearing.signs:
            yield hearing


def _as_text(passage: Passage) -> str:
    return passage.quoted.replace("_", " ") if passage.column else passage.quoted.strip('"')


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
