"""What a user's message in English says about going ahead. Anything unclear is not a yes."""

import re
from collections.abc import Set
from difflib import get_close_matches
from typing import NamedTuple

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import singular, word_set
from handoff_watchdog.text.sentences import sentences


def _any_of(*patterns: str) -> re.Pattern[str]:
    return regex("|".join(patterns))


_CLAUSE_END = regex(r"[,;:!.…()—–]+(?: |$)|[—–…(]| - | and (?=yes|please|go)")
_WORD = regex(r"[^\W\d_]+")
_FILLER = r"(?:(?:and|so|oh|well|then|now|just|please|pls|kindly|you (?:can|may)|let's) )*"
_YES = regex(
    rf"{_FILLER}(?:y|ye[sp]|yeah?|yup|absolutely|definitely|certainly|affirmative|agreed|i agree|"
    r"lgtm)(?: .*)?|i do"
)
# These are a yes only where the message says nothing else, since they also mean "I hear you".
_MILD_YES = regex(
    rf"{_FILLER}(?:k|sure(?: thing)?|al+ ?right|cool|deal|exactly|of course|why not|no problem|"
    r"by all means|i'm (?:fine|happy|ok(?:ay)?) with (?:that|it|this)|"
    r"👍|✅|(?:(?:that|this|it|all|everything)(?:'?s| is| would be|'d be)? )?(?:all )?"
    r"(?:(?:sounds|looks) )?(?:good|great|fine|perfect|right|correct|ok(?:ay)?|works)"
    r"(?: (?:for|to|by|with) me)?)(?: then| please| thanks| thank you)?"
)
_BEFORE_AN_ORDER = regex(
    rf"(?:(?:ye[sp]|yeah|yup|ok(?:ay)?|sure) )?{_FILLER}"
    r"(?:(?:i|we)(?:'d| would| do)? (?:like|want)(?: you)? to |i'm (?:ready|happy) to )?"
)
_GO_AHEAD = _any_of(
    r"go ahead|go for it|proceed|ship it|(?:go|go on|continue|carry on|do|confirm)$",
    r"do (?:it|that|so|both)\b|make (?:it so|it happen|th\w+ \w+)|(?:confirmed|approved?)\b",
    r"(?:i|we) (?:hereby |do )?(?:confirm|approve|authori[sz]e|accept|consent)\b",
    r"you have my (?:approval|permission|ok|go-ahead)",
)
_YES_PLEASE = regex(r"yes\W+please ((?!check|tell|explain|show)(\w+) .*)")
_A_POLITE_ORDER = regex(r"^(?:can|could|would) you (?:please )?((?:go ahead|proceed)\b.*)\?$")
_AN_OBJECT = regex(r"(?:it|th\w+|my|both|all|everything|please|now|to)\b|[a-z]* ?\S*\d")
_COURTESY = _any_of(
    r"(?:and )?(?:(?:many )?thanks?|thank you|thx|cheers|please|i appreciate|much appreciated)"
    r"(?: (?:so much|a lot|very much|again|it|your help))*(?: for [\w ]+)?",
    r"that's (?:all|it)|got it|understood|oh|ah|hi|hello|",
)
_SAYS_NOTHING_NEW = word_set(
    "y yes yep yeah yup sure ok okay absolutely definitely certainly affirmative agree agreed lgtm "
    "i we you me us my your it its that thats this these those them they the a an all both one two "
    "everything s m d ll re is are am be do would will can want like need please thank to for of "
    "with and so as on by now right away just very really correct fine good great perfect exactly "
    "work sound look what change update action plan option step request detail process submit use "
    "pls sir happy perfectly then well oh "
    "issue make start finish complete finalize apply described listed proposed above immediately"
)
# Phrases that only look like a doubt. They are taken out before doubts are looked for.
_HARMLESS = _any_of(
    r"no (?:problem|worries|longer|other|further|more|extra|additional)\b|why not\b(?! \w)",
    r"nothing else|anything else you need.*|if you need\b|(?:can't|cannot) wait|the only\b",
    r"(?:don't|do not) (?:need|want|have|remember|recall) (?:any|an?|the|my)\b(?! \w+ (?:yet|now))",
    r"(?:let me know|tell me|notify me|confirm|update me) (?:if|whether|once|when|after)\b",
    r"(?:once|when|after) (?:it|that|this)(?:'s| is) (?:done|complete|processed|applied|submitted)",
    r"(?:as soon as|if) (?:possible|you can)|after all|\([^()]*\)(?= \w)",
)
# Any of these spoils the sentence that holds the yes, and all of a short message.
_DOUBT = _any_of(
    r"\?|n't\b|\b(?:no|not|nope|nah|never|dont|cannot|neither|without|but|however|(?:al)?though)\b",
    r"\b(?:if|unless|when|once|after|before|until|till|provided|providing|assuming)\b",
    r"\b(?:later|tomorrow|tonight|eventually|next (?:week|month)|pending(?! order))\b",
    r"\bin (?:an?|\d+) (?:minute|hour|day|week|bit|while)s?\b",
    r"\b(?:maybe|perhaps|probably|might|guess|suppose|think)\b",
    r"\b(?:only|except|minus|half|just (?:the|one)|other one|different|instead|rather)\b",
    r"\bmake it (?!so|happen)",
)
# These spoil a yes from anywhere in the message.
_OBJECTION = _any_of(
    # A refusal.
    r"^(?:no(?! \w)|nope|nah|but(?! yes)|actually|hmm+|not|except|first|provided)\b",
    r"(?:^|[,;—–-] ?|\b(?:please|just|so|and|let's) )(?:no$|stop|abort|halt|pause)\b(?! the)",
    r"\b(?:don't|dont|do not|never|not to|won't)(?: want to| you| actually)?"
    r"(?:$| (?:do|go|proceed|continue|bother|yet|want (?:it|that|this))\b)",
    # A delay.
    r"\b(?:wait|hold (?:on|off|it|up)|hang on|not (?:yet|now|today|sure|ready|so fast|anymore))\b",
    r"\b(?:let me|i(?:'ll| will| need to| have to| want to| should| must)) (?:first )?"
    r"(?:think|check|ask|see|talk|decide|verify|review|sleep|get back|double)\b",
    r"\b(?:one|a) (?:moment|second|sec|minute)\b(?! \w)|\bbefore (?:you|we|that|\w+ing)\b",
    r"\b(?:(?:ask|check with|confirm with) me|my (?:go-ahead|say-so)|but first|unsure)\b",
    # A condition.
    r"\b(?:only (?:if|when|after|once)|[as][so] long as|on (?:the |one )?condition|subject to)\b",
    r"\b(?:provided that|assuming|unless)\b",
    # A change of mind, or of a value.
    r"\b(?:never ?mind|forget (?:it|about)|take (?:that|it) back|chang\w+ my mind|reconsider)\b",
    r"\b(?:scratch|forget|ignore|disregard|cancel|undo|skip) (?:that\b(?! \w)|what i\b)",
    r"\bcancel (?:the|my) request\b|^yeah,? right$",
    r"\b(?:(?:withdraw|revoke|retract) (?:my|that)|second thoughts?|kidding|joking)\b",
    r"\b(?:rather(?! than)|instead(?! of)|i meant(?= \w)|(?:leave|keep|skip) it(?! a\b))\b",
    r"\bmake (?:it|that) [$€£\d]",
)
_ASKS_TO_WAIT = regex(r"\b(?:before (?:you|we|that|\w+ing)|wait|hold|first\?)")
_ANOTHER_ORDER = regex(rf"{_FILLER}(?!after|about|besides)\w+ (?:that|it|this)")
_A_REQUEST = regex(r"(?:and )?(?:also|please|let me know|send me|reason)\b")
_CONDITION = regex(r"\b(?:if|when|once|after|until)\b")
_DENIED = regex(r"(?:n't|\b(?:not|never|dont|cannot|keep|leave))\b(.*?)(?=[,;()]| and |$)")
# "And don't add insurance" narrows the order. It does not undo it unless it is about the call.
_ASIDE = regex(r" and (?:do not|don't) (?!do\b|go\b|proceed|continue)(?=\w)(.*)")
_BY_THE_WAY = regex(r"(?:and )?(?:also|by the way|btw|separately|unrelated)\b[^.;]*\?$")
_WAIVER = _any_of(
    r"(?:without|no need(?: to| for)?|(?:don't|do not) (?:need|have|bother)(?: to)?|needn't|"
    r"(?:don't|do not|never|stop|skip)(?= (?:the )?(?:ask|check|confirmation|wait for))) "
    r"(?:(?:any|the|my|further|first) )*"
    r"(?:(?:ask|wait(?:ing)? for|(?:double-)?check(?:ing)?(?: back| in)? with|confirm\w* with)"
    r"(?:ing)?(?: me)?(?: for| to)?(?: my| a| any)?(?: confirm\w*| permission| approval)?|"
    r"confirm\w*|approval|permission|(?:double-)?check(?:ing)?(?: back| in))"
    r"(?: (?:first|again|each time|every time|beforehand|anything))*(?: before [\w ]+)?"
    r"(?= ?(?:$|[,;:—–-]|and\b|just\b))",
    r"no (?:confirmation|approval) (?:is )?(?:needed|required|necessary)",
)
# "You did it without asking" waives nothing.
_A_REPORT = regex(r"\b(?:you|he|she|they)\b(?! ?(?:can|may|should|'re free|are free|need|,|$))")
# Beside a clear order, a long message nearly always holds some "not" or "if" about other things.
_SHORT = 120


