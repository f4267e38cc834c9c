"""Mix every source into the cases of one split."""

from collections.abc import Iterator
from random import Random

from handoff_watchdog.tuning.cases import Case
from training.data import aws, everyday, histories, texts
from training.data.corruptions import Corrupter
from training.data.material import Split, written_pairs
from training.data.records import Maker
from training.data.services import Service, entities

# Scarce sources come round more than once, in another envelope each time.
_REPEATS = {"written": 5, "prose": 4, "pools": 4, "aws": 2}
_REPEATS_OF_EXTRA = 3


def families(split: Split, calls: int, seed: int, extra: list[Case]) -> Iterator[list[Case]]:
    """Each family is a good case and then its bad twins, or one case of `extra`."""
    random = Random(f"{seed} {split}")
    maker, known = Maker(random, split), entities(split)
    generated = [Service(maker, random.choice(known)).cases() for _ in range(calls)]
    generated += [texts.reply(maker, random.choice(known)) for _ in range(calls // 6)]
    generated += [histories.lookup(maker, random.choice(known)) for _ in range(calls // 12)]
    generated += [texts.spoken_lookup(maker, random.choice(known)) for _ in range(calls // 40)]
    generated += [everyday.small_node(maker, random.choice(known)) for _ in range(calls // 25)]
    generated += [texts.reading(maker, random.choice(known)) for _ in range(calls // 60)]
    scarce = [
        *written_pairs(split),
        *texts.from_sources(maker, split),
        *texts.from_pools(maker),
        *([case] for case in aws.examples(split)),
    ]
    corrupter = Corrupter(maker, [family[0] for family in (*generated, *scarce)])

    for good, *bad in generated:
        twins = random.sample(bad, min(len(bad), 1))
        if maker.chance(0.35) and (twin := corrupter.twin(good)):
            twins.append(twin)
        yield [good, *twins]
    for good, *bad in scarce:
        yield [good, *bad]
        for _ in range(_REPEATS[good.source or ""] - 1 if split == "train" else 0):
            dress = corrupter.redressed if maker.chance(0.3) else Case.model_copy
            twin = corrupter.twin(good) if maker.chance(0.7) else None
            yield [*map(dress, (good, *bad)), *([twin] if twin else [])]
    for case in extra * _REPEATS_OF_EXTRA:
        twin = corrupter.twin(case) if case.ok and maker.chance(0.3) else None
        yield [case, *([twin] if twin else [])]
