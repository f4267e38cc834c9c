"""Find the rules that an edge's traffic keeps, though a few of its handoffs are bad."""

import itertools
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from handoff_watchdog.checks.builtin.blanks import STATE_WORDS
from handoff_watchdog.config.profile_rules import (
    AnyRule,
    Count,
    Echo,
    Found,
    HasType,
    NoSign,
    NotEmpty,
    Present,
    Subject,
    UsualRange,
    UsualValues,
    json_type,
    verdict_of,
)
from handoff_watchdog.core.paths import last_key
from handoff_watchdog.core.text import key_words, word_set
from handoff_watchdog.payload.ids import is_id_key
from handoff_watchdog.payload.plain import REDACTED
from handoff_watchdog.payload.values import is_empty, likeness
from handoff_watchdog.payload.view import is_wrapper
from handoff_watchdog.text.clock import as_minutes
from handoff_watchdog.text.dates import as_days
from handoff_watchdog.text.numerals import as_number

LEAST_SUPPORT = 20
# With less support than this, an honest exception may simply not have come up yet.
_SUPPORT_TO_HALT = 50
SHARE_OF_BAD = 0.04
_MOST_BREAKERS = 0.1
_MOST_PATHS = 300
_MOST_VALUES = 12
_ROWS_SAMPLED = 20
_FIRST_LOOK = 10
_KEYS_OF_A_RECORD = 4
_PRIVATE = word_set(
    "name email user username login author owner customer phone address street zip postcode key "
    "title text note comment description account by to from assignee agent tenant dob birth"
)
_SIGNS = (
    "contradiction", "default_fallback", "error_in_success", "refusal", "truncated",
    "unsupported_claim", "wrong_unit", "stale",
)  # fmt: skip


@dataclass(frozen=True)
class Witness:
    """One handoff that rules are tested on."""

    subject: Subject
    is_suspect: bool = False
    """A check or the grader doubts it, so a rule that it breaks may still be true."""
    is_vouched_for: bool = False
    """Labelled good, so no rule that it breaks may halt."""


def mine(witnesses: Sequence[Witness], is_of_calls: bool = False) -> tuple[AnyRule, ...]:
    """The rules that nearly all witnesses keep, each with its support."""
    trusted = [witness.subject for witness in witnesses if not witness.is_suspect]
    rules = []
    for rule in _candidates(trusted):
        applied, breakers = _test(rule, witnesses)
        if applied < LEAST_SUPPORT or len(breakers) > _MOST_BREAKERS * applied:
            continue
        unexplained = [w for w in breakers if not w.is_suspect]
        if len(unexplained) > SHARE_OF_BAD * applied:
            continue
        is_firm = not unexplained or _exceptions_are_faults(rule, unexplained)
        has_support = applied >= _SUPPORT_TO_HALT or isinstance(rule, Echo | NotEmpty)
        halts = rule.halts and is_firm and has_support
        halts = halts and not any(witness.is_vouched_for for witness in breakers)
        # A model may use or leave out any argument that the tool's schema lets it.
        halts = halts and not (is_of_calls and isinstance(rule, Present | NotEmpty | HasType))
        update = {"halts": halts, "held": applied - len(breakers), "of": applied}
        rules.append(rule.model_copy(update=update))
    return tuple(rules)


def _test(rule: AnyRule, witnesses: Sequence[Witness]) -> tuple[int, list[Witness]]:
    """How many it applies to, and which break it. Gives up once too many do."""
    applied, breakers = 0, []
    for witness in witnesses:
        applies, breach = verdict_of(rule, witness.subject)
        applied += applies
        if breach:
            breakers.append(witness)
            if len(breakers) > _MOST_BREAKERS * len(witnesses):
                break
    return applied, breakers


def _exceptions_are_faults(rule: AnyRule, breakers: list[Witness]) -> bool:
    """Whether the few that break a rule look like faults, so that the rule may still halt."""
    if isinstance(rule, Echo):
        return is_id_key(key_words(rule.path))
    if isinstance(rule, Present):
        return all(_holds_another_record(rule, witness.subject) for witness in breakers)
    if isinstance(rule, NotEmpty):
        found = breakers[0].subject.payload[rule.path]
        in_a_record = any(
            value == [] and path and not is_wrapper(path[-1]) for path, value in found
        )
        return in_a_record and rule.when is not None
    return isinstance(rule, NoSign) and rule.code in ("contradiction", "unsupported_claim")


