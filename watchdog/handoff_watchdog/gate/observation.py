"""A tool's result that goes back to the model which called it. The model is its first reader."""

from dataclasses import replace
from typing import Any

from handoff_watchdog.core.handoff import Evidence, Handoff
from handoff_watchdog.core.text import clip, key_words, shown, word_set
from handoff_watchdog.payload.json_text import as_text
from handoff_watchdog.provenance.tool_effects import effect_of
from handoff_watchdog.text.verbs import OPEN_ENDED

# The model cannot tell these from a good result. Any other fault is there for it to read.
_SILENT = word_set("wrong_entity ignored_constraint default_fallback contradiction wrong_unit")
_PLACES = word_set("path file filename filepath directory url uri")
_PROGRAMS = word_set("command cmd script code")


def readable_failure(payload: Any) -> Evidence:
    seen = shown(clip(as_text(payload), 30_000))
    return Evidence("error_in_success", (), "the tool failed", "a result", seen, "warning")


def quotes_the_world(tool: str, arguments: Any) -> bool:
    """A file, a page or a program's output is as it is, and need not resemble the request."""
    effect = effect_of(tool, arguments)
    named = {word for name in effect.arguments for word in key_words(str(name))[-1:]}
    runs = not OPEN_ENDED.isdisjoint(key_words(effect.tool))
    return bool(named & _PLACES or named & _PROGRAMS - {"code"} or (runs and "code" in named))


def as_observed(handoff: Handoff) -> Handoff:
    """Leave only the silent faults to halt on. The clearest of the others become warnings."""
    halting = _SILENT if handoff.sources is None else _SILENT | {"unsupported_claim"}
    kept, readable = [], set[str]()
    for item in handoff.evidence:
        if not item.code or item.code in halting:
            kept.append(item)
        else:
            readable.add(item.code)
            if item.weight in ("proof", "warning") or item.code == "empty_result":
                kept.append(replace(item, weight="warning"))
    return replace(handoff, evidence=tuple(kept), tolerated=handoff.tolerated | readable)
