"""Tools' definitions in any provider's form, rewritten in MCP's."""

from collections.abc import Iterator
from typing import Any

from pydantic.alias_generators import to_camel

from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.payload.plain import Copier
from handoff_watchdog.payload.view import decoded

_HOLDERS = (
    "tools",
    "function",
    "custom",
    "toolSpec",
    "functionDeclarations",
    "function_declarations",
)
_SCHEMAS = (
    "inputSchema",
    "input_schema",
    "parameters",
    "parameters_json_schema",
    "parametersJsonSchema",
)


def tools_by_name(definitions: Any) -> dict[str, dict[str, Any]]:
    """A tool that the provider runs may have no name, and is left out."""
    plain = decoded(Copier().payload(definitions))
    if not isinstance(plain, list | dict | None):
        raise WatchdogUsageError(
            '"tools" takes a list of the definitions that the model was given.'
        )
    return {tool["name"]: _as_listed(tool) for tool in _named(plain)}


def _named(item: Any) -> Iterator[dict[str, Any]]:
    if isinstance(item, list):
        for inner in item:
            yield from _named(decoded(inner))
    elif isinstance(item, dict):
        if holder := next((key for key in _HOLDERS if isinstance(item.get(key), dict | list)), ""):
            hints = {"annotations": item.get("annotations")}
            yield from (hints | tool for tool in _named(item[holder]))
        elif isinstance(item.get("name"), str):
            yield item


def _as_listed(tool: dict[str, Any]) -> dict[str, Any]:
    schema: Any = next((tool[key] for key in _SCHEMAS if isinstance(tool.get(key), dict)), {})
    # Bedrock wraps the schema, and MCP's Python types dump their hints in snake case.
    hints = tool.get("annotations") if isinstance(tool.get("annotations"), dict) else {}
    return {
        "description": tool.get("description"),
        "inputSchema": schema.get("json", schema),
        "annotations": {to_camel(name): hint for name, hint in (hints or {}).items()},
    }
