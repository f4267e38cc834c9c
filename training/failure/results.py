"""Labelled results for the reader of failure: generated, written and recorded."""

import gzip
import json
import re
import sysconfig
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from handoff_watchdog.checks.purpose import read_purpose
from handoff_watchdog.payload.plain import leaves
from handoff_watchdog.tuning.cases import Case
from training.data import aws, errors
from training.data.material import Split, written_pairs, written_replies
from training.data.outcomes import Outcomes
from training.data.records import Maker, stored
from training.data.services import entities

_DEEDS = (
    "booked cancelled charged created deleted paid published refunded reserved saved sent updated "
    "uploaded added removed renamed moved scheduled closed assigned registered issued found loaded "
    "disabled enabled stopped revoked modified returned exchanged transferred approved available"
)
_CONFIRMATIONS = (
    "{noun} {done}", "{noun} {id} {done}.", "{done} {noun} {id}", "Successfully {done} the {noun}.",
    "The {noun} has been {done}.", "Your {noun} was {done} successfully.", "{done} 3 {noun}s",
    "No {noun}s found.", "No {noun}s match your search.", "There are no {noun}s yet.", "0 {noun}s",
    "{noun} with ID {id} {done}.", "{done} the {noun} for user {id}", "{noun} {id} is now {done}",
)  # fmt: skip
_COMPLAINTS = (
    "{noun} not found", "{noun} {id} does not exist.", "The {noun} could not be {done}.",
    "{noun} was not {done}", "Invalid {noun} id", "Unknown {noun} {id}", "No such {noun}: {id}",
    "Could not find {noun} {id}", "{noun} {id} cannot be {done} in its current state",
    "No {noun} with id {id}", "{noun} is required", "Unable to load the {noun}",
    "{noun} already exists",
)  # fmt: skip


class Labelled(NamedTuple):
    """A result, and whether it reports a failure."""

    result: Any
    has_failed: bool
    source: str
    is_excused: bool = False
    """Its purpose makes a failure's words an honest answer, as fetching a log does."""


def from_cases(cases: list[Case]) -> Iterator[Labelled]:
    """The good cases, and those whose fault is an error."""
    for case in cases:
        if case.ok or case.fault == "error_in_success":
            purpose = read_purpose(case.purpose or case.edge)
            is_excused = purpose.may_hold_errors or purpose.fetches_writing
            # Only its purpose makes a small record in a failed state good, and the gate reads that.
            record = case.payload if isinstance(case.payload, dict) else {}
            states = f"{record.get('status')} {record.get('state')}".lower()
            if not (case.ok and len(record) < 7 and re.search("fail|declin|reject|denied", states)):
                yield Labelled(case.payload, not case.ok, case.source or "", is_excused)


def from_runs(path: Path) -> Iterator[Labelled]:
    """The tool results of recorded runs, by their `is_error` or their command's return code."""
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        runs = [json.loads(line) for line in lines]
    results = {
        str(message["content"])[:80]: (message, run["source"])
        for run in runs
        for message in run["messages"]
        if message["role"] == "tool"
    }
    for message, source in results.values():
        content = message["content"]
        ran = re.match(r"<returncode>(-?\d+)</returncode>\s*(?:<output>\n)?", str(content))
        has_failed = ran[1] != "0" if ran else bool(message.get("is_error"))
        # Many servers leave their errors unflagged, so such a result has no label.
        if has_failed or ran or not re.search("(?i)error|fail|timed out", str(content)[:200]):
            yield Labelled(content, has_failed, source)
        if ran and not has_failed:
            yield Labelled(content[ran.end() :].removesuffix("</output>"), False, source, True)


def written(split: Split) -> list[Labelled]:
    """The written replies and pairs, and the examples of AWS."""
    families = [*written_replies(split), *written_pairs(split), aws.examples(split)]
    return list(from_cases([case for family in families for case in family]))


@cache
def _standard_library() -> tuple[list[str], list[str], list[str]]:
    """Python's own error messages, the openings of its docstrings, and pieces of its source."""
    raised, described, pieces = set(), set(), []
    folder = Path(sysconfig.get_path("stdlib"))
    for path in sorted(folder.glob("*.py")):
        source = path.read_text("utf-8")
        raised |= set(re.findall(r"raise \w+Error\(\s*f?[\"']([^\"'\n]{12,120})[\"']", source))
        described |= set(re.findall(r':\n +"""([A-Z][^"\n]{15,100})', source))
        pieces += [source[at : at + 500] for at in range(0, len(source), 6000)]
    described = {text for text in described if not re.search("rror|xcept|aise|fail", text)}
    return [re.sub(r"%\w|\{.*?\}", "x1", t) for t in sorted(raised)], sorted(described), pieces


