"""Text that stops before its end."""

import re
from collections.abc import Iterator

from handoff_watchdog.checks.registry import check
from handoff_watchdog.checks.survey import Survey
from handoff_watchdog.core.handoff import Evidence, proof_if
from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import last_words, shown, word_set
from handoff_watchdog.payload.words import NEVER_LAST

_NEEDS_MORE = word_set("the and but")
_CUT_MARK = regex(
    r"[\[(<](?:\.\.\. ?)?(?:\w+ ){0,2}(?:truncated|clipped|cut off)[^\])>]{0,60}[\])>]"
    r"|(?:\.\.\.|…) ?(?:read|show|see) more\W{0,3}$",
    re.IGNORECASE,
)


@check(
    "cut_off_text",
    code="truncated",
    fires="The hotel is close to the",
    quiet="The hotel is close to the sea.",
)
def cut_off_text(survey: Survey) -> Iterator[Evidence]:
    """Text that stops in the middle of a sentence, a row or a block."""
    if len(survey.substance) > 6:
        return
    tables = [item for item in survey.payload.texts[:50] if "\n" in item[1]]
    for path, whole in (survey.payload.prose or tables)[:1]:
        text = whole.rstrip()
        last_line = text[text.rfind("\n") + 1 :]
        words = last_line[-200:].split()
        if not words or whole in survey.given_values:
            continue
        is_faint = False
        if _CUT_MARK.search(text[-200:]):
            how = "is marked as cut"
        elif text.count("```") % 2:
            how = "leaves a code block open"
        elif text.lstrip().startswith("<") and text.rfind("<") > text.rfind(">"):
            how = "leaves a tag open"
        elif text[-1].isalnum() and last_line.count("(") > last_line.count(")"):
            how = "leaves a bracket open"
        elif "\n" in text and re.fullmatch(r"\s*(?:\d\d?[.)]|[-*•])", last_line):
            how = "stops at the start of an item"
        elif "\n" in text and (commas := _columns_of_csv(text)):
            if last_line.count(",") >= commas:
                continue
            how = "has a short last row"
        elif words[-1] in NEVER_LAST or text[-1] in ",(":
            how = "stops in mid-sentence"
        elif text.endswith(("...", "…")):
            how, is_faint = "trails off", True
        elif not text[-1].isalnum() or not text.isascii():
            continue
        elif len(words) > 1 and re.search(r"[a-z]{2}[.!?] [A-Z]", last_line):
            how, is_faint = "leaves its last sentence open", True
        elif "\n" not in text and len(words) > 3 and survey.restates:
            how, is_faint = "has no full stop", True
        else:
            continue
        seen = f"an end at {shown(last_words(text))}"
        is_certain = (
            words[-1] in _NEEDS_MORE
            and len(words) > 4
            and len(survey.payload.content) == 1
            and survey.restates
            and not survey.purpose.shows_a_part
            and not survey.given_folded.rstrip().endswith(f" {words[-1]}")
        )
        weight = proof_if(is_certain)
        yield Evidence("truncated", path, how, "a whole text", seen, weight, is_faint)


def _columns_of_csv(text: str) -> int:
    rows = text.split("\n")[:-1][:20]
    is_regular = len({row.count(",") for row in rows}) == 1 and ", " not in rows[0]
    return rows[0].count(",") if is_regular else 0
