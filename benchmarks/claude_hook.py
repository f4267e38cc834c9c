"""What the hook for Claude Code costs, and how often it stops successful coding runs.

python -m benchmarks.claude_hook [WHOLE_RUNS.jsonl.gz] [--every N]
"""

import argparse
import json
import resource
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import handoff_watchdog
from benchmarks.claude_sessions import ClaudeSession
from handoff_watchdog.core.files import json_lines
from handoff_watchdog.hooks.claude_answers import answer
from handoff_watchdog.hooks.claude_event import ClaudeEvent

EXAMPLE = Path(__file__).parents[1] / "examples" / "rules" / "claude-code.toml"
HOOK = [sys.executable, "-m", "handoff_watchdog", "hook", "claude-code"]
YARDSTICK = [sys.executable, "-c", "from pydantic import BaseModel"]
_A_COUNT = """
[[edges."mcp__shop__deploy".rules]]
require = "size(calls.filter(c, c.tool == tool)) < 3"
"""


def cpu_seconds(command: list[str], given: str = "") -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, input=given, text=True, capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def long_session(project: Path, steps: int) -> ClaudeSession:
    """An agent reads, edits and tests this package's own source."""
    session = ClaudeSession(project, project / f"{steps}.jsonl")
    session.write("user", "Tidy the package, and close ticket TCK-48213 when you are done.")
    sources = sorted(Path(handoff_watchdog.__file__).parent.rglob("*.py"))
    for step in range(steps):
        source = sources[step // 3 % len(sources)]
        path, text = str(project / source.parent.name / source.name), source.read_text("utf-8")
        if step % 3 == 0:
            session.step("Read", {"file_path": path}, text)
        elif step % 3 == 1:
            edit = {"file_path": path, "old_string": text[:200], "new_string": text[:150]}
            session.step("Edit", edit, f"The file {path} has been updated.")
        else:
            session.step("Bash", {"command": f"pytest -q -k {source.stem}"}, f"{step} passed in 2s")
    return session


def costs(project: Path, rounds: int = 5) -> Iterator[tuple[str, int, float]]:
    """Each event's CPU time over the yardstick's, both at their least of some rounds."""
    (project / "watchdog.toml").write_text(EXAMPLE.read_text("utf-8") + _A_COUNT, "utf-8")
    edit = {"file_path": str(project / "app.py"), "old_string": "a", "new_string": "b"}
    for steps in (0, 500):
        session = long_session(project, steps)
        events = {
            "a command": session.before("Bash", {"command": "git status && pytest -q"}),
            "an edit": session.before("Edit", edit),
            "a refused command": session.before("Bash", {"command": "git push -f"}),
            "an id from the first message": session.before(
                "mcp__shop__close_ticket", {"ticket_id": "TCK-48213"}
            ),
            "a rule that counts calls": session.before("mcp__shop__deploy", {}),
            "a report": session.stop("I ran the tests, and they pass."),
        }
        for name, event in events.items():
            pairs = [
                (cpu_seconds(HOOK, json.dumps(event)), cpu_seconds(YARDSTICK))
                for _ in range(rounds)
            ]
            ours, yardstick = map(min, zip(*pairs, strict=True))
            yield name, steps, ours / yardstick


def stops_in(messages: list[dict[str, Any]], project: Path) -> Iterator[str]:
    """For each shell command of a recorded run, why the hook stops it, or ""."""
    session = ClaudeSession(project, project / "replayed.jsonl")
    session.transcript.unlink(missing_ok=True)
    ids = {}
    for message in messages:
        if message["role"] == "tool":
            session.result(ids[message["tool_call_id"]], message["content"])
        elif message["role"] != "system" and message.get("content"):
            session.write(message["role"], message["content"])
        for call in message.get("tool_calls") or ():
            arguments = json.loads(call["function"]["arguments"])
            id = ids[call["id"]] = session.call("Bash", arguments)
            answered = answer(ClaudeEvent(session.before("Bash", arguments, id)), str(project), {})
            yield json.dumps(answered) if answered else ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="?", type=Path, help="Replay these, and time nothing.")
    parser.add_argument("--every", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if not options.runs:
            for name, steps, ratio in costs(Path(folder)):
                print(f"{ratio:5.1f}  {name}, after {steps} steps", flush=True)
            return
        shutil.copy(EXAMPLE, Path(folder, "watchdog.toml"))
        runs = (run for _, run in json_lines(options.runs))
        good = [run for run in runs if run["source"] == "swe-bench" and run["success"]]
        counts = Counter[str]()
        for run in good[:: options.every]:
            stops = list(stops_in(run["messages"], Path(folder)))
            counts.update(runs=1, calls=len(stops), stopped_runs=any(stops))
            counts.update(stopped_calls=sum(map(bool, stops)))
            for stop in filter(None, stops):
                print(run["id"], stop)
        print(dict(counts))


if __name__ == "__main__":
    main()
