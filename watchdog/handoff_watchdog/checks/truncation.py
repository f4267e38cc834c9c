"""Text and JSON that stop before their end."""

import re
from collections.abc import Iterator

from handoff_watchdog.checks.grounding import restates_material
from handoff_watchdog.checks.survey import Survey, stems
from handoff_watchdog.checks.values import fold
from handoff_watchdog.core.handoff import Evidence, proof_if
from handoff_watchdog.core.text import shown, word_set

_SHOWS_A_PART = stems(
    r"preview snippet excerpt head\b opening first chunk partial stream sample tail teaser"
)
_LENGTH_LIMITS = word_set("length char character byte head line")
_OUT_OF_TOKENS = word_set("length max_tokens max_output_tokens")
_NEVER_LAST = word_set(
    "a an the and or but of to with for from by at that which is are was were has have had will "
    "would can could should be as than its their your our my if because while including such it's"
)
_NEEDS_MORE = word_set("the and but")
_STRING = re.compile(r""""(?:[^"\\]|\\.)*+(?:"|\\?$)""", re.DOTALL)
_CUT_MARK = re.compile(
    r"[\[(<](?:\.\.\. ?)?(?:\w+ ){0,2}(?:truncated|clipped|cut off)[^\])>]{0,60}[\])>]"
    r"|(?:\.\.\.|…) ?(?:read|show|see) more\W{0,3}$",
    re.IGNORECASE,
)


def cut_off_data(survey: Survey) -> Iterator[Evidence]:
    wants_a_part = survey.is_for(_SHOWS_A_PART) or bool(
        _LENGTH_LIMITS & survey.request.key_vocabulary
    )
    for path, text in survey.payload.unparsed[:20]:
        outside_strings = _STRING.sub("", text)
        depth = sum(outside_strings.count(a) - outside_strings.count(b) for a, b in ("{}", "[]"))
        if depth > 0:
            is_a_part = wants_a_part or _SHOWS_A_PART.search(str(path).lower())
            yield Evidence(
                "truncated",
                path,
                "is JSON that stops before it closes",
                "a whole document",
                f"an end at {shown(_last_words(text))}",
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


def cut_off_text(survey: Survey) -> Iterator[Evidence]:
    tables = [item for item in survey.payload.texts[:50] if "\n" in item[1]]
    for path, whole in (survey.payload.prose or tables)[:1]:
        text = whole.rstrip()
        last_line = text[text.rfind("\n") + 1 :]
        words = last_line[-200:].split()
        if not words:
            continue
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
        elif words[-1] in _NEVER_LAST or text[-1] in ",(":
            how = "stops in mid-sentence"
        elif text.endswith(("...", "…")):
            how = "trails off"
        elif not text[-1].isalnum() or not text.isascii():
            continue
        elif len(words) > 1 and re.search(r"[a-z]{2}[.!?] [A-Z]", last_line):
            how = "leaves its last sentence open"
        elif len(survey.payload.content) == 1 and "\n" not in text and len(words) > 3:
            how = "has no full stop"
        else:
            continue
        seen = f"an end at {shown(_last_words(text))}"
        is_faint = how in ("has no full stop", "trails off", "leaves its last sentence open")
        is_certain = (
            words[-1] in _NEEDS_MORE
            and len(words) > 4
            and len(survey.payload.content) == 1
            and restates_material(survey)
            and not survey.is_for(_SHOWS_A_PART)
            and not survey.given_folded.rstrip().endswith(f" {words[-1]}")
        )
        yield Evidence("truncated", path, how, "a whole text", seen, proof_if(is_certain), is_faint)


def _columns_of_csv(text: str) -> int:
    first, second = [*text[:2000].split("\n"), ""][:2]
    return first.count(",") if first.count(",") == second.count(",") and ", " not in first else 0


def _last_words(text: str) -> str:
    """Whole words only, so that redaction still recognises a secret among them."""
    return " ".join(text[-400:].split()[-5:])
