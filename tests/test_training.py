"""The training data is seeded, and its splits stay apart. Nothing here trains."""

import json

from handoff_watchdog.core.handoff import FAULTS
from handoff_watchdog.graders.encoder import SHIPPED_MODEL
from training.data.material import lines, pools, written_pairs
from training.data.mixture import families
from training.data.services import entities
from training.pin import pin_of


def test_a_seed_gives_the_same_cases():
    first, again, other = (list(families("test", 30, seed, [])) for seed in (1, 1, 2))
    assert first == again != other


def test_no_edge_domain_or_error_is_in_two_splits():
    def names(split):
        edges = {pair[0].edge for pair in written_pairs(split)}
        return edges | {entity["domain"] for entity in entities(split)} | {*pools(split)["error"]}

    assert names("test") and names("train").isdisjoint(names("test") | names("calibration"))


def test_the_written_pairs_cover_every_kind_and_no_other():
    assert {line["fault"] for line in lines("pairs")} == set(FAULTS)


def test_the_grader_reads_what_it_was_trained_on():
    pinned = json.loads(SHIPPED_MODEL.with_suffix(".json").read_text())
    assert pin_of(SHIPPED_MODEL) == pinned, "Retrain, or measure again and run training.pin."
