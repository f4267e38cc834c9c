"""Catch rate, false halts and time for calls and replies, through `Watchdog.check`.

    python -m benchmarks.calls [FILE...] [--mistakes] [--growth]

The cases in `conversations/` always run. A FILE holds more as JSON Lines, gzipped or not,
or runs in the format of failure_modes.py.
"""

import argparse
import json
import logging
import re
import statistics
import time
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from benchmarks import call_cases
from handoff_watchdog import Verdict, Watchdog, WatchdogWarning
from handoff_watchdog.core.files import json_lines
from handoff_watchdog.tuning.evaluation import Score

Case = dict[str, Any]
_OPTIONS = ("kind", "purpose", "request", "sources", "schema", "conversation")


def judge(dog: Watchdog, case: Case) -> Verdict:
    options = {name: case[name] for name in _OPTIONS if case.get(name) is not None}
    return dog.check(case["edge"], case["payload"], **options)


def cases_in(line: Case) -> Iterator[Case]:
    """A case, or each call and reply of a run that succeeded."""
    if "steps" not in line:
        yield line
    messages: list[Case] = []
    for step in line["steps"] if line.get("success") else ():
        role, text = step["agent"].partition(":")[0], step["content"]
        case = {"ok": True, "conversation": list(messages)}
        if role == "assistant" and (call := re.fullmatch(r"(\w+)\((\{.*\})\)", text, re.DOTALL)):
            yield {**case, "kind": "call", "edge": call[1], "payload": json.loads(call[2])}
            function = {"name": call[1], "arguments": call[2]}
            messages.append({"role": role, "tool_calls": [{"function": function}]})
            continue
        if role == "assistant":
            yield {**case, "kind": "reply", "edge": "answer", "payload": text}
        messages.append({"role": role, "content": text})


def report(dog: Watchdog, name: str, cases: Iterable[Case], shows_mistakes: bool) -> None:
    scores: dict[str, Score] = defaultdict(Score)
    times = []
    for case in (case for case in cases if case.get("kind") in ("call", "reply")):
        start = time.process_time()
        verdict = judge(dog, case)
        times.append((time.process_time() - start) * 1000)
        scores[case["kind"]].add(case["ok"], verdict)
        if case.get("detectable") and not case["ok"]:
            scores[f"{case['kind']}, {case['detectable']}"].add(False, verdict)
        if shows_mistakes and verdict.outcome != ("pass" if case["ok"] else "reject"):
            label = "halted" if case["ok"] else f"missed {case.get('detectable') or ''}"
            print(
                f"  {label} {case.get('id', '')} {case['edge']} {json.dumps(case['payload'])[:300]}"
            )
            print(f"    {verdict.reason if case['ok'] else case.get('detail', '')}")
    median, slow = statistics.median(times), statistics.quantiles(times, n=20)[-1]
    print(f"{name}: median {median:.1f} ms of CPU time, 95% within {slow:.1f} ms")
    for part, score in sorted(scores.items()):
        rates = {"caught": score.caught, "false halts": score.false_halts}
        print(f"  {part}:", ", ".join(f"{what} {rate}" for what, rate in rates.items() if rate.of))


def long_conversation(messages: int) -> list[Case]:
    """A support agent refunds one order after another, and has just looked up the last."""
    lines = ["system: Today is 2025-03-03."]
    for n in range(messages // 6):
        order, total = f"ORD-{48000 + 7 * n}", round(20 + 1.37 * n, 2)
        row = {"order_id": order, "total": total, "email": f"c{n}@shop.se", "placed": "2025-02-11"}
        lines += [
            f"user: Please refund order {order} tomorrow, it arrived broken.",
            f"get_order {json.dumps({'order_id': order})} -> {json.dumps(row)}",
            f'refund {json.dumps({"order_id": order, "amount": total})} -> {{"ok": true}}',
            f"agent: I have refunded {order}.",
        ]
    call = {"order_id": order, "amount": total, "notify": row["email"], "date": "2025-03-04"}
    ending = [
        "tool refund: Refund an amount of an order.",
        f"good {json.dumps(call)}",
        f"bad {json.dumps({**call, 'order_id': 'ORD-93117', 'amount': 31007.13})}",
        lines[-2],
        f"good I have refunded ${total} for {order}.",
    ]
    return list(call_cases.cases_in("\n".join([*lines[:-2], *ending])))


def cpu_ms(dog: Watchdog, case: Case) -> float:
    start = time.process_time()
    judge(dog, case)
    return (time.process_time() - start) * 1000


def growth(dog: Watchdog) -> None:
    names = ("a good call", "a bad call", "a reply")
    for name, *cases in zip(names, long_conversation(200), long_conversation(2000), strict=True):
        short, long = (min(cpu_ms(dog, case) for _ in range(5)) for case in cases)
        print(f"{name}: {short:.0f} ms after 200 messages, {long:.0f} ms after 2,000")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="*")
    parser.add_argument("--mistakes", action="store_true", help="list each wrong verdict")
    parser.add_argument("--growth", action="store_true", help="time long conversations instead")
    options = parser.parse_args()
    logging.getLogger("handoff_watchdog").disabled = True
    warnings.simplefilter("ignore", WatchdogWarning)
    dog = Watchdog(config=None, log_dir=None, profiles=None)
    dog.warm_up()
    if options.growth:
        return growth(dog)
    report(dog, "conversations/", call_cases.cases(), options.mistakes)
    for path in options.files:
        cases = (case for _, line in json_lines(path) for case in cases_in(line))
        report(dog, str(path), cases, options.mistakes)


if __name__ == "__main__":
    main()
