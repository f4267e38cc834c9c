"""The page of an audit: its causes, and each run's timeline."""

from pathlib import Path

from handoff_watchdog.audit.many_runs import PlacedAudit
from handoff_watchdog.audit.summary import AuditSummary
from handoff_watchdog.core.text import printable
from handoff_watchdog.reports.html_page import write_page

# A browser slows down beyond this many of those that halt, and as many of the others.
MOST_TIMELINES = 500


class AuditPage:
    def __init__(self) -> None:
        self._halted: list[PlacedAudit] = []
        self._others: list[PlacedAudit] = []

    def add(self, run: PlacedAudit) -> None:
        runs = self._halted if run.audit.halts else self._others
        if len(runs) < MOST_TIMELINES:
            runs.append(run)

    def write(self, path: Path, summary: AuditSummary) -> None:
        filters = {"lines": lambda text: "\n".join(map(printable, text.expandtabs(4).splitlines()))}
        write_page(path, "audit.html", filters, summary=summary, runs=self._halted + self._others)
