"""Run the built-in checks for an edge that has silenced some of them."""

from collections.abc import Sequence
from dataclasses import replace

from handoff_watchdog.checks.examine import examine
from handoff_watchdog.core.handoff import Handoff
from handoff_watchdog.core.silencing import Silence, silenced_everywhere


def examine_except(handoff: Handoff, silences: Sequence[Silence]) -> Handoff:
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