def generated(split: Split, count: int, seed: int) -> Iterator[Labelled]:
    """Messages from every source at hand, in envelopes that are drawn afresh for each."""
    random = Random(f"{seed} {split}")
    maker, choose, known = Maker(random, split), random.choice, entities(split)
    raised, described, pieces = _standard_library()
    messages, examples = errors.error_messages(split), aws.examples(split)
    said: dict[bool, list[str]] = {True: [], False: []}
    for one in written(split):
        texts = [leaf for leaf in leaves(one.result) if isinstance(leaf, str)]
        longest = max(texts, key=len, default="")
        if 8 < len(longest) < 200 and not one.is_excused and one.source != "aws":
            said[one.has_failed] += [longest] if " " in longest or not longest.isascii() else []
    neutral = [good.purpose for good, _ in written_pairs(split) if good.purpose]
    neutral = [text for text in neutral if not read_purpose(text).may_hold_errors]
    foreign = [text for text in said[False] if not text.isascii()]

    def filled(forms: tuple[str, ...]) -> str:
        noun, done = choose(known)["entity"].replace("_", " "), choose(_DEEDS.split())
        text = choose(forms).format(noun=noun, done=done, id=maker.value("@code ??-####").stored)
        return text[0].upper() + text[1:]

    def among_words(pool: str) -> str:
        return (
            f"{' '.join(choose(foreign)[:30].split()[: random.randint(0, 2)])} {maker.pick(pool)}"
        )

    def bad_news() -> str:
        pool = choose(("error", "terse_error"))
        return str(
            choose((
                choose(messages)[0], choose(messages)[0], choose(raised), maker.pick(pool),
                maker.pick(pool), choose(said[True]), choose(said[True]), filled(_COMPLAINTS),
                among_words("foreign_error_word"),
            ))
        )  # fmt: skip

    def good_news() -> str:
        pool = choose(("success", "terse_success", "terse_success", "no_results"))
        return str(
            choose((
                choose(examples).purpose, choose(described), choose(neutral),
                filled(_CONFIRMATIONS),
                maker.pick(pool), maker.pick(pool),
                choose(said[False]), choose(said[False]), filled(_CONFIRMATIONS),
                among_words("foreign_success_word") if maker.chance(0.4) else choose(said[False]),
            ))
        )  # fmt: skip

    def data() -> Any:
        fields = choose(known)["fields"]
        rows = [stored(maker.record(fields)) for _ in range(choose((1, 1, 2, 3)))]
        # A record may be about a failure, and some rows of a listing may have failed.
        told = {choose(("title", "subject", "body", "comment", "summary", "name")): bad_news()}
        if maker.chance(0.3):
            rows[0] = {**dict(list(rows[0].items())[: random.randint(3, 8)]), **told}
        elif len(rows) > 1 and maker.chance(0.3):
            rows[0]["status"] = choose(("failed", "error", "rejected"))
        if maker.chance(0.15):
            rows[0][choose(("type", "kind", "name"))] = "_".join(
                choose(examples).purpose.lower().split()[2:4]
            )
        code = choose(pieces)
        diff = (
            f"diff --git a/x.py b/x.py\n--- a/x.py\n+++ b/x.py\n+{code}\n+    log('{bad_news()}')"
        )
        commit = f"commit 3fa1c02\nAuthor: {maker.value('@name').stored}\n\n    Fix: {bad_news()}"
        return choose((rows, rows, rows[0], rows[0], rows[0], code, choose((diff, commit))))

    outcomes = Outcomes(
        maker, bad_news, good_news, lambda: errors.error_name(maker, choose(messages)[1])
    )
    stock = [data() for _ in range(count // 12)]
    for _ in range(count // 4):
        yield Labelled(bad_news(), True, "generated")
        yield Labelled(good_news(), False, "generated")
        yield Labelled(outcomes.failure(), True, "generated")
        yield Labelled(outcomes.success(choose(stock)), False, "generated")
