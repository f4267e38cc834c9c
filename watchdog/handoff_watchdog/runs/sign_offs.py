"""Whether a payload signs work off or turns it down, as a test's or a reviewer's does."""

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import clip, word_set
from handoff_watchdog.payload.values import as_bool
from handoff_watchdog.payload.view import View
from handoff_watchdog.text.failure import did_fail

_STATES = word_set("status state result outcome verdict decision conclusion")
_PASSES = word_set("passed pass valid verified")
_APPROVALS = word_set("approved approve accepted lgtm")
_TURNED_DOWN = word_set("rejected denied invalid red failing")
_FAILED_TESTS = regex(r"(?m)^\W{0,4}FAIL(?:ED)?\b|\b[1-9]\d{0,5} (?:tests? |checks? )?failed\b")
_SIGNED_OFF = regex(
    r"(?i)(?:^|[\n.!] {0,3})\W{0,4}(?:lgtm|approved|i approve|looks good(?: to me)?|ship it"
    r"|all tests pass(?:ed)?)\W{0,3}?(?:[.!\n]|\Z)"
)


def shows_a_failure(payload: View) -> bool:
    """A verification may work well as a tool, and still report that the work is bad."""
    return did_fail(payload.root) or any(
        (key in _PASSES and as_bool(text) is False)
        or (key == "failed" and text.isdigit() and text != "0")
        or (key in _STATES and text.lower() in _TURNED_DOWN)
        or _FAILED_TESTS.search(text)
        for key, text in _top_fields(payload)
    )


def approves(payload: View) -> bool:
    """A flag such as `approved` decides, whatever the words beside it."""
    fields = _top_fields(payload)
    flags = {as_bool(text) for key, text in fields if key in _APPROVALS or not key} - {None}
    if flags:
        return all(flags)
    states = {text.lower() for key, text in fields if key in _STATES or not key}
    is_said = any(_SIGNED_OFF.search(text) for _, text in fields)
    return is_said or bool(states & {*_APPROVALS, "accept", "pass", "passed"})


def _top_fields(payload: View) -> list[tuple[str, str]]:
    """The last word of each key, with its value. A failed row in a list is only data."""
    columns = (column for column in payload.columns if len(column.keys) <= 2 and not column.in_rows)
    return [("".join(c.words[-1:]), clip(str(c.values[0]), 800).strip()) for c in columns]
