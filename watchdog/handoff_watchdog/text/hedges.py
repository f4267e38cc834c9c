"""The words beside a number or a date that make it a limit or an estimate."""

import re

from handoff_watchdog.core.patterns import regex

AT_LEAST, EXACTLY, AT_MOST = 1, 0, -1
_BEFORE = regex(
    r"\b(?:(?P<most>under|below|(?:less|fewer|lower|earlier|shorter|younger|cheaper) than|up to"
    r"|at most|max\w*|within|before|cap(?:ped)?|limit(?:ed)?|budget)"
    r"|over|above|(?:more|greater|higher|later|longer|older) than|at least|min(?:imum)?|after"
    r"|exceed\w*)(?: (?:of|at|is|to|the))?:? \W{0,3}$",
    re.IGNORECASE,
)
_AFTER = regex(
    r"\+|(?: \w+)? (?:or (?:more|over|above|older|later)"
    r"|(?P<most>or (?:less|under|fewer)|max\b|at (?:the )?most|tops))",
    re.IGNORECASE,
)
_DENIAL = regex(r"(?:\b(?:not?|never|cannot|nothing|without|avoid)|n['’]t)\b[^,;.]*$", re.I)
_ABOUT = regex(
    r"(?:\b(?:about|around|approx\w*\.?|roughly|nearly|almost|some|close to|near|estimated|circa"
    r"|mid|low|high|upper|just)|[~≈])[ -]?\W{0,3}$",
    re.IGNORECASE,
)


def bound_of(text: str, start: int, end: int) -> tuple[int, str]:
    """Whether the span is `AT_LEAST`, `AT_MOST` or `EXACTLY`, and the words that say so."""
    if before := _BEFORE.search(text, max(start - 22, 0), start):
        bound = AT_MOST if before["most"] else AT_LEAST
        # "No more than 5" is at most 5.
        if denial := _DENIAL.search(text, max(start - 40, 0), before.start()):
            return -bound, text[denial.start() : end]
        return bound, text[before.start() : end]
    if after := _AFTER.match(text, end):
        return AT_MOST if after["most"] else AT_LEAST, text[start : after.end()]
    return EXACTLY, text[start:end]


def is_rough(text: str, start: int) -> bool:
    """Whether what starts there is given as an estimate: "about 40"."""
    return bool(_ABOUT.search(text, max(start - 18, 0), start))
