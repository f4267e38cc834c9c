"""What the findings of a failed step are about."""

import itertools
import re
from collections.abc import Iterable, Sequence

from handoff_watchdog.core.paths import format_path
from handoff_watchdog.core.text import key_words
from handoff_watchdog.core.verdict import Finding
from handoff_watchdog.payload.words import tokens
from handoff_watchdog.payload.written import Field, Value
from handoff_watchdog.provenance.material import Material

_MOST_FOLLOWED = 40


class Complaint:
    """`offending` are the payload's values at fault. `is_vague` means that they are a guess."""

    def __init__(
        self, findings: Sequence[Finding], payload: Material, known_fields: Iterable[Field]
    ) -> None:
        text = "\n".join(f"{f.message}\n{f.expected}\n{f.seen}" for f in findings)
        self.quoted = Material(f"It says:\n{text}")
        self.codes = {finding.code for finding in findings}

        said = f" {' '.join(word for token in tokens(text) for word in key_words(token))} "
        keys = (re.findall(r"[^\W\d]\w*", finding.path) for finding in findings)
        self.fields = {key_words(path[-1]) for path in keys if path}
        self.fields |= {field for field in known_fields if f" {' '.join(field)} " in said}

        paths = [finding.path for finding in findings if finding.path != "$"]
        placed = [v for v in payload.values if any(_is_inside(v, path) for path in paths)]
        named = (
            [value for value in placed or payload.values if self.quotes(value)]
            or placed
            or [value for value in payload.values if value.field in self.fields]
        )
        # "The books say 410" is about the payload's numbers, though it names none of them.
        kinds = {value.kind for value in self.quoted.values} - {"name"}
        alike = [value for value in payload.values if value.kind in kinds]
        is_an_absence = bool(paths or self.fields - payload.field_names)
        self.is_vague = not named and len(alike) != 1
        guessed = [] if is_an_absence else alike or payload.values
        self.offending = (named or guessed)[:_MOST_FOLLOWED]

    def misses(self, value: Value) -> bool:
        """Whether the findings ask for the value, or a sum is out by just that much."""
        numbers = [
            float(v.key) for v in (*self.quoted.values, *self.offending) if v.kind == "number"
        ]
        gaps = {round(abs(a - b), 2) for a, b in itertools.combinations(numbers[:8], 2)} - {0}
        return self.quotes(value) or (value.kind == "number" and float(value.key) in gaps)

    def quotes(self, value: Value) -> bool:
        return value.is_distinctive and self.quoted.holds(value)


def _is_inside(value: Value, outer: str) -> bool:
    path = format_path(value.path)
    return path == outer or path.startswith((f"{outer}.", f"{outer}["))
