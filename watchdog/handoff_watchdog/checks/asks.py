"""Read a request as a list of things that it asks for."""

from dataclasses import dataclass
from typing import Any, Literal

from handoff_watchdog.core.text import key_words, word_set
from handoff_watchdog.payload.ids import is_id_key
from handoff_watchdog.payload.values import is_open_ended
from handoff_watchdog.payload.view import Column, View
from handoff_watchdog.payload.words import LONGEST_VALUE

Relation = Literal["equals", "at least", "at most", "excludes", "steers"]

HOLDERS = word_set(
    "filter param parameter query arg argument kwarg where request req input body option criteria "
    "search payload data constraint preference applied echo variable asked requested"
)
_STEERING = word_set(
    "limit offset page cursor sort order orderby sortby query q search keyword term prompt "
    "question top k n field select expand include format timeout token verbose debug seed "
    "temperature model size per by direction max result count num next skip take text message "
    "content body instruction dry run force retry depth marker item record row batch"
)
_NOT_STEERING = {("order",), ("size",), ("model",), ("direction",), ("item",), ("batch",)}
_FIRST_WORDS_THAT_STEER = word_set("include sort expand old previous")
_SWITCHES = word_set("with show return use allow")
_LOWER = word_set("min minimum gte gt ge after since above over least start begin earliest from")
_UPPER = word_set(
    "max maximum lte lt le before until below under most end latest to budget cap ceiling deadline"
)
_EXCLUDING = word_set("exclude excluded excluding not without except avoid ne neq nin")
_MOST_ASKS = 60
_MOST_VALUES = 200


@dataclass(frozen=True, slots=True)
class Ask:
    column: Column
    values: tuple[Any, ...]
    relation: Relation
    subject: tuple[str, ...]
    """The key's words without those that give the relation: `max_price` is about "price"."""
    owner: tuple[str, ...]
    """What the key belongs to, for `ticket.status`. Empty for a plain argument or filter."""

    @property
    def name(self) -> str:
        return " ".join((*self.owner, *self.column.words))

    @property
    def is_in_a_document(self) -> bool:
        """Deep in a body that the request sends, which a service stores in its own way."""
        owners = [key for key in self.column.keys[:-1] if not HOLDERS.issuperset(key_words(key))]
        return len(owners) > 1 or (bool(owners) and len(self.column.keys) > 2)

    @property
    def is_id(self) -> bool:
        return is_id_key(self.column.words)


def read_asks(request: View) -> list[Ask]:
    shallow_first = sorted(request.columns, key=lambda column: (len(column.keys), column.keys))
    asks = (_read(column) for column in shallow_first[:_MOST_ASKS] if column.words)
    return [ask for ask in asks if ask]


def _read(column: Column) -> Ask | None:
    values = tuple(dict.fromkeys(column.values))
    if len(values) > _MOST_VALUES or any(
        is_open_ended(value) or len(str(value)) > LONGEST_VALUE for value in values
    ):
        return None
    words = column.words
    owner = () if HOLDERS.issuperset(column.parent_words) else column.parent_words
    if (
        (_STEERING.issuperset(words) and words not in _NOT_STEERING)
        or words[0] in _FIRST_WORDS_THAT_STEER
        or (words[0] in _SWITCHES and isinstance(values[0], bool))
    ):
        return Ask(column, values, "steers", words, owner)
    relations: dict[Relation, frozenset[str]] = {
        "excludes": _EXCLUDING,
        "at least": _LOWER,
        "at most": _UPPER,
    }
    for relation, markers in relations.items():
        if (words[0] in markers or words[-1] in markers) and not (
            is_id_key(words) and relation != "excludes"
        ):
            subject = tuple(word for word in words if word not in markers and word != "at")
            # `{"price": {"max": 5}}` names its subject one level up.
            return Ask(column, values, relation, subject or owner, owner if subject else ())
    return Ask(column, values, "equals", words, owner)


def is_echo(column: Column) -> bool:
    """Whether a payload's column only repeats the request, as `query.city` does."""
    return not column.in_rows and any(
        (words := key_words(key)) and HOLDERS.issuperset(words)
        for key in column.keys[:-1]
        if key.lower() not in ("data", "body", "payload")
    )
