"""Cheap tests that choose which results the grader reads, where no other check saw a fault."""

from collections.abc import Iterator
from dataclasses import replace

from handoff_watchdog.checks.registry import check
from handoff_watchdog.checks.survey import Survey, word_stems
from handoff_watchdog.core.handoff import Evidence
from handoff_watchdog.core.text import shown
from handoff_watchdog.payload.view import WRAPPERS
from handoff_watchdog.text.language import is_foreign

_IN_ANY_RECORD = word_stems(
    "id name type date time status detail location city total price number info information "
    + " ".join(WRAPPERS)
)
_CHARACTERS_READ = 2000
_LONGEST_TEXT = 600
_MOST_FIELDS = 30


@check(
    "unrelated",
    code="off_topic",
    fires=[{"song": "Blue Hour", "artist": "Mira Vale", "album": "Tides"}],
    quiet=[{"hotel": "Aurora", "street": "Rua Nova", "stars": 4}],
    purpose="Find hotels in a city.",
    request={"city": "Lisbon"},
)
def unrelated(survey: Survey) -> Iterator[Evidence]:
    """A result that shares hardly a word with the purpose and the request."""
    payload, purpose, request = survey.payload, survey.purpose, survey.request
    text = payload.text[:_CHARACTERS_READ]
    has_enough = len(survey.substance) > 2 or text.count(" ") > 5
    # The keys of a large table are data, and say nothing of its subject.
    has_enough &= len(survey.substance) <= _MOST_FIELDS
    if not (survey.handoff.purpose and has_enough) or survey.handoff.sources is not None:
        return
    named = word_stems(" ".join([*purpose.subjects, *request.key_vocabulary]))
    named = named - _IN_ANY_RECORD or named
    asked = word_stems(request.text[:_CHARACTERS_READ])
    used = word_stems(f"{text} {' '.join(payload.key_vocabulary)}")
    # One shared word is chance where many were to be had. A lone digit always is.
    shared = {stem for stem in (named | asked) & used if len(stem) > 2}
    filters = sum(ask.relation != "steers" and not ask.is_id for ask in survey.asks)
    is_filtered = filters > 1 and len(survey.substance) > 2 and not purpose.acts
    is_apart = len(shared) <= (is_filtered and len(named | asked) >= 6)
    if is_apart and not any(map(is_foreign, (purpose.text, text, request.text))):
        names = ", ".join(dict.fromkeys(column.name for column in survey.substance[:8]))
        message = f"holds {'little' if shared else 'nothing'} that the request or the purpose names"
        sign = Evidence("off_topic", (), message, "an answer", names or shown(text), "sign", True)
        # Real records nearly always repeat some of the filters that found them.
        yield replace(sign, leaning=min(filters + 1, 4) * is_filtered)


@check(
    "only_a_message",
    code="refusal",
    fires="Send me the text, and I will get started.",
    quiet={"city": "Oslo", "sky": "light rain", "celsius": 4},
    purpose="Translate the text.",
)
def written_by_a_model(survey: Survey) -> Iterator[Evidence]:
    """A short text from a node that writes, which may be anything but the work."""
    handoff, purpose = survey.handoff, survey.purpose
    writes = handoff.purpose and not (purpose.looks_up or purpose.acts)
    if not writes or handoff.sources is not None or len(survey.substance) > 3:
        return
    for path, text in survey.payload.prose[:1]:
        if len(text) <= _LONGEST_TEXT and " " in text.strip():
            sign = Evidence("refusal", path, "is only a message", "the work", shown(text), "sign")
            yield replace(sign, is_faint=True, role="message")
