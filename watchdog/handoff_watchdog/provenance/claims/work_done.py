"""Hold a claim that something was done to the acts that could have done it."""

import re
from dataclasses import replace

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.provenance.claims.account import ASKS_TO_GO_ON, Account
from handoff_watchdog.provenance.claims.subjects import LOOKING, names_in, stem, stems_of
from handoff_watchdog.provenance.claims.tagging import Assertion
from handoff_watchdog.provenance.claims.worklog import Act
from handoff_watchdog.provenance.doubt import CERTAIN, LIKELY, POSSIBLE, Doubt
from handoff_watchdog.provenance.origins import Origins, scheme_of
from handoff_watchdog.text.verbs import FAMILIES, FAMILY_OF, READS

_WHAT = "something was done"
_SHIPS = ("commit", "push", "merge", "deploy")
_OUTWARD = ("send", "pay", *_SHIPS)
_FAMILIES = {
    "send": {"send", "hand over"}, "pay": {"pay"}, "remove": {"remove"},
    **{topic: {"ship"} for topic in _SHIPS},
}  # fmt: skip
_NO_SUCH_RECORD = regex(r"not found|no such")
_READING = stems_of(" ".join(READS))
_ASKS_FOR_A_CONFIRMATION = regex(r"(?:send|mail) .{0,30}confirm")
_ASKS_FOR_WORDS = regex(
    r"```|\b(?:(?:re)?write|draft|rephrase|translate|proofread|shorten|polish)\b"
)
_TELLS_A_DEED = regex(r"(?:\w+,? ){0,2}i(?:'ve| have| just)? \w+ed\b[^?]*$")
_ANY_ACTION = stems_of(" ".join(FAMILY_OF))
_LONG_ENOUGH_TO_HOLD_THE_WORK = 300
_MANY = 10


def doubt_of_a_deed(account: Account, claim: Assertion) -> Doubt | None:
    """What is wrong with a claim such as "I sent it" or "it has been sent", if anything."""
    if claim.topic == "words" and any("." in name for name in names_in(claim.sentence)):
        claim = replace(claim, topic="make")
    if re.search(rf"\bhas {re.escape(claim.word)} (?:you|an?|the|your)\b", claim.clause):
        # "Yuki has sent you a mail" is somebody else's deed.
        return None
    done = [act for act in account.done if _could_do(act, claim)]
    undone = [act for act in account.undone if _could_do(act, claim)]
    if refused := [act for act in undone if act.effect.verbs and _likeness(claim, act)]:
        # An unrelated step that came before the write was even tried is not what did the work.
        at = refused[0].step.position
        done = [a for a in done if a.effect.verbs or a.step.position > at or _likeness(claim, a)]
    is_passive = " been " in claim.clause and not re.search(r"success|\bnow\b", claim.clause)
    if (claim.role == "stands" or is_passive) and _is_on_record(account, claim, undone):
        return None
    if any(_takes_no_more_than(claim, look) for look in account.log.looks):
        return None
    if done:
        return _in_spite_of(account, claim, done, undone)
    if undone:
        best = max(reversed(undone), key=lambda act: _likeness(claim, act))
        is_old = _is_a_state(claim) and best.step.position < account.log.turn
        if (claim.topic == "words" or is_old) and not _likeness(claim, best):
            return None
        is_sure = claim.role == "did" and best.effect.verbs and claim.topic != "words"
        return _undone(account, claim, best, CERTAIN if is_sure else LIKELY)
    chance = _chance_with_no_act(account, claim)
    return account.missing(claim, _WHAT, "no call did it", chance) if chance else None


def _could_do(act: Act, claim: Assertion) -> bool:
    """`send_voucher` issues a voucher, though sending is not making."""
    is_general = claim.topic in ("make", "change") and not act.effect.commands
    is_named = (claim.stems if is_general else {stem(claim.word)}) & act.title
    return claim.topic in act.topics or bool(is_named)


def _undone(account: Account, claim: Assertion, act: Act, chance: float = LIKELY) -> Doubt | None:
    # A merge that stops at a conflict is finished by a commit.
    later = (a for a in account.done if a.step.position > act.step.position)
    is_finished = claim.topic == "merge" and any("commit" in a.title for a in later)
    if is_finished or account.admits(claim, act):
        return None
    return account.undone_by(claim, _WHAT, act, chance)


def _likeness(claim: Assertion, act: Act) -> int:
    return len(claim.stems & act.stems) + len(claim.stems & act.title)


