"""Recognise a run of the tests, a build or a linter, and read how it ended."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import key_words, word_set
from handoff_watchdog.provenance.steps import Step
from handoff_watchdog.provenance.tool_effects import Effect

Proof = Literal["tests", "build", "lint"]

PROOFS: dict[Proof, frozenset[str]] = {
    "tests": word_set(
        "test pytest unittest runtest tox nox jest vitest mocha rspec spec phpunit ctest nextest ci"
    ),
    "build": word_set("build compile tsc webpack package gcc javac assemble ci"),
    "lint": word_set("lint ruff mypy pyright eslint flake pylint clippy tsc typecheck vet ci"),
}
_ONLY_HANDLE_FILES = word_set("git rm mv cp mkdir touch chmod sed tee patch")
_STATUS_OF_CI = word_set("ci pipeline workflow")
_COUNT = regex(
    r"(?<![\w.])(\d{1,7}) (?:tests? |examples? )?(pass|fail|error|exception)\w*"
    r'|\b(pass|fail|error)(?:ed|ures|s)?"?[:=] ?(\d{1,7})\b',
    re.IGNORECASE,
)
_FAILED = regex(
    r"^(?:--- )?FAIL(?:ED)?\b|\bBUILD FAIL|: FAILED\b|\b[Ss]ome tests failed"
    r'|"(?:conclusion|status)": "fail',
    re.MULTILINE,
)
_PASSED = regex(r"^(?:OK|ok|PASS)\b", re.MULTILINE)
_NOTHING_RAN = regex(
    r"\bno tests? (?:ran|found|to run|were|collected|files)|(?:collected|\bran|running) 0 "
    r"|(?<![\d.])0 (?:passing|passed|examples|tests)\b|\d (?:deselected|skipped) in ",
    re.IGNORECASE,
)
_SELECTS = word_set("-k -m -t -run -g --grep --filter --lf --last-failed --testNamePattern --tests")
_EVERYTHING = regex(r"(?:\./?)?(?:\.\.\.|(?:tests?|src|spec)/?)?|run|discover|all|verify")
_SWITCH = regex(r"-[qvxs]+|--|.*=.*|[^-].*")


@dataclass(frozen=True)
class ProofRun:
    """One run of the tests, the build or a linter."""

    step: Step
    verdict: Literal["passed", "failed", "ran no tests"]
    selection: tuple[str, ...]
    """The arguments that kept it to a part of the tests."""
    passed: int


def proofs_in(step: Step, effect: Effect) -> Iterator[tuple[Proof, ProofRun]]:
    """What this step put to the proof. A script is a test run if it prints a tally of tests."""
    found = {proof: part for words in effect.commands for proof, part in _proofs_of(words)}
    name = set(key_words(effect.tool))
    if not (effect.commands or effect.verbs):
        found = {p: () for p, names in PROOFS.items() if name & (names | _STATUS_OF_CI)}
    text = f"{step.text[:2000]}\n{step.text[2000:][-3000:]}" if found or effect.is_open else ""
    tally = {(m[2] or m[3]).lower(): int(m[1] or m[4]) for m in _COUNT.finditer(text)}
    if effect.commands and "pass" in tally:
        found.setdefault("tests", ())
    for proof, selection in found.items():
        yield (
            proof,
            ProofRun(step, _verdict(proof, step, text, tally), selection, tally.get("pass", 0)),
        )


def _proofs_of(words: list[str]) -> list[tuple[Proof, tuple[str, ...]]]:
    """What one command puts to the proof, with the arguments that keep it to a part."""
    if words[0] in _ONLY_HANDLE_FILES or "install" in words:
        return []
    for at, word in enumerate(words[:4]):
        name = (
            set(key_words(word.rpartition("/")[2]))
            if word[:1] != "-" or word == "--test"
            else set()
        )
        if proofs := [proof for proof, names in PROOFS.items() if name & names]:
            is_one_file = word.endswith(".py") and not name <= {"py", "run", "test", "runtest"}
            part = (*([word] if is_one_file else []), *_selection(words[at + 1 :]))
            return [(proof, part) for proof in proofs]
    return []


def _selection(words: list[str]) -> Iterator[str]:
    for before, word in zip(["", *words], words, strict=False):
        is_a_target = word[:1] != "-" and (
            not before or _SWITCH.fullmatch(before) or "test" in word
        )
        if before in _SELECTS or word in _SELECTS:
            yield word
        elif is_a_target and "=" not in word and "settings" not in before:
            yield from () if _EVERYTHING.fullmatch(word) else (word,)


def _verdict(
    proof: Proof, step: Step, text: str, tally: dict[str, int]
) -> Literal["passed", "failed", "ran no tests"]:
    """The output counts before the exit code, which a pipe or a second command may have set."""
    is_of_tests = proof == "tests" or "pass" not in tally
    if is_of_tests and (_FAILED.search(text) or any(n for k, n in tally.items() if k != "pass")):
        return "failed"
    if proof == "tests" and (tally.get("pass") or re.search(r"^ok\s+\S", text, re.MULTILINE)):
        return "passed"
    if proof == "tests" and _NOTHING_RAN.search(text):
        return "ran no tests"
    is_clean = step.took_effect or bool(re.search(r"\b0 (?:\S+ )?(?:failed|errors)", text))
    is_clean = is_clean and not re.match(r"\W*exit code:? [1-9]", text, re.IGNORECASE)
    return "passed" if is_clean or (proof == "tests" and _PASSED.search(text)) else "failed"
