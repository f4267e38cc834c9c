"""Mix every source into the cases of one split."""

from collections.abc import Iterator
from random import Random

from handoff_watchdog.tuning.cases import Case
from training.data import aws, errors, everyday, histories, recorded, texts, topics
from training.data.corruptions import Corrupter
from training.data.material import Split, written_pairs, written_replies
from training.data.records import Maker
from training.data.services import Service, entities
from training.data.variations import varied

# Scarce sources come round more than once, in another envelope each time.
_REPEATS = {"written": 2, "replies": 2, "prose": 1, "pools": 2, "aws": 1}
_REPEATS_OF_RECORDED = 2


def families(split: Split, calls: int, seed: int, real: list[Case]) -> Iterator[list[Case]]:
    """Each family is a good case and then its bad twins, or one bad case."""
    random = Random(f"{seed} {split}")
    maker, known = Maker(random, split), entities(split)
    generated = [Service(maker, random.choice(known)).cases() for _ in range(calls)]
    generated += [texts.reply(maker, random.choice(known)) for _ in range(calls // 8)]
    generated += [histories.lookup(maker, random.choice(known)) for _ in range(calls // 5)]
    generated += [texts.spoken_lookup(maker, random.choice(known)) for _ in range(calls // 40)]
    generated += [everyday.small_node(maker, random.choice(known)) for _ in range(calls // 25)]
    generated += [everyday.deed(maker, random.choice(known)) for _ in range(calls // 10)]
    generated += [texts.reading(maker, random.choice(known)) for _ in range(calls // 60)]
    generated += [topics.on_and_off(maker, *random.sample(known, 2)) for _ in range(calls // 2)]
    scarce = [
        *written_pairs(split),
        *written_replies(split),
        *texts.from_sources(maker, split),
        *texts.from_pools(maker),
        *([case] for case in aws.examples(split)),
    ]
    corrupter = Corrupter(maker, [family[0] for family in (*generated, *scarce)])

    for good, *bad in generated:
        twins = random.sample(bad, min(len(bad), 1))
        if maker.chance(0.25) and (twin := corrupter.twin(good)):
            twins.append(twin)
        yield varied(maker, [good, *twins]) if maker.chance(0.4) else [good, *twins]
    is_training = split == "train"
    for good, *bad in scarce:
        yield [good, *bad]
        for _ in range(_REPEATS[good.source or ""] - 1 if is_training else 0):
            twin = corrupter.twin(good) if maker.chance(0.15) else None
            yield varied(maker, [good, *bad, *([twin] if twin else [])])
    own = recorded.of_split(real, split)
    hosts = [family[0] for family in scarce if family[0].source in ("aws", "replies")]
    yield from errors.failures(maker, split, hosts, calls // 4)
    yield from recorded.families(maker, corrupter, own)
    for _ in range(_REPEATS_OF_RECORDED - 1 if is_training else 0):
        yield from (varied(maker, family) for family in recorded.families(maker, corrupter, own))
