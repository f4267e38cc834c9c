"""Record beside the weights what they were trained to read, so that a change to it is noticed.

After measuring the grader on a changed digest, `python -m training.pin` accepts the change.
"""

import hashlib
import json
from pathlib import Path
from typing import Any

from handoff_watchdog.checks.examine import CHECKS, examine
from handoff_watchdog.graders.confidence import CLASSES
from handoff_watchdog.graders.digest import MAX_TOKENS, render
from handoff_watchdog.graders.encoder import SHIPPED_MODEL
from training.data.mixture import families
from training.digests import example

_GENERATED_CALLS = 200


def digest_fingerprint() -> str:
    """Over every check's examples, and the held-out cases of every source."""
    examples = [check.example for check in CHECKS]
    handoffs = [e.handoff(payload) for e in examples for payload in (e.fires, e.quiet)]
    texts = [render(examine(handoff)).text for handoff in handoffs]
    mixed = families("test", _GENERATED_CALLS, seed=0, real=[])
    texts += [example(case).text for family in mixed for case in family]
    return hashlib.sha256(json.dumps([MAX_TOKENS, texts]).encode()).hexdigest()[:16]


def pin_of(model: Path) -> dict[str, Any]:
    weights = hashlib.sha256(model.read_bytes()).hexdigest()
    return {"version": 1, "sha256": weights, "classes": [*CLASSES], "digest": digest_fingerprint()}


def write_pin(model: Path) -> None:
    model.with_suffix(".json").write_text(json.dumps(pin_of(model), indent=2) + "\n", "utf-8")


if __name__ == "__main__":
    write_pin(SHIPPED_MODEL)
