"""Data that stops before its end."""

import re
from collections.abc import Iterator

from handoff_watchdog.checks.purpose import Purpose
from handoff_watchdog.checks.registry import EVEN_CONTENT, check
from handoff_watchdog.checks.survey import Survey
from handoff_watchdog.core.handoff import Evidence, proof_if
from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import last_words, shown, word_set
from handoff_watchdog.payload.words import fold

_LENGTH_LIMITS = word_set("length char character byte head line")
_OUT_OF_TOKENS = word_set("length max_tokens max_output_tokens")
_STRING = regex(r""""(?:[^"\\]|\\.)*+(?:"|\\?$)""", re.DOTALL)


@check(
    "cut_off_data",
    code="truncated",
    fires='{"rows": [{"a',
    quiet='{"rows": []}',
    kinds=EVEN_CONTENT,
)
def cut_off_data(survey: Survey) -> Iterator[Evidence]:
    """JSON that never closes, or a model that ran out of tokens."""
    wants_a_part = survey.purpose.shows_a_part or bool(
        _LENGTH_LIMITS & survey.request.key_vocabulary
    )
    for path, text in survey.payload.unparsed[:20] if not survey.is_verbatim else ():
        if len(path) > 1 and not survey.is_small:
            continue
        outside_strings = _STRING.sub("", text)
        depth = sum(outside_strings.count(a) - outside_strings.count(b) for a, b in ("{}", "[]"))
        if depth > 0:
            is_a_part = wants_a_part or Purpose(str(path).lower()).shows_a_part
            is_a_part |= survey.kind == "content" or (len(path) > 1 and len(survey.substance) > 2)
            yield Evidence(
                "truncated",
                path,
                "is JSON that stops before it closes",
                "a whole document",
                f"an end at {shown(last_words(text))}",
                proof_if(not is_a_part and fold(text[:200]) not in survey.given_folded),
            )
            return
    for column in survey.payload.columns:
        if column.words in (("finish", "reason"), ("stop", "reason"), ("done", "reason")):
            for path, value in zip(column.paths, column.values, strict=True):
                if str(value).lower() in _OUT_OF_TOKENS:
                    message = "the model ran out of tokens"
                    weight = proof_if(len(column.values) == 1)
                    yield Evidence(
                        "truncated", path, message, "a normal stop", shown(value), weight
                    )
                    return
