"""The way of one handoff: schema, checks, profile, grader, decision."""

import datetime
import os
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

from handoff_watchdog.checks.silenced import examine_except, without_fields
from handoff_watchdog.checks.view import View
from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.core.handoff import Evidence, Handoff
from handoff_watchdog.core.plain import Copier, LimitError
from handoff_watchdog.core.redaction import Redactor
from handoff_watchdog.core.silencing import Silence, parse_silence, silenced_everywhere
from handoff_watchdog.core.text import clip, shown
from handoff_watchdog.core.verdict import Finding, Outcome, Verdict
from handoff_watchdog.edge import Offer
from handoff_watchdog.findings import MOST_FINDINGS, doubt, finding, reason_from
from handoff_watchdog.graders.protocol import Grade, GraderError
from handoff_watchdog.learning.profile import Profile
from handoff_watchdog.log.record import Record, Stage
from handoff_watchdog.runs.run import Run
from handoff_watchdog.settings import Policy


class Trial:
    """`value` is the payload as its schema parsed it, or as it came where that failed."""

    def __init__(
        self, offer: Offer, policy: Policy, profile: Profile | None, run: Run | None
    ) -> None:
        self.offer, self.policy, self.profile, self.run = offer, policy, profile, run
        self.value = offer.payload
        self.handoff: Handoff | None = None
        self.grader_name: str | None = None
        self._started = time.perf_counter()
        self._copier = Copier()
        self.proofs: list[Evidence] = []
        self._problem = offer.request.problem
        self.grade: Grade | None = None
        self._skips_grader = ""
        self.rejected_by: Stage | None = None

    @property
    def wants_a_grade(self) -> bool:
        return self.handoff is not None and not (self.proofs or self._problem or self._skips_grader)

    def inspect(self, builtin_checks: bool, has_grader: bool) -> None:
        """Everything before the grader. Never raises."""
        edge = self.offer.edge
        reads_data = builtin_checks or has_grader or edge.declarations or self.profile or self.run
        try:
            if reads_data:
                # The copy comes first, since it enforces the limits.
                _ = self._plain
            self._check_schema()
            if self.proofs or self._problem:
                self.rejected_by = "schema" if self.proofs else None
                return
            if reads_data:
                self._check_data(builtin_checks, needs_evidence=builtin_checks or has_grader)
            if edge.custom:
                self._check_custom()
        except LimitError as error:
            self._problem = f"the payload is past a limit: {error}"
        except Exception as error:
            self._problem = self._failure("a check", error)

    @cached_property
    def _part(self) -> Any:
        select = self.offer.select
        return select(self.offer.payload) if select else self.offer.payload

    @cached_property
    def _plain(self) -> Any:
        content = self.offer.content
        return self._copier.payload(self._part if content is None else content)

    def _check_schema(self) -> None:
        offer = self.offer
        if type(self._part) is not dict and isinstance(self._part, Iterator):
            self._problem = "the payload is an iterator; make it a list, or guard it with stream="
        elif offer.schema and offer.is_handed_on_as_is:
            self.value, self.proofs = self._part, offer.schema.recheck(offer.payload)
        elif offer.schema:
            self.value, self.proofs = offer.schema.parse(self._part)
        else:
            self.value = self._part
        if offer.is_an_update:
            self.proofs = [p for p in self.proofs if len(p.path) != 1 or p.seen != "nothing"]

    def _check_data(self, builtin_checks: bool, needs_evidence: bool) -> None:
        offer, schema = self.offer, self.offer.schema
        handoff = Handoff(
            edge=offer.edge.name,
            purpose=self._purpose,
            request=offer.request.data,
            payload=self._plain,
            sources=offer.request.sources,
            task=self.run.task if self.run else "",
            expect=self.policy.expect,
            descriptions=schema.descriptions if schema else {},
        )
        if offer.waiver:
            self._skips_grader = offer.waiver
        elif self._part is None and schema and schema.allows_none:
            self._skips_grader = "the schema allows None"
        elif needs_evidence:
            handoff = examine_except(handoff, self._silences)
        else:
            silenced = silenced_everywhere(self._silences)
            handoff = replace(handoff, payload=View(handoff.payload).root, tolerated=silenced)
        for check in offer.edge.declarations:
            self._add_proofs("own checks", check.evidence(handoff))
        self._add_proofs("checks", handoff.evidence if builtin_checks else ())
        if self.profile:
            broken, is_familiar = self.profile.judge(handoff)
            self._add_proofs("profile", broken)
            if is_familiar and self.policy.trust_profile:
                self._skips_grader = "it fits the edge's profile"
        if self.run and not offer.waiver:
            self._add_proofs("run", self.run.review(handoff, offer.edge.agent))
        self.handoff = handoff

    def _check_custom(self) -> None:
        request = self.offer.request
        for check in self.offer.edge.custom:
            try:
                self._add_proofs(
                    "own checks", check.evidence(self.value, request.arguments, request.data)
                )
            except Exception as error:
                self._problem = self._failure(f"the check {check.code}", error)

    @cached_property
    def _silences(self) -> list[Silence]:
        return [parse_silence(entry) for entry in self.policy.ignore]

    def _add_proofs(self, stage: Stage, found: Iterable[Evidence]) -> None:
        places = {(proof.code, proof.path) for proof in self.proofs if proof.path}
        for item in found:
            is_new = item.weight == "proof" and (item.code, item.path) not in places
            if is_new and not any(silence.covers(item) for silence in self._silences):
                self.proofs.append(item)
                self.rejected_by = self.rejected_by or stage
                places |= {(item.code, item.path)} if item.path else set()

    @property
    def _purpose(self) -> str:
        offer = self.offer
        return offer.edge.purpose or offer.purpose or (offer.schema.purpose if offer.schema else "")

    def for_grader(self, sees_secrets: bool) -> Handoff:
        assert self.handoff is not None
        handoff = replace(
            self.handoff,
            payload=without_fields(self.handoff.payload, self._silences),
            deadline=time.monotonic() + self.policy.timeout,
        )
        if sees_secrets:
            return handoff
        redactor = self._redactor
        cleaned = ((item, finding(item, redactor)) for item in handoff.evidence)
        return replace(
            handoff,
            purpose=redactor.text(handoff.purpose),
            task=redactor.text(handoff.task),
            request=redactor.data(handoff.request),
            payload=redactor.data(handoff.payload),
            sources=redactor.data(handoff.sources),
            evidence=tuple(
                replace(
                    item,
                    path=tuple(redactor.text(s) if isinstance(s, str) else s for s in item.path),
                    expected=safe.expected,
                    # Notes quote loose words and sentences, in which a secret is past finding.
                    seen="" if item.weight == "context" and redactor.has_secrets else safe.seen,
                )
                for item, safe in cleaned
            ),
        )

    def accept(self, grade: Grade, grader_name: str) -> None:
        self.grade, self.grader_name = (
            self.profile.adapted(grade, grader_name) if self.profile else (grade, grader_name)
        )

    def give_up(self, error: Exception) -> None:
        if isinstance(error, TimeoutError):
            self._problem = f"the grader did not answer within {self.policy.timeout:g} s"
        else:
            self._problem = self._failure("the grader", error)

    def _failure(self, culprit: str, error: Exception) -> str:
        if isinstance(error, GraderError | WatchdogUsageError):
            return f"{culprit} failed: {error}"
        return f"{culprit} raised {type(error).__name__}: {error}"

    @cached_property
    def _data(self) -> Any:
        try:
            return self._plain
        except Exception:
            return None

    @cached_property
    def _redactor(self) -> Redactor:
        request, schema = self.offer.request, self.offer.schema
        data = [request.data, request.sources, self._data]
        if self.handoff and self.handoff.payload != self._data:
            data.append(self.handoff.payload)
        return Redactor(
            data,
            self.policy.redact,
            schema.secret_keys if schema else frozenset(),
            request.secrets | self._copier.secrets,
        )

    def decide(self) -> Verdict:
        grade, floor = self.grade, self.policy.floor
        outcome: Outcome = "pass"
        confidence, reason = 1.0, f"passed: {self._skips_grader or 'no check failed'}"
        proofs = self.proofs
        if proofs:
            outcome, confidence = "reject", 0.0
        elif self._problem:
            outcome, confidence = "unchecked", 0.0
            reason = clip(self._redactor.text(clip(self._problem, 30_000)), 400)
        elif grade and self.handoff:
            confidence, reason = grade.confidence, f"passed with confidence {grade.confidence:.2f}"
            if grade.rejects or confidence < floor:
                outcome, proofs = "reject", [self._doubt(grade, self.handoff)]
                self.rejected_by = "grader"
        findings: tuple[Finding, ...] = ()
        if proofs:
            findings = tuple(finding(proof, self._redactor) for proof in proofs[:MOST_FINDINGS])
            reason = reason_from(findings)
        in_part = bool(grade and grade.in_part)
        return Verdict(
            outcome,
            confidence,
            reason + (", graded in part" if in_part and outcome == "pass" else ""),
            self.offer.edge.name,
            os.urandom(6).hex(),
            findings,
            in_part,
            self.policy.mode,
            (time.perf_counter() - self._started) * 1000,
            self.run.id if self.run else None,
        )

    def _doubt(self, grade: Grade, handoff: Handoff) -> Evidence:
        evidence = doubt(grade, self.policy.floor, handoff.evidence)
        if evidence.seen or self.policy.redact:
            return evidence
        # With no sign to point at, a short payload speaks for itself.
        content = View(handoff.payload).content
        place = (content[0].paths[0], content[0].values[0]) if len(content) == 1 else None
        path, value = place or ((), handoff.payload)
        return replace(evidence, path=path, expected="a plausible result", seen=shown(value))

    def halts(self, verdict: Verdict) -> bool:
        if verdict.outcome == "pass" or self.policy.mode != "enforce":
            return False
        return verdict.outcome == "reject" or self.policy.on_unchecked == "block"

    def record(self, verdict: Verdict, keep_anyway: bool) -> Record:
        """With `keep_anyway`, the data is there even if the log would not keep it."""
        recording, request = self.policy.record, self.offer.request
        if isinstance(recording, float):
            is_routine = int(verdict.id, 16) < recording * 16 ** len(verdict.id)
        else:
            is_routine = recording == "all" or (recording == "auto" and verdict.mode == "observe")
        record = Record.model_construct(
            id=verdict.id,
            time=datetime.datetime.now(datetime.UTC),
            edge=verdict.edge,
            outcome=verdict.outcome,
            mode=verdict.mode,
            halted=self.halts(verdict),
            confidence=round(verdict.confidence, 6),
            floor=self.policy.floor,
            reason=verdict.reason,
            findings=verdict.findings,
            rejected_by=self.rejected_by,
            in_code=self.offer.edge.settings.model_dump(exclude_none=True) or None,
            grader=self.grader_name,
            escalated=self.grade.escalated if self.grade else None,
            graded_in_part=verdict.graded_in_part,
            duration_ms=round(verdict.duration_ms, 2),
        )
        if recording == "none":
            # A message may quote the payload too, if a user's check or a grader wrote it.
            record.findings = tuple(Finding(f.code, f.path, "") for f in verdict.findings)
            record.reason = reason_from(record.findings) or verdict.reason.partition(":")[0]
        elif is_routine or keep_anyway or verdict.outcome != "pass":
            clean = self._redactor
            record.kept = "routinely" if is_routine else "for cause"
            record.purpose = clean.text(self._purpose)
            record.request, record.sources = clean.data(request.data), clean.data(request.sources)
            record.payload = clean.data(self._data)
        return record

    def redacted(self, text: str) -> str | None:
        return None if self.policy.record == "none" else self._redactor.text(text)
