"""Replay recorded runs through the rules of a run, and count the failure modes that they find.

    python benchmarks/failure_modes.py FOLDER [--config watchdog.toml] [--contract JSON] [--most N]

FOLDER holds JSON Lines files of runs, or is one. A run has a `task`, `steps` of `agent` and
`content`, and the `modes` present (null where unlabelled). With a chat model in --config, its
questions are asked too.
"""

import argparse
import json
import logging
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from handoff_watchdog import Contract, Watchdog
from handoff_watchdog.config.settings import SettingsFile
from handoff_watchdog.core.files import json_lines, read_toml
from handoff_watchdog.graders.configured import build_grader
from handoff_watchdog.graders.protocol import ChatModel
from handoff_watchdog.testing import capture_verdicts

CODES = [
    f"FM-{group}.{number}"
    for group, size in ((1, 5), (2, 6), (3, 3))
    for number in range(1, size + 1)
]


@dataclass(frozen=True)
class Result:
    found: set[str]
    halts: bool
    modes: set[str] | None


def replay(
    dog: Watchdog, case: dict[str, Any], contract: Contract, model: ChatModel | None
) -> Result:
    """Only the task and the steps reach the run."""
    with capture_verdicts() as verdicts, dog.run(case["task"], contract=contract) as run:
        for step in case["steps"]:
            dog.check(step["agent"], step["content"])
    return Result(
        {finding.code for finding in run.diagnose(model=model)},
        any(verdict.outcome != "pass" for verdict in verdicts),
        None if case["modes"] is None else set(case["modes"]),
    )


def f1(guesses: list[set[str]], truths: list[set[str]]) -> float:
    right = sum(len(guess & truth) for guess, truth in zip(guesses, truths, strict=True))
    return 2 * right / max(1, sum(map(len, guesses + truths)))


def report(name: str, results: list[Result]) -> None:
    alarms, halts = sum(bool(r.found) for r in results), sum(r.halts for r in results)
    print(f"\n{name}: {len(results)} runs, {alarms} with an alarm, {halts} with a halt")
    labelled = [(r.found, r.modes) for r in results if r.modes is not None]
    for code in CODES:
        flagged = sum(code in result.found for result in results)
        present = sum(code in modes for _, modes in labelled)
        caught = sum(code in found & modes for found, modes in labelled)
        if labelled:
            wrong, absent = flagged - caught, len(labelled) - present
            print(f"  {code}: found in {caught} of {present}, wrongly in {wrong} of {absent}")
        elif flagged:
            print(f"  {code}: flagged in {flagged}")
    if not labelled:
        return
    truths = [modes for _, modes in labelled]
    common = [code for code, _ in Counter(c for t in truths for c in sorted(t)).most_common()]
    constant, size = max(
        (f1([set(common[:size])] * len(truths), truths), size) for size in range(len(common) + 1)
    )
    agreed = sum(bool(found) == bool(modes) for found, modes in labelled)
    print(f"  micro F1 {f1([found for found, _ in labelled], truths):.2f}", end="; ")
    print(f"the best constant guess (the {size} commonest modes) {constant:.2f}")
    clean = [result for result in results if result.modes == set()]
    print(f"  clean runs halted: {sum(result.halts for result in clean)} of {len(clean)}")
    print(f"  failed or clean: {agreed} right; always 'failed' {sum(map(bool, truths))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--config", type=Path, help="a watchdog.toml whose grader is a chat model")
    parser.add_argument("--contract", type=json.loads, default={}, help="its options, as JSON")
    parser.add_argument("--most", type=int, help="use only the first N runs of each file")
    options = parser.parse_args()
    model = build_grader(read_toml(options.config, SettingsFile).grader) if options.config else None
    if options.config and not isinstance(model, ChatModel):
        parser.error(f"The grader in {options.config} is not a chat model.")
    paths = [options.folder] if options.folder.is_file() else sorted(options.folder.glob("*.jsonl"))
    if not paths:
        parser.error(f"There are no .jsonl files in {options.folder}.")
    logging.getLogger("handoff_watchdog").disabled = True
    # The recorded agents went on whatever a rule says, so the edges only observe.
    dog = Watchdog(
        None, config=None, log_dir=None, profiles=None, builtin_checks=False, mode="observe"
    )
    contract = Contract(**options.contract)
    for path in paths:
        cases = [case for _, case in json_lines(path)][: options.most]
        report(path.name, [replay(dog, case, contract, model) for case in cases])


if __name__ == "__main__":
    main()
