"""Make docs/report.png from generated traffic. Needs playwright, and chromium on PATH.

python -m benchmarks.report_picture
"""

import datetime
import logging
import random
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from playwright.sync_api import sync_playwright

from handoff_watchdog import HandoffRejectedError, Watchdog, checks
from handoff_watchdog.log.reader import LogReader
from handoff_watchdog.reports.report import write_report

TICKETS = 300
DAYS = 4


def handle_ticket(dog: Watchdog, chance: random.Random, trouble: float, is_last: bool) -> None:
    account = f"ACC-{chance.randint(10, 99)}{chance.choice(('42', '17', '85'))}"
    ticket = f"I was charged twice on account {account}. Please refund one charge."
    misreads, is_stale = is_last or chance.random() < 0.02, chance.random() < trouble

    @dog.guard("classify", ignore=["wrong_entity", "unsupported_claim"])
    def classify(ticket: str) -> dict[str, str]:
        """Classify a support ticket."""
        swapped = account[:-2] + account[-1] + account[-2]
        return {"intent": "refund", "account_id": swapped if misreads else account}

    @dog.guard("history", checks=[checks.not_empty("charges")])
    def history(account_id: str) -> dict[str, object]:
        """Fetch the billing history of the account."""
        charge = {"date": "2026-03-02", "amount": chance.choice((19.0, 49.0))}
        charges = [charge] * 2 if account_id == account else []
        owner = "ACC-7731" if is_stale and not is_last else account_id
        return {"account_id": owner, "status": "active", "charges": charges}

    with dog.run(task=ticket), suppress(HandoffRejectedError):
        history(classify(ticket)["account_id"])


def main() -> None:
    logging.getLogger("handoff_watchdog").addHandler(logging.NullHandler())
    chance = random.Random(1)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        # The first half of the time is spent observing, and an outage comes near the end.
        observing, enforcing = (
            Watchdog(config=None, profiles=None, log_dir=folder, mode=mode, timeout=60)
            for mode in ("observe", "enforce")
        )
        for number in range(TICKETS):
            dog = observing if number < TICKETS / 2 else enforcing
            handle_ticket(
                dog, chance, 0.5 if number > TICKETS - 30 else 0.03, number == TICKETS - 1
            )

        records = list(LogReader([Path(folder)]).records())
        start = datetime.datetime(2026, 3, 2, tzinfo=datetime.UTC)
        hours = (24 * chance.randrange(DAYS) + chance.triangular(0, 24, 14) for _ in range(TICKETS))
        runs = dict.fromkeys(record.run.id for record in records)
        starts = dict(zip(runs, sorted(hours), strict=True))
        for record in records:
            record.time = start + datetime.timedelta(
                hours=starts[record.run.id], seconds=record.run.step
            )
        page_file = Path(folder, "report.html")
        write_report(page_file, (r for r in records if r.type == "decision"), records)

        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1120, "height": 600})
        page.goto(page_file.as_uri())
        page.fill("#search", records[-1].run.id)
        page.screenshot(path=Path(__file__).parents[1] / "docs" / "report.png", full_page=True)


if __name__ == "__main__":
    main()
