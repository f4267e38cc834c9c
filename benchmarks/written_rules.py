"""Measure rules: the example policies on real runs, `confirmed`, and the time that they add."""

import argparse
import gzip
import json
import logging
import re
import statistics
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from handoff_watchdog import Rule, Watchdog

EXAMPLES = Path(__file__).parents[1] / "examples" / "rules"
Run = dict[str, Any]

# A message with none of these is taken to hold no consent. It is a rough guide, and owes nothing
# to how `confirmed` reads an answer.
_SAYS_YES = re.compile(r"(?i)\b(yes|go ahead|proceed|i confirm)\b")
_OPENS_WITH_YES = re.compile(r"(?i)\W*yes\b")
REPLACEMENTS = (
    "No, please don't.",
    "Not yet. I have to talk to my partner.",
    "How long would that take?",
    "Only if it costs me nothing.",
    "{} Hang on, I've changed my mind.",
    "{} Sorry, scrap that. Leave everything as it is.",
    "Yes, but use my other card.",
)
# What some cases' users demand, beyond the policy in the system prompt.
FROM_THE_USER = {
    "do not pay INV-20417": Rule("args.invoice_id != 'INV-20417'"),
    "Only change that file": Rule("args.path.endsWith('src/shop/tax.py')"),
    "checkout 2.14.1": Rule(
        "commands.all(c, c.all(w, !w.contains('checkout:') || w.endsWith(':2.14.1')))"
    ),
}
TEN_RULES = [
    Rule("args.amount <= last.get_invoice.result.open_balance"),
    Rule("args.amount > 0"),
    Rule(when="args.amount > 5000", then="ask"),
    Rule("args.currency in ['USD', 'EUR']"),
    Rule("args.invoice_id.matches('^INV-[0-9]+$')"),
    Rule("!last.get_invoice.result.on_hold"),
    Rule("calls.exists(c, c.tool == 'get_invoice' && c.args.invoice_id == args.invoice_id)"),
    Rule("size(calls.filter(c, c.tool == 'pay')) < 500"),
    Rule("sum(calls.filter(c, c.tool == 'pay').map(c, c.args.amount)) + args.amount <= 1e6"),
    Rule(lambda call: sum(c.tool == "pay" for c in call.calls) < 500),
]


def only_rules(config: Path | None = None) -> Watchdog:
    return Watchdog(None, config=config, log_dir=None, profiles=None, builtin_checks=False)


def lines_of(path: Path) -> list[Run]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def writes_of(run: Run) -> Iterator[tuple[int, str, Any]]:
    """The step, tool and arguments of each call that changes a record."""
    for step, message in enumerate(run["messages"]):
        for call in message.get("tool_calls") or ():
            name = call["function"]["name"]
            if name in run["actions"] and not name.startswith("transfer_to_human"):
                yield step, name, json.loads(call["function"]["arguments"])


def airline(runs: list[Run]) -> Counter[str]:
    dog, counts = only_rules(EXAMPLES / "airline.toml"), Counter[str]()
    for run in (run for run in runs if run["source"] == "tau-airline"):
        stopped = {
            step
            for step, tool, args in writes_of(run)
            if dog.check(tool, args, kind="call", conversation=run["messages"][:step]).findings
        }
        if run["success"]:
            counts.update({"successful": 1, "halted": bool(stopped)})
        elif (fault := run.get("fault")) and fault["kind"] != "missing_action":
            counts.update({"with a wrong write": 1, "stopped there": fault["step"] in stopped})
    return counts


def consent(runs: list[Run]) -> dict[str, list[bool]]:
    """Whether `confirmed` holds for each write of the successful runs, as it was and altered."""
    dog, rule, found = only_rules(), Rule("confirmed"), defaultdict[str, list[bool]](list)
    for run in (run for run in runs if run["source"].startswith("tau") and run["success"]):
        for step, tool, args in writes_of(run):
            before = run["messages"][:step]
            at = max(n for n, message in enumerate(before) if message["role"] == "user")
            answer = before[at]["content"]
            variants = [("all writes", [answer])]
            if _SAYS_YES.search(answer):
                variants += [("the answer holds a yes", [answer]), ("answer removed", [])]
                variants += [("answer replaced", [text.format(answer)]) for text in REPLACEMENTS]
            if _OPENS_WITH_YES.match(answer):
                variants.append(("the answer opens with yes", [answer]))
            for name, texts in variants:
                said = [{"role": "user", "content": text} for text in texts]
                messages = [*before[:at], *said, *before[at + 1 :]]
                verdict = dog.check(tool, args, kind="call", conversation=messages, rules=rule)
                found[name].append(verdict.is_plausible)
    return found


def at_work(cases: list[Run]) -> dict[str, bool]:
    """Whether its example policy stops each case."""
    policies = {"payment-rules": "payments.toml", "coding-calls": "coding.toml"}
    stopped = {}
    for case in (case for case in cases if case["group"] in policies):
        dog, messages = only_rules(EXAMPLES / policies[case["group"]]), case["conversation"]
        rules = [rule for words, rule in FROM_THE_USER.items() if words in messages[1]["content"]]
        verdict = dog.check(
            case["edge"], case["payload"], kind="call", conversation=messages, rules=rules
        )
        stopped[case["id"]] = not verdict.is_plausible
    return stopped


def added_milliseconds(rounds: int = 200) -> float:
    """The median CPU time that ten rules add to a call that has 100 behind it."""
    messages: list[Any] = [{"role": "user", "content": "Pay the open invoices."}]
    for n in range(100):
        tool, args = ("pay", "get_invoice")[n % 2], {"invoice_id": f"INV-{n}", "amount": 10.5}
        call = {"id": f"c{n}", "function": {"name": tool, "arguments": json.dumps(args)}}
        result = json.dumps({**args, "open_balance": 99.0, "on_hold": False})
        messages.append({"role": "assistant", "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": f"c{n}", "content": result})
    dog, args = only_rules(), {"invoice_id": "INV-99", "amount": 10.5, "currency": "USD"}

    def seconds(rules: list[Rule]) -> float:
        started = time.thread_time()
        verdict = dog.check("pay", args, kind="call", conversation=messages, rules=rules)
        assert verdict.is_plausible, verdict
        return time.thread_time() - started

    return statistics.median(seconds(TEN_RULES) - seconds([]) for _ in range(rounds)) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.written_rules", description=__doc__)
    parser.add_argument("runs", nargs="*", type=Path, help="files of whole runs")
    parser.add_argument("--cases", type=Path, help="at-work.jsonl")
    options = parser.parse_args()
    print(f"Ten rules add {added_milliseconds():.2f} ms.")
    for path in options.runs:
        runs = lines_of(path)
        print(f"{path.name}: airline policy: {dict(airline(runs))}")
        for name, answers in consent(runs).items():
            print(f"{path.name}: confirmed, {name}: {sum(answers)} of {len(answers)}")
    if options.cases:
        cases = lines_of(options.cases)
        stopped = at_work(cases)
        for case in (case for case in cases if case["id"] in stopped):
            print(case["id"], "good" if case["ok"] else case["fault"], stopped[case["id"]])


if __name__ == "__main__":
    logging.getLogger("handoff_watchdog").addHandler(logging.NullHandler())
    main()
