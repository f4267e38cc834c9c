"""What sort of value each argument of a call is, and so whether it needs an origin."""

import re
from dataclasses import dataclass
from typing import Any, Literal

from handoff_watchdog.core.paths import Path
from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import key_words, word_set
from handoff_watchdog.payload.ids import is_id_key
from handoff_watchdog.provenance.figures import is_money_key
from handoff_watchdog.provenance.origins import EMAIL
from handoff_watchdog.provenance.parameters import Parameter
from handoff_watchdog.text.clock import as_minutes
from handoff_watchdog.text.dates import as_days
from handoff_watchdog.text.numerals import as_number

Sort = Literal[
    "id", "secret", "email", "phone", "link", "path", "amount", "number", "date", "time",
    "person", "street", "code", "text", "other",
]  # fmt: skip

_CODE = word_set(
    "code script sql command cmd patch diff regex pattern expression template html css source "
    "snippet program statement selector xpath jql graphql cron format glob formula thought "
    "reasoning"
)
_TEXT = word_set(
    "body text message content note comment description summary subject title reason prompt "
    "question answer reply memo instruction caption detail feedback query search keyword"
)
# A model knows these by heart, so they need no origin.
_COMMON_KNOWLEDGE = word_set(
    "country currency language lang locale airport iata icao state region zone timezone tz model "
    "color colour status error exit http ticker symbol stock coin unit type category city "
    "airline carrier station icd cpt mcc naic hs area dial calling province voice license "
    "version page line row column port sort order_by league sport genre tag label hashtag"
)
_RECORDS = word_set(
    "order account acct customer invoice ticket booking reservation user issue transaction "
    "payment card item product subscription shipment tracking confirmation case policy claim "
    "employee patient member recipient coupon voucher promo flight pr sha commit charge refund "
    "transfer event meeting appointment email mail message task contact lead client student job "
    "document file iban passport verification discount tweet post comment thread session"
)
_PATHS = word_set("path file filename filepath dir directory folder attachment cwd")
_PEOPLE = word_set(
    "first last full given family customer passenger guest recipient contact patient employee "
    "holder user person payee beneficiary attendee traveler traveller"
)
_ID_SHAPE = regex(r"#?[A-Za-z]{1,12}(?:[-_][A-Za-z]{1,12})?[-_]?\d{3}[\w-]{0,40}|[A-Z]{2,6}-\d+")
_UUID = regex(r"[a-f\d]{8}(?:-[a-f\d]{4}){3}-[a-f\d]{12}", re.IGNORECASE)
_IBAN = regex(r"[A-Z]{2}\d\d(?: ?[A-Z\d]){11,30}")
_MEASURE = regex(
    r"\b(?:grams?|kilo\w+|kg|ounces?|gallons?|lit(?:er|re)s?|ml|shares|points|miles|percent\w*"
    r"|hours|minutes|days|pixels|number of|how many|[kmgt]b|\w*bytes?)\b(?! (?:cents|dollars))"
)
_PHONE = regex(r"\+?[\d ().-]{7,22}")
_FILE = regex(r"(?:~|\.{1,2}|[A-Za-z]:)?[/\\]\S{1,300}|[\w./-]{1,300}/[\w.-]{1,80}\.[a-z]{1,5}")


@dataclass(frozen=True, slots=True)
class Argument:
    path: Path
    value: Any
    words: tuple[str, ...]
    parameter: Parameter
    sort: Sort

    @property
    def text(self) -> str:
        is_whole = isinstance(self.value, float) and self.value.is_integer()
        return str(int(self.value) if is_whole else self.value).strip()

    @property
    def is_labelled_an_id(self) -> bool:
        return _names_an_id(self.words, self.parameter)

    @property
    def noun(self) -> str:
        """What an id is the id of."""
        own = [word for word in self.words if word not in ("id", "number", "no", "num", "code")]
        return own[-1] if own else ""

    @property
    def is_of_a_record(self) -> bool:
        """Whether it names something private, which no model can know by heart."""
        return self.noun in _RECORDS or self.words == ("id",)

    @property
    def is_of_a_place(self) -> bool:
        return self.noun in ("zip", "zipcode", "postcode", "postal")