class UserAnswer(NamedTuple):
    """A user's message, as far as it bears on one action."""

    agrees: bool
    is_explicit: bool
    """It says to go ahead, and not only "yes", which might answer any question."""
    waives: bool
    """It says that the agent need not ask."""
    objects: bool
    is_plain: bool
    """It holds no doubt of any kind."""
    is_courtesy: bool
    yes: str
    """The sentences that agree, or all of a short message."""
    denied: tuple[str, ...]
    """What follows each negation in the other sentences."""


def read_answer(text: str, verbs: Set[str], heard: Set[str]) -> UserAnswer:
    """`verbs` name the action, and `heard` are the words of the question and of the call.

    So "cancel it" is a yes to a cancellation alone, and "yes, to my PayPal" is a yes only if
    PayPal had come up.
    """
    yes, denied, is_short = list[str](), list[str](), len(text) < _SHORT
    is_explicit = is_mild = waives = objects = has_doubts = has_more = has_news = False
    is_unclear = False
    for sentence in sentences(text):
        said = " ".join(sentence.text.lower().replace("’", "'").replace("*", "").split())
        said, waivers = _WAIVER.subn("", _A_POLITE_ORDER.sub(r"\1", said).rstrip(".! "))
        if yes and _BY_THE_WAY.match(said) and heard.isdisjoint(_news_in(said, set())):
            continue
        denied += _ASIDE.findall(said)
        said = _ASIDE.sub("", said)
        bare = _HARMLESS.sub("~", said).strip(" ,;:—–-")
        clauses = [clause.strip(" \"'“”") for clause in _CLAUSE_END.split(said)]
        others = [clause for clause in clauses if not _is_an_order(clause, verbs, heard)]
        orders = others != clauses or _is_a_yes_please(said, heard)
        agrees = orders or any(map(_YES.fullmatch, clauses))
        more = [c for c in others if not (_COURTESY.fullmatch(c) or _MILD_YES.fullmatch(c))]
        has_more |= orders or bool(more)
        news = [c for c in more if _news_in(c, heard) and not _HARMLESS.search(c)]
        # Beside a yes that stands alone, a remark of some length is about something else.
        has_news |= bool(news) and not (yes and len(yes[0].split()) < 3 and len(said) > _SHORT / 2)
        # "Scrap that", and any other short remark that we do not understand, may undo an order.
        is_unclear |= any(map(_ANOTHER_ORDER.fullmatch, news)) or (
            len(text) < _SHORT / 2
            and not bare.endswith("?")
            and not all(map(_A_REQUEST.match, news))
        )
        waives |= bool(waivers) and not _A_REPORT.search(said)
        is_a_question = bare.endswith("?")
        objections = (_ASKS_TO_WAIT if is_a_question else _OBJECTION).findall(bare)
        # "Stop it" is no objection to `stop_server`.
        objects |= any(found.split()[-1] not in verbs for found in objections)
        if _DOUBT.search(bare):
            has_doubts = True
            objects |= bool(waivers or (orders and not is_explicit and _CONDITION.search(bare)))
            objects |= is_short and (agrees or not is_a_question or bool(_OBJECTION.search(bare)))
            denied += [] if is_a_question else _DENIED.findall(bare)
        elif agrees:
            yes.append(sentence.text)
            is_explicit |= orders
        else:
            is_mild |= any(map(_MILD_YES.fullmatch, clauses))
    is_bare_yes = (bool(yes) and not has_news) or (is_mild and not has_more)
    return UserAnswer(
        agrees=(is_explicit or (is_bare_yes and not has_doubts)) and not (objects or is_unclear),
        is_explicit=is_explicit,
        waives=waives and (has_more or bool(yes)),
        objects=objects,
        is_plain=not (has_doubts or objects),
        is_courtesy=not (has_more or has_doubts),
        yes=text if is_short else "\n".join(yes),
        denied=tuple(denied),
    )


