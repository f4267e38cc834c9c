"""Run the built-in checks for an edge that has silenced some of them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

from handoff_watchdog.core.forks import no_fork
from handoff_watchdog.core.handoff import Handoff
from handoff_watchdog.core.silencing import Silence, silenced_everywhere


@cache
@no_fork()
def _examiner(is_a_call: bool) -> Callable[[Handoff], Handoff]:
    """A process that judges only calls never imports the checks of results and replies."""
    if is_a_call:
        from handoff_watchdog.checks.examine_call import examine_call

        return examine_call
    from handoff_watchdog.checks.examine import examine

    return examine


def examine_except(handoff: Handoff, silences: Sequence[Silence]) -> Handoff:
    examine = _examiner(handoff.kind == "call")
    examined = examine(handoff)
    whole_codes = silenced_everywhere(silences)
    muted = {e.code for e in examined.evidence if e.code and any(s.covers(e) for s in silences)}
    evidence = list(examined.evidence)
    if hidden := muted - whole_codes:
        # A check may stop at its first finding, so look again without the silenced fields.
        again = examine(replace(examined, payload=without_fields(examined.payload, silences)))
        paths = {e.path for e in evidence if e.code in hidden}
        evidence += [
            e for e in again.evidence if e.code in hidden and e.path and e.path not in paths
        ]
    # A check that weighs its own signs still judges the other fields, so its code stays in force.
    muted -= {e.code for e in examined.evidence if e.chance}
    return replace(
        examined,
        evidence=tuple(e for e in evidence if not (e.code and any(s.covers(e) for s in silences))),
        tolerated=handoff.tolerated | whole_codes | muted,
    )


def without_fields(payload: object, silences: Sequence[Silence]) -> object:
    for silence in silences:
        # A field that may be empty is still worth reading when it is not.
        if silence.pattern.steps and silence.code != "empty_result":
            payload = silence.pattern.replace(payload, None)
    return payload
