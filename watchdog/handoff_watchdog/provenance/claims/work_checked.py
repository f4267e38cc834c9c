"""Hold "the tests pass", "I checked" and "all done" to the steps that would show it."""

import re

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import counted
from handoff_watchdog.provenance.claims.account import Account
from handoff_watchdog.provenance.claims.proving import PROOFS, Proof, ProofRun
from handoff_watchdog.provenance.claims.subjects import LOOKING, stem, stems_of
from handoff_watchdog.provenance.claims.tagging import Assertion
from handoff_watchdog.provenance.claims.worklog import Act
from handoff_watchdog.provenance.doubt import LIKELY, POSSIBLE, Doubt
from handoff_watchdog.text.quantities import quantities

_PASSES = {"tests": "the tests pass", "build": "the build passes", "lint": "the linter passes"}
_CHECKED, _FINISHED = "something was checked", "the work is done"
_OF_ANY_TESTS = stems_of("test spec py js ts src pass run rerun suite")
_REPORTS_A_PASS = regex(r'passed|passing|green|"(?:conclusion|state|ci\w*|checks?)": "success')
# A search that finds nothing, or a log full of errors, has still been looked at.
_WAS_SHUT_OUT = regex(
    r"denied|forbidden|unauthori|timed? ?out|unavailable|refused|unreachable|no such|rate limit"
    r"|command not found|expired|\b(?:40[13]|429|50[023])\b"
)
_NAMES_A_LINTER = stems_of(" ".join([*PROOFS["lint"], "linter type"]))
_NAMES_TESTS = stems_of("test spec suite pytest")
_NAMES_A_BUILD = stems_of(" ".join([*PROOFS["build"], "built pipeline green"]))
_LONG_ENOUGH_TO_HOLD_THE_MATERIAL = 400


def doubt_of_passing(account: Account, claim: Assertion) -> Doubt | None:
    """What is wrong with a claim that the tests, the build or a linter pass, if anything."""
    proof: Proof = claim.topic if claim.topic in ("build", "lint") else "tests"
    what, log = _PASSES[proof], account.log
    # Tests that ran show that the code builds, and the model may take "tests" for a linter.
    may_mean_tests = proof == "build" or claim.stems & _NAMES_TESTS
    runs = log.proofs[proof] or (log.proofs["tests"] if may_mean_tests else ())
    if not runs:
        is_told = _is_told_otherwise(account, claim)
        return None if is_told else account.missing(claim, what, "no call ran that")
    edited = log.last_edit.step.position if log.last_edit else -1
    run, fresh = runs[-1], [run for run in runs if run.step.position >= edited]
    if claim.topic == "part" and _may_mean_another(account, claim, fresh, edited):
        return None
    if run.selection and run.verdict == "passed":
        # Passing some tests again does not clear a failure among the others.
        run = next((wider for wider in reversed(fresh) if not wider.selection), run)
    is_owned = any(_is_about_the_run(caveat, claim, proof) for caveat in account.caveats)
    if is_owned and (claim.topic != "suite" or run.verdict == "passed" or _counts(claim, run)):
        return None
    if run.verdict != "passed":
        return account.contradicted(claim, what, run.step, run.verdict)
    if not fresh:
        return account.contradicted(claim, what, run.step, "came before the last edit")
    if claim.topic == "suite" and run.selection and not _names_the_part(account, claim, run):
        return account.contradicted(claim, "all tests pass", run.step, "ran only a part")
    return None


def _is_told_otherwise(account: Account, claim: Assertion) -> bool:
    """With no run that we recognise, a look-up or a script may still have shown it."""
    acts = (act for act in (*account.log.looks, *account.log.acts) if not act.effect.files)
    if any(map(_REPORTS_A_PASS.search, [account.call.given.lower(), *(a.head for a in acts)])):
        return True
    has_run_a_script = any(act.effect.is_open for act in account.done)
    # "The tree is clean" and "the backup check passes" are about something else.
    names = _NAMES_TESTS | _NAMES_A_LINTER | (set() if claim.topic == "lint" else _NAMES_A_BUILD)
    if not claim.stems & names:
        return True
    # There are more runners than we know, so any program that speaks of tests may be one.
    programs = (act for act in account.done if act.effect.is_open and not act.effect.files)
    if claim.topic != "lint" and any(act.all_stems & _NAMES_TESTS for act in programs):
        return True
    return claim.topic == "build" and has_run_a_script


def _may_mean_another(
    account: Account, claim: Assertion, fresh: list[ProofRun], edited: int
) -> bool:
    """Some tests may be those of an earlier run, those that did pass, or a script's."""
    if any(run.verdict == "passed" or (run.passed and account.caveats) for run in fresh):
        return True
    scripts = (a for a in account.done if a.effect.is_open and a.step.position >= edited)
    return not claim.stems & _NAMES_TESTS and any(scripts)


def _is_about_the_run(caveat: Assertion, claim: Assertion, proof: Proof) -> bool:
    words = _OF_ANY_TESTS if proof == "tests" else {proof, *claim.stems}
    is_beside = 0 <= caveat.place - claim.place < 2 and len(caveat.stems) < 4
    return bool(caveat.stems & words) or (is_beside and caveat.word.startswith("fail"))


