"""Small edits that turn a supported sentence into an unsupported one."""

import re
from collections.abc import Sequence
from random import Random

_OPPOSITE_PAIRS = (
    "rise:fall rose:fell rising:falling increase:decrease increased:decreased increases:reduces "
    "increasing:decreasing grew:shrank growth:decline gain:loss gained:lost higher:lower high:low "
    "highest:lowest more:less most:least larger:smaller large:small largest:smallest big:tiny "
    "won:lost win:lose wins:loses victory:defeat approved:rejected accepted:refused accepts:refuses "
    "allowed:banned allows:forbids before:after earlier:later early:late first:last cheap:expensive "
    "affordable:overpriced required:optional improved:worsened improve:worsen better:worse best:worst "
    "good:bad great:terrible excellent:poor positive:negative success:failure successful:failed "
    "fast:slow faster:slower quickly:slowly long:short longer:shorter profit:loss open:closed "
    "opened:closed began:ended started:stopped include:exclude includes:excludes included:excluded "
    "available:unavailable possible:impossible likely:unlikely legal:illegal safe:dangerous "
    "common:rare often:rarely always:never old:new older:younger hot:cold warm:cool strong:weak "
    "easy:difficult friendly:rude praised:criticized supports:opposes supported:opposed "
    "confirmed:denied admitted:denied guilty:innocent public:private north:south east:west "
    "northern:southern eastern:western inside:outside indoor:outdoor above:below buy:sell "
    "bought:sold add:remove added:removed male:female men:women father:mother son:daughter "
    "husband:wife major:minor similar:different clean:dirty fresh:stale many:few maximum:minimum "
    "arrived:left enabled:disabled present:absent wet:dry full:empty prevent:cause prevents:causes "
    "free:paid permanent:temporary morning:evening summer:winter agreed:refused passed:failed"
)
_OPPOSITES = {
    word: other
    for pair in _OPPOSITE_PAIRS.split()
    for word, other in (pair.split(":"), pair.split(":")[::-1])
}
_DENIAL = re.compile(r" not\b(?! only)|(?<=can)not|(?<!ca)(?<!wo)n['’]t\b|\b(?:never|no) (?=[a-z])")
_AUXILIARY = re.compile(r"\b(?:is|are|was|were|can|will|should|must|ha[sd](?= \w+e[dn]\b))(?= \w)")
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}(?: [A-Z][a-z]{2,})*")
_TAIL = re.compile(r",? (?:and|which|after|because|with|while|due to|including|during) .{15,90}$")
_LISTED = re.compile(r"(?<=, )[a-z]{4,}(?=,| and)|(?<= and )[a-z]{4,}(?=[.,])")


def _replaced(text: str, match: re.Match[str], words: str) -> str:
    return f"{text[: match.start()]}{words}{text[match.end() :]}"


def _negated(text: str, random: Random) -> str | None:
    if denial := _DENIAL.search(text):
        return _replaced(text, denial, "")
    verb = _AUXILIARY.search(text)
    return verb and _replaced(text, verb, verb[0] + random.choice((" not", " not", " never")))


def _opposed(text: str, random: Random) -> str | None:
    words = [word for word in re.finditer(r"\w+", text) if word[0] in _OPPOSITES]
    word = random.choice(words) if words else None
    return word and _replaced(text, word, _OPPOSITES[word[0]])


def _swapped(text: str, pattern: re.Pattern[str], other: str, random: Random) -> str | None:
    ours = list(pattern.finditer(text))
    theirs = [found for found in pattern.findall(other) if not set(found.split()) & set(text.split())]
    return _replaced(text, random.choice(ours), random.choice(theirs)) if ours and theirs else None


def spoiled(text: str, sources: str, strangers: Sequence[str], random: Random) -> str | None:
    """The sentence with one fault. `strangers` are sentences about other documents."""
    others = random.sample(strangers, min(len(strangers), 20))
    tails = [tail[0] for other in others if (tail := _TAIL.search(other))]
    edits = [
        _negated(text, random),
        _opposed(text, random),
        _opposed(text, random),
        _swapped(text, _NAME, random.choice((sources, " ".join(others))), random),
        _swapped(text, _LISTED, " ".join(others), random),
        text.rstrip(". ") + tails[0] if tails and random.random() < 0.4 else None,
    ]
    edits = [edit for edit in edits if edit]
    return random.choice(edits) if edits else None
