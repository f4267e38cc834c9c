"""Time and score one contender, and present them all."""

import contextlib
import logging
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import psutil

from benchmarks.contenders import CONTENDERS, USUAL_RECIPE
from handoff_watchdog.tuning.cases import Case
from handoff_watchdog.tuning.evaluation import Score


@dataclass
class Measurement:
    scores: dict[str, Score] = field(default_factory=dict)
    milliseconds: dict[str, list[float]] = field(default_factory=dict)
    megabytes: float = 0

    def latency(self, percentile: int, only: str | None = None) -> float:
        chosen = [
            ms for name, times in self.milliseconds.items() if only in (None, name) for ms in times
        ]
        return float(np.percentile(chosen, percentile))


def resident_megabytes() -> float:
    return float(psutil.Process().memory_info().rss / 1e6)


@contextlib.contextmanager
def scratch_folder() -> Iterator[None]:
    """Somewhere for the log to go, with rejections kept off the terminal."""
    logging.getLogger("handoff_watchdog").addHandler(logging.NullHandler())
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        yield


def measure(name: str, sets: dict[str, list[Case]]) -> Measurement:
    result, before = Measurement(), resident_megabytes()
    with scratch_folder():
        everything = [case for cases in sets.values() for case in cases]
        halts = CONTENDERS[name](everything)
        halts(Case(edge="warm-up", payload="Hello."))
        for title, cases in sets.items():
            score, times = (
                result.scores.setdefault(title, Score()),
                result.milliseconds.setdefault(title, []),
            )
            for case in cases:
                started = time.perf_counter()
                halted = halts(case)
                times.append((time.perf_counter() - started) * 1000)
                (score.false_halts if case.ok else score.caught).add(halted)
    result.megabytes = resident_megabytes() - before
    return result


def print_tables(results: dict[str, Measurement]) -> None:
    print("| Cases | Judge | Caught | False halts |\n|---|---|---|---|")
    for title in results["whole gate"].scores:
        for name, result in results.items():
            if score := result.scores.get(title):
                print(f"| {title} | {name} | {score.caught} | {score.false_halts} |")
    print("\n| Judge | p50 ms | p95 ms | Added MB |\n|---|---|---|---|")
    for name, result in results.items():
        print(
            f"| {name} | {result.latency(50):.4g} | {result.latency(95):.4g} | "
            f"{result.megabytes:.0f} |"
        )
    if usual := results.get(USUAL_RECIPE):
        gate = results["whole gate"]
        print(
            "\nAt the median the whole gate is "
            f"{usual.latency(50) / gate.latency(50, 'sample'):.0f} "
            f"times as fast as the usual recipe on the sample, and "
            f"{usual.latency(50) / gate.latency(50):.0f} times over all its cases."
        )


def _rounded(milliseconds: float) -> str:
    return f"{milliseconds:,.0f}" if milliseconds >= 10 else f"{milliseconds:.2g}"


def plot(results: dict[str, Measurement], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 2.8), layout="constrained")
    quality, speed = figure.subplots(1, 2, sharey=True)
    rows = np.arange(len(results))
    for offset, key, colour in ((-0.2, "caught", "#0072b2"), (0.2, "false_halts", "#d55e00")):
        rates = [
            [getattr(score, key) for score in result.scores.values()] for result in results.values()
        ]
        shares = [100 * sum(r.count for r in each) / sum(r.of for r in each) for each in rates]
        bars = quality.barh(rows + offset, shares, 0.4, color=colour, label=key.replace("_", " "))
        quality.bar_label(bars, fmt="%.1f", padding=2, fontsize=8)
    names = [f"{name} (sample)" if name == USUAL_RECIPE else name for name in results]
    quality.set(
        yticks=rows, yticklabels=names, xlabel="% of cases, all sets together", xlim=(0, 110)
    )
    quality.invert_yaxis()
    quality.legend(frameon=False, fontsize=8)
    bars = speed.barh(rows, [result.latency(50) for result in results.values()], 0.6, color="#777")
    speed.bar_label(bars, fmt=_rounded, padding=2, fontsize=8)
    speed.set(xscale="log", xlabel="median milliseconds", xlim=(1e-3, 1e6))
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=110)
