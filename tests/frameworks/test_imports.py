import importlib
import sys

import pytest


@pytest.mark.parametrize(
    ("adapter", "package"),
    [
        ("crewai", "crewai"),
        ("google_adk", "google.adk.plugins"),
        ("langchain", "langchain.agents.middleware"),
        ("langgraph", "langgraph.graph"),
        ("mcp", "mcp"),
        ("openai_agents", "agents"),
        ("pydantic_ai", "pydantic_ai"),
    ],
)
def test_an_adapter_without_its_framework_says_what_to_install(adapter, package, monkeypatch):
    name = f"handoff_watchdog.integrations.{adapter}"
    monkeypatch.delitem(sys.modules, name, raising=False)
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(ImportError, match=rf"pip install .*\[{adapter.replace('_', '-')}\]"):
        importlib.import_module(name)
