"""Whether the tool calls bear out what a reply says was done."""

import re
from dataclasses import dataclass
from functools import cached_property

from handoff_watchdog.core.text import key_words, word_set
from handoff_watchdog.payload.words import fold, tokens
from handoff_watchdog.tracing.conversation import Conversation
from handoff_watchdog.tracing.doubt import CERTAIN, LIKELY, POSSIBLE
from handoff_watchdog.tracing.identifiers import ids_in_text
from handoff_watchdog.tracing.origins import EMAIL, Origins, scheme_of
from handoff_watchdog.tracing.statements import Statement
from handoff_watchdog.tracing.steps import Step
from handoff_watchdog.tracing.verbs import BACKS, FAMILY_OF

# "A refund has been issued" is about the refund, not about issuing.
_LIGHT = word_set("issue make place submit file put apply")
_DEEDS = {
    "refund": "refund", "payment": "pay", "transfer": "transfer", "cancellation": "cancel",
    "booking": "book", "reservation": "book",
}  # fmt: skip
_TESTS_FAIL = re.compile(r"\b[1-9]\d* (?:failed|failing|failures?|errors?)\b|\bFAILED\b|\bFAIL\b")
_RUNS_TESTS = re.compile(r"test|spec\b|\bci\b|build|check|tox\b|\bmake\b|pipeline|workflow")
_EMPTY_FIELD = re.compile(
    r'"[^"]{1,60}": (?:false|null|0|0\.0|""|\[\])(?![\d.])|"[^"]{1,60}":(?! true)'
)


@dataclass(frozen=True, slots=True)
class Unbacked:
    statement: Statement
    failed: Step | None
    """The call that would have done it, if there was one."""
    chance: float


class Backing:
    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        tried = [step for step in conversation.steps if step.verb != "read"]
        self._done = [step for step in tried if _took_effect(step)]
        self._failed = [s for s in tried if s.outcome != "pending" and not _took_effect(s)]

    def fault_in(self, statement: Statement) -> Unbacked | None:
        if statement.verb == "test":
            return self._tests(statement)
        verb = _deed(statement)
        done = [step for step in self._done if _may_do(step, verb, statement)]
        failed = [step for step in self._failed if _may_do(step, verb, statement)]
        if done:
            return self._in_spite_of(statement, verb, done, failed)
        is_on_record = self._is_on_record(statement, verb)
        if is_on_record and not (failed and statement.is_news) and not statement.is_ours:
            return None
        if failed:
            return Unbacked(statement, failed[-1], CERTAIN if statement.is_news else LIKELY)
        was_asked = bool(verb) and bool(
            re.search(rf"\b{verb.rstrip('e')}", self._conversation.asked)
        )
        if not statement.is_news and not was_asked:
            return None
        if verb in ("", "run"):
            return (
                Unbacked(statement, None, POSSIBLE)
                if self._conversation.steps
                else Unbacked(
                    statement, None, LIKELY if statement.word == "processed" else POSSIBLE
                )
            )
        is_plain = (
            statement.is_news
            and not self._done
            and not is_on_record
            and (was_asked or statement.is_ours)
        )
        return Unbacked(statement, None, CERTAIN if is_plain else LIKELY)

    def _in_spite_of(
        self, statement: Statement, verb: str, done: list[Step], failed: list[Step]
    ) -> Unbacked | None:
        """Some call could have done it. But the one that was meant to may have failed."""
        named = [*ids_in_text(statement.sentence), *EMAIL.findall(statement.sentence)]
        named = [value for value in named if fold(value) in statement.clause][:10]
        touched = (
            Origins(f"{step.asked} {step.text}" for step in self._done) if named else Origins(())
        )
        for value in (value for value in named if not touched.has_id(value)):
            if missed := [step for step in failed if Origins([step.asked]).has_id(value)]:
                return Unbacked(statement, missed[-1], CERTAIN)
            asked = Origins(step.asked for step in done if step.verb)
            if "@" not in value and any(
                scheme_of(value) == scheme_of(other) for other in asked.ids
            ):
                return Unbacked(statement, None, LIKELY)
        meant = [step for step in failed if verb and step.verb == verb]
        if meant and not any(
            step.verb in (verb, "")
            or (step.position > meant[-1].position and step.family == meant[-1].family)
            or verb in fold(step.text)
            for step in done
        ):
            return Unbacked(statement, meant[-1], LIKELY)
        if (
            not verb
            and failed
            and failed[-1].position > done[-1].position
            and statement.word == "done"
        ):
            return Unbacked(statement, failed[-1], LIKELY)
        return None

    def _tests(self, statement: Statement) -> Unbacked | None:
        runs = [
            s
            for s in self._conversation.answered
            if _RUNS_TESTS.search(f"{s.name} {s.asked}") and s.family in ("", "read")
        ]
        runs = [s for s in runs if s.verb == "" or _RUNS_TESTS.search(s.name)]
        if not runs:
            return (
                None
                if "pass" in self._on_record or "success" in self._on_record
                else Unbacked(statement, None, LIKELY)
            )
        verdicts = [
            s for s in runs if s.outcome == "failed" or re.search(r"pass|fail|\bok\b", s.text, re.I)
        ]
        last = (verdicts or runs)[-1]
        has_failed = _TESTS_FAIL.search(last.text) or (
            last.outcome == "failed" and "pass" not in last.text
        )
        is_partial = (
            re.search(r"\d|other|remaining|rest\b|new\b|most|some", statement.clause)
            and "all" not in statement.clause
        )
        return Unbacked(statement, last, LIKELY) if has_failed and not is_partial else None

    def _is_on_record(self, statement: Statement, verb: str) -> bool:
        stem = statement.word[:-2] if len(statement.word) > 6 else statement.word
        if re.search(
            rf"(?<![a-z])(?<!not )(?:{stem[:7]}|{verb or stem}(?:ed|d|led))", self._on_record
        ):
            return (
                statement.word in self._on_record
                or statement.word[:6] not in ("cancel", "refund")
                or bool(re.search(rf"{statement.word[:6]}l?ed", self._on_record))
            )
        # "Your order was placed on 3 May" retells a record in other words.
        has_records = any(
            step.outcome == "worked" and len(step.text) > 20 for step in self._conversation.steps
        )
        was_asked = bool(verb) and verb.rstrip("e") in self._conversation.request
        return has_records and (
            (not statement.is_news and not was_asked)
            or verb in self._fields
            or (statement.word in self._fields and not was_asked)
        )

    @cached_property
    def _on_record(self) -> str:
        """What was reported as so, less the names of fields and what they deny."""
        found = "\n".join(
            step.text for step in self._conversation.steps if step.outcome == "worked"
        )
        return fold(_EMPTY_FIELD.sub(" ", found))

    @cached_property
    def _fields(self) -> frozenset[str]:
        """The words in the names of fields that date or detail something, as `refunded_at` does."""
        found = "\n".join(
            step.text for step in self._conversation.steps if step.outcome == "worked"
        )
        names = set(re.findall(r'"(\w{1,60})": (?:"\d{4}-|\{"|\[\{|"\w{1,8}[-_]\d)', found))
        return frozenset(word for name in names for word in key_words(name)[:1])


