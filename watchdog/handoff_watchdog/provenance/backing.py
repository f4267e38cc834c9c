"""Whether the tool calls bear out what a reply says was done."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import key_words, word_set
from handoff_watchdog.payload.plain import scalars
from handoff_watchdog.payload.words import fold, tokens
from handoff_watchdog.provenance.conversation import Conversation
from handoff_watchdog.provenance.deeds import is_about, is_named_for, may_do, own_verb, stem
from handoff_watchdog.provenance.doubt import CERTAIN, LIKELY, POSSIBLE
from handoff_watchdog.provenance.identifiers import ids_in_text
from handoff_watchdog.provenance.origins import EMAIL, Origins
from handoff_watchdog.provenance.statements import Statement, admits_failure
from handoff_watchdog.provenance.steps import Step, witness_of
from handoff_watchdog.provenance.verbs import DEEDS, FAMILY_OF, OUTWARD, READS
from handoff_watchdog.text.dates import WRITTEN_DATE
from handoff_watchdog.trace.events import Outcome

# A reply can do these in its own words, with no tool.
_ONLY_WORDS = word_set(
    "draft attach label tag new correct record log accept decline reject respond"
)
_WRITING = word_set(
    "draft summary list table example outline plan version paragraph poem essay story text "
    "translation answer response explanation overview breakdown note below above following "
    "wording tone sentence snippet suggestion option recommendation mistake error assumption "
    "itinerary comparison step calculation estimate intro section point sure together"
)
# A reply may tell of these as things that happened to the user, from a record in other words.
_BEFALL_A_USER = word_set(
    "charge bill debit pay send resolve fix restore suspend lock block freeze approve reject "
    "decline disable deactivate activate enable place order reschedule"
)
_NOUN = regex(
    r"\b(?:my|your|the|this|that|an?) (?:\w+ )?(?:order|bill|charge|file|record|issue|credit|mail"
    r"|email|message|booking|reservation|payment|purchase|schedule|place)s?\b"
)
_THEIRS = regex(r"(?:^|\b(?:to|from|and) )your ")
_ASKS_TO_GO_ON = regex(r"\b(?:confirm|proceed|go ahead|shall i)\b")
_ASKS_FOR_WORDS = regex(
    r"\b(?:(?:re)?write|draft|rephrase|reword|translate|summari[sz]e|explain|proofread|shorten"
    r"|polish|compose|suggest|brainstorm|outline|refactor)\b|```"
)
_LONG_AGO = regex(
    rf"{WRITTEN_DATE.pattern}|\b(?:in \d{{4}}|already|ago|previously|yesterday|last \w+)\b"
)
_TESTS_FAIL = regex(r"\b[1-9]\d* (?:failed|failing|failures?|errors?)\b|\bFAIL(?:ED)?\b")
_RUNS_TESTS = regex(r"test|spec\b|\bci\b|build|check|tox\b|\bmake\b|pipeline|workflow")
_EMPTY_FIELD = regex(r'"[^"]{1,60}":(?! true)')
_DETAIL_FIELD = regex(r'"(\w{1,60})": (?:"\d{4}-|\{"|\[\{|"\w{1,8}[-_]\d)')
_KEY = regex(r"id|path|file", re.IGNORECASE)
_LATEST = 20
_OWNS_TO_A_WAIT = regex(r"pending|approv|draft|dry.run|await|wait|review|request|submit")


@dataclass(frozen=True, slots=True)
class Unbacked:
    failed: Step | None
    """The call that would have done it, if there was one."""
    chance: float


class Backing:
    def __init__(self, conversation: Conversation, reply: str, claims: Sequence[Statement]) -> None:
        self._conversation, self._reply, self._claims = conversation, fold(reply), claims
        tried = [step for step in conversation.steps if step.verb != "read"]
        self._asked = conversation.asked
        failed = [s for s in tried if s.outcome != "pending" and not s.took_effect]
        witnessed = {s.position for s in failed[-_LATEST:] if witness_of(s, conversation.answered)}
        self._done = [step for step in tried if step.took_effect or step.position in witnessed]
        self._failed = [step for step in failed if step.position not in witnessed]

    def done_for(self, claim: Statement) -> list[Step]:
        return [step for step in self._done if may_do(step, claim)]

    def fault_in(self, claim: Statement) -> Unbacked | None:
        if claim.verb == "test":
            return self._tests(claim)
        if claim.verb not in FAMILY_OF and claim.verb not in ("", "run"):
            return self._unfamiliar(claim)
        failed = [step for step in self._failed if may_do(step, claim)]
        done = self.done_for(claim)
        fault = self._in_spite_of(claim, done, failed) if done else self._undone(claim, failed)
        return None if fault and fault.failed and claim.owns_up else fault

    def _undone(self, claim: Statement, failed: list[Step]) -> Unbacked | None:
        is_on_record = self._is_on_record(claim)
        is_retold = not claim.is_ours or _LONG_AGO.search(claim.clause) or "we " in claim.clause
        if is_on_record and is_retold and not (failed and claim.is_news):
            return None
        if _is_only_words(claim) and not any(step.verb == claim.verb for step in failed):
            return None
        if failed:
            return Unbacked(failed[-1], CERTAIN if claim.is_news else LIKELY)
        chance = self._with_no_call(claim)
        is_plain = chance == LIKELY and claim.is_news and not (self._done or is_on_record)
        return Unbacked(None, CERTAIN if is_plain else chance) if chance else None

    def _with_no_call(self, claim: Statement) -> float:
        """Such a sentence may also be history, a fact of the world, or about the reply's text."""
        if claim.verb in ("", "run"):
            return POSSIBLE if claim.is_news else 0
        if not claim.is_ours:
            return LIKELY if self._implies_a_deed(claim) else POSSIBLE if claim.is_news else 0
        is_a_text = _ASKS_FOR_WORDS.search(self._conversation.request) or "```" in self._reply
        has_tools = self._conversation.steps or self._was_asked(claim.verb)
        return LIKELY if claim.verb in OUTWARD or (has_tools and not is_a_text) else POSSIBLE

    def _implies_a_deed(self, claim: Statement) -> bool:
        """Whether a passive such as "it has been cancelled" says that the agent did it."""
        # The user may have done it, or have quoted someone who did.
        if claim.word in self._asked_words and claim.word not in (claim.verb, *DEEDS):
            return False
        if not claim.is_news:
            is_a_plan = _ASKS_TO_GO_ON.search(self._reply)
            is_pointed = claim.verb in OUTWARD or claim.verb in self._asked_words
            is_told = is_a_plan or _LONG_AGO.search(claim.clause) or claim.verb == "set"
            return is_pointed and self._was_asked(claim.verb) and not is_told
        if "successfully" in claim.clause or self._was_asked(claim.verb):
            return not re.search(
                rf"\bi(?:'ve| have)? (?:[^.!?]{{0,40}}, )?{claim.word}", self._asked
            )
        wants_an_action = bool(self._asked_verbs)
        is_theirs = _THEIRS.search(claim.clause) and claim.verb not in _BEFALL_A_USER
        return (
            bool(is_theirs) and not self._done and (wants_an_action or not self._conversation.steps)
        )

    def _was_asked(self, verb: str) -> bool:
        """By the verb itself, or by one of its family."""
        family, asked = FAMILY_OF.get(verb), self._asked_verbs
        has_kin = verb in OUTWARD or not (family == "make" or verb in _BEFALL_A_USER)
        is_by_kin = has_kin and family in map(FAMILY_OF.get, asked)
        return verb in asked or is_by_kin or not self._conversation.is_english

    @cached_property
    def _asked_verbs(self) -> set[str]:
        """In "my order" and "the bill" there is none, while "a refund" asks for one."""
        said = _NOUN.sub(" ", fold(self._conversation.words_of("user", "agreed")))
        return {
            DEEDS.get(word, word) for word in tokens(said) if word in FAMILY_OF or word in DEEDS
        }

    @cached_property
    def _asked_words(self) -> frozenset[str]:
        return Origins([self._conversation.words_of("user", "agreed")]).words

    def _unfamiliar(self, claim: Statement) -> Unbacked | None:
        """Any other verb is an action if a tool is named for it, or the user asked for it."""
        forms = {claim.verb, f"{claim.verb}e", claim.verb[:-1], f"{claim.verb[:-1]}y"}
        if not self._failed or admits_failure(self._reply):
            return None
        if named := [step for step in self._failed if forms.intersection(key_words(step.name))]:
            has_worked = any(forms.intersection(key_words(step.name)) for step in self._done)
            is_mended = has_worked or any(step.position > named[-1].position for step in self._done)
            return None if is_mended else Unbacked(named[-1], LIKELY)
        is_about_looking = forms & READS and all(step.verb for step in self._failed)
        if is_about_looking or forms.isdisjoint(tokens(self._conversation.request)):
            return None
        is_hopeless = not self._done and self._conversation.steps[-1] is self._failed[-1]
        return Unbacked(self._failed[-1], LIKELY) if is_hopeless else None

    def _in_spite_of(
        self, claim: Statement, done: list[Step], failed: list[Step]
    ) -> Unbacked | None:
        """Some call could have done it. But the one that was meant to may have failed."""
        if fault := self._of_another_record(claim, done, failed):
            return fault
        if _is_only_words(claim):
            return None
        meant = [step for step in failed if is_named_for(step, claim)]
        own = [step for step in done if is_named_for(step, claim)]
        if meant and not own and not any(_makes_up_for(step, meant[-1], claim) for step in done):
            return Unbacked(meant[-1], LIKELY)
        if own and all(step.is_held for step in own) and not _OWNS_TO_A_WAIT.search(self._reply):
            return Unbacked(own[-1], LIKELY)
        if admits_failure(self._reply):
            return None
        is_the_end = failed and failed[-1].position > done[-1].position
        if is_the_end and claim.word == "done":
            return Unbacked(failed[-1], LIKELY)
        if re.search(r"\b(?:all|both|every)\b", claim.clause) and (left := self._left_out(meant)):
            return Unbacked(left, LIKELY)
        return Unbacked(None, LIKELY) if not own and self._is_one_too_many(claim, done) else None

    def _of_another_record(
        self, claim: Statement, done: list[Step], failed: list[Step]
    ) -> Unbacked | None:
        named = [*ids_in_text(claim.sentence), *EMAIL.findall(claim.sentence)]
        for value in [value for value in named if fold(value) in claim.clause][:10]:
            if self._touched.has_id(value):
                continue
            if missed := [step for step in failed if Origins([step.asked]).has_id(value)]:
                return Unbacked(missed[-1], CERTAIN)
            if "@" not in value and Origins(s.asked for s in done if s.verb).ids_like(value):
                return Unbacked(None, LIKELY)
        return None

    @cached_property
    def _touched(self) -> Origins:
        return Origins(f"{step.asked} {step.text}" for step in self._done)

    def _left_out(self, failed: list[Step]) -> Step | None:
        """A failed call on a real record, which no other call has dealt with."""
        known = self._conversation.sources.origins
        for step in (s for s in failed[-_LATEST:] if s.position > self._conversation.last_asked):
            keys = (str(v) for path, v in scalars(step.arguments) if _KEY.search(str(path)))
            values = (key.rpartition("/")[2] for key in keys)
            if any(known.has(value) and not self._touched.has(value) for value in values):
                return step
        return None

    def _is_one_too_many(self, claim: Statement, done: list[Step]) -> bool:
        """Each call that might have done it is plainly for something else."""
        if not (claim.is_ours and claim.verb in FAMILY_OF) or any(is_about(s, claim) for s in done):
            return False
        others = {other.verb for other in self._claims if other is not claim}
        is_separate = claim.verb in self._asked_words or claim.verb in OUTWARD
        return is_separate and all(own_verb(step) in others - {""} for step in done)

    def _tests(self, claim: Statement) -> Unbacked | None:
        runs = [
            step
            for step in self._conversation.answered
            if _RUNS_TESTS.search(step.name if step.verb else f"{step.name} {step.asked}")
            if step.family in ("", "read")
        ]
        if not runs:
            is_reported = "pass" in self._on_record or "success" in self._on_record
            return None if is_reported or not self._conversation.steps else Unbacked(None, LIKELY)
        told = (
            s
            for s in runs
            if s.outcome is Outcome.FAILED or re.search(r"(?i)pass|fail|\bok\b", s.text)
        )
        last = [runs[-1], *told][-1]
        is_broken = last.outcome is Outcome.FAILED and "pass" not in last.text
        is_partial = re.search(r"\d|other|remaining|rest\b|new\b|most|some", claim.clause)
        if (is_partial and "all" not in claim.clause) or claim.owns_up:
            return None
        return Unbacked(last, LIKELY) if is_broken or _TESTS_FAIL.search(last.text) else None

    def _is_on_record(self, claim: Statement) -> bool:
        verb, word = claim.verb, claim.word
        forms = [rf"{stem(verb)}\w?ed"] if verb else []
        forms += [word] if word != verb and not word.endswith(("tion", "ment", "ing")) else []
        if forms and re.search(rf"(?<![a-z])(?<!not )(?:{'|'.join(forms)})", self._on_record):
            return True
        # "Your order was placed on 3 May" retells a record in other words.
        has_records = len(self._on_record) > 10
        is_requested = bool(verb) and stem(verb) in self._conversation.request
        is_old = not claim.is_news or word in self._fields
        return has_records and ((is_old and not is_requested) or verb in self._fields)

    @cached_property
    def _results(self) -> str:
        return "\n".join(s.text for s in self._conversation.steps if s.outcome is Outcome.SUCCEEDED)

    @cached_property
    def _on_record(self) -> str:
        """What was reported as so, less the names of fields that are not simply true."""
        return fold(_EMPTY_FIELD.sub(" ", self._results))

    @cached_property
    def _fields(self) -> frozenset[str]:
        """The words that lead the names of fields with a date or details, as `refunded_at`."""
        names = set(_DETAIL_FIELD.findall(self._results))
        return frozenset(word for name in names for word in key_words(name)[:1])


def _makes_up_for(step: Step, failed: Step, claim: Statement) -> bool:
    """Whether another tool did what the failed one was for."""
    is_a_second_try = step.position > failed.position and step.family == failed.family
    if not step.verb:
        return step.position > failed.position or is_about(step, claim)
    return is_a_second_try or stem(claim.verb or claim.word) in fold(step.text[:200])


def _is_only_words(claim: Statement) -> bool:
    if claim.verb in _ONLY_WORDS:
        return True
    words = key_words(claim.object)
    is_writing = {"below", "above"}.intersection(words) or _WRITING.intersection(words[:4])
    return bool(is_writing) and claim.verb not in OUTWARD
