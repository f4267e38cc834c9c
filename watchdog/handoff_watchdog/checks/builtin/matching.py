"""Does the payload answer for what the request named, on every row?"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from handoff_watchdog.checks.asks import Ask, is_echo
from handoff_watchdog.checks.registry import EVEN_CONTENT, check
from handoff_watchdog.checks.survey import Survey, context
from handoff_watchdog.core.handoff import Evidence, Role, proof_if
from handoff_watchdog.core.paths import Path
from handoff_watchdog.core.patterns import regex
from handoff_watchdog.core.text import key_words, shown, word_set
from handoff_watchdog.payload.ids import id_pattern, is_id_key
from handoff_watchdog.payload.values import Likeness, as_bool, likeness
from handoff_watchdog.payload.view import Column, is_wrapper
from handoff_watchdog.payload.words import fold, tokens
from handoff_watchdog.text.clock import as_minutes, has_zone
from handoff_watchdog.text.dates import as_date, as_days
from handoff_watchdog.text.numerals import as_number

_OTHER_PARTIES = word_set(
    "related similar recommended recommendation alternative nearby friend follower following "
    "parent child children sibling dependency previous old next original linked manager member "
    "author owner assignee reviewer creator suggestion history before prior other referrer "
    "participant attendee comment reply counterparty merged contact replacement"
)
_PARTS_OF_A_WHOLE = word_set("leg segment stop hop step connection route")
_NICKNAME = "starts like but is not"
_NAMES = word_set("name title email username login symbol ticker path file url slug handle")
_PLAIN_WORDS = word_set("name id number code type of the is has at on")
_VAGUE_IDS = {("request", "id"), ("trace", "id"), ("message", "id"), ("correlation", "id")}
_QUERIES = {("query",), ("q",), ("search", "query"), ("search", "term"), ("keyword",)}
_OPTIONS = word_set("language lang locale target format tone style currency unit")
_OTHER_NAMES = word_set(
    "former formerly alias aliase aka synonym brand nickname redirected known alternate maiden"
)
_RANGE_OR_PATTERN = regex(r"\*|\d\.\.\d|^[<>]|^%|%\w*%|^-?\d[\d.-]*,-?\d[\d.-]*$(?<!,\d{3})")
_OPAQUE_ID = regex(r"(?=\D*\d+[A-Za-z]+\d)[A-Za-z\d_-]{7,64}|[\da-f]{8}-[\da-f-]{27}")
_MOST_COLUMNS = 400


@dataclass(frozen=True, slots=True)
class _Comparison:
    column: Column
    same: int
    alike: list[Any]
    different: list[tuple[Path, Any]]

    @property
    def agrees(self) -> bool:
        return bool(self.same or self.alike)


@check(
    "request_mismatch",
    code="wrong_entity",
    fires={"order_id": "ORD-2"},
    quiet={"orderId": "ord-1"},
    request={"order_id": "ORD-1"},
    kinds=EVEN_CONTENT,
)
def request_against_payload(survey: Survey) -> Iterator[Evidence]:
    """A field that differs from the argument of its name."""
    # An envelope's `meta` may say whose data this is.
    about = [c for c in survey.payload.columns if c.parent_words in (("meta",), ("metadata",))]
    candidates = {column.keys: column for column in (*survey.payload.content, *about)}
    columns = sorted(
        (column for column in candidates.values() if column.keys and not is_echo(column)),
        key=lambda column: (len(column.paths[0]), column.keys),
    )[:_MOST_COLUMNS]
    asked_keys = {ask.column.words for ask in survey.asks}
    unclaimed = [column for column in columns if column.words not in asked_keys]
    met, absent, unmet = [], [], 0
    for ask in survey.asks:
        if ask.relation == "excludes":
            yield from _excluded(ask, columns)
        if ask.column.words in _QUERIES:
            yield from _another_query(survey, ask)
        if ask.relation in ("steers", "excludes") or ask.is_in_a_document:
            continue
        # The `type` of a request's body names the kind of message, and the answer has its own.
        is_its_kind = len(ask.column.keys) > 1 and ask.column.words == ("type",)
        if is_its_kind or _RANGE_OR_PATTERN.search(str(ask.values[0])):
            continue
        fields = [column for column in columns if _same_field(ask, column)]
        own = [column for column in fields if not _is_another_partys(survey, ask, column)]
        # Where a list of contacts is the whole payload, they are what was asked about.
        if not own and not ask.is_id and not ask.column.in_rows:
            own = [
                c
                for c in fields
                if not survey.is_nested(c.keys)
                and 3 * sum(o.keys[0] == c.keys[0] for o in columns) > 2 * len(columns)
            ]
        compared = [_compare(ask, column) for column in own]
        compared = [c for c in compared if c.agrees or c.different]
        is_a_text = not (ask.is_id or _is_measure(ask.values[0]))
        # What a node rewrites comes back changed under the same key. Its options do not.
        is_rewritten = survey.purpose.rewrites and _OPTIONS.isdisjoint(ask.column.words)
        if compared and is_a_text and is_rewritten:
            continue
        if compared and is_a_text and _is_another_name(ask, columns):
            evidence = []
        elif compared:
            evidence = list(_judge(survey, ask, compared))
        elif _is_mentioned(survey, ask, columns):
            evidence = []
        elif ask.relation != "equals" and _is_measure(ask.values[0]):
            continue
        elif not (evidence := list(_under_another_key(survey, ask, unclaimed))):
            if not isinstance(ask.values[0], bool) and not ask.column.in_rows:
                absent.append(ask.name if ask.is_id else f"{ask.name} {ask.values[0]}")
            continue
        yield from evidence
        unmet += any(item.role != "alias" for item in evidence)
        if not evidence:
            met.append(ask.name)
    if survey.payload.prose and survey.restates:
        return
    if unmet > 1:
        yield context("several arguments are not met")
    if met:
        yield context("matches", ", ".join(met[:6]))
    if absent and survey.payload.content:
        yield context("does not mention", ", ".join(absent[:4]), "absence")


def _another_query(survey: Survey, ask: Ask) -> Iterator[Evidence]:
    """A search that repeats its query must repeat some word of it."""
    root, asked = survey.payload.root, ask.values[0]
    echo = root.get(ask.column.name) if isinstance(root, dict) else None
    is_comparable = isinstance(asked, str) and isinstance(echo, str) and tokens(echo)
    if is_comparable and not survey.purpose.composes and not survey.purpose.rewrites:
        words = {word[:4] for word in tokens(asked)}
        if len(words) > 1 and words.isdisjoint(word[:4] for word in tokens(str(echo))):
            message = f"has nothing in common with the requested {ask.name}"
            path = (ask.column.name,)
            yield Evidence("wrong_entity", path, message, shown(asked), shown(echo), "sign")


def _is_another_name(ask: Ask, columns: list[Column]) -> bool:
    """The record itself says that it also goes by the name that was asked for."""
    return any(
        likeness(ask.values[0], value) in ("same", "alike")
        for column in columns
        if not _OTHER_NAMES.isdisjoint(column.words)
        for value in column.values[:20]
    )


def _is_measure(value: Any) -> bool:
    return as_number(value) is not None or bool(as_days(value)) or as_minutes(value) is not None


def _same_field(ask: Ask, column: Column) -> bool:
    ours, theirs = ask.column.words, column.words
    qualified = (*column.parent_words[-1:], *theirs)
    if not ask.owner:
        return ours in (theirs, qualified)
    if (*ask.owner[-1:], *ours) in (theirs, qualified):
        return True
    # A ticket's `account_id` is anyone's, but its `status` is its own.
    return ask.is_id and len(ours) > 1 and not ask.column.in_rows and ours in (theirs, qualified)


def _is_another_partys(survey: Survey, ask: Ask, column: Column) -> bool:
    # Every record has its own `id`, `name` and `state`.
    is_generic = len(column.words) == 1 and ask.column.words == column.words and not ask.owner
    if is_generic and survey.is_nested(column.keys) and (ask.is_id or not survey.is_small):
        return True
    for key in column.keys[:-1]:
        words = set(key_words(key)).difference(ask.column.words, ask.owner)
        # A billing history is the account's own; a bare `history` lists what a record once was.
        if _OTHER_PARTIES & (words - {"history"} if len(words) > 1 or ask.is_id else words):
            return True
    return False


def _compare(ask: Ask, column: Column) -> _Comparison:
    known: dict[Any, Likeness] = dict.fromkeys(ask.values, "same")
    groups: dict[Path, list[tuple[Path, Any, Likeness]]] = defaultdict(list)
    wanted = [part for value in ask.values[:20] for part in _alternatives(value)]
    is_id = ask.is_id
    for path, value in zip(column.paths, column.values, strict=True):
        if value not in known:
            found = {likeness(option, value, is_id=is_id) for option in wanted}
            order: tuple[Likeness, ...] = ("same", "alike", "unknown", "different")
            known[value] = next(kind for kind in order if kind in found)
        groups[_group(ask, column, path)].append((path, value, known[value]))
    same, alike, different = 0, [], []
    for members in groups.values():
        kinds = [kind for _, _, kind in members]
        if "same" in kinds:
            same += 1
        elif "alike" in kinds:
            alike.append(members[kinds.index("alike")][1])
        elif "different" in kinds:
            different.append(members[kinds.index("different")][:2])
    return _Comparison(column, same, alike, different)


def _alternatives(value: Any) -> list[Any]:
    """A filter may list its choices in one string: "open,pending"."""
    is_list = isinstance(value, str) and re.fullmatch(r"[\w.-]+(?:[,|][\w.-]+)+", value)
    return [value, *re.split("[,|]", value)] if is_list and as_number(value) is None else [value]


def _group(ask: Ask, column: Column, path: Path) -> Path:
    """One match in a group is enough: among a row's tags, or the legs of a journey."""
    indexes = [position for position, step in enumerate(path) if isinstance(step, int)]
    if not indexes or ask.column.in_rows:
        return path
    is_part = not _PARTS_OF_A_WHOLE.isdisjoint(column.parent_words)
    if len(indexes) > 1 or is_part or isinstance(path[-1], int):
        return path[: indexes[-1]]
    return path


