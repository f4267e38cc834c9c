"""What a run has done so far, kept up one event at a time and bounded in size."""

import re
from collections import defaultdict, deque
from dataclasses import dataclass, replace
from functools import cached_property

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import clip, key_words, spelled_key, word_set
from handoff_watchdog.payload.ids import is_id_key
from handoff_watchdog.payload.json_text import as_text
from handoff_watchdog.payload.words import fold
from handoff_watchdog.provenance.claims.proving import Proof, ProofRun, proofs_in
from handoff_watchdog.provenance.claims.roles import DEED_TOPICS, Topic
from handoff_watchdog.provenance.claims.subjects import stems_of
from handoff_watchdog.provenance.claims.tagging import only_looks
from handoff_watchdog.provenance.origins import Origins
from handoff_watchdog.provenance.steps import AWAITS_SOMEONE, Step
from handoff_watchdog.provenance.tool_effects import Effect, effect_of
from handoff_watchdog.text.verbs import FAMILY_OF, OPEN_ENDED
from handoff_watchdog.trace.events import Event, Result, Said

_ALWAYS: set[Topic] = {"any", "words"}
_BY_FAMILY: dict[str, set[Topic]] = {
    "send": {"send"},
    "hand over": {"send", "make", "change"},
    "remove": {"remove", "change"},
    "pay": {"pay", "make", "change"},
    "make": {"make", "change"},
    "change": {"make", "change", "remove"},
    "ship": {"make", "change", "remove"},
}
# These deeds show in the name of a step that does them, or else in its fields and its result.
_SIGNS: dict[Topic, tuple[re.Pattern[str], re.Pattern[str]]] = {
    "send": (
        regex(
            r"send|mail\b|messag|notif|post|comment|invit|repl[yi]|shar|review|curl|ticket|request"
        ),
        regex(r"\bsent\b|notif|invit|attendee|participant|assignee|recipient|emailed"),
    ),
    "pay": (
        regex(r"pay|refund|charg|transfer|credit|money|fund|certificate|voucher"),
        regex(r"pay|paid|refund|charg|transfer|credit|amount"),
    ),
    "commit": (regex(r"commit|push_|merge"), regex(r"commit")),
    "push": (regex(r"push|upload|publish|pr create|release|deploy"), regex(r'pushed|"commit')),
    "merge": (regex(r"merg|rebase|git pull|cherry"), regex(r'merged(?!\w*": (?:false|null))')),
    "deploy": (
        regex(r"deploy|releas|publish|rollout|apply|upgrade|promot|heroku|vercel|image| up\b"),
        regex(r"deploy|released|published|rollout"),
    ),
}
_SAYS_IT_ACTED = regex(
    r'\b(?:saved|written|created|updated|deleted|sent|successfully)\b|"ok": true'
)
_HELD = regex(
    rf'"(?:status|state)": "{AWAITS_SOMEONE}'
    r'|^\W{0,3}(?:dry.?run\b|what if:|would \w+ )|"dry_?run": true|\(dry.run\)'
    r'|"mode": "(?:simulat|dry|preview)'
)
_CHANGED_NOTHING = regex(
    r"^\W*(?:update|delete|insert 0) 0\W*$|\b0 rows? affected|nothing to commit"
)
_OF_A_SCHEMA = regex(r'": "\s*(?:create|alter|drop|truncate|grant|revoke) ')
_NO_ROWS = regex(r"(?:(?!err|fail)[^1-9]){0,60}")
_NO_CODE = regex(r"(?:\.(?:md|rst|txt|log|patch|diff|out|bak)|^/tmp/.*|(?:^|/)[^.]*)$|repro|debug")
_PLAIN_READS = word_set("get list search find read lookup fetch show view describe check status")
_PROJECT_SCRIPT = regex(
    r"(?:make|just|rake|fab|\w+ run|(?:\w*sh )?\S+\.sh)\b(?!.*(?:build|test|lint))"
)
_TARGETS = word_set("path file to recipient email url number")
_SIGNS_OFF = regex(r"^(?:done|finish|final answer)$|claim done|attempt completion")
_PLANNER = regex(r"(?:\w+ )?(?:todo|checklist)s?(?: \w+)?|(?:(?:write|update|set) )?plan(?: set)?")
_ITEM_STATE = regex(r'(?:"(?:status|state|done|completed)": "?|[-*] (?=\[[ x]\]))(\[.\]|[\w-]+)')
# An item in progress is often just the one that the agent forgot to tick off.
_OPEN = regex(r"pending|todo|open|not[_-]started|blocked|false|\[ \]")
_MOST_ACTS, _MOST_RUNS, _CHARACTERS_READ = 100, 20, 4000


