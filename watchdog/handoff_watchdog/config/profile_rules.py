"""The rules that a profile can hold, and how a payload breaks them."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from handoff_watchdog.config.settings import PathText
from handoff_watchdog.core.handoff import Evidence, Handoff
from handoff_watchdog.core.paths import Path, children, format_path, last_key, parse_pattern
from handoff_watchdog.core.text import counted, key_words, shown, spelled_key
from handoff_watchdog.payload.ids import is_id_key
from handoff_watchdog.payload.plain import REDACTED
from handoff_watchdog.payload.values import is_empty, is_open_ended, likeness
from handoff_watchdog.text.numerals import as_number

Found = list[tuple[Path, Any]]
JsonType = Literal["object", "list", "text", "number", "boolean"]

_TYPES: dict[type, JsonType] = {
    dict: "object", list: "list", str: "text", int: "number", float: "number", bool: "boolean"
}  # fmt: skip


def json_type(value: Any) -> JsonType | None:
    return None if value == REDACTED else _TYPES.get(type(value))


def step_into(pattern: str, step: str | int) -> str:
    return pattern + ("[*]" if isinstance(step, int) else format_path((step,))[1:])


def pattern_of(path: Path) -> str:
    return "$" + "".join(step_into("", step) for step in path)


class PathIndex:
    """Every value by its path, with `[*]` for list indexes."""

    def __init__(self, root: Any) -> None:
        self._root = root
        self.found: dict[str, Found] = defaultdict(list)
        self._add(root, (), "$")

    def _add(self, value: Any, path: Path, pattern: str) -> None:
        self.found[pattern].append((path, value))
        for step, child in children(value):
            self._add(child, (*path, step), step_into(pattern, step))

    def __getitem__(self, pattern: str) -> Found:
        if found := self.found.get(pattern):
            return found
        # A person may have written the path in another way.
        parsed = parse_pattern(pattern)
        names = {spelled_key(step) for step in parsed.steps if isinstance(step, str)}
        return list(parsed.find(self._root)) if names <= self._names else []

    @cached_property
    def _names(self) -> set[str]:
        return {spelled_key(last_key(places[0][0])) for places in self.found.values()}

    def parent(self, path: Path) -> Any:
        value = self._root
        for step in path[:-1]:
            value = value[step]
        return value


class Subject:
    """A handoff, indexed once for all the rules that are tried on it."""

    def __init__(self, handoff: Handoff) -> None:
        self.payload, self.request = PathIndex(handoff.payload), PathIndex(handoff.request)
        self.evidence, self.tolerated = handoff.evidence, handoff.tolerated


# For each place where a rule applies: the path, and what was seen there if it is broken.
Outcomes = Iterator[tuple[Path, str | None]]


class _Rule(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    kind: str
    path: PathText = "$"
    halts: bool = Field(default=True, description="If false, it halts only with many others.")
    held: int = Field(default=0, description="Handoffs in which it held.")
    of: int = Field(default=0, description="Handoffs to which it applied.")

    def outcomes(self, subject: Subject) -> Outcomes:
        raise NotImplementedError

    def claim(self) -> tuple[str, str]:
        """What used to be so, and what is therefore expected."""
        raise NotImplementedError

    def _condition(self) -> str:
        return ""

    def sentence(self) -> str:
        share = f"all {self.of}" if self.held == self.of else f"{self.held} of {self.of}"
        support = f" in {share} earlier handoffs" if self.of else " by a rule of the profile"
        return f"{self.claim()[0]}{support}{self._condition()}"

    def breach(self, path: Path, seen: str) -> Evidence:
        return Evidence(f"profile_{self.kind}", path, self.sentence(), self.claim()[1], seen)

    @property
    def _name(self) -> str:
        steps = parse_pattern(self.path).steps
        return next((step for step in reversed(steps) if isinstance(step, str)), "the payload")


class HasType(_Rule):
    kind: Literal["type"] = "type"
    type: JsonType

    def outcomes(self, subject: Subject) -> Outcomes:
        for path, value in subject.payload[self.path]:
            if found := json_type(value):
                yield path, None if found == self.type else shown(value)

    def claim(self) -> tuple[str, str]:
        named = {"text": "text", "object": "an object"}.get(self.type, f"a {self.type}")
        return f"{self._name} was {named}", named


class Present(_Rule):
    """`path` is that of an object, which must have all the `keys`."""

    kind: Literal["present"] = "present"
    keys: tuple[str, ...]

    def outcomes(self, subject: Subject) -> Outcomes:
        for path, value in subject.payload[self.path]:
            if isinstance(value, dict):
                missing = next((key for key in self.keys if key not in value), None)
                yield (path, None) if missing is None else ((*path, missing), "nothing")

    def claim(self) -> tuple[str, str]:
        return (
            f"{', '.join(self.keys)} {'was' if len(self.keys) == 1 else 'were'} present",
            "a value",
        )

    def breach(self, path: Path, seen: str) -> Evidence:
        return _Rule.breach(self.model_copy(update={"keys": (last_key(path),)}), path, seen)


class NotEmpty(_Rule):
    """With `when`, only where the field of that name beside it has the value `equals`."""

    kind: Literal["not_empty"] = "not_empty"
    when: str | None = None
    equals: str | bool | None = None

    def outcomes(self, subject: Subject) -> Outcomes:
        for path, value in subject.payload[self.path]:
            parent = subject.payload.parent(path)
            if not self.when or (isinstance(parent, dict) and parent.get(self.when) == self.equals):
                yield path, shown(value) if is_empty(value) else None

    def claim(self) -> tuple[str, str]:
        return f"{self._name} was non-empty", "content"

    def _condition(self) -> str:
        return f" with {self.when} {self.equals}" if self.when else ""


class Echo(_Rule):
    kind: Literal["echo"] = "echo"
    argument: PathText

    def outcomes(self, subject: Subject) -> Outcomes:
        asked = [v for _, v in subject.request[self.argument][:50] if not is_open_ended(v)]
        is_id = is_id_key(key_words(self._name))
        for path, value in subject.payload[self.path] if asked else ():
            kinds = {likeness(wanted, value, is_id=is_id) for wanted in asked}
            if not kinds.isdisjoint({"same", "alike"}):
                yield path, None
            elif "different" in kinds:
                yield path, f"{shown(value)} for {shown(asked[0])}"

    def claim(self) -> tuple[str, str]:
        argument = self.argument.removeprefix("$.")
        return f"{self._name} echoed the request's {argument}", f"the request's {argument}"


class Count(_Rule):
    """The number at `path` is the length of the list named `rows` beside it."""

    kind: Literal["count"] = "count"
    rows: str

    def outcomes(self, subject: Subject) -> Outcomes:
        for path, value in subject.payload[self.path]:
            parent = subject.payload.parent(path)
            rows = parent.get(self.rows) if isinstance(parent, dict) else None
            if isinstance(rows, list) and as_number(value) is not None:
                agrees = as_number(value) == len(rows)
                yield path, None if agrees else f"{value} for {counted(len(rows), 'row')}"

    def claim(self) -> tuple[str, str]:
        return f"{self._name} was the number of {self.rows}", f"the number of {self.rows}"


class UsualValues(_Rule):
    kind: Literal["values"] = "values"
    values: tuple[str, ...]

    def outcomes(self, subject: Subject) -> Outcomes:
        for path, value in subject.payload[self.path]:
            if json_type(value) == "text":
                yield path, None if value in self.values else shown(value)

    def claim(self) -> tuple[str, str]:
        return f"{self._name} had one of its usual values", " or ".join(map(shown, self.values))


class UsualRange(_Rule):
    kind: Literal["range"] = "range"
    low: float
    high: float

    def outcomes(self, subject: Subject) -> Outcomes:
        for path, value in subject.payload[self.path]:
            if (number := as_number(value)) is not None:
                yield path, None if self.low <= number <= self.high else shown(value)

    def claim(self) -> tuple[str, str]:
        return f"{self._name} lay in its usual range", f"{self.low:g} to {self.high:g}"


class NoSign(_Rule):
    """The built-in checks see no clear sign of this kind of fault."""

    kind: Literal["no_sign"] = "no_sign"
    code: str

    def outcomes(self, subject: Subject) -> Outcomes:
        signs = (e for e in subject.evidence if e.code == self.code and _is_clear(e))
        sign = next(signs, None)
        yield (sign.path, f"{sign.seen}: {sign.message}") if sign else ((), None)

    def claim(self) -> tuple[str, str]:
        return f"there was no sign of {self.code}", "none"


def _is_clear(evidence: Evidence) -> bool:
    """A sign that its check has weighed is left to the floor."""
    is_doubt = evidence.weight in ("proof", "sign")
    return is_doubt and not (evidence.is_faint or evidence.chance)


AnyRule = HasType | Present | NotEmpty | Echo | Count | UsualValues | UsualRange | NoSign
ProfileRule = Annotated[AnyRule, Field(discriminator="kind")]


def verdict_of(rule: AnyRule, subject: Subject) -> tuple[bool, Evidence | None]:
    """Whether the rule applies to the handoff, and its first breach."""
    applies = False
    for path, seen in rule.outcomes(subject):
        if seen is not None:
            return True, rule.breach(path, seen)
        applies = True
    return applies, None
