"""A real value that belongs to another record than the one that was asked about."""

import re
from collections.abc import Iterator

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import key_words, shown, word_set
from handoff_watchdog.payload.json_text import as_text
from handoff_watchdog.payload.words import fold, tokens
from handoff_watchdog.provenance.arguments import Argument
from handoff_watchdog.provenance.call import TracedCall
from handoff_watchdog.provenance.conversation import Source
from handoff_watchdog.provenance.doubt import Doubt
from handoff_watchdog.provenance.figures import figures_in
from handoff_watchdog.provenance.origins import Origins, scheme_of
from handoff_watchdog.provenance.reckoning import follows_from, is_close
from handoff_watchdog.provenance.records import FoundRecord, records_with
from handoff_watchdog.text.numerals import as_number
from handoff_watchdog.text.verbs import FAMILIES
from handoff_watchdog.trace.events import Outcome

# With these, the record that the user names only leads to the one that is meant.
_LEADS_ELSEWHERE = regex(
    r"\b(?:other|others|another|except|but|besides|apart|rest|remaining|else|keep|leave|same|like"
    r"|similar|duplicat\w+|before|after|than|instead|not|don.t|related|linked|parent|child\w*"
    r"|sub\w*task\w*|depend\w*|block\w+|conflict\w*|overlap\w*|clash\w*|replac\w+|manager|boss"
    r"|team|who|whoever|everyone|everything|previous|also|too|if|unless)\b"
)
_COVERS_MANY = regex(r"\b(?:all|every|each|both|any)\b")
_WIDENS = regex(rf"{_COVERS_MANY.pattern}|\b(?:and|latest|last|newest|oldest|recent|next|first)\b")
_CORRECTS = regex(
    r"\b(?:i meant?|correction|typo|my (?:mistake|bad)|wrong (?:one|number|id)"
    r"|should (?:be|have been))\b"
)
_RULED_OUT = regex(r"\bnot (?:[a-z]+ )?#?([\w-]*\d[\w-]*)")
_A_DIGIT = regex(r"\d")
_ADDRESSES = r"\b(?:to|e?mail|message|text|tell|ask|invite|notify|remind|call|ping|cc|let) "
_IS_A_TARGET = word_set(
    "new to target destination dest replacement parent assignee assigned cc bcc"
)
_PLAIN_WORDS = word_set(
    "the a an and or of to for in on at by with from my me i it is this that please can you com "
    "org net true false"
)
_NOT_ITS_RECORD = "is from another record than the one that the call is on"
_MOST_ARGUMENTS, _MOST_NAMED = 10, 20


def mixups(call: TracedCall) -> Iterator[Doubt]:
    if call.only_reads:
        return
    for given in call.traced("id", "email", "phone", "amount")[:_MOST_ARGUMENTS]:
        if given.sort == "amount":
            doubt = _anothers_amount(call, given)
        elif call.is_new(given) or not call.origins.has(given.text):
            continue
        else:
            doubt = _not_the_id_named(call, given) or _anothers_field(call, given)
            doubt = doubt or _not_the_record_named(call, given)
        if doubt:
            yield doubt


def _doubt(given: Argument, message: str, expected: object) -> Doubt:
    return Doubt("wrong_entity", given.path, message, shown(expected), shown(given.value))


def _not_the_id_named(call: TracedCall, given: Argument) -> Doubt | None:
    """The user named ORD-7, and the call is on ORD-8."""
    value = fold(given.text).lstrip("#")
    is_distinct = _A_DIGIT.search(value) and (len(value) > 2 or not value.isdigit())
    if given.sort != "id" or not is_distinct or _IS_A_TARGET.intersection(given.words):
        return None
    turns = [source for source in call.conversation.said if source.speaker == "user"][-6:]
    for source in (turn for turn in reversed(turns) if _A_DIGIT.search(turn.text)):
        words = Origins([source.text])
        is_named = words.has_id(given.text)
        if is_named and value not in _RULED_OUT.findall(words.recent):
            return None
        named = [id for id in words.ids_like(given.text) if fold(id) != value][:_MOST_NAMED]
        if not (named or is_named):
            continue
        if len(named) != 1 if is_named else _leaves_room(call, given, source, named[-1]):
            return None
        if _has_moved_on(call, given, source, named):
            return None
        return _doubt(given, "is not the one that the user asked about", named[-1])
    return None