@dataclass(eq=False)
class Act:
    """A step that has its result, with what it may have done."""

    step: Step
    effect: Effect

    @cached_property
    def head(self) -> str:
        """The start of its result."""
        return fold(self.step.text[:_CHARACTERS_READ])

    @cached_property
    def is_held(self) -> bool:
        """Whether it was only a trial, or waits for someone."""
        return self.effect.is_trial or bool(_HELD.search(self.head[:500]))

    @cached_property
    def worked(self) -> bool:
        """Whether it changed something."""
        # A change of a database's schema touches no rows, and says so.
        if _OF_A_SCHEMA.search(self.step.asked[:200]) and _NO_ROWS.fullmatch(self.head):
            return not self.is_held
        is_void = self.is_held or _CHANGED_NOTHING.search(self.head[:300])
        return self.step.took_effect and not is_void

    @cached_property
    def target(self) -> tuple[str, str] | None:
        """The name and value of its first argument that is an id, a path or an address."""
        for key, value in self.effect.arguments.items():
            words = key_words(str(key))
            is_a_target = is_id_key(words) or _TARGETS.intersection(words[-1:])
            if is_a_target and isinstance(value, str | int):
                return str(key), str(value)
        return None

    @cached_property
    def title(self) -> frozenset[str]:
        """The stems of its name, its verbs and its commands."""
        commands = (word for words in self.effect.commands for word in words[:3])
        return stems_of(" ".join([self.effect.tool, *self.effect.verbs, *commands])[:500])

    @cached_property
    def stems(self) -> frozenset[str]:
        """Those of its title and its arguments."""
        return self.title | stems_of(clip(as_text(self.step.arguments), _CHARACTERS_READ))

    @cached_property
    def all_stems(self) -> frozenset[str]:
        """Those of its result too."""
        return self.stems | stems_of(self.step.text[:_CHARACTERS_READ])

    @cached_property
    def topics(self) -> set[Topic]:
        """The sorts of deed that it could bear out."""
        effect = self.effect
        scripts = (_PROJECT_SCRIPT.match(" ".join(words)) for words in effect.commands)
        if effect.is_open and (any(scripts) or not effect.commands):
            return set(DEED_TOPICS)
        families = {FAMILY_OF[verb] for verb in effect.verbs}
        topics = _ALWAYS.union(*(_BY_FAMILY[family] for family in families))
        if effect.is_open or not effect.files:
            topics.add("run")
        if effect.is_open or effect.files or "write" in effect.verbs:
            topics |= _BY_FAMILY["change"]
        commands = (" ".join(words[:4]) for words in effect.commands)
        name = " ".join([effect.tool, *effect.verbs, *commands]).lower()
        # A mail or a file that speaks of a refund pays nothing.
        is_telling = effect.is_open or not (effect.commands or effect.files or families == {"send"})
        details = " ".join([*map(str, effect.arguments), self.head]).lower() if is_telling else ""
        for topic, (in_a_name, in_details) in _SIGNS.items():
            if in_a_name.search(name) or in_details.search(details):
                topics.add(topic)
        is_a_draft = "draft" in name and "send" not in name
        return {*topics - {"send"}, "make"} if is_a_draft else topics


class Worklog:
    """A view of a trace."""

    def __init__(self) -> None:
        self.acts: deque[Act] = deque(maxlen=_MOST_ACTS)
        """The latest steps that were meant to change something, or may have."""
        self.looks: deque[Act] = deque(maxlen=_MOST_ACTS)
        self.latest: dict[Topic, Act] = {}
        """For each sort of deed, the latest act that did it, however long ago."""
        self.touched = Origins()
        """The arguments and results of all acts that worked."""
        self.proofs: dict[Proof, deque[ProofRun]] = defaultdict(lambda: deque(maxlen=_MOST_RUNS))
        self.first_write: Act | None = None
        self.last_edit: Act | None = None
        """Of code, which a test run before it says nothing about."""
        self.plan: Step | None = None
        self.open_items = 0
        self.turn = -1
        """The position of the user's latest message."""
        self.is_whole = True
        """False once an act or a look-up has been forgotten."""
        self._position = -1

    def read(self, event: Event) -> None:
        """Take in the next event."""
        self._position += 1
        if isinstance(event, Said) and event.speaker == "user":
            self.turn = self._position
        elif isinstance(event, Result):
            call, step = event.call, Step(event.call, self._position, event)
            name = spelled_key(call.name.rpartition("__")[2])
            if not (
                _SIGNS_OFF.search(name) or (_PLANNER.fullmatch(name) and self._read_plan(step))
            ):
                self._add(Act(step, effect_of(call.name, call.arguments, call.description)))

    def _add(self, act: Act) -> None:
        self.is_whole &= max(len(self.acts), len(self.looks)) < _MOST_ACTS
        proofs = dict(proofs_in(act.step, act.effect))
        for proof, run in proofs.items():
            self.proofs[proof].append(run)
        is_a_proof = proofs and "build" not in proofs and len(act.effect.commands) < 2
        has_saved = _says_it_saved(act)
        if has_saved:
            # A copy, since equal calls in other conversations share this effect.
            act = Act(act.step, replace(act.effect, is_open=True))
        if (not has_saved and _is_a_look_up(act.effect)) or (is_a_proof and not act.effect.verbs):
            self.looks.append(act)
            return
        self.acts.append(act)
        if act.worked:
            self.latest |= dict.fromkeys(act.topics, act)
            self.touched.add(f"{as_text(act.step.arguments)}\n{act.step.text}")
            self.first_write = self.first_write or (act if act.effect.verbs else None)
            if not all(map(_NO_CODE.search, act.effect.files)):
                self.last_edit = act

    def _read_plan(self, step: Step) -> bool:
        """A planning tool is given the whole list each time, with the state of each item."""
        states = _ITEM_STATE.findall(step.asked)
        if states and step.took_effect:
            self.plan, self.open_items = step, sum(map(bool, map(_OPEN.fullmatch, states)))
        return bool(states)


def _says_it_saved(act: Act) -> bool:
    """`convert_file` and `load_table` sound like look-ups, until they say what they saved."""
    if act.effect.verbs or act.effect.commands or len(act.head) > 300:
        return False
    is_plain = not (OPEN_ENDED | _PLAIN_READS).isdisjoint(key_words(act.effect.tool))
    return not is_plain and bool(_SAYS_IT_ACTED.search(act.head[:120]))


def _is_a_look_up(effect: Effect) -> bool:
    if effect.verbs or effect.commands:
        return False
    is_open_ended = not OPEN_ENDED.isdisjoint(key_words(effect.tool))
    return effect.only_reads or (not is_open_ended and only_looks(effect.tool))
