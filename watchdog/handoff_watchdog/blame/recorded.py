"""Name the suspect in a recorded run that the gate has been played over."""

from collections.abc import Sequence

from handoff_watchdog.blame.result import Suspect
from handoff_watchdog.trace.events import Call, Result, Said
from handoff_watchdog.trace.trace import Trace


def suspect_in(trace: Trace, halts: Sequence[tuple[int, str]]) -> Suspect | None:
    """`halts` are the steps that would have halted, in order, each with the gate's words."""
    if not halts:
        return None
    step, evidence = halts[0]
    for event in trace.events:
        if event.step == step and isinstance(event, Result):
            return Suspect(event.call.tool, step, 1.0, (evidence,))
        if event.step == step and isinstance(event, Call | Said):
            return Suspect(event.agent or "assistant", step, 1.0, (evidence,))
    return None
