"""A span and metrics for each handoff. Neither holds a payload, a request or a reason."""

import time

from opentelemetry import metrics, trace

from handoff_watchdog.core.verdict import Verdict

__all__ = ["OpenTelemetryHook"]

_SCOPE = "handoff_watchdog"
_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)
_TENTHS = tuple(tenth / 10 for tenth in range(1, 10))


class OpenTelemetryHook:
    """For `Watchdog(on_verdict=...)`. It uses the global providers unless it is given others."""

    def __init__(
        self,
        *,
        tracer_provider: trace.TracerProvider | None = None,
        meter_provider: metrics.MeterProvider | None = None,
    ) -> None:
        self._tracer = trace.get_tracer(_SCOPE, tracer_provider=tracer_provider)
        meter = metrics.get_meter(_SCOPE, meter_provider=meter_provider)
        self._handoffs = meter.create_counter(
            "handoff_watchdog.handoffs", "{handoff}", "Handoffs judged"
        )
        self._findings = meter.create_counter(
            "handoff_watchdog.findings", "{handoff}", "Handoffs with a finding of each code"
        )
        self._duration = meter.create_histogram(
            "handoff_watchdog.duration",
            "s",
            "Time to judge a handoff",
            explicit_bucket_boundaries_advisory=_SECONDS,
        )
        self._confidence = meter.create_histogram(
            "handoff_watchdog.confidence",
            "1",
            "Probability that a handoff is sound",
            explicit_bucket_boundaries_advisory=_TENTHS,
        )

    def __reduce__(self) -> tuple[object, ...]:
        """Providers belong to their process, so a copy uses the global ones where it arrives."""
        return type(self), ()

    def __call__(self, verdict: Verdict) -> None:
        ended = time.time_ns()
        codes = sorted({finding.code for finding in verdict.findings})
        labels = {
            "handoff.edge": verdict.edge,
            "handoff.outcome": verdict.outcome,
            "handoff.mode": verdict.mode,
        }
        self._handoffs.add(1, labels)
        self._duration.record(verdict.duration_ms / 1000, labels)
        if verdict.outcome != "unchecked":
            self._confidence.record(verdict.confidence, labels)
        for code in codes:
            self._findings.add(1, {**labels, "handoff.finding.code": code})

        span = self._tracer.start_span(
            f"handoff {verdict.edge}",
            start_time=ended - int(verdict.duration_ms * 1e6),
            attributes={
                **labels,
                "handoff.id": verdict.id,
                "handoff.confidence": verdict.confidence,
                "handoff.graded_in_part": verdict.graded_in_part,
                "handoff.finding.codes": codes,
                **({"handoff.run.id": verdict.run_id} if verdict.run_id else {}),
            },
        )
        if verdict.outcome != "pass" and verdict.mode == "enforce":
            span.set_status(trace.StatusCode.ERROR, verdict.outcome)
        span.end(ended)
