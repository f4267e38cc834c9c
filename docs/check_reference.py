"""Write check-reference.md from the registry of checks."""

import json
from pathlib import Path
from typing import Any

from handoff_watchdog.checks.examine import CHECKS
from handoff_watchdog.core.text import clip

PAGE = Path(__file__).with_name("check-reference.md")
_HEAD = """# The built-in checks

`make generated` writes this page from the checks themselves. `eval --by-check` counts them by id, and
[`ignore`](checks.md#silencing) takes the code. *Proof* means that the example is rejected with no grader.

| Id | Notices | Example's code | Given | Fires on | Quiet on |
|---|---|---|---|---|---|
"""


def _cell(value: Any) -> str:
    text = clip(json.dumps(value, ensure_ascii=False), 140)
    return "`" + text.replace("|", "\\|").replace("`", "'") + "`"


def page() -> str:
    rows = []
    for check in CHECKS:
        example = check.example
        is_proof = any(item.weight == "proof" for item in check.on(example.fires))
        cells = (
            f"`{check.id}`",
            check.summary,
            f"`{check.code}`{', proof' if is_proof else ''}",
            ", ".join(f"{name} {_cell(value)}" for name, value in example.given.items()),
            _cell(example.fires),
            _cell(example.quiet),
        )
        rows.append(f"| {' | '.join(cells)} |\n")
    return _HEAD + "".join(rows)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
