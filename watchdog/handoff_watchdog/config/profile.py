"""What was learned about one edge, as a file that people can read and edit."""

import hashlib
import re
from dataclasses import replace
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from handoff_watchdog.config.adapted_head import AdaptedHead
from handoff_watchdog.config.profile_rules import ProfileRule, Subject, verdict_of
from handoff_watchdog.config.settings import SilenceText
from handoff_watchdog.core.files import replace_text
from handoff_watchdog.core.handoff import Evidence, Handoff
from handoff_watchdog.graders.protocol import Grade

PROFILES_FOLDER = "watchdog-profiles"

CHECKS_VERSION = 2
"""Raise it when the built-in checks come to see signs in payloads where they saw none."""

# One unusual value may be honest. A record halts only if most of its values are unusual.
_ODDITIES_TO_HALT = 4
_SHARE_OF_ODDITIES = 0.7


class Profile(BaseModel):
    """The rules, silences and floor that `learn` found for one edge."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    version: Literal[1] = 1
    edge: str
    learned_from: int = 0
    checks_version: int = Field(
        default=1, description="Of the built-in checks. `no_sign` rules hold for that one alone."
    )
    floor: float | None = Field(default=None, ge=0, le=1)
    floor_fitted_for: str | None = None
    ignore: tuple[SilenceText, ...] = Field(
        default=(), description="Findings that were labelled good."
    )
    rules: tuple[ProfileRule, ...] = ()
    adapter: AdaptedHead | None = None

    @property
    def rules_in_force(self) -> tuple[ProfileRule, ...]:
        """The rules, less any `no_sign` ones that were learned with older built-in checks."""
        if self.checks_version == CHECKS_VERSION:
            return self.rules
        return tuple(rule for rule in self.rules if rule.kind != "no_sign")

    def judge(self, handoff: Handoff) -> tuple[list[Evidence], bool]:
        """The breaches that halt, and whether the handoff is usual in every way."""
        halting, oddities = self.breaches(Subject(handoff)) if self.rules else ([], [])
        has_signs = any(item.weight == "sign" for item in handoff.evidence)
        # Rules cannot tell whether free text makes sense.
        has_structure = any(rule.kind in ("present", "echo") for rule in self.rules)
        return halting, has_structure and not (halting or oddities or has_signs)

    def breaches(self, subject: Subject) -> tuple[list[Evidence], list[Evidence]]:
        """Those that halt, and those that are only odd."""
        halting: list[Evidence] = []
        oddities: list[Evidence] = []
        soft_rules = 0
        for rule in self.rules_in_force:
            applies, breach = verdict_of(rule, subject)
            soft_rules += applies and not rule.halts
            if breach and not (rule.kind == "not_empty" and "empty_result" in subject.tolerated):
                (halting if rule.halts else oddities).append(breach)
        if len(oddities) >= max(_ODDITIES_TO_HALT, _SHARE_OF_ODDITIES * soft_rules):
            halting += oddities
        return halting, oddities

    def name_with(self, grader: str) -> str:
        """The name that a grader goes by on this edge."""
        return self.adapter.name if self.adapter and self.adapter.grader == grader else grader

    def fitting(self, grader: str) -> "Profile":
        """Without what was fitted for another grader, or other checks."""
        fields: dict[str, object] = {"rules": self.rules_in_force, "checks_version": CHECKS_VERSION}
        if self.name_with(grader) == grader:
            fields["adapter"] = None
        if self.floor_fitted_for not in (None, self.name_with(grader)):
            fields |= {"floor": None, "floor_fitted_for": None}
        return self.model_copy(update=fields)

    def adapted(self, grade: Grade, grader: str) -> tuple[Grade, str]:
        """The grade on this edge, and the name of what gave it."""
        if self.adapter is None or not self.adapter.fits(grade, grader):
            return grade, grader
        return replace(grade, confidence=self.adapter.confidence(grade)), self.adapter.name

    def save(self, folder: Path) -> Path:
        import tomlkit

        document = tomlkit.document()
        document.add(tomlkit.comment("Written by `handoff-watchdog learn`, which replaces edits."))
        document.update(
            self.model_dump(mode="json", exclude_none=True, exclude={"rules", "adapter"})
        )
        tables = tomlkit.aot()
        for rule in self.rules:
            table = tomlkit.table()
            table.add(tomlkit.comment(ascii(rule.sentence())[1:-1]))
            table.update(rule.model_dump(mode="json", exclude_none=True))
            tables.append(table)
        document["rules"] = tables
        if self.adapter:
            document["adapter"] = self.adapter.model_dump(mode="json")
        path = folder / file_name(self.edge)
        replace_text(path, tomlkit.dumps(document))
        return path


def file_name(edge: str) -> str:
    """A name that is safe on every file system, and distinct even where case is ignored."""
    plain = re.sub(r"[^a-z0-9_.-]+", "-", edge.lower()).strip(".-")[:80]
    digest = hashlib.sha256(edge.encode(errors="replace")).hexdigest()[:6]
    return f"{plain}.toml" if plain == edge else f"{plain}-{digest}.toml"