def _judge(survey: Survey, ask: Ask, compared: list[_Comparison]) -> Iterator[Evidence]:
    depth = len(compared[0].column.paths[0])
    shallowest = [c for c in compared if len(c.column.paths[0]) == depth]
    first = next((c for c in shallowest if c.agrees), shallowest[0])
    if first.different and not first.agrees:
        # The request may hold two ids for one thing, or the payload two things of one kind.
        is_given = ask.is_id and str(first.different[0][1]) in survey.given_values
        if is_given or any(c.agrees and not c.column.in_rows for c in compared):
            return
    if first.different and not first.agrees and _is_resolved(ask, first.different[0][1]):
        return
    if first.different and _names_parts(survey, ask, first.column):
        if not (first.agrees or survey.purpose.acts):
            yield _mismatch(survey, ask, first, is_certain=False)
        return
    if first.different:
        yield _mismatch(survey, ask, first, is_certain=_is_certain(survey, ask, first))
        return
    if first.alike and not first.same and not ask.is_id:
        yield Evidence(
            _code(ask),
            first.column.paths[0],
            "is worded otherwise than asked",
            _wanted(ask),
            shown(first.alike[0]),
            "sign",
            role="alias",
        )
    if first.column.in_rows:
        return
    # The top may only echo the request, while the rows under it belong to something else.
    for deeper in compared[len(shallowest) :]:
        if deeper.different and deeper.column.in_rows and ask.column.words != ("id",):
            parents = deeper.column.keys[:-1]
            if ask.is_id or all(map(is_wrapper, parents)) or deeper.same > 2:
                one_stranger = len({value for _, value in deeper.different}) == 1
                certain = _is_certain(survey, ask, deeper) and (one_stranger or deeper.same > 2)
                yield _mismatch(survey, ask, deeper, is_certain=certain)
                return