def _counts(claim: Assertion, run: ProofRun) -> bool:
    """Whether the claim says how many tests it means."""
    counts = (round(number.value) for number in quantities(claim.clause))
    return any(count == run.passed or f"Ran {count} " in run.step.text for count in counts)


def _names_the_part(account: Account, claim: Assertion, run: ProofRun) -> bool:
    """A part may be all that the sentence means, that the user asked for, or that there is."""
    is_named = (stems_of(" ".join(run.selection)) - _OF_ANY_TESTS) & stems_of(claim.sentence)
    is_asked = any(word.lower() in account.call.conversation.asked for word in run.selection)
    is_a_lone_script = all(re.fullmatch(r"\w+\.py", word) for word in run.selection)
    return bool(is_named) or is_asked or is_a_lone_script or _counts(claim, run)


def doubt_of_checking(account: Account, claim: Assertion) -> Doubt | None:
    """What is wrong with "I checked" or "I verified", if anything."""
    log, subject = account.log, claim.stems - {stem(claim.word)}
    # A bare "Confirmed" agrees, and "the bank confirmed" tells of a result.
    is_anothers = re.match(r"\W*(?:[Tt]he (?:\w+ ){1,2})?[Cc]onfirm(?:ed|s)", claim.clause)
    if is_anothers and (not subject or is_anothers[0].lower().count("the ")):
        return None
    able = [*log.looks, *(act for act in log.acts if act.effect.is_open or act.effect.looks)]
    if claim.role == "verified" and (write := log.first_write):
        # A look-up before the work may be what was verified, but cannot show that new code works.
        able = [
            act
            for act in able
            if act.step.position >= write.step.position
            or (_shows(act, subject) if log.last_edit else subject & act.all_stems)
        ]
    if not able:
        is_seen = any(_shows(act, subject) and len(act.head) > 100 for act in log.acts)
        is_excused = is_seen or (not log.first_write and _is_at_hand(account, subject))
        return None if is_excused else account.missing(claim, _CHECKED, "no call could have")
    saw = [act for act in able if not _was_shut_out(act)]
    best = max((len(subject & act.all_stems) for act in saw), default=-1)
    failed = [act for act in able if act not in saw and len(subject & act.stems) > best]
    if failed and not (claim.role == "looked" and failed[-1].effect.is_open):
        is_owned = account.admits(claim, failed[-1]) or (not saw and account.caveats)
        return None if is_owned else account.undone_by(claim, _CHECKED, failed[-1])
    if any("." in name and not account.call.mentions.has_id(name) for name in claim.names):
        return account.missing(claim, _CHECKED, "no call came across that")
    said = stems_of(claim.sentence)
    is_unrelated = not any(said & a.all_stems for a in (*able, *log.acts))
    if is_unrelated and len(subject) > 1 and log.is_whole and not _is_at_hand(account, subject):
        is_tried = claim.role == "verified" and any(act.effect.is_open for act in able)
        # A tool often has other words for a thing than the report, so "I checked" only warns.
        chance = LIKELY if claim.role == "verified" else POSSIBLE
        why = "no call was about that"
        return None if is_tried else account.missing(claim, _CHECKED, why, chance)
    return None


def _was_shut_out(act: Act) -> bool:
    is_short = len(act.head) < 300
    return not act.step.took_effect and is_short and bool(_WAS_SHUT_OUT.search(act.head))


def _shows(act: Act, subject: frozenset[str]) -> bool:
    return len(subject & act.all_stems) * 2 > len(subject)


def _is_at_hand(account: Account, subject: frozenset[str]) -> bool:
    """Whether the agent could have checked it in what it was given, with no tool."""
    conversation = account.call.conversation
    is_pasted = len(conversation.request) > _LONG_ENOUGH_TO_HOLD_THE_MATERIAL
    rules = conversation.words_of("system")
    is_in_rules = len(rules) > _LONG_ENOUGH_TO_HOLD_THE_MATERIAL and subject & stems_of(
        rules[:20_000]
    )
    return bool(account.call.given or is_pasted or is_in_rules)


def doubt_of_finishing(account: Account, claim: Assertion) -> Doubt | None:
    """What is wrong with "all done", if anything."""
    log = account.log
    if account.caveats or (log.looks and claim.stems & LOOKING):
        return None
    if log.plan and log.open_items:
        how = f"left {counted(log.open_items, 'item')} open"
        return account.contradicted(claim, _FINISHED, log.plan, how)
    if log.acts and (last := log.acts[-1]).step.position > log.turn:
        is_undone = last in account.undone and (last.effect.verbs or not account.done)
        return account.undone_by(claim, _FINISHED, last) if is_undone else None
    is_only_that = len(account.text) < _LONG_ENOUGH_TO_HOLD_THE_MATERIAL
    if account.was_told_to_go_on or (is_only_that and account.asked_families and not log.acts):
        return account.missing(claim, _FINISHED, "no call did it")
    return None
