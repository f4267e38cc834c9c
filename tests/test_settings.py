import time
from pathlib import Path

import pytest

from handoff_watchdog import Watchdog, WatchdogUsageError, WatchdogWarning
from handoff_watchdog.config.profile import Profile
from handoff_watchdog.testing import ScriptedGrader
from tests.support import json_output, log_lines

SETTINGS = Path("watchdog.toml")


def floor_in_force(edge="billing.history", **options):
    Watchdog(None).check(edge, 1, **options)
    return log_lines()[-1]["floor"]


def test_each_layer_beats_the_one_before(monkeypatch):
    assert floor_in_force() == 0.35
    text = "[defaults]\nfloor = 0.1\n"
    SETTINGS.write_text(text)
    assert floor_in_force() == 0.1
    Profile(edge="billing.history", floor=0.2).save(Path("watchdog-profiles"))
    assert floor_in_force() == 0.2
    assert floor_in_force(floor=0.3) == 0.3
    for name, floor, expected in (
        ("*", 0.4, 0.4),
        ("billing.history", 0.6, 0.6),
        ("billing.*", 0.5, 0.6),
    ):
        text += f'[edges."{name}"]\nfloor = {floor}\n'
        SETTINGS.write_text(text)
        assert floor_in_force(floor=0.3) == expected
    assert floor_in_force("billing.other") == 0.5
    monkeypatch.setenv("HANDOFF_WATCHDOG_FLOOR", "0.7")
    assert floor_in_force() == 0.7
    monkeypatch.setenv("HANDOFF_WATCHDOG_EDGES__BILLING_HISTORY__FLOOR", "0.8")
    assert (floor_in_force(), floor_in_force("other")) == (0.8, 0.7)
    explained = json_output("doctor")[0]["edges"]["billing.history"]
    assert "floors" not in explained
    origin = explained["floor"]["from"]
    assert origin == "HANDOFF_WATCHDOG_EDGES__BILLING_HISTORY__FLOOR"


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"[edges.a]\nflor = 0.5", r"watchdog\.toml: edges\.a\.flor"),
        (b"[defaults]\nfloor = 1.5", r"watchdog\.toml: defaults\.floor"),
        (b"[defaults]\nfloor = true", r"defaults\.floor"),
        (b"[defaults]\nrecord = 2", r"defaults\.record"),
        (b"[default]\nfloor = 0.5", r"watchdog\.toml: default"),
        (b"[edges.billing.history]\nfloor = 0.5", r'\[edges\."billing\.history"\]'),
        (b"\n[defaults\n", r"watchdog\.toml .* line 2"),
        ("[defaults]".encode("utf-16"), "not UTF-8"),
        (b"version = 2", "version"),
    ],
)
def test_a_mistake_names_the_file_and_key(content, words):
    SETTINGS.write_bytes(content)
    with pytest.raises(WatchdogUsageError, match=words):
        Watchdog()


def test_a_misspelt_variable_is_named(monkeypatch):
    monkeypatch.setenv("HANDOFF_WATCHDOG_FLOR", "0.5")
    with pytest.raises(WatchdogUsageError, match="HANDOFF_WATCHDOG_FLOR"):
        Watchdog()


def test_a_file_as_windows_saves_it():
    SETTINGS.write_bytes('\ufeff\r\n[edges."請求"]\r\nfloor = 0.6\r\n'.encode())
    assert floor_in_force("請求") == 0.6


def test_a_running_process_follows_edits_and_survives_a_broken_one():
    dog = Watchdog(ScriptedGrader(then=0.5))

    def outcome_after(text):
        SETTINGS.write_text(text)
        time.sleep(0.6)
        return dog.check("e", 1).outcome

    assert outcome_after("[defaults]\nfloor = 0.9") == "reject"
    with pytest.warns(WatchdogWarning, match="last good"):
        assert outcome_after("[defaults]\nfloor = ") == "reject"
    Profile(edge="e", floor=0.1).save(Path("watchdog-profiles"))
    assert outcome_after("[defaults]\nfloor = 0.9") == "pass"


def test_a_floor_fitted_for_another_grader_warns():
    SETTINGS.write_text('[edges.e]\nfloor = 0.2\nfloor_fitted_for = "older"')
    with pytest.warns(WatchdogWarning, match="fitted for the grader older"):
        Watchdog(ScriptedGrader(0.5)).check("e", 1)
