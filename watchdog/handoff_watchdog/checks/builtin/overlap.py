"""How the words of a payload line up with what the node was given. For the grader only."""

import re
from collections.abc import Iterator

from handoff_watchdog.checks.builtin.grounding import restates_material
from handoff_watchdog.checks.builtin.mentions import PROPER_NAME
from handoff_watchdog.checks.registry import check
from handoff_watchdog.checks.survey import Survey, context
from handoff_watchdog.core.handoff import Evidence
from handoff_watchdog.core.text import shown, word_set
from handoff_watchdog.payload.dates import WRITTEN_DATE, WRITTEN_TIME, as_days, as_minutes, same_day
from handoff_watchdog.payload.numbers import NUMBER_WORDS, as_number
from handoff_watchdog.payload.values import as_bool
from handoff_watchdog.payload.words import fold, tokens
from handoff_watchdog.text.sentences import sentences

_COMMON = word_set(
    "a an the and or but of to in on at by for from with as is are was were be been being it its "
    "this that these those they them their he she his her we our you your i my me us has have had "
    "will would can could should may might do does did so if then than also which who what when "
    "where how there here about into over more most some any all each other such very just up out "
    "s t ll re ve d m while after before both get find return list given one"
)
_NEGATION = re.compile(
    r"\b(?:not|no|never|cannot|without|unable|neither|nor|fails?|failed|lacks?|none)\b|n['’]t\b"
)
_CLAUSE_END = re.compile(r";\s+|, (?=(?:and|but|which|while|with|\w+ing)\b)")
_MOST_TEXT = 30_000


def _stems(text: str) -> list[str]:
    return [word[:5].removesuffix("s") for word in tokens(text) if word not in _COMMON]


@check(
    "new_words",
    code="unsupported_claim",
    fires="It was sent by Ravi Osei.",
    quiet="It was sent by Kim.",
    purpose="Word the facts as a reply.",
    request={"sender": "Kim", "state": "sent"},
)
def word_overlap(survey: Survey) -> Iterator[Evidence]:
    """A name or a denial that the node's material lacks."""
    if not survey.payload.content or survey.handoff.sources is not None:
        return
    if survey.payload.prose and len(survey.payload.content) <= 4 and restates_material(survey):
        yield from _against_source(survey)
        return
    topic = set(_stems(f"{survey.purpose.text} {survey.request.text[:2000]}"))
    topic.update(_stems(" ".join(survey.request.key_vocabulary)))
    used = _stems(f"{survey.payload.text[:3000]} {' '.join(survey.payload.key_vocabulary)}")
    if topic.isdisjoint(used):
        yield context("shares no word with the task", role="wording")


def _against_source(survey: Survey) -> Iterator[Evidence]:
    path, text = survey.payload.prose[0]
    text, source = text[:3000], survey.given_text[:_MOST_TEXT]
    known = set(_stems(f"{source} {' '.join(survey.request.key_vocabulary)} {survey.purpose.text}"))
    # A writer who was not told to keep to the material brings names of its own.
    is_bound = survey.purpose.restates or survey.purpose.keeps_to_its_source
    names = PROPER_NAME.findall(text) if is_bound else []
    if names := [name for name in names if not known.issuperset(_stems(name))]:
        names = [name for name in names if not WRITTEN_DATE.search(f"{name} 1")]
        for name in names[:2]:
            message = "this name is not in the source"
            yield Evidence(
                "unsupported_claim",
                path,
                message,
                "",
                shown(name),
                "sign",
                is_faint=True,
                role="wording",
            )
    if not survey.material.prose or (len(source) < 250 and len(survey.asks) > 1):
        yield from _facts_left_out(survey, fold(survey.payload.text[:3000]))
        return
    clauses = [part for s in sentences(text) for part in _CLAUSE_END.split(s.text)] or [text]
    boldest = max(clauses, key=lambda clause: sum(stem not in known for stem in _stems(clause)))
    words = [word for word in tokens(text) if word not in _COMMON and not word.isdigit()]
    new = list(dict.fromkeys(word for word in words if not known.issuperset(_stems(word))))
    given = [sentence.text for sentence in sentences(source)] or [source]
    stems_of = [set(_stems(sentence)) for sentence in given]

    def closest(clause: str) -> str:
        wanted = set(_stems(clause))
        return max(zip(given, stems_of, strict=True), key=lambda s: len(s[1] & wanted))[0]

    for clause in clauses[:10]:
        negation = _NEGATION.search(clause.lower())
        if negation and not _NEGATION.search(closest(clause).lower()):
            before, after = clause[: negation.start()].split()[-2:], clause[negation.start() :]
            seen = shown(" ".join([*before, *after.split()[:4]]))
            message = "denies what the source does not"
            yield Evidence(
                "unsupported_claim", path, message, "", seen, "sign", is_faint=True, role="wording"
            )
            boldest = clause
            break
    yield context(f"{len(new)} of {len(set(words))} words are new", " ".join(new[:12]), "wording")
    if len(source) >= 250:
        yield context("closest source", closest(boldest), "closest source")
        if len(text) > 200:
            yield context("claim", boldest)


def _facts_left_out(survey: Survey, text: str) -> Iterator[Evidence]:
    said = set(_stems(text))
    numbers = {float(n.replace(",", "")) for n in re.findall(r"\d[\d,]{0,18}(?:\.\d+)?", text)}
    numbers.update(NUMBER_WORDS[word] for word in tokens(text) if word in NUMBER_WORDS)
    days = frozenset(day for written in WRITTEN_DATE.findall(text) for day in as_days(written))
    times = {as_minutes(match[0]) for match in WRITTEN_TIME.finditer(text)}
    left_out = []
    for ask in survey.asks:
        value = ask.values[0]
        if as_bool(value) is not None or ask.relation == "steers":
            continue
        if as_days(value):
            is_said = same_day(as_days(value), days)
        elif as_minutes(value) is not None:
            is_said = as_minutes(value) in times
        elif as_number(value) is not None:
            is_said = as_number(value) in numbers
        else:
            wanted = _stems(str(value))
            is_said = sum(stem in said for stem in wanted) > len(wanted) / 2
        if not is_said:
            left_out.append(f"{' '.join(ask.column.words)} {value}")
    yield (
        context("leaves out", ", ".join(left_out[:4]), "wording")
        if left_out
        else context("states every fact")
    )
