"""The project's own test cases. No edge, domain or service in them is trained or calibrated on."""

from random import Random

from handoff_watchdog.tuning.cases import Case
from training.data import aws
from training.data.material import written_pairs, written_replies
from training.data.mixture import families

_GENERATED_CALLS = 400


def generated() -> list[Case]:
    mixed = families("test", _GENERATED_CALLS, seed=0, real=[])
    chosen = [family for family in mixed if family[0].source == "generated"]
    # Each call has an envelope of its own, and so is an edge of its own.
    return [
        case.model_copy(update={"edge": f"{case.edge}.{number}"})
        for number, family in enumerate(chosen)
        for case in (family[0], *Random(number).sample(family[1:], min(1, len(family) - 1)))
    ]


def own_sets() -> dict[str, list[Case]]:
    return {
        "generated": generated(),
        "written": [case for pair in written_pairs("test") for case in pair],
        "written replies": [case for family in written_replies("test") for case in family],
        "AWS examples": aws.examples("test"),
    }
