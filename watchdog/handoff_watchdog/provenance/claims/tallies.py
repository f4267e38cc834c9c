"""Hold the amounts and counts in a reply to the results that they report."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import accumulate, islice
from typing import Any

from handoff_watchdog.core.paths import children, last_key
from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import key_words, word_set
from handoff_watchdog.payload.ids import is_id_key
from handoff_watchdog.payload.plain import scalars
from handoff_watchdog.provenance.claims.account import Account
from handoff_watchdog.provenance.claims.spelling import Utterance, utterances_in
from handoff_watchdog.provenance.claims.subjects import stem, stems_of
from handoff_watchdog.provenance.claims.tagging import Assertion
from handoff_watchdog.provenance.claims.worklog import Act
from handoff_watchdog.provenance.doubt import Doubt
from handoff_watchdog.provenance.figures import Number, figures_in
from handoff_watchdog.provenance.likeness import is_a_swap
from handoff_watchdog.provenance.reckoning import follows_from
from handoff_watchdog.provenance.steps import Step
from handoff_watchdog.text.hedges import EXACTLY, bound_of, is_rough
from handoff_watchdog.text.numerals import as_number
from handoff_watchdog.text.quantities import Quantity, quantities

Rival = tuple[Step, float]
"""A step, and the figure that it gives in place of the reply's."""

_TALLY_KEYS = word_set("count affected row rowcount total num")
_TALLY_IN_TEXT = regex(r"^\W*(?:update|delete|insert 0|copy) (\d+)|(?<![\w.-])(\d[\d,]*) ([a-z]+)")
_LABELLED = regex(r"(?m)^[ -]{0,8}([A-Za-z][\w ]{1,30})[:=] *(\S{1,20})$")
_COUNTED = regex(r"\W{0,2} (?:[\w-]+ ){0,2}?([a-z]+s)\b")
_COUNTS_TESTS = regex(r"(?:/\d+)?\W* (?:\w+ )?(?:test|pass|spec)")
_IS_WORKED_OUT = regex(r"(?i)\?|\b(?:would|will|if|new|after|per|each)\b|'ll|[=×+]")
_LONG_FIGURE = regex(r"\d[\d,.]{3}")
# With fewer, one figure is another's digits in a different order by chance.
_TELLING_DIGITS = 4
_RECENT, _LONGEST_RESULT, _MOST_FIGURES = 12, 20_000, 30


def doubt_of_a_figure(account: Account, claim: Assertion) -> Doubt | None:
    """An amount or a count in a claim, where the step that it reports gives another."""
    done = [act for act in account.done if claim.topic in act.topics][-_RECENT:]
    for number in islice(_exact(claim.core), 5):
        if claim.role == "passes":
            rival = _other_test_count(account, claim, number)
        else:
            rival = (_other_amount if number.money else _other_count)(account, claim, number, done)
        if rival:
            return _misreported(account, claim, rival)
    return None


def misread_fields(account: Account) -> Iterator[Doubt]:
    """Figures that are given under a field's name, where the only such field has another."""
    if not re.search(r"\d", account.text):
        return
    steps = _recent_steps(account)
    fields: dict[frozenset[str], dict[float, Step]] = {}
    for step in steps:
        named = [(last_key(path), value) for path, value in scalars(step.result)]
        for key, value in _LABELLED.findall(step.text) if isinstance(step.result, str) else named:
            is_an_id = is_id_key(key_words(key)) or re.fullmatch(r"\d{8,}", str(value))
            if (held := as_number(value)) is not None and not is_an_id:
                fields.setdefault(stems_of(key), {})[abs(held)] = step
    lone = {name: values.popitem() for name, values in fields.items() if name and len(values) == 1}
    utterances = (
        r for r in utterances_in(account.text) if lone and not _IS_WORKED_OUT.search(r.sentence)
    )
    stated = (
        (utterance, number) for utterance in utterances for number in _exact(utterance.sentence)
    )
    for utterance, number in islice(stated, _MOST_FIGURES):
        before = re.split(r"[,;(]|\d|\band\b", utterance.sentence[: number.start])[-1].split()
        near = stems_of(" ".join([*before[-5:], *utterance.sentence[number.end :].split()[:2]]))
        is_copied = number.text[0].isdigit() and (number.money or not number.unit)
        name = max((name for name in lone if name <= near), key=len, default=None)
        if name and is_copied and not _has_a_basis(account, number, steps):
            yield _misreported(account, utterance, lone[name][::-1])


def transposed_figures(account: Account) -> Iterator[Doubt]:
    """Figures that no result gives, though one gives them with two digits changed round."""
    if not _LONG_FIGURE.search(account.text):
        return
    steps = _recent_steps(account)
    stated = ((u, number) for u in utterances_in(account.text) for number in _exact(u.sentence))
    known: dict[float, Step] = {}
    for utterance, number in islice(stated, _MOST_FIGURES):
        if len(str(number.value).replace(".", "").strip("0")) < _TELLING_DIGITS:
            continue
        known = known or {f.value: step for step in steps for f in figures_in(step.text)}
        real = next((value for value in known if is_a_swap(str(value), str(number.value))), None)
        if real and not _has_a_basis(account, number, steps):
            yield _misreported(account, utterance, (known[real], real))


def _misreported(account: Account, said: Assertion | Utterance, rival: Rival) -> Doubt:
    doubt = account.contradicted(said, "this is the figure", rival[0], "gives another")
    return replace(doubt, expected=f"{rival[1]:.15g}")