def _is_resolved(ask: Ask, got: Any) -> bool:
    """A service may answer a name with the id that it keeps for it."""
    is_a_name = not (ask.is_id or re.search(r"\d\D*\d", str(ask.values[0])))
    return is_a_name and bool(_OPAQUE_ID.fullmatch(str(got)))


def _names_parts(survey: Survey, ask: Ask, column: Column) -> bool:
    """Whether the ids are of parts of the record that was asked for, as of an order's items.

    The whole record comes back, with its other parts and without those that were taken out.
    """
    is_of_the_rows = ask.column.in_rows or column.parent_words[-1:] == ask.column.words[-2:-1]
    is_the_record = any(
        not own.in_rows and is_id_key(own.words) and str(own.values[0]) in survey.given_values
        for own in survey.payload.content[:_MOST_COLUMNS]
    )
    return ask.is_id and column.in_rows and is_of_the_rows and is_the_record


def _is_certain(survey: Survey, ask: Ask, comparison: _Comparison) -> bool:
    asked, (_, got) = ask.values[0], comparison.different[0]
    words, column = ask.column.words, comparison.column
    if survey.purpose.relates or ask.relation != "equals" or words in _VAGUE_IDS:
        return False
    if ask.column.in_rows and (ask.owner or not ask.is_id):
        return False
    # Where most rows repeat the asked value, the rest cannot be another name for it.
    if comparison.same >= max(2, 2 * len(comparison.different)):
        return ask.is_id or as_number(asked) is None
    if sum(not is_wrapper(key) for key in column.keys) > 3 or not got:
        return False
    if survey.is_nested(column.keys) and not survey.is_small:
        return False
    if ask.is_id:
        # A search by a folder's id may list other folders, and a change makes a new version.
        lists_its_own_kind = column.in_rows and column.parent_words[-1:] == words[-2:-1]
        if (lists_its_own_kind and survey.purpose.lists) or "version" in words:
            return False
        if words == ("id",) and (column.in_rows or not all(map(is_wrapper, column.keys[:-1]))):
            return False
        # An id in the body of a write is only a wish.
        if len(ask.column.keys) > 1 and words == ("id",) and not survey.purpose.looks_up:
            return False
        has_digits = all(re.search(r"\d", str(value)) for value in (asked, got))
        one_scheme = id_pattern(asked) == id_pattern(got) or (has_digits and words[-1] == "id")
        one_scheme &= has_digits or words[-1] == "id"
        one_scheme &= str(asked).isdigit() == str(got).isdigit()
        is_new = survey.purpose.creates and (len(words) == 1 or words[-2] in survey.purpose.words)
        return one_scheme and not is_new and not (column.in_rows and comparison.agrees)
    if comparison.agrees or survey.purpose.derives:
        return False
    if as_days(asked):
        ours, theirs = as_date(asked), as_date(got)
        is_zoned = has_zone(asked) or has_zone(got)
        may_be_zones = is_zoned and not (ours and theirs and abs((ours - theirs).days) > 1)
        return not may_be_zones and not survey.purpose.spans_days
    if words[-1] in ("currency", "email"):
        pattern = r"[A-Za-z]{3}" if words[-1] == "currency" else r"\S+@\S+"
        return all(re.fullmatch(pattern, str(value)) for value in (asked, got))
    return False