def _holds_another_record(rule: Present, subject: Subject) -> bool:
    """Whether it is a different kind of record, and no variant or "not found" reply."""
    usual = set(rule.keys)
    return len(usual) >= _KEYS_OF_A_RECORD and all(
        len(usual & record.keys()) <= len(usual) / 4
        and len(record.keys() - usual) >= _KEYS_OF_A_RECORD
        for _, record in subject.payload[rule.path]
        if isinstance(record, dict)
    )


def _is_a_field(key: str) -> bool:
    """A key may itself be data, such as an id, and must then stay out of the profile."""
    return len(key) <= 60 and not re.search(r"\d{3}|@|\d.*\d.*\d", key)


def _candidates(subjects: list[Subject]) -> Iterator[AnyRule]:
    paths = Counter(path for subject in subjects for path in subject.payload.found)
    arguments = Counter(path for subject in subjects for path in subject.request.found)
    asked = sorted(path for path, count in arguments.most_common(60) if count >= LEAST_SUPPORT)
    common = sorted(
        path for path, count in paths.most_common(_MOST_PATHS) if count >= LEAST_SUPPORT
    )
    for path in common:
        found = [
            (s, s.payload.found[path][:_ROWS_SAMPLED]) for s in subjects if path in s.payload.found
        ]
        if all(_is_a_field(step) for step in found[0][1][0][0] if isinstance(step, str)):
            yield from _about_path(path, found, asked)
    yield from (NoSign(code=code) for code in _SIGNS)


def _about_path(
    path: str, found: list[tuple[Subject, Found]], asked: list[str]
) -> Iterator[AnyRule]:
    values = [value for _, places in found for _, value in places]
    kinds = Counter(filter(None, map(json_type, values)))
    if not kinds:
        return
    ((kind, _),) = kinds.most_common(1)
    if path == "$" or kind in ("object", "list"):
        yield HasType(path=path, type=kind)
    if kind == "object":
        objects = [value for value in values if isinstance(value, dict)]
        counts = Counter(key for record in objects for key in record if _is_a_field(key))
        # A rule for each level of support, so that a key which is rarely absent spares the rest.
        by_support = defaultdict(list)
        for key, count in sorted(counts.items()):
            by_support[count].append(key)
        for count, keys in sorted(by_support.items(), reverse=True):
            if count >= (1 - SHARE_OF_BAD) * len(objects):
                yield Present(path=path, keys=tuple(keys))
    yield from _never_empty(path, kind, found)
    if kind in ("text", "number"):
        words = key_words(last_key(found[0][1][0][0]))
        yield from _echoes(path, words, found, asked)
        yield from _counts(path, found)
        if words and not is_id_key(words) and _PRIVATE.isdisjoint(words):
            yield from _usual(path, [value for value in values if json_type(value) == kind])


def _is_category(values: list[Any]) -> bool:
    """A few short words that recur: nothing that could be an id or free text."""
    counts = Counter(value for value in values if isinstance(value, str | bool))
    recurring = (count for value, count in counts.items() if count >= 3 and _is_a_word(value))
    return len(counts) <= _MOST_VALUES and sum(recurring) >= 0.95 * len(values) > 0


def _is_a_word(value: Any) -> bool:
    return value != REDACTED and bool(
        re.fullmatch(r"[^\W\d]{1,20}(?:[ -][^\W\d]{1,15})?", str(value))
    )