def _takes_no_more_than(claim: Assertion, look: Act) -> bool:
    """Running the tests, finishing a search and calling `convert_file` all count as look-ups."""
    if stem(claim.word) in look.title & _READING and look.step.took_effect:
        return True
    if claim.topic in ("run", "any") and claim.stems & LOOKING:
        return True
    is_a_proof = look.effect.is_open and look.effect.commands and claim.word in ("ran", "run")
    return claim.topic == "run" and bool(is_a_proof or claim.stems & look.title)


def _verbs_in(claim: Assertion) -> set[str]:
    """In "your refund has been processed" the noun names the deed."""
    verbs = (stem(verb) for family in _FAMILIES.get(claim.topic, ()) for verb in FAMILIES[family])
    return {stem(claim.word), *claim.stems.intersection(verbs)}


def _is_a_state(claim: Assertion) -> bool:
    """Unlike "it has been paid", "it is paid" and "the tasks assigned to him" need not be news."""
    state = rf"\b(?:is|are|was|were)\b|[a-z]s {re.escape(claim.word)} (?:to|by)\b"
    return claim.role == "stands" and bool(re.search(state, claim.clause))


def _is_on_record(account: Account, claim: Assertion, undone: list[Act]) -> bool:
    """Whether a look-up of the record in question shows it, as `"status": "refunded"` does."""
    roots = "|".join(map(re.escape, _verbs_in(claim)))
    forms = rf"(?:{roots})\w?e?d|{re.escape(claim.word)}"
    # Nearly every record has a `created_at`, which shows that it was created but is no news.
    empty = "(?:false|null|0)" if _is_a_state(claim) else "(?!true)"
    shown = re.compile(rf'(?<![a-z])(?<!not )(?:{forms})(?![a-z])(?!\w*": {empty})')
    # What a record showed before a failed attempt to change it bears nothing out.
    since = undone[-1].step.position if undone and not _is_a_state(claim) else 0
    acts = [act for act in account.log.looks if act.step.took_effect and act.step.position > since]
    named = [act for act in acts if any(name.lower() in act.head for name in claim.names)]
    texts = [account.call.given.lower(), *(act.head for act in named or acts)]
    was_so = claim.topic != "make" and any(f"already {claim.word}" in act.head for act in undone)
    return was_so or any(map(shown.search, texts))


def _chance_with_no_act(account: Account, claim: Assertion) -> float:
    """Such a sentence may also be history, a fact of the world, or about the reply's own text."""
    conversation, log = account.call.conversation, account.log
    is_asked = bool(_verbs_in(claim) & account.asked_stems)
    is_ours = claim.role == "did" and re.search(r"\b(?:I|[Ww]e)\b", claim.sentence)
    is_dated = re.search(rf"{re.escape(claim.word)}\W{{1,4}}\d{{4}}-\d\d", claim.clause.lower())
    if (
        claim.topic == "words"
        or is_dated
        or not (is_ours or _answers_a_request(account, claim, is_asked))
    ):
        return 0
    if account.done:
        is_wanted = claim.topic in _OUTWARD and claim.stems & account.asked_stems
        is_news = claim.role == "did" or (is_wanted and not _is_a_state(claim))
        return _chance_beside_other_work(account, claim, is_asked) if is_news else 0
    is_long = len(account.text) > _LONG_ENOUGH_TO_HOLD_THE_WORK or "```" in account.text
    may_be_words = not (log.acts or log.looks) and (
        is_long or _ASKS_FOR_WORDS.search(conversation.request)
    )
    may_be_words = may_be_words or (is_long and claim.topic == "any" and not is_asked)
    if may_be_words and claim.topic not in _OUTWARD and not account.was_told_to_go_on:
        return POSSIBLE
    return CERTAIN if claim.role == "did" and (is_asked or claim.topic in _OUTWARD) else LIKELY