def _exact(text: str) -> Iterator[Quantity]:
    for number in quantities(text):
        is_bounded = bound_of(text, number.start, number.end)[0] != EXACTLY
        is_the_whole = text.endswith((" of ", " of the "), 0, number.start) and not number.money
        if not (is_bounded or is_the_whole or is_rough(text, number.start)):
            yield number


def _recent_steps(account: Account) -> list[Step]:
    looks = [act for act in account.log.looks if act.step.took_effect]
    acts = (*looks[-_RECENT:], *account.done[-_RECENT:])
    return [act.step for act in acts if len(act.step.text) < _LONGEST_RESULT]


def _figures(steps: Iterable[Step]) -> list[Number]:
    texts = (text[:_LONGEST_RESULT] for step in steps for text in (step.asked, step.text))
    return [figure for text in texts for figure in figures_in(text)]


def _lengths(data: Any, depth: int = 0) -> Iterator[int]:
    if isinstance(data, dict | list) and depth < 3:
        yield from [len(data)] if isinstance(data, list) else ()
        for _, child in islice(children(data), 50):
            yield from _lengths(child, depth + 1)


def _follows(number: Quantity, steps: list[Step]) -> bool:
    """Whether these steps give it, perhaps rounded or in cents, or arithmetic on them does."""
    figures, scales = _figures(steps), (1, 100, 0.01) if number.money else (1,)
    known = [*(f.value for f in figures), *(n for step in steps for n in _lengths(step.result))]
    ours = [(value * scale, number.step * scale) for value in number.values for scale in scales]
    if any(abs(value - theirs) < step * 0.999 for value, step in ours for theirs in known):
        return True
    terms = [figure.value for figure in figures if figure.is_money == bool(number.money)]
    return any(follows_from(number.value * scale, terms, figures) for scale in scales[:2])


def _has_a_basis(account: Account, number: Quantity, steps: list[Step]) -> bool:
    return account.call.mentions.has(number.text) or _follows(number, steps)


def _other_test_count(account: Account, claim: Assertion, number: Quantity) -> Rival | None:
    runs = list(account.log.proofs["tests"]) if claim.topic in ("suite", "tests") else []
    if not (runs and runs[-1].passed and _COUNTS_TESTS.match(claim.clause, number.end)):
        return None
    last, totals = runs[-1], [*accumulate(run.passed for run in reversed(runs))]
    is_shown = re.search(rf"(?<![\d.]){number.value:.0f}(?![\d.%])", last.step.text[-500:])
    return None if is_shown or number.value in totals else (last.step, last.passed)


def _other_amount(
    account: Account, claim: Assertion, number: Quantity, done: list[Act]
) -> Rival | None:
    paid = {act: [f.value for f in _figures([act.step]) if f.is_money] for act in done}
    steps = [act.step for act in done if paid[act]]
    if not steps or any(act.effect.is_open and not paid[act] for act in done):
        return None
    # A refund that comes with a cancellation may be worked out from anything that was looked up.
    is_lone = claim.topic == "pay" and len(quantities(claim.clause)) == 1
    if is_lone and all("amount" in step.asked for step in steps):
        is_right = _follows(number, steps)
    else:
        is_right = _has_a_basis(account, number, _recent_steps(account))
    last = [act for act in done if paid[act]][-1]
    return None if is_right else (last.step, paid[last][0])


def _other_count(
    account: Account, claim: Assertion, number: Quantity, done: list[Act]
) -> Rival | None:
    counted = _COUNTED.match(claim.clause, number.end)
    if not counted or number.unit or number.value < 2:
        return None
    noun, verb = stem(counted[1]), stem(claim.word)
    tallies = {act: tally for act in done if (tally := _tally_of(act, noun, verb)) is not None}
    own = [act for act in done if verb in act.title or act in tallies]
    if not tallies:
        # With one call for each thing, a claim that counts the failed calls too is too high.
        tools, tried = {a.effect.tool for a in own}, {a.target for a in own}
        failed = [a for a in account.undone if a.effect.tool in tools and a.target not in tried]
        is_too_high = failed and number.value == len(own) + len(failed) and not account.caveats
        if is_too_high:
            return failed[-1].step, len(own)
        is_one_each = all(a.target and noun in stems_of(a.target[0]) for a in done)
        is_short = own and is_one_each and len(done) < min(number.value, _RECENT)
        return (own[-1].step, len(done)) if is_short else None
    counts = list(tallies.values())
    known = [len(own), *counts, *accumulate(counts), *accumulate(reversed(counts))]
    known += [n for act in done for n in _lengths([act.step.arguments, act.step.result])]
    known += [figure.value for figure in _figures(act.step for act in done)]
    return None if number.value in known else (list(tallies)[-1].step, counts[-1])


def _tally_of(act: Act, noun: str, verb: str) -> float | None:
    """How many things a short result says that its act dealt with."""
    if len(act.step.text) > 1000:
        return None
    is_ours = verb in act.title or noun in act.stems | {"row"}
    for path, value in scalars(act.step.result):
        words = key_words(last_key(path))
        is_a_tally = {noun, verb, *act.title} & set(map(stem, words)) or (
            is_ours and _TALLY_KEYS & set(words)
        )
        if type(value) is int and is_a_tally and not is_id_key(words):
            return value
    for found in _TALLY_IN_TEXT.finditer(act.head):
        unit = stem(found[3] or "rows")
        if unit == noun or (unit == "row" and is_ours):
            return float((found[1] or found[2]).replace(",", ""))
    return None
