"""What real tools answered, and the same replies in other company."""

import re
from collections.abc import Iterator, Sequence

from handoff_watchdog.payload.view import View
from handoff_watchdog.tuning.cases import Case
from training.data.corruptions import Corrupter, as_defaults
from training.data.material import Split, split_of, spoiled
from training.data.records import Maker

# Each of these sources gathers many services, which an edge's name tells apart.
_SERVICE = re.compile(r"livemcpbench/[^.]+|taxonomy/\w+ [^/]+|api-bank/\w+")


def of_split(cases: Sequence[Case], split: Split) -> list[Case]:
    """Whole services are left out, and whole edges of those that are too large to spare."""

    def service(case: Case) -> str:
        found = _SERVICE.match(case.edge)
        return found[0] if found else case.edge

    return [case for case in cases if split_of(service(case)) == split]


def families(maker: Maker, corrupter: Corrupter, cases: Sequence[Case]) -> Iterator[list[Case]]:
    """Each case as it is, or with a fault put in, or with its error moved to another edge."""
    good = [case for case in cases if case.ok]
    for case in cases:
        if case.ok:
            twins = [corrupter.twin(case)] if maker.chance(0.2) else []
            if maker.chance(0.1) and isinstance(root := View(case.payload).root, dict):
                blank = as_defaults(root, case.request, maker.random)
                twins.append(spoiled(case, "default_fallback", blank))
            yield [case, *filter(None, twins)]
        else:
            yield [case]
            if case.fault == "error_in_success" and maker.chance(0.5):
                yield [spoiled(maker.random.choice(good), case.fault, case.payload)]