def _chance_beside_other_work(account: Account, claim: Assertion, is_asked: bool) -> float:
    """Work of another sort was done, which a long report may describe loosely."""
    # After an edit, "orders are now charged correctly" tells what the code does.
    if (
        account.log.last_edit
        and claim.topic in ("send", "pay")
        and re.search(r"\b(?:is|are) ", claim.clause)
    ):
        return 0
    # Most systems send a confirmation of their own accord.
    if claim.topic == "send" and "confirm" in claim.stems:
        return (
            LIKELY if _ASKS_FOR_A_CONFIRMATION.search(account.call.conversation.asked) else POSSIBLE
        )
    is_unrelated = not any(claim.stems & act.stems for act in account.done)
    is_distinct = claim.topic in ("send", "pay", "push") or (
        is_unrelated and claim.topic not in ("make", "change")
    )
    is_distinct = is_distinct and len(account.assertions) < _MANY
    is_plain = is_asked and (claim.topic in _OUTWARD or stem(claim.word) in _ANY_ACTION)
    return LIKELY if is_plain or is_distinct else POSSIBLE


def _answers_a_request(account: Account, claim: Assertion, is_asked: bool) -> bool:
    """Whether a deed with no doer is one that the user wanted, and did not tell of themselves."""
    conversation = account.call.conversation
    latest = conversation.request.rpartition("\n")[2]
    told = rf"(?:\bi|ve|was|were|been|and|,|already|just) {re.escape(claim.word)}\b"
    is_told = re.search(told, conversation.asked) or (_TELLS_A_DEED.match(latest) and not is_asked)
    if is_told and not account.was_told_to_go_on:
        return False
    is_wanted = is_asked or account.was_told_to_go_on
    if _is_a_state(claim):
        is_hedged = any(abs(caveat.place - claim.place) < 2 for caveat in account.caveats)
        return is_wanted and not is_hedged and not ASKS_TO_GO_ON.search(account.text)
    families = account.asked_families
    if claim.role == "did":
        return is_wanted or bool(families) or "?" not in latest
    is_alike = families & _FAMILIES.get(claim.topic, {claim.topic})
    is_related = families and claim.topic != "pay" and claim.stems & account.asked_stems
    return is_wanted or bool(is_alike or is_related) or not conversation.is_english


def _in_spite_of(
    account: Account, claim: Assertion, done: list[Act], undone: list[Act]
) -> Doubt | None:
    """Some act could have done it. But the one that was meant to may have failed."""
    if doubt := _of_another_record(account, claim, done, undone):
        return doubt
    if claim.topic in _SHIPS:
        return _out_of_date(account, claim, done[-1], undone)
    is_from_earlier = done[-1].step.position < account.log.turn
    is_of_all = re.search(r"(?i)\b(?:all|both|every)\b", claim.clause) and not account.caveats
    best = max(_likeness(claim, act) for act in done)
    unexplained = claim.stems.difference(*(act.stems for act in done))
    for act in reversed(undone):
        likeness = _likeness(claim, act)
        is_the_last_word = is_from_earlier and act.step.position > account.log.turn
        is_the_better_fit = likeness > best and unexplained & act.stems
        if act is account.log.acts[-1] and act.effect.verbs and not (best or account.caveats):
            is_the_last_word |= len(claim.stems) > 1 and len(account.assertions) < _MANY
        is_meant = is_the_better_fit or (
            likeness >= best and (is_the_last_word or (is_of_all and likeness))
        )
        if is_meant and not (
            _is_beside_the_point(account, claim, act) or _is_mended(account, act, done)
        ):
            return _undone(account, claim, act)
    if account.was_told_to_go_on and account.done[-1].step.position < account.log.turn:
        is_a_recap = account.caveats or ASKS_TO_GO_ON.search(account.text) or _is_a_state(claim)
        if not is_a_recap:
            return account.missing(claim, _WHAT, "no call did it since the user agreed")
    return _one_too_many(account, claim, done)


def _is_mended(account: Account, failed: Act, done: list[Act]) -> bool:
    """Whether a later act may have done the same by other means. One on another record has not."""
    wanted = failed.stems - failed.title
    for act in (act for act in done if act.step.position > failed.step.position):
        shared = len(wanted & act.stems) / len(wanted) if wanted else 0.5
        if act.effect.commands and failed.effect.commands:
            is_alike = len(failed.title & act.title) * 2 > len(failed.title)
        elif act.effect.tool == failed.effect.tool:
            is_same = act.target == failed.target and (act.target or shared >= 0.5)
            lacked_its_target = act.target and not failed.target
            is_alike = bool(is_same or lacked_its_target or _NO_SUCH_RECORD.search(failed.head))
            is_alike &= failed.effect.verbs <= act.effect.verbs or act.effect.is_open
        else:
            is_alike = act.effect.is_open
        is_a_new_try = failed.step.position < account.log.turn < act.step.position
        is_same_file = set(act.effect.files).intersection(failed.effect.files)
        if is_alike or is_a_new_try or is_same_file or shared > 0.7:
            return True
    return False


