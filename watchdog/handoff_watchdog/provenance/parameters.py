"""What a tool's schema and description say about each of its parameters."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from handoff_watchdog.core.paths import Path, last_key
from handoff_watchdog.core.patterns import regex
from handoff_watchdog.payload.plain import scalars

_HEADING = regex(r"^([ \t]{0,12})(?:[-*] |:param )?(\w{1,60}) ?(?:\([^)\n]{0,60}\))? ?:", re.M)
_EXAMPLE = regex(
    r"(?:such as|e\.g\.?|for (?:example|instance)|examples?:|looks? like|like(?= ['\"`#])"
    r"|format:?)(?:[^\n.;]|\.(?=\S)){0,200}",
    re.IGNORECASE,
)
QUOTED = regex(r"""(?<!\w)["'`]([^"'`\n]{1,40})["'`](?!\w)""")
_OFFERS_A_CHOICE = regex(r"one of|available|either|can be|options|choose|valid|allowed", re.I)
_LONGEST_DESCRIPTION = 20_000


@dataclass(frozen=True)
class Parameter:
    name: str
    schema: Mapping[str, Any]
    description: str

    @cached_property
    def options(self) -> list[Any]:
        """The values to choose from, where they are listed."""
        if isinstance(listed := self.schema.get("enum"), list):
            return listed
        quoted = QUOTED.findall(self.description)
        return quoted if len(quoted) > 1 and _OFFERS_A_CHOICE.search(self.description) else []

    def is_a(self, *types: str) -> bool:
        """By the start of its type's name, in the schema or else in the docstring."""
        return str(self.schema.get("type") or self.description.strip(" (")).startswith(types)

    def defaults_to(self, value: object) -> bool:
        in_words = rf"default\w*\W+(?:\w+\W+){{0,2}}{re.escape(str(value))}\b"
        is_described = re.search(in_words, self.description, re.IGNORECASE)
        return self.schema.get("default") == value or bool(is_described)

    def offers(self, value: Any) -> bool:
        fixed = [self.schema[key] for key in ("default", "const") if key in self.schema]
        return value in fixed or value in self.options


class Parameters:
    def __init__(self, schema: Mapping[str, Any] | None, description: str) -> None:
        self._root = schema if isinstance(schema, Mapping) else {}
        self._description = description[:_LONGEST_DESCRIPTION]
        self._known: dict[Path, Parameter] = {}

    def at(self, path: Path) -> Parameter:
        column = tuple(0 if isinstance(step, int) else step for step in path)
        if column not in self._known:
            schema, said = self._opened(self._root), ""
            for step in column:
                properties = schema.get("properties")
                named = properties.get(step) if isinstance(properties, Mapping) else None
                schema = self._opened(schema.get("items") if step == 0 else named)
                said = str(schema.get("description") or (said if step == 0 else ""))
            name = last_key(path)
            self._known[column] = Parameter(name, schema, said or self._documented.get(name, ""))
        return self._known[column]

    def __iter__(self) -> Iterator[Parameter]:
        properties = self._opened(self._root).get("properties")
        names = properties if isinstance(properties, Mapping) else self._documented
        return (self.at((name,)) for name in names if name.islower() or names is properties)

    @cached_property
    def offered(self) -> str:
        """What the tool says of itself, less its examples, which only show a format."""
        texts = [str(v) for path, v in scalars(dict(self._root)) if not _is_example(path)]
        return _EXAMPLE.sub(" ", "\n".join([self._description, *texts]))

    @cached_property
    def examples(self) -> str:
        texts = [(path, str(value)) for path, value in scalars(dict(self._root))]
        quoted = _EXAMPLE.findall("\n".join([self._description, *(text for _, text in texts)]))
        return "\n".join([*quoted, *(text for path, text in texts if _is_example(path))])

    @cached_property
    def _documented(self) -> dict[str, str]:
        """From a docstring in Google's, NumPy's or Sphinx's style."""
        headings: list[re.Match[str]] = []
        for heading in _HEADING.finditer(self._description):
            if heading[2][0].islower() or not heading[1]:
                headings.append(heading)
        ends = [heading.start() for heading in headings[1:]] + [len(self._description)]
        return {h[2]: self._description[h.end() : e] for h, e in zip(headings, ends, strict=False)}

    def _opened(self, schema: Any, depth: int = 0) -> Mapping[str, Any]:
        """With a local `$ref` followed, and an optional value's `anyOf` reduced to the value."""
        if not isinstance(schema, Mapping) or depth > 8:
            return {}
        inner: Any = None
        if isinstance(reference := schema.get("$ref"), str):
            inner = self._root
            for step in reference.split("/")[1:]:
                inner = inner.get(step) if isinstance(inner, Mapping) else None
        elif isinstance(choices := schema.get("anyOf") or schema.get("allOf"), list):
            inner = next((choice for choice in choices if choice != {"type": "null"}), None)
        return {**self._opened(inner, depth + 1), **schema} if inner else schema


def _is_example(path: Path) -> bool:
    return last_key(path) in ("example", "examples")
