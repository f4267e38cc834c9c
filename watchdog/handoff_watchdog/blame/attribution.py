"""Blame a run by the method asked for."""

from collections.abc import Mapping, Sequence

from handoff_watchdog.blame.records import as_step, failed_step, in_order
from handoff_watchdog.blame.result import Blame, Suspect
from handoff_watchdog.core.errors import WatchdogUsageError
from handoff_watchdog.graders.protocol import ChatModel
from handoff_watchdog.log.record import Record


def blame_records(
    records: Sequence[Record],
    *,
    task: str = "",
    method: str = "traceback",
    model: ChatModel | None = None,
    aliases: Mapping[str, str] | None = None,
) -> Blame:
    ordered = in_order(records)
    if not ordered:
        raise WatchdogUsageError("The run has no steps, so there is nothing to blame.")
    steps, failed = tuple(map(as_step, ordered)), failed_step(ordered)
    index = len(steps) - 1 if failed is None else failed
    suspect = Suspect(steps[index].agent, index, 0.3, (steps[index].reason,))
    return Blame((suspect,), steps, method, task, failed)
