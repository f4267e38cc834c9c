import asyncio
import pickle

import pytest
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader
from opentelemetry.sdk.trace import SpanProcessor, TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.trace import StatusCode

from handoff_watchdog.integrations.opentelemetry import OpenTelemetryHook
from tests.test_runs import quiet_dog


def quotes_it(payload):
    return f"{payload} is wrong"


class Telemetry:
    def __init__(self):
        self.spans, self.reader = InMemorySpanExporter(), InMemoryMetricReader()
        self.provider = TracerProvider()
        self.provider.add_span_processor(SimpleSpanProcessor(self.spans))
        meters = MeterProvider(metric_readers=[self.reader])
        self.hook = OpenTelemetryHook(tracer_provider=self.provider, meter_provider=meters)
        self.dog = quiet_dog(on_verdict=self.hook)

    def points(self, name):
        (resource,) = self.reader.get_metrics_data().resource_metrics
        metrics = resource.scope_metrics[0].metrics
        (metric,) = (m for m in metrics if m.name == f"handoff_watchdog.{name}")
        return {point.attributes["handoff.outcome"]: point for point in metric.data.data_points}


def test_a_span_and_metrics_for_each_handoff_without_its_data():
    telemetry = Telemetry()
    dog, tracer = telemetry.dog, telemetry.provider.get_tracer("app")
    with tracer.start_as_current_span("request") as outer, dog.run(task="Dana's ticket") as run:
        dog.check("a", "Dana", request="Dana")
        asyncio.run(dog.acheck("a", "Dana again"))
        verdict = dog.check("a", "Dana once more", checks=[quotes_it])
    *spans, _ = telemetry.spans.get_finished_spans()
    assert [span.parent.span_id for span in spans] == [outer.context.span_id] * 3
    assert [span.status.status_code == StatusCode.ERROR for span in spans] == [False, False, True]
    last = spans[-1]
    assert last.name == "handoff a" and last.attributes["handoff.id"] == verdict.id
    assert last.attributes["handoff.run.id"] == run.id
    assert last.attributes["handoff.finding.codes"] == ("quotes_it",)
    assert (last.end_time - last.start_time) / 1e6 == pytest.approx(verdict.duration_ms, abs=0.01)
    assert {k: p.value for k, p in telemetry.points("handoffs").items()} == {"pass": 2, "reject": 1}
    assert telemetry.points("duration")["reject"].sum == verdict.duration_ms / 1000
    assert telemetry.points("findings")["reject"].attributes["handoff.finding.code"] == "quotes_it"
    exported = telemetry.reader.get_metrics_data().to_json() + "".join(s.to_json() for s in spans)
    assert "Dana" not in exported


def test_a_failing_exporter_changes_no_verdict():
    class Broken(SpanProcessor):
        def on_end(self, span):
            raise ConnectionError

    telemetry = Telemetry()
    telemetry.provider.add_span_processor(Broken())
    assert telemetry.dog.check("a", 1).is_plausible
    assert telemetry.dog.check("a", 1, checks=[quotes_it]).outcome == "reject"
    assert len(telemetry.spans.get_finished_spans()) == 2


def test_a_watchdog_with_the_hook_pickles_and_needs_no_sdk_set_up():
    dog = pickle.loads(pickle.dumps(Telemetry().dog))
    assert dog.check("a", 1).is_plausible