def _code(ask: Ask) -> str:
    if not {"currency", "unit"}.isdisjoint(ask.column.words):
        return "wrong_unit"
    return "wrong_entity" if ask.is_id or ask.column.words[-1] in _NAMES else "ignored_constraint"


def _wanted(ask: Ask) -> str:
    return " or ".join(map(shown, ask.values[:4])) + (" or …" if len(ask.values) > 4 else "")


def _mismatch(survey: Survey, ask: Ask, comparison: _Comparison, is_certain: bool) -> Evidence:
    path, got = comparison.different[0]
    ours, theirs = as_number(ask.values[0]), as_number(got)
    how = "differs from"
    if ours is not None and theirs is not None and not ask.is_id:
        how = "is above" if theirs > ours else "is below"
    elif not ask.is_id and not _is_measure(got):
        how = _distance(tokens(str(ask.values[0])), tokens(str(got)))
    message = f"{how} the requested {ask.name}"
    if comparison.agrees:
        rows = comparison.same + len(comparison.alike) + len(comparison.different)
        message += f" in {len(comparison.different)} of {rows} rows"
    role: Role = "usual" if how == _NICKNAME else ""
    weight = proof_if(is_certain)
    return Evidence(_code(ask), path, message, _wanted(ask), shown(got), weight, role=role)


