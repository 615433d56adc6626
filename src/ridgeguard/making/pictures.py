"""Before-and-after pictures of an adaptation. They show prints, so they are personal data."""

from collections.abc import Iterator

import numpy as np

from ridgeguard.datasets import Sample
from ridgeguard.detector import Detector
from ridgeguard.detector.pictures import resized, titled
from ridgeguard.files import file_name
from ridgeguard.fingerprint import Pixels
from ridgeguard.making.sequence import Made
from ridgeguard.model import Model
from ridgeguard.profiling.prints import live_of, prints_of
from ridgeguard.settings import SPOOF_FAMILIES
from ridgeguard.synthetic.operations import to_pixels
from ridgeguard.synthetic.spoofs import family

TRAINING_IMAGES = "training-images.png"
_COLUMNS = 6
_TILE = 160


def draw_pictures(before: Model, made: Made) -> dict[str, Pixels]:
    """RGB pictures by file name: what the method made, and a heat map for each new sensor."""
    pictures = {}
    columns = [
        np.vstack(
            [titled(np.dstack([resized(image, _TILE, _TILE)] * 3), title) for image, title in pair]
        )
        for pair in _training_images(made)
    ]
    if columns:
        pictures[TRAINING_IMAGES] = np.hstack(columns)
    detectors = {
        "before": Detector(before, any_sensor=True),
        "after": Detector(made.model, any_sensor=True),
    }
    for number, (profile, samples) in enumerate(made.sensors, 1):
        if (picture := _heat_maps(detectors, samples)) is not None:
            pictures[f"sensor-{number}-{file_name(profile.name)}.png"] = picture
    return pictures


def _training_images(made: Made) -> Iterator[list[tuple[Pixels, str]]]:
    if made.taught and (translations := made.taught.translations):
        for each in translations[:: max(1, len(translations) // _COLUMNS)][:_COLUMNS]:
            yield [
                (each.before, "before"),
                (each.after, f"after, as {'live' if each.is_live else 'spoof'}"),
            ]
    elif made.taught:
        (profile, samples), rng = made.sensors[0], np.random.default_rng(0)
        for sample, name in zip(live_of(samples), SPOOF_FAMILIES * 2, strict=False):
            for found in prints_of(sample, profile.ppi)[:1]:
                live = found.images(made.model.card.preprocessing, profile.bright_ridges, 1)[0]
                yield [
                    (live, "live"),
                    (to_pixels(family(name)(live.astype(np.float32), rng)), f"made {name}"),
                ]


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
