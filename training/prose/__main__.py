"""Train the support encoder and fit the weights of the signs. Prints figures on unseen sources."""

import argparse
import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

from handoff_watchdog.grounding.judging import hearings, material_of
from handoff_watchdog.grounding.model import ENCODER
from handoff_watchdog.grounding.scoring import with_evidence
from handoff_watchdog.grounding.support_encoder import encoder_input, most_doubtful
from training.encoders.gguf_files import check_conversion, write_gguf
from training.encoders.network import Network
from training.prose.cases import ProseCase, labelled, written
from training.prose.encoder import trained
from training.prose.fitting import Heard, calibrated, table
from training.prose.sentence_labels import labelled_claims

# The weights are fitted on the answers of encoders that never saw the source, and an encoder
# for each source would take too long. So one reads these sources, and another reads the rest.
_FIRST_HALF = (
    "ragtruth/summary", "summedits", "qa-feedback", "q2", "written news", "written reports",
    "written help", "written briefs", "written tables", "written orders",
)  # fmt: skip


def _heard(cases: Sequence[ProseCase], network: Network) -> Iterator[Heard]:
    for case in cases:
        material = material_of(case.handoff)
        found = hearings(case.handoff, material)
        for hearing in most_doubtful(found):
            ((good, bad),) = network.logits([encoder_input(with_evidence(hearing, material))])
            hearing.signs[ENCODER] = float(bad - good)
        yield Heard(case.source, case.ok, [hearing.signs for hearing in found])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.prose", description=__doc__)
    parser.add_argument("out", type=Path, help="the folder for support.gguf and weights.json")
    parser.add_argument("files", nargs="*", type=Path, help="more labelled cases with sources")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    cases = [*written(), *(case for file in options.files for case in labelled(file))]
    claims, checkpoint, heard = labelled_claims(cases), options.out / "checkpoint.pt", []
    for half in (True, False):
        others = [claim for claim in claims if (claim.case.source in _FIRST_HALF) != half]
        own = [case for case in cases if (case.source in _FIRST_HALF) == half]
        heard += _heard(own, trained(others, checkpoint))
    model, unseen = calibrated(heard)
    print(table(heard, unseen))
    rounded = json.loads(json.dumps(asdict(model)), parse_float=lambda text: round(float(text), 3))
    weights = json.dumps({"version": 1, **rounded}, indent=1)
    (options.out / "weights.json").write_text(weights + "\n", "utf-8")
    network, path = trained(claims, checkpoint), options.out / "support.gguf"
    write_gguf(network, network.head("support"), path, vocabulary="Q5_0")
    check_conversion(network, path, [claim.pair for claim in claims[::300]])


if __name__ == "__main__":
    main()