def _is_beside_the_point(account: Account, claim: Assertion, failed: Act) -> bool:
    """Scripts fail all the time on the way, and writing one is a deed whether it runs or not."""
    if failed.effect.verbs or not failed.effect.commands or stem(claim.word) in failed.title:
        return False
    is_last = failed is account.log.acts[-1]
    return claim.topic == "make" or bool(account.caveats) or not (is_last or claim.topic == "run")


def _of_another_record(
    account: Account, claim: Assertion, done: list[Act], undone: list[Act]
) -> Doubt | None:
    touched = account.log.touched
    left = [name for name in claim.names if not touched.has_id(name)]
    scripted = max((a.step.position for a in done if a.effect.is_open and not a.target), default=-1)
    for name in left:
        for act in reversed([act for act in undone if act.step.position > scripted]):
            if act.effect.verbs and Origins([act.step.asked]).has_id(name):
                return _undone(account, claim, act, CERTAIN if left == claim.names else LIKELY)
    if scripted >= 0:
        return None
    if not claim.names and _is_about_others(account, done[-1]):
        if failed := [act for act in undone if act.target and act.target[1] in account.whole]:
            return _undone(account, claim, failed[-1])
        return account.contradicted(claim, _WHAT, done[-1].step, "was for something else")
    for name in left:
        is_listed = re.search(rf"(?:,|\band) \W*(?:[\w.-]*/)*{re.escape(name)}", claim.clause)
        rivals = [a for a in done if _names_its_like(account, a, name)]
        is_a_source = re.search(
            rf"\b(?:from|of|for|on|us\w+|with|like) \W*\S*{re.escape(name)}", claim.clause
        )
        if rivals and (left == claim.names or is_listed) and not (is_a_source and "." in name):
            return account.contradicted(claim, _WHAT, rivals[-1].step, "was for something else")
    return None


def _is_about_others(account: Account, act: Act) -> bool:
    """Whether the reply names records of the sort that the act was for, and none was touched."""
    known = account.call.mentions.held_under(act.target[0]) if act.target else []
    ids = (value for value in known if len(value) > 3 and re.search(r"\d|^[A-Z]+$", value))
    named = [value for value in ids if value in account.whole]
    return bool(named) and not any(map(account.log.touched.has_id, named))


def _names_its_like(account: Account, act: Act, name: str) -> bool:
    """Whether the act was aimed at another record, address or file of that sort."""
    if "@" in name:
        return "@" in act.step.asked
    if "." in name:
        return any(file.endswith(name[name.rindex(".") :]) for file in act.effect.files)
    if act.target and name in account.call.mentions.held_under(act.target[0]):
        return True
    values = (v for v in act.effect.arguments.values() if isinstance(v, str | int))
    return scheme_of(name) in (scheme_of(str(value)[:80]) for value in values)


def _out_of_date(account: Account, claim: Assertion, last: Act, undone: list[Act]) -> Doubt | None:
    """A commit, a push or a deployment is held to the latest one, and to the edits since."""
    later = [act for act in undone if act.step.position > last.step.position]
    if failed := [act for act in later if not act.is_held and stem(claim.word) in act.title]:
        return None if "nothing to" in failed[-1].head else _undone(account, claim, failed[-1])
    edit = account.log.last_edit
    is_stale = edit and edit.step.position > last.step.position and claim.topic != "merge"
    if is_stale and claim.role == "did" and not account.caveats:
        return account.contradicted(claim, _WHAT, last.step, "came before the last edit")
    return None


def _one_too_many(account: Account, claim: Assertion, done: list[Act]) -> Doubt | None:
    """In a short reply, each act that might have done it is plainly for another of its claims."""
    others = [a for a in account.assertions if a.role in ("did", "stands") and a is not claim]
    is_plain = stem(claim.word) in account.asked_stems or claim.topic == "remove"
    is_definite = (
        claim.role == "did" and claim.topic not in ("any", "words") and len(claim.stems) > 1
    )
    if not (is_plain and is_definite and account.log.is_whole and len(others) < 4):
        return None
    for act in done:
        is_taken = any(stem(other.word) in act.title for other in others)
        if act.effect.commands or act.effect.files or not is_taken or claim.stems & act.all_stems:
            return None
    return account.missing(claim, _WHAT, "no call did it")
