"""The verbs with which a reply claims a deed."""

from handoff_watchdog.core.text import word_set
from handoff_watchdog.text.verbs import FAMILIES
from handoff_watchdog.text.verbs import FAMILY_OF as FAMILY_OF
from handoff_watchdog.text.verbs import OPEN_ENDED as OPEN_ENDED
from handoff_watchdog.text.verbs import READS as READS
from handoff_watchdog.text.verbs import verb_of as verb_of

# A claim is backed by a tool of its own family, or of one that `BACKS` names.
BACKS = {
    "send": {"hand over"},
    "remove": {"change"},
    "pay": set(),
    "make": {"change", "ship", "hand over", "pay"},
    "change": {"make", "remove", "ship", "hand over", "pay"},
    "ship": set(),
    "hand over": {"make", "change", "send", "pay"},
}
# No reply does these in its own words.
OUTWARD = word_set(
    "send email mail forward notify text invite resend cancel delete revoke terminate unsubscribe "
    "book reserve schedule reschedule rebook order buy purchase upload deploy merge push publish"
).union(FAMILIES["pay"], FAMILIES["hand over"])
DEEDS = {
    "refund": "refund", "payment": "pay", "transfer": "transfer", "cancellation": "cancel",
    "booking": "book", "reservation": "book", "deletion": "delete", "deployment": "deploy",
    "upload": "upload", "purchase": "buy", "upgrade": "upgrade", "exchange": "exchange",
}  # fmt: skip
_IRREGULAR = {
    "sent": "send", "resent": "send", "paid": "pay", "made": "make", "wrote": "write",
    "written": "write", "bought": "buy", "set": "set", "reset": "reset", "froze": "freeze",
    "frozen": "freeze", "withdrawn": "withdraw", "ran": "run", "run": "run", "rolled": "rollback",
    "processed": "", "initiated": "", "arranged": "", "done": "", "handled": "", "put": "",
    "completed": "", "finished": "", "started": "", "stopped": "", "executed": "run",
}  # fmt: skip


def infinitive(word: str) -> str | None:
    """Of the past form of an action's verb. "" for one that does not say which action."""
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    forms = (word[:-2], word[:-1], word[:-3], word[:-3] + "y") if word.endswith("ed") else ()
    return next((form for form in forms if form in FAMILY_OF), None)