def _leaves_room(call: TracedCall, given: Argument, source: Source, named: str) -> bool:
    """Whether a message that names one id may be meant for another as well."""
    conversation, said = call.conversation, fold(source.text)
    if _COVERS_MANY.search(said) or _WIDENS.search(conversation.asked_since(source.position + 1)):
        return True
    if scheme_of(given.text)[0] in "#x" and not _is_known_as(call, named, given):
        return True
    is_still_open = call.told.has_id(given.text) and not _was_done(
        call, given.text, source.position
    )
    leads_on = _LEADS_ELSEWHERE.search(conversation.asked_since(source.position))
    return bool(is_still_open or leads_on) and not _CORRECTS.search(said)


def _has_moved_on(call: TracedCall, given: Argument, source: Source, named: list[str]) -> bool:
    """Whether the ids that the user named are dealt with, or have led to this one."""
    conversation, value = call.conversation, given.text
    if any(call.holds(id) or _was_tried(call, id) or _is_linked(call, id, value) for id in named):
        return True
    failed = (step for step in conversation.steps if step.outcome is Outcome.FAILED)
    was_mistaken = not call.told.has_id(value) and any(fold(named[-1]) in s.asked for s in failed)
    return was_mistaken or conversation.was_shown(value, source.position)


def _is_known_as(call: TracedCall, named: str, given: Argument) -> bool:
    """A bare number may be anything, so a result must show it to be an id of this kind."""
    found = records_with(given.text, call.conversation.answered)
    return any(str(peer.value).lstrip("#") == named for _, peers in found for peer in peers)


def _was_done(call: TracedCall, value: str, before: int) -> bool:
    steps = (s for s in call.conversation.steps if s.acted and s.position < before)
    return any(fold(value) in step.asked and step.name == call.name for step in steps)


def _was_tried(call: TracedCall, value: str) -> bool:
    """Once an action has dealt with it, the agent may have moved on."""
    tried = (
        s for s in call.conversation.steps if s.verb != "read" and s.outcome is not Outcome.REJECTED
    )
    return Origins(s.asked for s in tried if s.verb or s.name == call.name).has(value)


def _is_linked(call: TracedCall, named: str, value: str) -> bool:
    """As an order is to the one that it replaces, or to its payment."""
    steps = call.conversation.answered
    if any(fold(named) in step.asked and value in step.text for step in steps):
        return True
    ours = (record.values for record, _ in records_with(value, steps))
    theirs = (as_text(record.fields) for record, _ in records_with(named, steps))
    return any(fold(named) in values for values in ours) or any(value in text for text in theirs)


def _not_the_record_named(call: TracedCall, given: Argument) -> Doubt | None:
    """The user named Maria Lopez, and the address is from Maria Gomez's row."""
    conversation = call.conversation
    is_a_target = call.family not in ("send", "pay") and _IS_A_TARGET.intersection(given.words)
    if is_a_target or _LEADS_ELSEWHERE.search(conversation.request) or call.told.has_id(given.text):
        return None
    # "Make room for the review" names a record, and asks for no change to it.
    if call.family == "change" and not FAMILIES["change"].intersection(
        tokens(conversation.request)
    ):
        return None
    meant, request = None, f" {' '.join(tokens(conversation.request[-4000:]))} "
    for own, peers in records_with(given.text, conversation.answered):
        rivals = [p for p in peers if p.value != own.value and _is_named(call, request, p, own)]
        twins = [own, *(peer for peer in peers if peer.value == own.value)]
        if any(_may_be_meant(call, twins, rival) for rival in rivals[:_MOST_NAMED]):
            return None
        meant = meant or next(iter(rivals), None)
    if meant is None or conversation.was_shown(given.text):
        return None
    return _doubt(given, "is from another record than the one asked about", meant.value)


