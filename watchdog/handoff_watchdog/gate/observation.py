"""A tool's result that goes back to the model which called it. The model is its first reader."""

from dataclasses import replace
from typing import Any

from handoff_watchdog.core.handoff import FAULTS, Evidence, Handoff
from handoff_watchdog.core.text import clip, key_words, shown, word_set
from handoff_watchdog.payload.json_text import as_text, looks_like_data
from handoff_watchdog.provenance.tool_effects import effect_of
from handoff_watchdog.text.verbs import OPEN_ENDED

# The model cannot tell these from a good result. Any other fault is there for it to read.
_SILENT = word_set("wrong_entity ignored_constraint default_fallback contradiction wrong_unit")
_PLACES_AND_PROGRAMS = word_set("path file filename filepath directory url uri command cmd script")


def readable_failure(payload: Any) -> Evidence:
    seen = shown(clip(as_text(payload), 30_000))
    return Evidence("error_in_success", (), "the tool failed", "a result", seen, "warning")


def as_a_result(handoff: Handoff) -> Handoff:
    """The checks read an observation as the result of the tool that really ran."""
    effect, request = effect_of(handoff.edge, handoff.request, handoff.purpose), handoff.request
    if effect.tool != handoff.edge and isinstance(request, dict):
        own = {name: value for name, value in request.items() if str(value) not in effect.tool}
        request = next((value for value in own.values() if isinstance(value, dict)), own)
    # A file, a page or a program's output is as it is, and need not resemble the request.
    named = {word for name in effect.arguments for word in key_words(str(name))[-1:]}
    runs_code = "code" in named and not OPEN_ENDED.isdisjoint(key_words(effect.tool))
    if runs_code or named & _PLACES_AND_PROGRAMS:
        return replace(handoff, request=request, kind="content", is_kind_stated=True)
    return replace(
        handoff, request=request, kind="content" if handoff.kind == "content" else "result"
    )


def is_only_quoted(handoff: Handoff) -> bool:
    """Whether it is the text of a file, a page or a program, in which no check could halt."""
    is_text = isinstance(handoff.payload, str) and not looks_like_data(handoff.payload)
    is_quoted = handoff.kind == "content" and handoff.is_kind_stated and handoff.sources is None
    return is_text and is_quoted and bool(handoff.payload.strip())


def as_observed(handoff: Handoff) -> Handoff:
    """Leave only the silent faults to halt on. The clearest of the others become warnings."""
    kept, readable = [], set(FAULTS) - _SILENT
    has_acted = bool(effect_of(handoff.edge, handoff.request, handoff.purpose).verbs)
    if handoff.sources is not None:
        readable.remove("unsupported_claim")
    for item in handoff.evidence:
        # An action's result may list a record's history, which need not match the request.
        is_beside_the_point = has_acted and any(isinstance(step, int) for step in item.path)
        is_a_guess = item.code == "contradiction" and item.weight != "proof"
        if not item.code or not (item.code in readable or is_beside_the_point or is_a_guess):
            kept.append(item)
        elif item.weight in ("proof", "warning") or item.code == "empty_result":
            kept.append(replace(item, weight="warning"))
    return replace(handoff, evidence=tuple(kept), tolerated=handoff.tolerated | readable)
