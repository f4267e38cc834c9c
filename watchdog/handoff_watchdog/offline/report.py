"""The HTML report."""

import base64
import datetime
import hashlib
import os
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2

from handoff_watchdog.core.text import printable
from handoff_watchdog.log.record import Record
from handoff_watchdog.offline.outline import outline
from handoff_watchdog.offline.stats import EdgeStats, Tally, gather_stats

MOST_REJECTIONS = 500
_MOST_PERIODS = 48
_HOUR = datetime.timedelta(hours=1)


def write_report(path: Path, records: Iterable[Record]) -> None:
    rejections: deque[Record] = deque(maxlen=MOST_REJECTIONS)

    def noting_rejections() -> Iterator[Record]:
        for record in records:
            if record.outcome != "pass":
                rejections.append(record)
            yield record

    edges = gather_stats(noting_rejections(), by_hour=True)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"printable": printable, "outline": outline}
    script = files(__package__).joinpath("page/search.js").read_text("utf-8")
    page = environment.get_template("report.html").render(
        edges=edges,
        periods=_periods(edges),
        rejections=list(reversed(rejections)),
        stopped=sum(stats.stopped for stats in edges.values()),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        written=datetime.datetime.now(datetime.UTC),
    )
    with open(
        path, "w", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)
    ) as file:
        file.write(page)


def _periods(edges: dict[str, EdgeStats]) -> dict[str, list[dict[str, Any]]]:
    """Every edge's hours, merged into the same few periods."""
    hours = [hour for stats in edges.values() for hour in stats.hours]
    if not hours:
        return {}
    first, span = min(hours), (max(hours) - min(hours)) // _HOUR + 1
    width = -(-span // _MOST_PERIODS) * _HOUR
    periods = {}
    for name, stats in edges.items():
        merged: dict[int, Tally] = defaultdict(Tally)
        for hour, tally in stats.hours.items():
            merged[(hour - first) // width].merge(tally)
        periods[name] = [
            {
                "start": first + index * width,
                "tally": merged[index],
                "p95": merged[index].latency(0.95),
            }
            for index in range((max(hours) - first) // width + 1)
        ]
    return periods
