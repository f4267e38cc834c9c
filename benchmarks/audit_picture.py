"""Make docs/audit.png from the example runs. Needs playwright, and chromium on PATH.

python -m benchmarks.audit_picture
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parents[1]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        page_file = Path(folder, "audit.html")
        audit = ["audit", "examples/recorded_runs.jsonl", "--html", str(page_file)]
        subprocess.run([sys.executable, "-m", "handoff_watchdog", *audit], cwd=ROOT, check=False)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1120, "height": 600})
        page.goto(page_file.as_uri())
        page.screenshot(path=ROOT / "docs" / "audit.png", full_page=True)


if __name__ == "__main__":
    main()
