"""What every adapter promises. A framework's tests supply `pipeline` and inherit the rest."""

import json
import re
import runpy
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from pydantic import BaseModel

from handoff_watchdog import (
    HandoffRejectedError,
    HandoffUncheckedError,
    Watchdog,
    WatchdogUsageError,
)
from handoff_watchdog.testing import ScriptedGrader, capture_verdicts

ASK = "Fetch the billing history of account ACC-1042."
PURPOSE = "Fetch the billing history of the account."
GOOD = {"account_id": "ACC-1042", "plan": "Pro", "paid": [49.0, 49.0], "last_paid": "2025-03-14"}
WRONG = GOOD | {"account_id": "ACC-7781"}


class History(BaseModel):
    account_id: str
    plan: str
    paid: list[float]
    last_paid: str


@dataclass
class Seen:
    """`delivered` is what the next node or agent got, and `told` what the sender heard back."""

    delivered: list = field(default_factory=list)
    told: list = field(default_factory=list)


def without_model(**options):
    return Watchdog(grader=None, **options)


def logged():
    files = sorted(Path(".watchdog").rglob("*.jsonl"))
    return [json.loads(line) for file in files for line in file.read_text().splitlines()]


def run_example(name, capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / name), run_name="__main__")
    return capsys.readouterr().out


def run_from_manual(extra, **given):
    """Run the manual's example of an action for one framework, and return its names."""
    page = (Path(__file__).parents[2] / "docs" / "frameworks.md").read_text("utf-8")
    examples = re.findall(rf'```python title="needs {extra}"\n(.*?)```', page, re.DOTALL)
    [code] = [example for example in examples if "once=" in example]
    exec(code, given)
    return given


class Contract:
    edge = "history"
    agent = "billing"
    feedback = {"on_reject": "feedback"}  # noqa: RUF012

    def pipeline(self, seen, results, **options):
        """Run a pipeline whose guarded step gives `results` in turn."""
        raise NotImplementedError

    def run(self, *results, **options):
        self.seen = Seen()
        self.pipeline(self.seen, list(results), **options)
        return str(self.seen.delivered)

    def test_good_work_flows(self):
        with capture_verdicts() as verdicts:
            assert "ACC-1042" in self.run(GOOD, watchdog=without_model())
        assert [(v.edge, v.outcome) for v in verdicts] == [(self.edge, "pass")]

    def test_good_work_flows_through_the_default_watchdog(self):
        assert "ACC-1042" in self.run(GOOD)
        assert [bool(record["grader"]) for record in logged()] == [True]

    def test_a_rejection_stops_the_next_step(self):
        with pytest.raises(HandoffRejectedError) as caught:
            self.run(WRONG, watchdog=without_model())
        verdict = caught.value.verdict
        assert (verdict.edge, verdict.findings[0].code) == (self.edge, "wrong_entity")
        assert self.seen.delivered == []

    def test_feedback_gives_the_reason_and_the_second_try_flows(self):
        delivered = self.run(WRONG, GOOD, watchdog=without_model(), **self.feedback)
        assert "wrong_entity" in str(self.seen.told)
        assert "ACC-1042" in delivered
        assert "ACC-7781" not in delivered

    @pytest.mark.parametrize("feeds_back", [False, True])
    def test_observe_mode_records_and_goes_on(self, feeds_back):
        options = self.feedback if feeds_back else {}
        assert "ACC-7781" in self.run(WRONG, watchdog=without_model(), mode="observe", **options)
        assert self.seen.told == []
        assert [(r["outcome"], r["halted"]) for r in logged()] == [("reject", False)]

    def test_the_settings_file_can_switch_the_edge_off(self):
        Path("watchdog.toml").write_text(f'[edges."{self.edge}"]\nmode = "off"\n')
        assert "ACC-7781" in self.run(WRONG, watchdog=without_model())

    def test_unchecked_work_halts_even_with_feedback(self):
        with pytest.raises(HandoffUncheckedError):
            self.run(GOOD, watchdog=Watchdog(ScriptedGrader(OSError())), **self.feedback)
        assert self.seen == Seen()

    def test_unchecked_work_flows_where_that_is_allowed(self):
        dog = Watchdog(ScriptedGrader(OSError()))
        assert "ACC-1042" in self.run(GOOD, watchdog=dog, on_unchecked="allow")

    def test_the_grader_reads_purpose_request_and_data(self):
        grader = ScriptedGrader(0.1)
        with pytest.raises(HandoffRejectedError):
            self.run(GOOD, watchdog=Watchdog(grader))
        [handoff] = grader.handoffs
        assert handoff.purpose == PURPOSE
        assert "ACC-1042" in str(handoff.request)
        assert handoff.payload in (GOOD, {"history": GOOD})

    @pytest.mark.parametrize("renamed", [{}, {"agent": "ledger"}])
    def test_it_joins_the_current_run(self, renamed):
        dog = without_model()
        with dog.run(ASK) as run:
            self.run(GOOD, watchdog=dog, **renamed)
        [place] = [record["run"] for record in logged()]
        assert (place["id"], place["agent"]) == (run.id, renamed.get("agent", self.agent))

    def test_an_edge_takes_its_own_checks(self):
        def is_free(payload):
            return "the plan is not free"

        with pytest.raises(HandoffRejectedError, match="is_free"):
            self.run(GOOD, watchdog=without_model(), edges={self.edge: {"checks": [is_free]}})

    @pytest.mark.parametrize("misuse", [{"floor": 2}, {"flor": 0.5}, {"watchdog": "dog"}])
    def test_misuse_fails_before_anything_runs(self, misuse):
        with pytest.raises(WatchdogUsageError):
            self.run(GOOD, **misuse)
        assert self.seen == Seen()
