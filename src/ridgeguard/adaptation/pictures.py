"""Before-and-after pictures of an adaptation. They show prints, so they are personal data."""

import numpy as np

from ridgeguard.adaptation.adapt import Adapted
from ridgeguard.datasets import Sample
from ridgeguard.detector import Detector
from ridgeguard.detector.pictures import titled
from ridgeguard.files import file_name
from ridgeguard.fingerprint import Pixels
from ridgeguard.model import Model
from ridgeguard.preprocess.patches import resize

TRAINING_IMAGES = "training-images.png"
_COLUMNS = 8
_TILE = 160


def draw_pictures(before: Model, adapted: Adapted) -> dict[str, Pixels]:
    """RGB pictures by file name: what the method made, and a heat map for each new sensor."""
    pictures = {}
    if adapted.retrained and (examples := adapted.retrained.changed):
        shown = examples[:: max(1, len(examples) // _COLUMNS)][:_COLUMNS]
        tiles = [
            [
                titled(np.dstack([resize(image[0], _TILE, _TILE)] * 3), title)
                for image, title in (
                    (each.before, "before"),
                    (each.after, f"after, as {'live' if each.is_live else 'spoof'}"),
                )
            ]
            for each in shown
        ]
        pictures[TRAINING_IMAGES] = np.hstack([np.vstack(column) for column in tiles])
    detectors = {
        "before": Detector(before, any_sensor=True),
        "after": Detector(adapted.model, any_sensor=True),
    }
    for number, (profile, samples) in enumerate(adapted.targets, 1):
        if (picture := _heat_maps(detectors, samples)) is not None:
            pictures[f"sensor-{number}-{file_name(profile.name)}.png"] = picture
    return pictures


def _heat_maps(detectors: dict[str, Detector], samples: list[Sample]) -> Pixels | None:
    for sample in samples:
        rows = []
        for when, detector in detectors.items():
            result, picture = detector.explain(sample.path)[0]
            if picture is not None and result.score is not None:
                rows.append(titled(picture, f"{when}: {result.verdict} {result.score:.2f}"))
        if len(rows) == len(detectors):
            return np.vstack(rows)
    return None
