import os

import pytest
from hypothesis import HealthCheck, settings

from handoff_watchdog import Watchdog

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def empty_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.startswith("HANDOFF_WATCHDOG_"):
            monkeypatch.delenv(name)


@pytest.fixture
def dog():
    """A watchdog with the checks and the log, but no model."""
    return Watchdog(grader=None)
