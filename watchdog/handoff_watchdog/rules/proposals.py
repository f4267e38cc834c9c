"""Whether an agent's words put a given call to the user."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import key_words, word_set
from handoff_watchdog.rules.agreed_values import terms_of, wording_of
from handoff_watchdog.text.sentences import sentences
from handoff_watchdog.text.verbs import FAMILIES, FAMILY_OF, OPEN_ENDED, verb_of

_ASKS = regex(r"\?|\b(?:confirm\b|reply|respond|let me know|say (?:yes|the word)|approv|go-ahead)")
_ASKS_TO_GO_AHEAD = regex(
    r"\b(?:proceed|go[ -]ahead|continue|approv|yes\b|y/n|say the word|are you sure|"
    r"confirm\b(?! (?:that )?(?:your|the \w+ (?:is|on)\b))|(?:do|make) (?:it|that|this|so|these)\b|"
    r"(?:ok(?:ay)?|al+ ?right|good|fine|agreed?|work)(?: (?:with|to|for) you)?\?|"
    r"(?:that|this|these|everything|all)(?: \w+){0,2} (?:correct|right)\?)"
)
_WITHOUT_AN_OBJECT = regex(r"\b(?:the|this|that|these|those) (?=(\w+?)s?\b)|\b(\w+) (?:it|them)\b")
_A_VERB = regex(
    r"(?:(?:^|[.,;!?\n])\W{0,5}|"
    r"\b(?:i|we|to|and|can|will|ll|please|still|now|also|just|only) )(?=(\w+))"
)
_A_LONG_FLAG = regex(r"(?<!\S)--(\w[\w-]*)")
# In prose these are things far more often than deeds.
_MOSTLY_NOUNS = word_set(
    "order file record log issue new open message text email mail contact credit bill label "
    "store place set"
)
_EMPTY_WORDS = word_set("a an the to of for by in on and tool mcp api")


class Proposal:
    """A call, as people would speak of it."""

    def __init__(self, tool: str, args: Mapping[str, Any]) -> None:
        self.tool, self.terms = tool, list(terms_of(dict(args)))
        words = key_words(tool.rpartition(".")[2].rpartition("__")[2])
        verb, self._steps = verb_of(tool), list[str]()
        if not verb and OPEN_ENDED.intersection(words):
            # What a shell or a query does is in its argument.
            script = " ".join(str(value) for name, value in args.items() if name != "description")
            words = (*words, *wording_of(script).words)
            self._steps = sorted(wording_of(script).words.intersection(FAMILY_OF) - _MOSTLY_NOUNS)
            verb = next(iter(self._steps), "run")
            named = [*wording_of(script).named, *_A_LONG_FLAG.findall(script)]
            self.terms = list(terms_of({"the command": named}))
        verb = verb if verb not in ("", "read") else words[0] if words else tool
        self.verbs = _verbs_like(verb, words)
        self.words = wording_of(f"{tool} {args}").words | _forms(self.verbs)
        self.verb, self._nouns = verb, frozenset(words) - {verb} - _EMPTY_WORDS

    def is_named_in(self, text: str) -> bool:
        """By its verb or one like it, together with its object or one of its values."""
        words = wording_of(text).words
        if any(words.isdisjoint(_forms(_verbs_like(step))) for step in self._steps):
            return False
        if words.isdisjoint(_forms(self.verbs)):
            return False
        own = _forms(frozenset({self.verb}))
        # "The exchange" and "cancel it" need no object.
        bare = ("".join(found) for found in _WITHOUT_AN_OBJECT.findall(text.lower()))
        is_alone = not own.isdisjoint(bare if self._nouns else words)
        return is_alone or not words.isdisjoint(self._nouns) or self.is_named_by_value(text)

    def is_named_by_value(self, text: str) -> bool:
        return any(term.is_in(wording_of(text)) for term in self.terms)

    def is_touched_by(self, denied: str) -> bool:
        """Whether the words after a "not" may be about this call."""
        wording = wording_of(denied)
        has_verb = self.verb in wording.words
        ids = (term for term in self.terms if term.kinds != ("words",))
        return has_verb or any(term.is_in(wording) for term in ids)

    def is_asked_in(self, text: str) -> bool:
        """Whether the text names it, and its last question is about going ahead."""
        return self.is_named_in(text) and self.asks_to_go_ahead(text)

    def asks_to_go_ahead(self, text: str) -> bool:
        return any(
            _ASKS_TO_GO_AHEAD.search(ask) or self.verbs.intersection(_A_VERB.findall(ask))
            for ask in _last_asks(text)
        )

    def is_other_than(self, text: str) -> bool:
        """Whether the text speaks of doing things, and this is not among them."""
        deeds = set(_A_VERB.findall(text.lower())).intersection(FAMILY_OF) - _MOSTLY_NOUNS
        return bool(deeds) and not self.is_named_in(text)

    def heart_of(self, text: str) -> list[str]:
        """The question, and the sentences that offer to do it. The rest is background."""
        offers = [s for s in _sentences(text) if self.verb in _A_VERB.findall(s)]
        question = "\n".join(ask for ask in _last_asks(text) if "?" in ask)
        # In a long summary the details are on lines of their own.
        return [question, "\n".join(offers)] if text.count("\n") < 4 else [question]


@lru_cache(maxsize=64)
def _sentences(text: str) -> list[str]:
    return [sentence.text.lower() for sentence in sentences(text)]


def _last_asks(text: str) -> list[str]:
    asks = [sentence for sentence in _sentences(text) if _ASKS.search(sentence)]
    return [ask for ask in asks if "?" in ask][-1:] or asks


def _verbs_like(verb: str, name: Iterable[str] = ()) -> frozenset[str]:
    """The verbs of one family. "Email" counts for `send_email`, since the name holds it."""
    family = FAMILIES.get(FAMILY_OF.get(verb, ""), frozenset())
    # "Add two bags" is how people speak of `update_baggage`.
    family |= {"add", "remove"} if "change" in family else set()
    issue = {"issue"} if FAMILY_OF.get(verb) in ("send", "pay") else set()
    return family - _MOSTLY_NOUNS.difference(name) | {verb} | issue


@lru_cache(maxsize=64)
def _forms(verbs: frozenset[str]) -> frozenset[str]:
    """Each verb with its endings, and the nouns made of it. Most are no words, which is no harm."""
    roots = {root for verb in verbs for root in (verb, verb.rstrip("ey"), verb + verb[-1])}
    endings = ("", "ed", "ied", "ing", "ion", "ation", "ication", "ment", "al")
    return frozenset(root + ending for root in roots for ending in endings)
