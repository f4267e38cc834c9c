"""Fit the model to labels of whole payloads, which do not say which claim is at fault."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from handoff_watchdog.config.settings import Policy
from handoff_watchdog.core.odds import log_odds
from handoff_watchdog.grounding.judging import hearings, material_of
from handoff_watchdog.grounding.model import FACTS, WORDING, Model, Part
from training.prose.cases import ProseCase

Floats = NDArray[np.float64]
_PENALTY = 0.03
# Some signs are seen in few cases. Their weights are drawn towards that of a usual sign.
_USUAL_FACT, _PULL = 5.5, 0.06
# Writers compute and reword in more ways than the cases show, so these must seldom halt.
_CEILINGS = {
    "result not found": 3.8, "rule perhaps reworded": 4.2, "count missing": 2.8,
    "figure misplaced": 2.8, "denial added": 6.5, "denial dropped": 6.5,
}  # fmt: skip
# Real cases seldom have fields, briefs or limits, and would leave these too weak to halt.
_FLOORS = {
    "name in a field": 6.0, "value not in the text": 2.2, "value partly new": 2.5,
    "prohibition left out": 6.0, "bound reversed": 5.6, "null told as a fact": 5.6,
}  # fmt: skip
# A source of many cases counts as this many, so that none sets the weights alone.
_MOST_OF_A_SOURCE = 200
# For wording and for facts. Each has its own, so that noise in one does not blunt the other.
_FALSE_HALTS = (0.02, 0.025)


class Heard(NamedTuple):
    """A labelled payload, as the signs of each of its claims."""

    source: str
    ok: bool
    claims: list[dict[str, float]]


def heard(case: ProseCase) -> Heard:
    """Run the package's own code over a case."""
    found = hearings(case.handoff, material_of(case.handoff))
    return Heard(case.source, case.ok, [hearing.signs for hearing in found])


def shares(cases: Sequence[Heard]) -> Floats:
    """The good and the bad cases of each source weigh the same."""
    counts = Counter((case.source, case.ok) for case in cases)
    sizes = Counter(case.source for case in cases)
    return np.array(
        [min(sizes[c.source], _MOST_OF_A_SOURCE) / 2 / counts[c.source, c.ok] for c in cases]
    )


def _odds(model: Model, case: Heard) -> list[float]:
    parts, claims = (model.wording, model.facts), case.claims
    return [sum(part.odds(signs, len(claims)) for signs in claims) for part in parts]


def fit(cases: Sequence[Heard]) -> Model:
    """No sign may count in a payload's favour, which keeps the model true to unseen kinds."""
    cases = [case for case in cases if case.claims]
    owner = np.array([at for at, case in enumerate(cases) for _ in case.claims])
    is_bad, share = np.array([not case.ok for case in cases]), shares(cases)
    names = [list(WORDING), list(FACTS)]
    tables = [_table(cases, part) for part in names]
    sources = sorted({case.source for case in cases})
    source_of = np.array([sources.index(case.source) for case in cases])
    cuts = np.cumsum([table.shape[1] for table in tables])
    limits = [[(_FLOORS.get(name, 0), _CEILINGS.get(name)) for name in part] for part in names]
    bounds = [bound for part in limits for bound in (*part, (None, None), (0, 1))]
    bounds += [(None, None)] * len(sources)
    is_weight = np.array([bound[0] is not None and bound != (0, 1) for bound in bounds])
    is_a_fact = is_weight & (np.arange(len(bounds)) >= cuts[0])
    penalty, usual = np.where(is_a_fact, _PULL, _PENALTY) * is_weight, _USUAL_FACT * is_a_fact

    def loss(values: Floats) -> tuple[float, Floats]:
        *parts, floors = np.split(values, cuts)
        odds = [np.exp(table @ part) for table, part in zip(tables, parts, strict=True)]
        # Each source has faults that leave no sign. Their odds are fitted, and then dropped.
        unsigned = np.exp(floors)[source_of]
        total = np.bincount(owner, odds[0] + odds[1]) + unsigned
        score = np.log(total)
        pull = share * (expit(score) - is_bad) / total
        slopes = [table.T @ (pull[owner] * o) for table, o in zip(tables, odds, strict=True)]
        slope = np.concatenate([*slopes, np.bincount(source_of, pull * unsigned)])
        held = penalty * (values - usual)
        value = share @ (np.logaddexp(0, score) - is_bad * score) + held @ (values - usual)
        return value / share.sum(), (slope + 2 * held) / share.sum()

    start = np.array([-3.0 if bound[0] is None else 0.5 for bound in bounds])
    best = minimize(loss, start, jac=True, bounds=bounds, method="L-BFGS-B", tol=1e-7).x
    fitted = zip(names, (values.tolist() for values in np.split(best, cuts)), strict=False)
    wording, facts = (Part(dict(zip(n, v, strict=False)), *v[-2:]) for n, v in fitted)
    return Model(wording, facts)


def _table(cases: Sequence[Heard], names: list[str]) -> Floats:
    return np.array(
        [
            [*(signs.get(name, 0) for name in names), 1, -np.log(len(case.claims))]
            for case in cases
            for signs in case.claims
        ]
    )


def halting_score() -> float:
    """The log odds above which the default floor halts."""
    return log_odds(1 - Policy().floor)


def left_out(cases: Sequence[Heard]) -> Floats:
    """Each case's odds for its wording and for its facts, by a model that never saw its source."""
    unseen = np.zeros((len(cases), 2))
    for source in {case.source for case in cases}:
        own = [at for at, case in enumerate(cases) if case.source == source]
        model = fit([case for case in cases if case.source != source])
        unseen[own] = [_odds(model, cases[at]) for at in own]
    return unseen


def _shift(false_halts: float, cases: Sequence[Heard], odds: Floats) -> float:
    """What to add to the log odds so that the default floor halts this share of good cases."""
    is_good = np.array([case.ok for case in cases])
    good, share = odds[is_good], shares(cases)[is_good]
    order = np.argsort(-good)
    last = np.searchsorted(np.cumsum(share[order]), false_halts * share.sum())
    return halting_score() - float(np.log(good[order][last]))


def calibrated(cases: Sequence[Heard]) -> tuple[Model, Floats]:
    """The model, and each case's score when its source is left out."""
    model, unseen = fit(cases), left_out(cases)
    shifts = [_shift(rate, cases, odds) for rate, odds in zip(_FALSE_HALTS, unseen.T, strict=True)]
    parts = zip((model.wording, model.facts), shifts, strict=True)
    shifted = Model(*(replace(part, bias=part.bias + shift) for part, shift in parts))
    return shifted, np.log(unseen @ np.exp(shifts) + 1e-9)


def table(cases: Sequence[Heard], scored: Floats) -> str:
    """Each source's figures at the default floor, in Markdown."""
    lines = ["| Source | Caught | False halts | AUROC |", "|---|---|---|---|"]
    for source in sorted({case.source for case in cases}):
        good, bad = (
            scored[[case.source == source and case.ok is ok for case in cases]]
            for ok in (True, False)
        )
        caught, false = (f"{sum(s > halting_score())} of {len(s)}" for s in (bad, good))
        area = (np.sign(np.subtract.outer(bad, good)).mean() + 1) / 2
        lines.append(f"| {source} | {caught} | {false} | {area:.2f} |")
    return "\n".join(lines)