def _never_empty(path: str, kind: str, found: list[tuple[Subject, Found]]) -> Iterator[AnyRule]:
    rows = [(s.payload.parent(p), is_empty(v)) for s, places in found for p, v in places if p]
    records = [(parent, empty) for parent, empty in rows if isinstance(parent, dict)]
    own, empties = last_key(found[0][1][0][0]), sum(empty for _, empty in records)
    is_results = kind == "list" and (path == "$" or is_wrapper(own))
    conditions: list[AnyRule] = []
    for key in sorted(records[0][0]) if records and (kind == "list" or empties) else ():
        words = key_words(key)
        if key == own or not words or not _PRIVATE.isdisjoint(words[-1:]):
            continue
        values = [record.get(key) for record, _ in records]
        if not _is_category(values):
            continue
        groups: dict[Any, list[bool]] = defaultdict(list)
        for value, (_, empty) in zip(values, records, strict=True):
            groups[value if isinstance(value, str | bool) else None].append(empty)
        explains = any(sum(group) >= max(2, 0.5 * len(group)) for group in groups.values())
        # A state that history lacks, such as "new", may honestly come without rows.
        is_a_state = not STATE_WORDS.isdisjoint(words) and not is_results
        if explains or (is_a_state and empties <= SHARE_OF_BAD * len(records)):
            conditions += [
                NotEmpty(path=path, when=key, equals=value)
                for value, group in groups.items()
                if value is not None and _is_a_word(value) and sum(group) <= 0.1 * len(group)
            ]
    if conditions:
        yield from conditions
    elif kind != "boolean":
        # A search that has always found something may honestly find nothing one day.
        yield NotEmpty(path=path, halts=not is_results and len(found) >= _SUPPORT_TO_HALT)


def _echoes(
    path: str, words: tuple[str, ...], found: list[tuple[Subject, Found]], asked: list[str]
) -> Iterator[AnyRule]:
    is_id = is_id_key(words)
    for argument in asked:
        every_pair = (
            (wanted, places[0][1])
            for subject, places in found[:200]
            for _, wanted in subject.request.found.get(argument, ())[:1]
            if json_type(wanted) in ("text", "number")
        )
        pairs = list(itertools.islice(every_pair, _FIRST_LOOK))
        if not any(likeness(wanted, got, is_id=is_id) == "same" for wanted, got in pairs):
            continue
        pairs += every_pair
        kinds = Counter(likeness(wanted, got, is_id=is_id) for wanted, got in pairs)
        # Two constants agree by chance.
        varies = len({wanted for wanted, _ in pairs}) > 1
        if varies and kinds["same"] >= 0.7 * len(pairs) and _is_a_field(argument[-60:]):
            is_exact = is_id or all(
                as_number(wanted) is not None or as_days(wanted) or as_minutes(wanted) is not None
                for wanted, _ in pairs
            )
            # Where callers use other names for a value, the next may be one that code cannot see.
            yield Echo(path=path, argument=argument, halts=bool(is_exact) or not kinds["alike"])


def _counts(path: str, found: list[tuple[Subject, Found]]) -> Iterator[AnyRule]:
    subject, ((first, value), *_) = found[0]
    parent = subject.payload.parent(first)
    numbers = {as_number(places[0][1]) for _, places in found}
    if first and isinstance(parent, dict) and as_number(value) is not None and len(numbers) > 1:
        lists = (key for key, rows in parent.items() if isinstance(rows, list) and _is_a_field(key))
        yield from (Count(path=path, rows=key) for key in sorted(lists))


def _usual(path: str, values: list[Any]) -> Iterator[AnyRule]:
    numbers = sorted(number for value in values if (number := as_number(value)) is not None)
    if len(numbers) >= 0.95 * len(values):
        trim = int(len(numbers) * 0.01)
        low, high = numbers[trim], numbers[-1 - trim]
        yield UsualRange(
            path=path, low=_outward(low, math.floor), high=_outward(high, math.ceil), halts=False
        )
    elif _is_category(values):
        usual = sorted(v for v, count in Counter(values).items() if count >= 3 and _is_a_word(v))
        yield UsualValues(path=path, values=tuple(usual), halts=False)


def _outward(number: float, rounding: Any) -> float:
    """Round a bound outward to two figures, so that it gives away no record's value."""
    step = 10.0 ** (math.floor(math.log10(abs(number))) - 1) if abs(number) > 1e-300 else 1.0
    return float(f"{rounding(number / step) * step:.3g}")