def argument(path: Path, value: Any, parameter: Parameter, name: str) -> Argument:
    words = key_words(name)
    return Argument(path, value, words, parameter, _sort(value, words, parameter))


def _names_an_id(words: tuple[str, ...], parameter: Parameter) -> bool:
    if not words:
        return False
    if words[-1] in ("zip", "zipcode", "postcode", "username", "passport", "login"):
        return True
    if not _COMMON_KNOWLEDGE.isdisjoint(words[-2:]) and words[-2:] != ("line", "id"):
        return False
    if words[0] in ("number", "num", "no"):
        return False
    if words[-1] == "code":
        # Most codes are public standards: a diagnosis, a tariff, a weather type.
        return bool(_RECORDS.union(["zip", "postal"]).intersection(words))
    is_described = re.match(
        r"\W*(?:the )?(?:\w+ ){0,2}(?:id|identifier)\b", parameter.description, re.I
    )
    return is_id_key(words) or words[-2:] == ("issue", "key") or bool(is_described)


def _sort(value: Any, words: tuple[str, ...], parameter: Parameter) -> Sort:
    if type(value) not in (str, int, float) or value == "" or parameter.offers(value):
        return "other"
    text, last = str(value).strip(), words[-1] if words else ""
    is_an_id = _names_an_id(words, parameter)
    if last in ("password", "token", "pin", "otp", "cvv") or words[-2:] == ("api", "key"):
        return "other" if isinstance(value, int) and last == "token" else "secret"
    if last in _CODE and not is_an_id and not (last == "source" and _FILE.fullmatch(text)):
        # A lone `code` holds a voucher as often as a program.
        return (
            "id" if words == ("code",) and re.fullmatch(r"[A-Z]*\d[A-Z\d-]{3,20}", text) else "code"
        )
    if len(text) > 300 or "\n" in text:
        return "text"
    if "@" in text and EMAIL.search(text) and (last not in _TEXT or EMAIL.fullmatch(text)):
        return "email"
    if re.match(r"https?://\S+$|www\.\S+$", text):
        return "link"
    if _PHONE.fullmatch(text) and (
        text[0] == "+" or not {"phone", "mobile", "tel", "telephone", "fax"}.isdisjoint(words)
    ):
        return "phone"
    if is_an_id:
        return "id"
    if as_days(text):
        return "date"
    if as_minutes(text) is not None:
        return "time"
    if as_number(value) is not None:
        about = f"{' '.join(words)} {parameter.description.lower()}"
        if is_money_key(words) and not _MEASURE.search(about):
            return "amount"
        return "id" if last in _RECORDS and text.isdigit() and len(text) > 3 else "number"
    if last in _TEXT:
        return "text"
    if last in _PATHS or words[-2:] == ("file", "name") or _FILE.fullmatch(text):
        return "path"
    is_common = not _COMMON_KNOWLEDGE.isdisjoint(words)
    if not is_common and (
        _ID_SHAPE.fullmatch(text) or _UUID.fullmatch(text) or _IBAN.fullmatch(text)
    ):
        return "id"
    if last in _RECORDS and re.fullmatch(r"(?=.*\d)[\w#-]{4,40}", text):
        return "id"
    if not {"address", "street"}.isdisjoint(words) and re.search(r"\d", text):
        return "street"
    if (last == "name" and not _PEOPLE.isdisjoint(words[:-1])) or last in (
        "surname", "firstname", "lastname", "recipient", "payee", "assignee", "beneficiary",
    ):  # fmt: skip
        return "person"
    return "text" if text.count(" ") > 3 else "other"