def _distance(ours: tuple[str, ...], theirs: tuple[str, ...]) -> str:
    """A nickname mostly starts as its name does, and a title has no other name."""
    if not ours or not theirs:
        return "differs from"
    if ours[0] != theirs[0] and ours[0][:3] == theirs[0][:3]:
        return _NICKNAME
    is_long = min(len(ours), len(theirs)) > 1
    return "has nothing in common with" if is_long and not {*ours} & {*theirs} else "differs from"


def _is_mentioned(survey: Survey, ask: Ask, columns: list[Column]) -> bool:
    asked = ask.values[0]
    if as_bool(asked) is not None:
        return False
    if as_number(asked) is None or ask.is_id:
        phrase = r"[\W_]{0,3}".join(map(re.escape, tokens(str(asked))))
        if phrase and re.search(rf"{phrase}(?![^\W_])", survey.payload_folded):
            return True
    if ask.is_id and (spelled := _spelled_in(asked)):
        return all(word in survey.payload_folded for word in spelled)
    if not _is_measure(asked):
        return False
    if len(columns) < 3 and re.search(
        rf"(?<![\d.]){re.escape(str(asked))}(?!\d)", survey.payload.text
    ):
        return True
    return any(likeness(asked, column.values[0]) == "same" for column in columns)


def _spelled_in(identifier: Any) -> list[str]:
    """The words of an id that is made from a name, such as `ana_silva_204`."""
    words = [word for word in tokens(str(identifier)) if word.isalpha() and len(word) > 1]
    return words if len(words) > 1 and not re.search(r"\d[a-z]", str(identifier)) else []


def _under_another_key(survey: Survey, ask: Ask, columns: list[Column]) -> Iterator[Evidence]:
    """Line `order_id` up with `id`, or `city` with `venue_city`, where nothing fits better."""
    if ask.owner:
        return
    words = ask.column.words
    names = [column for column in columns if "name" in column.words and not column.in_rows]
    if ask.is_id and _spelled_in(ask.values[0]) and names:
        seen = shown(" ".join(str(column.values[0]) for column in names[:2]))
        message = f"is not the name in the requested {ask.name}"
        wanted = shown(" ".join(_spelled_in(ask.values[0])))
        yield Evidence("wrong_entity", names[0].paths[0], message, wanted, seen, "sign")
        return
    for column in columns:
        if ask.is_id:
            at_the_top = all(map(is_wrapper, column.keys[:-1]))
            fits = column.words == ("id",) and at_the_top and len(column.values) == 1
            fits = fits and id_pattern(ask.values[0]) == id_pattern(column.values[0])
            # What is made under a record has an id of its own.
            fits = fits and not survey.purpose.creates
        else:
            short, long = sorted((set(words), set(column.words)), key=len)
            fits = short < long and bool(short - _PLAIN_WORDS or words[-1] in _NAMES)
            fits = fits and not is_id_key(column.words)
            fits = fits and _OTHER_PARTIES.isdisjoint(long)
            fits = fits and (
                survey.is_small or not (survey.is_nested(column.keys) or short <= _PLAIN_WORDS)
            )
        if not fits:
            continue
        comparison = _compare(ask, column)
        if comparison.different and not comparison.agrees:
            is_certain = (
                ask.is_id
                and not column.in_rows
                and len(id_pattern(ask.values[0])) > 1
                and id_pattern(ask.values[0]).endswith("#")
                and not survey.purpose.relates
            )
            # Rows have ids and names of their own.
            yield replace(_mismatch(survey, ask, comparison, is_certain), is_faint=column.in_rows)
            return


def _excluded(ask: Ask, columns: list[Column]) -> Iterator[Evidence]:
    unwanted = {fold(str(value)) for value in ask.values if as_bool(value) is None}
    for column in columns:
        if column.words == ask.column.words:
            continue
        for path, value in zip(column.paths, column.values, strict=True):
            if fold(str(value)) in unwanted:
                yield Evidence(
                    "ignored_constraint",
                    path,
                    f"holds what the request's {ask.name} rules out",
                    f"anything but {_wanted(ask)}",
                    shown(value),
                    proof_if(column.words == ask.subject),
                )
                return
