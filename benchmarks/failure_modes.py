"""Replay recorded runs through the rules of a run, and give the precision of each failure mode.

    python -m benchmarks.failure_modes FILE... [--config watchdog.toml] [--contract JSON]

A FILE holds JSON Lines of runs. A run has a `task`, `steps` of `agent` and `content`, `success`,
and the `modes` present (null where unlabelled). With a chat model in --config, its questions are
asked too.
"""

import argparse
import json
import logging
from pathlib import Path
from typing import Any, NamedTuple

from handoff_watchdog import Contract, Watchdog
from handoff_watchdog.config.settings import SettingsFile
from handoff_watchdog.core.files import json_lines, read_toml
from handoff_watchdog.graders.configured import build_grader
from handoff_watchdog.graders.protocol import ChatModel


class Replayed(NamedTuple):
    """`modes` is None for a successful run whose modes nobody labelled."""

    found: set[str]
    modes: list[str] | None


def replay(case: dict[str, Any], contract: Contract, model: ChatModel | None) -> Replayed:
    """Only the task and the steps reach the run, each step as a handoff."""
    # The recorded agents went on whatever a rule says, so the edges only observe.
    dog = Watchdog(
        None, config=None, log_dir=None, profiles=None, builtin_checks=False, mode="observe"
    )
    with dog.run(case["task"], contract=contract) as run:
        for step in case["steps"]:
            dog.check(step["agent"], step["content"])
    return Replayed({finding.code for finding in run.diagnose(model=model)}, case["modes"])


def report(name: str, results: list[Replayed]) -> None:
    labelled = [(r.found, r.modes) for r in results if r.modes is not None]
    successful = [r.found for r in results if r.modes is None]
    print(f"\n{name}: {len(labelled)} labelled runs, {len(successful)} successful ones")
    for code in sorted({code for result in results for code in result.found}):
        alarms = [code in modes for found, modes in labelled if code in found]
        present = sum(code in modes for _, modes in labelled)
        print(
            f"  {code}: right in {sum(alarms)} of {len(alarms)} alarms, of {present} runs with it; "
            f"alarms on {sum(code in found for found in successful)} successful runs"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--config", type=Path, help="a watchdog.toml whose grader is a chat model")
    parser.add_argument("--contract", type=json.loads, default={}, help="its options, as JSON")
    options = parser.parse_args()
    model = build_grader(read_toml(options.config, SettingsFile).grader) if options.config else None
    if options.config and not isinstance(model, ChatModel):
        parser.error(f"The grader in {options.config} is not a chat model.")
    logging.getLogger("handoff_watchdog").disabled = True
    contract = Contract(**options.contract)
    for path in options.files:
        cases = (c for _, c in json_lines(path) if c["modes"] is not None or c["success"])
        report(path.name, [replay(case, contract, model) for case in cases])


if __name__ == "__main__":
    main()
