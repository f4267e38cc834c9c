"""The written test pairs, as a grader is given them."""

from random import Random

from handoff_watchdog import Handoff
from handoff_watchdog.checks.examine import examine
from training.data.material import written_pairs


def held_out_handoffs(pairs: int) -> list[tuple[Handoff, bool]]:
    """A seeded sample of up to that many pairs: each handoff, and whether it is good."""
    every = written_pairs("test")
    parts = {"edge", "request", "payload", "sources"}
    return [
        (
            examine(Handoff(purpose=case.purpose or "", **case.model_dump(include=parts))),
            bool(case.ok),
        )
        for pair in Random(0).sample(every, min(pairs, len(every)))
        for case in pair
    ]