def _may_be_meant(call: TracedCall, twins: list[FoundRecord], rival: FoundRecord) -> bool:
    """Whether the call's own record has as good a claim as the one that the user named."""
    conversation, own, value = call.conversation, twins[0], str(rival.value)
    asked = call.told.words - _PLAIN_WORDS
    if any(asked & (twin.words - rival.words) for twin in twins):
        return True
    if call.holds(value) or _was_tried(call, value) or fold(str(own.value)) in rival.values:
        return True
    has_answered = conversation.request != conversation.asked_since(conversation.last_asked)
    names = (name for name in own.names if len(name) > 4 and name not in rival.names)
    return has_answered and any(map(conversation.was_shown, names))


def _is_named(call: TracedCall, request: str, record: FoundRecord, other: FoundRecord) -> bool:
    """Whether the request points at this record by something that the other lacks."""
    # A name that the call sets or sends to is not there to pick a record.
    used = call.chosen_words
    for name in record.names:
        words = tokens(name.partition("@")[0])
        said = {word for word in words if f" {word} " in request} - used - _PLAIN_WORDS
        telling = said and said - other.words
        is_whole = f" {' '.join(words)} " in request and len(name) > 3
        is_a_person = "@" in name and any(len(word) > 2 and word.isalpha() for word in telling)
        if not (telling and (is_whole or is_a_person)):
            continue
        # A mail may be about someone, and go to someone else.
        is_addressed = re.search(rf"{_ADDRESSES}(?:\w+ )?(?:{'|'.join(words)}) ", request)
        is_by_id = name in record.ids or record.key.lower().endswith("id")
        if is_addressed or is_by_id or call.family != "send":
            return True
    return False


def _subjects(call: TracedCall, given: Argument) -> Iterator[tuple[FoundRecord, list[FoundRecord]]]:
    """The records that the call's other arguments pick out, with their peers."""
    for anchor in (other for other in call.traced("id")[:_MOST_ARGUMENTS] if other != given):
        for own, peers in records_with(anchor.text, call.conversation.answered):
            is_its_key = all(peer.value != own.value for peer in peers)
            if is_its_key and not any(call.holds(str(peer.value)) for peer in peers):
                yield own, peers


def _anothers_field(call: TracedCall, given: Argument) -> Doubt | None:
    """The order is ORD-7, and the card is the one that paid for ORD-8."""
    is_a_choice = call.family == "change" or _IS_A_TARGET.intersection(given.words)
    if is_a_choice or call.told.has_id(given.text):
        return None
    value, subjects = fold(given.text), list(_subjects(call, given))
    if any(value in own.values for own, _ in subjects) or call.conversation.was_shown(given.text):
        return None
    asked = call.told.words - _PLAIN_WORDS
    for own, peers in subjects:
        if any(value in fold(s.text) and own.key not in s.text for s in call.conversation.answered):
            continue
        for key, meant in own.fields.items():
            is_its_field = key != own.key and meant and set(key_words(key)) <= set(given.words)
            holders = (peer for peer in peers if fold(str(peer.fields.get(key))) == value)
            if is_its_field and any(not asked & (holder.words - own.words) for holder in holders):
                return _doubt(given, _NOT_ITS_RECORD, meant)
    return None


def _anothers_amount(call: TracedCall, given: Argument) -> Doubt | None:
    """The order is ORD-7, and the amount is ORD-8's total."""
    value = abs(as_number(given.value) or 0)

    def is_it(amount: float) -> bool:
        return any(is_close(value, amount * scale) for scale in (1, 100, 0.01))

    subjects = list(_subjects(call, given))
    if not (value and subjects) or _LEADS_ELSEWHERE.search(call.conversation.request):
        return None
    said = list(figures_in(call.conversation.words_of("user", "agreed", "system")))
    if any(is_it(figure.value) for figure in said):
        return None
    figures = [*said, *(figure for own, _ in subjects for figure in figures_in(own.fields))]
    money = [figure.value for figure in figures if figure.is_money]
    others = [figure for figure in figures if not figure.is_money]
    for own, peers in subjects:
        for key, amount in own.fields.items():
            is_money = any(figure.is_money for figure in figures_in({key: amount}))
            theirs = (as_number(peer.fields.get(key)) for peer in peers if is_money)
            if any(number and is_it(number) for number in theirs):
                if any(follows_from(value * scale, money, others) for scale in (1, 100, 0.01)):
                    return None
                return _doubt(given, _NOT_ITS_RECORD, amount)
    return None
