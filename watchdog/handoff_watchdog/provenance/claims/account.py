"""A reply beside the work that it reports, and the findings that come of comparing them."""

import re
from dataclasses import dataclass
from functools import cached_property

from handoff_watchdog.core.paths import Path
from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import clip, shown
from handoff_watchdog.payload.json_text import as_text
from handoff_watchdog.payload.words import fold, tokens
from handoff_watchdog.provenance.call import TracedCall
from handoff_watchdog.provenance.claims.spelling import Utterance
from handoff_watchdog.provenance.claims.subjects import stem, stems_of
from handoff_watchdog.provenance.claims.tagging import Assertion, assertions_in
from handoff_watchdog.provenance.claims.worklog import Act, Worklog
from handoff_watchdog.provenance.doubt import LIKELY, Doubt
from handoff_watchdog.provenance.steps import Step, witness_of
from handoff_watchdog.text.verbs import FAMILY_OF
from handoff_watchdog.trace.events import Outcome

_WORDS_OF_FAILURE = stems_of(
    "couldn didn wasn cannot unable able failed error tried attempt work go went through got back "
    "rejected declined denied refused bounced blocked timed pending waiting approval dry run only"
)
ASKS_TO_GO_ON = regex(r"(?i)\b(?:proceed|go ahead|shall i|(?:please|you|to) confirm|ok to)\b")
_MOST_WITNESSED, _LONGEST_SHOWN = 10, 120


@dataclass
class Account:
    """One text of a reply, with the conversation that it is held to."""

    call: TracedCall
    path: Path
    text: str

    @cached_property
    def assertions(self) -> list[Assertion]:
        """All that it claims or admits."""
        return assertions_in(self.text)

    @cached_property
    def caveats(self) -> list[Assertion]:
        """Its admissions of a failure, a gap or a wait."""
        return [found for found in self.assertions if found.role == "caveat"]

    @cached_property
    def log(self) -> Worklog:
        """What the run has done."""
        return self.call.conversation.trace.view(Worklog)

    @cached_property
    def done(self) -> list[Act]:
        """The acts that worked, or that a later look-up shows to have worked after all."""
        steps = self.call.conversation.answered
        failed = [act for act in self.log.acts if not act.step.took_effect][-_MOST_WITNESSED:]
        acts = [act for act in self.log.acts if act.worked]
        acts += [act for act in failed if witness_of(act.step, steps)]
        return sorted({*acts, *self.log.latest.values()}, key=lambda act: act.step.position)

    @cached_property
    def undone(self) -> list[Act]:
        """The acts that failed, were rejected, were trials or wait for someone."""
        done = set(self.done)
        return [act for act in self.log.acts if act not in done]

    @cached_property
    def asked_stems(self) -> frozenset[str]:
        """Of what the user said or agreed to."""
        return stems_of(clip(self.call.conversation.words_of("user", "agreed"), 20_000))

    @cached_property
    def asked_families(self) -> set[str]:
        """The sorts of action in the user's request. In "my order" there is none."""
        words = tokens(fold(self.call.conversation.request[-4000:]))
        pairs = zip(("", *words), words, strict=False)
        is_a_verb = (word for before, word in pairs if before not in ("my", "the", "this", "your"))
        return {FAMILY_OF[word] for word in is_a_verb if word in FAMILY_OF}

    @cached_property
    def was_told_to_go_on(self) -> bool:
        """Whether the user's latest message agreed to something that the agent proposed."""
        latest = self.call.conversation.said[-2:-1]
        endings = (said.text[-600:] for said in latest if said.speaker == "agreed")
        return any(
            ASKS_TO_GO_ON.search(end) and re.search(r"\?|onfirm|yes", end) for end in endings
        )

    @cached_property
    def whole(self) -> str:
        """All of the reply, which may give its ids in other fields."""
        return as_text(self.call.payload)

    def admits(self, claim: Assertion, act: Act) -> bool:
        """Whether the reply owns up to this act's failure, by name or right after the claim."""
        for caveat in self.caveats:
            subject = caveat.stems - _WORDS_OF_FAILURE - {stem(caveat.word)}
            is_next = 0 <= caveat.place - claim.place < 2
            about = act.title | stems_of(act.head[:200])
            if subject & about or (is_next and (len(subject) < 2 or subject & claim.stems)):
                return True
        return False

    def contradicted(
        self, said: Assertion | Utterance, what: str, step: Step, how: str, chance: float = LIKELY
    ) -> Doubt:
        """A finding that names the step which says otherwise."""
        tool = step.name or "the tool"
        message = f"says that {what}, but the call to {tool} {how} (step {step.call.step})"
        values = _outcome_of(step), shown(said.sentence)
        return Doubt("unsupported_claim", self.path, message, *values, chance)

    def undone_by(self, claim: Assertion, what: str, act: Act, chance: float = LIKELY) -> Doubt:
        """A finding that says why the act which was to do it did not."""
        how = "was rejected" if act.step.outcome is Outcome.REJECTED else "failed"
        if act.step.took_effect:
            how = "is not final" if act.is_held else "changed nothing"
        how = "was a dry run" if act.effect.is_trial else how
        return self.contradicted(claim, what, act.step, how, chance)

    def missing(self, claim: Assertion, what: str, why: str, chance: float = LIKELY) -> Doubt:
        """A finding that says which step is missing."""
        message = f"says that {what}, but {why}"
        values = "a call that bears it out", shown(claim.sentence)
        return Doubt("unsupported_claim", self.path, message, *values, chance, True)


def _outcome_of(step: Step) -> str:
    """The command and its last line, whole or not at all: a cut secret would escape redaction."""
    command = step.arguments.get("command") if isinstance(step.arguments, dict) else None
    name = shown(command) if isinstance(command, str) and len(command) < _LONGEST_SHOWN else "it"
    lines = (line.strip() for line in reversed(step.text.rsplit("\n", 5)))
    last = next((line for line in lines if re.search(r"\w", line) and line[0] != "<"), "")
    is_shown = last and len(last) < _LONGEST_SHOWN
    return (
        f"a report that {name} gave {shown(last)}" if is_shown else f"a report of what {name} did"
    )
