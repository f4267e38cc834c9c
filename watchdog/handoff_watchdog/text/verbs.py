"""What a tool does, from the verb in its name or at the head of its description."""

from functools import lru_cache

from handoff_watchdog.core.text import key_words, word_set

READS = word_set(
    "get list search find lookup look read fetch query retrieve show view check describe count "
    "calculate compute think inspect browse grep glob ls cat head tail stat load scan verify "
    "validate estimate preview quote track compare convert analyze analyse summarize summarise "
    "translate return filter locate explain diff status select recommend suggest forecast plan "
    "buscar obtener consultar listar suche suchen chercher rechercher"
)
# The verbs of actions, by what they do to the world.
FAMILIES = {
    "send": word_set(
        "send email mail forward reply notify message text post invite share remind alert "
        "contact inform respond resend tweet dm sms broadcast comment"
    ),
    "remove": word_set(
        "delete remove cancel erase drop purge clear revoke terminate void unsubscribe discard "
        "trash rm destroy wipe uninstall withdraw unlink kill"
    ),
    "pay": word_set("refund pay charge transfer credit reimburse wire deposit bill debit"),
    "make": word_set(
        "create add book schedule reserve place order open file submit register make generate "
        "insert new save write upload record log buy purchase issue raise enroll enrol plot "
        "export mkdir touch copy cp clone draft subscribe store download init provision attach"
    ),
    "change": word_set(
        "update change modify edit set rename move reassign assign reschedule mark upgrade "
        "downgrade switch replace reset patch adjust exchange correct extend close resolve "
        "archive enable disable activate deactivate suspend lock unlock block unblock freeze "
        "approve reject decline accept complete apply fix mv rebook postpone pause resume grant "
        "label tag turn increase decrease reopen restore waive append"
    ),
    "ship": word_set("deploy merge push commit publish release install restart rollback revert"),
    "hand over": word_set("escalate handoff handover"),
}
FAMILY_OF = {verb: family for family, verbs in FAMILIES.items() for verb in verbs}
# These lead the names of look-ups as often as those of actions: order_status, email.search.
_ALSO_NOUNS = word_set(
    "email mail message text post alert contact comment order file record log issue book "
    "schedule credit bill label tag release commit exchange store draft new open place sms"
)
# A shell, a query language or a browser can do anything.
OPEN_ENDED = word_set("run execute exec bash shell sh sql python terminal command http click")
_ABOUT = word_set("status detail info information history policy balance summary")


@lru_cache(maxsize=2048)
def verb_of(name: str, description: str = "") -> str:
    """A tool's verb: "read" for any look-up, an action's own verb, or "" where nothing tells."""
    words = key_words(name.rpartition(".")[2].rpartition("__")[2])
    if not OPEN_ENDED.isdisjoint(words[:1] + words[-1:]) and READS.isdisjoint(words[:1]):
        return ""
    if words[:1] == ("return",) or words[:2] in (("check", "in"), ("check", "out")):
        return ""
    for word in words:
        if word in FAMILY_OF and word not in _ALSO_NOUNS:
            is_a_noun = word == words[0] and len(words) == 2 and words[1] in _ABOUT
            return "read" if is_a_noun and FAMILY_OF[word] == "pay" else word
        if word in READS:
            return "read"
    if _ABOUT.intersection(words[-1:]):
        return "read"
    # A lone "order" or "email" may be the edge of a look-up.
    for word in (*key_words(description[:40])[:1], *words[: len(words) > 1]):
        if word in READS or word in FAMILY_OF:
            return "read" if word in READS else word
    return ""


def family_of(verb: str) -> str:
    """The key in `FAMILIES` of a tool's verb. "read" and "" stay as they are."""
    return FAMILY_OF.get(verb, verb)
