"""Whether the user has agreed to a call as it now stands, and has not taken that back."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.rules.agreed_values import (
    Term,
    Wording,
    first_unagreed,
    terms_of,
    wording_of,
)
from handoff_watchdog.rules.answers import UserAnswer, read_answer
from handoff_watchdog.rules.proposals import Proposal
from handoff_watchdog.text.verbs import family_of
from handoff_watchdog.trace.events import Call, Event, Result, Said
from handoff_watchdog.trace.trace import Trace

_MOST_TURNS = 50
_LONGEST_MESSAGE = 20_000
# A user may ask a question or two about an offer before saying to go ahead with it.
_TURNS_AN_OFFER_STANDS = 3
_A_NO = regex(r"(?i)\W*(?:no|nope|not|actually|wait)\b")
_A_NAME = regex(r"(?<=[a-z] )[A-Z][a-z]{2,}\b")

Groups = Sequence[Sequence[Wording]]


class _Turn(NamedTuple):
    asked: str
    """What the agent had said since the user's previous message."""
    said: str
    calls_before: int


class _Dialogue:
    """A view of a trace: each message of the user with what it answers, and the calls that ran."""

    def __init__(self) -> None:
        self.turns: list[_Turn] = []
        self.done: list[Result] = []
        self.unanswered: list[str] = []

    def read(self, event: Event) -> None:
        if isinstance(event, Result) and event.took_effect:
            self.done.append(event)
        elif isinstance(event, Said) and event.speaker == "agent":
            # Some agents write their message as JSON.
            self.unanswered.append(event.text[-_LONGEST_MESSAGE:].replace("\\n", "\n"))
        elif isinstance(event, Said) and event.speaker == "user":
            self.turns.append(_Turn("\n".join(self.unanswered), event.text, len(self.done)))
            self.unanswered = []


def why_unconfirmed(
    trace: Trace, tool: str, args: Mapping[str, Any], running: Iterable[Call] = ()
) -> str:
    """What stands between this call and the user's consent, or "" if nothing does."""
    dialogue, call = trace.view(_Dialogue), Proposal(tool, args)
    turns = dialogue.turns[-_MOST_TURNS:]
    if any(call.is_asked_in(text) for text in dialogue.unanswered):
        return "the user has not answered yet"
    may_a_yes_stand = True
    for place, (asked, said, _) in reversed(list(enumerate(turns))):
        if len(said) > _LONGEST_MESSAGE:
            break
        answer = read_answer(said, call.verbs, wording_of(asked).words | call.words)
        if answer.objects or any(map(call.is_touched_by, answer.denied)):
            break
        if answer.waives and not call.is_other_than(f"{asked}\n{said}"):
            return _why_not_these_values(call, dialogue, turns, place, answer, ())
        if may_a_yes_stand and (offer := _offer_agreed_to(call, turns[: place + 1], answer)):
            since = [*(result.call for result in dialogue.done[offer.calls_before :]), *running]
            return _why_not_these_values(call, dialogue, turns, place, answer, since)
        # A waiver outlives all that casts no doubt. A yes outlives only thanks, a yes to something
        # else, and a detail that was asked for.
        if not (answer.is_plain or answer.agrees):
            break
        is_harmless = answer.is_courtesy or answer.agrees or call.is_named_by_value(said)
        may_a_yes_stand &= is_harmless and not call.is_asked_in(asked)
    if not any(call.is_named_in(turn.asked) for turn in turns):
        return "the agent has not put this action to the user"
    return "the user has not plainly agreed to this action, or has taken that back"


def _offer_agreed_to(call: Proposal, turns: Sequence[_Turn], answer: UserAnswer) -> _Turn | None:
    """The turn in which the call was put, if the last turn's answer is a yes to that."""
    asked, said, _ = latest = turns[-1]
    is_asked = call.asks_to_go_ahead(asked)
    if not (answer.agrees and (is_asked or answer.is_explicit)):
        return None
    is_begun = is_asked or ("?" in asked and call.is_named_by_value(asked))
    if call.is_named_in(asked) or (is_begun and call.is_named_in(f"{asked}\n{said}")):
        return latest
    for turn in reversed(turns[-_TURNS_AN_OFFER_STANDS:]):
        if call.is_asked_in(turn.asked):
            return turn
        if call.is_other_than(turn.asked) or call.is_other_than(turn.said):
            break
    return None


def _why_not_these_values(
    call: Proposal,
    dialogue: _Dialogue,
    turns: Sequence[_Turn],
    place: int,
    answer: UserAnswer,
    since: Iterable[Call],
) -> str:
    """`turns[place]` holds the yes, and `since` are the calls that followed it."""
    groups: list[tuple[Wording, ...]] = []
    for at, turn in reversed(list(enumerate(turns))):
        if at < place and _A_NO.match(turn.said):
            # What was on the table before a no is not on it now.
            groups.append((wording_of(turn.said),))
            break
        groups.append((wording_of(turn.said), wording_of(turn.asked)))
    later = [
        group if call.is_named_in(turn.asked) else group[:1]
        for turn, group in zip(turns[:place:-1], groups, strict=False)
    ]
    terms = _less_what_stays(call, dialogue.done)
    # How a total that was told is split between rows, such as two cards, need not be told.
    shares = [term for term in terms if term.place == "row" and term.kinds == ("money",)]
    if shares[1:]:
        total = shares[0]._replace(value=round(sum(term.value for term in shares), 2))
        if not _not_in([total], groups[: len(later) + 1]):
            terms = [term for term in terms if (term.kinds, term.place) != (("money",), "row")]
    single = [term for term in terms if term.place == "alone"]
    heart = [
        (wording,)
        for wording in map(wording_of, (answer.yes, *call.heart_of(turns[place].asked)))
        if wording.words.isdisjoint(("all", "both"))
    ]
    if unagreed := (
        first_unagreed(single, heart, False)
        or first_unagreed(terms, later, False)
        or first_unagreed([term for term in single if term.kinds == ("money",)], groups, False)
        or first_unagreed(_not_in(terms, later), groups[len(later) :], not answer.waives)
        or next((term for term in single if term.is_turned_round_in(turns[place].asked)), None)
    ):
        return f"the user has not agreed to this value of {unagreed.name}"
    names = wording_of(" ".join(_A_NAME.findall(answer.yes))).words - call.words
    heard = [wording for group in groups for wording in group if wording.text != turns[place].said]
    if not answer.waives and any(all(name not in w.words for w in heard) for name in names):
        return "the user's answer names something that this call does not"
    for earlier in (earlier for earlier in since if earlier.name == call.tool):
        theirs = {term.value for term in terms_of(earlier.arguments)}
        different = [term for term in terms if term.value not in theirs]
        if different == _not_in(different, groups):
            return "the user's yes was for a call that has already been made"
    return ""


def _less_what_stays(call: Proposal, done: Sequence[Result]) -> list[Term]:
    """An update often repeats the rows and options that it keeps. Those need no consent."""
    may_stay = {term for term in call.terms if term.place == "row" or term.kinds == ("words",)}
    kept: set[Term] = set()
    if family_of(call.verb) == "change" and may_stay:
        ids = {term.value for term in call.terms if term not in may_stay}
        for result in done:
            if any(term.value in ids for term in terms_of(result.call.arguments)):
                kept |= may_stay.intersection(terms_of(result.content))
    return [term for term in call.terms if term not in kept]


def _not_in(terms: Iterable[Term], groups: Groups) -> list[Term]:
    return [term for term in terms if not any(term.is_in(w) for group in groups for w in group)]