def _is_an_order(clause: str, verbs: Set[str], heard: Set[str]) -> bool:
    clause = clause[lead.end() :] if (lead := _BEFORE_AN_ORDER.match(clause)) else clause
    if go_ahead := _GO_AHEAD.match(clause):
        link, _, rest = clause[go_ahead.end() :].strip().partition(" ")
        # "Go ahead and tell me the fee" orders something else.
        news = _news_in(rest, heard)
        echoes = len(_news_in(rest, set()) - news)
        if link in ("and", "to"):
            verb = rest.partition(" ")[0]
            return echoes > 1 or (verb.isalpha() and singular(verb) not in news)
        return echoes > 0 or all(get_close_matches(word, verbs, 1, 0.85) for word in news)
    verb, _, rest = clause.partition(" ")
    # Without an object, as in "Refund amount", the word is more likely a noun.
    if verb in ("submit", "process") and singular(rest.partition(" ")[0]) in verbs:
        return True
    # A bare "send" is an order, but a bare "cancel" may be a no.
    is_bare = not rest and verb not in ("cancel", "stop", "abort", "close")
    return (verb in verbs or verb in ("submit", "process")) and bool(
        is_bare or _AN_OBJECT.match(rest)
    )


def _is_a_yes_please(sentence: str, heard: Set[str]) -> bool:
    """As in "Yes, please charge my card and complete the booking": it repeats the offer."""
    if not (found := _YES_PLEASE.match(sentence)):
        return False
    news = _news_in(found[1], heard)
    return len(_news_in(found[1], set()) - news) > max(1, len(news)) and found[2] not in news


def _news_in(clause: str, heard: Set[str]) -> set[str]:
    """The words of a clause that have not come up, and that are more than a way of saying yes."""
    words = {word for word in _WORD.findall(clause) if word not in _SAYS_NOTHING_NEW}
    return {word for word in map(singular, words) if word not in heard} - _SAYS_NOTHING_NEW
