"""What an audit found in one run."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from handoff_watchdog.core.text import counted, printable

if TYPE_CHECKING:
    from handoff_watchdog.blame.result import Suspect


@dataclass(frozen=True, slots=True)
class AuditFinding:
    """One thing that the gate would have said of a step. Unless it `halts`, it is a warning.

    `step` is the index of a message. `kind` is what was judged, such as "call", "observation" or
    "reply", and a reply has no `tool`.
    """

    step: int
    tool: str | None
    kind: str
    code: str
    halts: bool
    message: str

    def __str__(self) -> str:
        subject = f"{self.kind} of {self.tool}" if self.tool else self.kind
        return printable(f"step {self.step}, {subject}, {self.code}: {self.message}")


@dataclass(frozen=True, slots=True)
class Audit:
    """What the gate would have done in one run. `steps` counts its messages.

    `blame` is the likeliest origin of what went wrong, or None where nothing points at one.
    """

    run: str
    steps: int
    findings: tuple[AuditFinding, ...]
    blame: "Suspect | None"

    @property
    def halts(self) -> bool:
        """Whether any step would have halted."""
        return any(finding.halts for finding in self.findings)

    def as_json(self) -> dict[str, Any]:
        """The line that `handoff-watchdog audit --json` prints."""
        blame = self.blame and {"agent": self.blame.agent, "step": self.blame.step}
        findings = [asdict(finding) for finding in self.findings]
        return {"run": self.run, "steps": self.steps, "blame": blame, "findings": findings}

    def __str__(self) -> str:
        fate = "would halt" if self.halts else "would not halt"
        lines = [f"This run of {counted(self.steps, 'step')} {fate}."]
        lines += [f"{'Halts' if f.halts else 'Warns'} at {f}" for f in self.findings]
        if self.blame:
            lines.append(printable(f"Suspect: {self.blame.agent} at step {self.blame.step}."))
        return "\n".join(lines)
