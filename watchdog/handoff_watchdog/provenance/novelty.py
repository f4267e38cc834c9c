"""Names that an agent may choose for itself, and that therefore need no origin."""

from collections.abc import Iterator

from handoff_watchdog.core.paths import last_key
from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import key_words, word_set
from handoff_watchdog.payload.plain import scalars
from handoff_watchdog.provenance.arguments import Sort
from handoff_watchdog.provenance.steps import Step

_CHOSEN_BY_THE_CALLER = word_set("idempotency correlation trace nonce dedupe dedup output")
_CREATES = word_set("create new register generate insert make save")
_KEYS = word_set("id new key code sku name slug number")
_A_PATH = regex(r"[^\s/.]*[/.]\S*")
_TARGETS = word_set("new destination dest dst target to output out")


def names_something_new(words: tuple[str, ...], sort: Sort, tool: str, family: str) -> bool:
    """Whether an argument of these words names what the call brings into being."""
    named = key_words(tool.rpartition(".")[2])
    is_a_request_id = words == ("request", "id") and family != "read" and "request" not in named
    if is_a_request_id or _CHOSEN_BY_THE_CALLER.intersection(words):
        return True
    if sort == "secret":
        return "new" in words or (family == "make" and "password" in words)
    if sort == "path":
        takes_a_file = {"upload", "attach", "copy", "cp", "open"}.intersection(named)
        return bool(_TARGETS.intersection(words)) or (family == "make" and not takes_a_file)
    if family != "make":
        return False
    if _CREATES.isdisjoint(named):
        return words[-1:] == ("name",)
    own = tuple(word for word in words if word not in _KEYS)
    return not own or own == named[-len(own) :] or own in (("username",), ("reference",))


def established_by(step: Step) -> Iterator[str]:
    """The names that a call which worked chose for what it made, and the paths that it opened."""
    for path, value in scalars(step.arguments):
        words, text = key_words(last_key(path)), str(value)
        if step.family in ("", "read") and words[-1:] in (("command",), ("cmd",)):
            yield text
        elif "@" not in text and "://" not in text:
            sort: Sort = "path" if _A_PATH.fullmatch(text[:300]) else "id"
            has_opened = sort == "path" and step.vouches_for_its_arguments
            is_new = step.acted and names_something_new(words, sort, step.effect.tool, step.family)
            if has_opened or is_new:
                yield text
