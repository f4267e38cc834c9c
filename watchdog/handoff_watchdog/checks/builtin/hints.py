"""Words that often go with a fault. They are faint signs: the grader weighs their context."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from handoff_watchdog.checks.purpose import Purpose
from handoff_watchdog.checks.registry import check
from handoff_watchdog.checks.survey import Survey
from handoff_watchdog.core.handoff import Evidence
from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import shown, spelled_key

# A fault of these kinds shows near the start, so a large payload need not be read through.
_TEXTS_READ = 25
_CHARACTERS_READ = 400


@dataclass(frozen=True)
class _Hint:
    code: str
    message: str
    pattern: re.Pattern[str]


def _words(alternatives: str) -> re.Pattern[str]:
    return regex(rf"(?<![a-z])(?:{alternatives})(?![a-z])")


_STAND_IN = _Hint(
    "default_fallback",
    "has the wording of sample data",
    _words(
        r"fallback|mock(?:ed)?|dummy|stub(?:bed)?|placeholder|sample|defaults?|fake|demo|simulated"
        r"|test (?:user|data|item|product|account)|(?:john|jane) doe|acme|anytown|foo|123 main"
        r"|user@example|hello,? world|123-456-7890|555-?(?:0100|1234|555)"
    ),
)
_UNFINISHED = _Hint(
    "placeholder",
    "has the wording of a stub",
    regex(
        r"notimplemented|[a-z]_here\b|_{3}|dd/mm/yyyy|yyyy-mm-dd|\bfill (?:this )?in\b|\bto be "
        r"(?:written|added|filled|completed|determined)|\b(?:option|item|step) 1$|\[[a-z "
        r"']{15,80}\]"
        r"|^<[a-z ]{3,30}>|\b(?:text|content|description) here\b|\brest of the \w+ "
        r"(?:here|unchanged)"
    ),
)
_OUTDATED = _Hint(
    "stale",
    "has the wording of old data",
    _words(r"superseded|archived|expired|outdated|obsolete|stale|cached?|replaced by|days ago"),
)


@check(
    "fault_wording",
    code="default_fallback",
    fires={"name": "mock user"},
    quiet={"name": "Kim Osei"},
)
def wording_hints(survey: Survey) -> Iterator[Evidence]:
    """Words that often go with a fault."""
    view = survey.payload
    if not survey.is_small:
        return
    flags = [(c.paths[0], spelled_key(c.name)) for c in view.content if c.values[0] is True]
    texts = sorted([*view.texts[:500], *flags], key=lambda item: (len(item[0]), str(item[0])))
    texts = [(path, text[:_CHARACTERS_READ].lower().replace("’", "'")) for path, text in texts]
    # A page of output holds most words somewhere.
    texts = [(path, text) for path, text in texts if text.count("\n") < 8]
    hints = [_STAND_IN, _UNFINISHED]
    if survey.purpose.wants_fresh or Purpose(survey.given_folded[:300]).wants_fresh:
        hints.append(_OUTDATED)
    for hint in hints:
        for path, text in texts[:_TEXTS_READ]:
            found = hint.pattern.search(text)
            if (
                found
                and found[0] not in survey.given_folded
                and found[0] not in survey.purpose.text
            ):
                yield Evidence(hint.code, path, hint.message, "", shown(found[0]), "sign", True)
                break