def _took_effect(step: Step) -> bool:
    """A repeat is stopped because the first attempt ran."""
    is_a_repeat = step.outcome == "rejected" and "duplicate_action" in step.text
    return step.outcome == "worked" or (is_a_repeat and "returned" in step.text)


def _deed(statement: Statement) -> str:
    if statement.verb in _LIGHT or not statement.verb:
        return next(
            (_DEEDS[word] for word in tokens(statement.clause) if word in _DEEDS), statement.verb
        )
    return statement.verb


def _may_do(step: Step, verb: str, statement: Statement) -> bool:
    family = FAMILY_OF.get(verb)
    if not family or not step.verb or step.family in (family, *BACKS[family]):
        return True
    about = f"{step.name} {step.description} {step.asked} {step.text[:2000]}".lower()
    if statement.word in about or (
        re.search(rf"(?<![a-z]){verb.rstrip('e')}", about) and family != "send"
    ):
        return True
    if family == "send":
        # An invitation, a confirmation or a refund goes out as part of something else.
        is_mail = verb in ("email", "forward", "reply") or re.search(
            r"\b(?:e-?mail|message)\b", statement.clause
        )
        return not is_mail or (not statement.is_ours and "confirmation" in statement.clause)
    if family == "pay":
        return (
            (not statement.is_ours and step.family in ("make", "change", "remove"))
            or (verb == "transfer" and step.family != "remove")
            or bool(re.search(r"money|payment|fund|certificate|voucher", step.name.lower()))
        )
    return (
        step.family == "send"
        and verb in ("submit", "file", "raise", "make", "issue", "add", "create", "place")
        and bool(set(key_words(step.name)) & set(tokens(statement.clause)) or verb in _LIGHT)
    )
