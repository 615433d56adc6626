"""The sections that every kind of report is made from."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np

from ridgeguard.datasets import Sample
from ridgeguard.detector import Detector
from ridgeguard.detector.pictures import titled, to_png
from ridgeguard.errors import ImageError
from ridgeguard.evaluation import Trial, compute_metrics
from ridgeguard.evaluation.run import Scored
from ridgeguard.evaluation.summary import rate_rows
from ridgeguard.fingerprint import Pixels
from ridgeguard.formats import read
from ridgeguard.model import Model
from ridgeguard.preprocess.patches import resize
from ridgeguard.preprocess.region import region, region_box
from ridgeguard.profiling.survey import spaced
from ridgeguard.report import charts
from ridgeguard.report.page import Grid, Picture, Section
from ridgeguard.simulate import is_simulated

Runs = Mapping[str, Sequence[Trial]]

_WORST = 10
_WORST_SHOWN = 5
_POINTS_A_SENSOR = 160
_THUMBNAIL = 200


def rates(runs: Runs, threshold: float = 0.5) -> list[Section]:
    metrics = {name: compute_metrics(trials, threshold) for name, trials in runs.items()}
    tables = [
        Grid(
            f"{name}: {each.counts.live} live, {each.counts.spoof} spoof",
            ["Rate", "%", "95% interval"],
            rate_rows(each),
        )
        for name, each in metrics.items()
    ]
    return [
        Section(
            "Rates",
            f"At a threshold of {threshold:g}. In accuracy, FerrFake, FerrLive and ACE a print "
            "with no decision counts as rejected.",
            tables,
        ),
        Section(
            "Trade-off",
            "A curve nearer the lower left corner is better; one with no errors lies on the axes.",
            [charts.det(runs), charts.materials(metrics)],
        ),
        Section(
            "Scores",
            "Prints to the right of the dashed line are called live.",
            [charts.histogram(name, trials, threshold) for name, trials in runs.items()],
        ),
    ]


def features(models: Mapping[str, Model], samples: Sequence[Sample]) -> Section:
    """Each model's newest network sees every sensor, so that all points share one space."""
    sensors = sorted({sample.sensor for sample in samples})
    chosen = [
        sample
        for sensor in sensors
        for sample in spaced([s for s in samples if s.sensor == sensor], _POINTS_A_SENSOR)
    ]
    plots = []
    for name, model in models.items():
        newest = Model(model.card, model.networks[-1:] * len(model.networks), model.digests)
        detector = Detector(newest, any_sensor=True)
        scored = [Scored(sample, detector.check(sample.path)) for sample in chosen]
        plots.append(charts.features(name, scored))
    return Section("Features", "The network's embeddings, by sensor and class.", plots)


def gan_losses(models: Mapping[str, Model]) -> Section:
    plots = [
        charts.gan_losses(f"{name}, to {', '.join(record.sensors)}", record.gan_losses)
        for name, model in models.items()
        for record in model.card.adaptations
    ]
    return Section("GAN losses", "Summed over both directions, before their weights.", plots)


def worst_errors(runs: Runs, threshold: float = 0.5, *, show_prints: bool | None) -> Section:
    """With `show_prints` None the labels are not files, and are never opened."""
    parts: list[Grid | Picture | None] = []
    for name, trials in runs.items():
        decided = sorted((t for t in trials if t.score is not None), key=lambda t: t.score or 0)
        wrong = {
            "spoofs accepted": [
                t for t in decided[::-1] if not t.is_live and _passes(t, threshold)
            ],
            "live prints rejected": [t for t in decided if t.is_live and not _passes(t, threshold)],
        }
        for kind, errors in wrong.items():
            if not errors:
                continue
            rows = [[t.label, t.material or "", f"{t.score:.3f}"] for t in errors[:_WORST]]
            caption = f"{name}: {kind}, {len(rows)} of {len(errors)}"
            if show_prints is not None:  # the folders above say only whose machine this was
                rows = [["/".join(Path(path).parts[-4:]), *rest] for path, *rest in rows]
                parts.append(_thumbnails(f"{name}: {kind}", errors[:_WORST_SHOWN], show_prints))
            parts.append(Grid(caption, ["Print", "Material", "Score"], rows, labels=2))
    return Section("Worst errors", "The most confident first.", parts)


def prints(
    samples: Sequence[Sample], made: Iterable[Picture] = (), *, show_prints: bool
) -> Section:
    """The paper's region of interest on a live print of each sensor, and what adapting made."""
    parts: list[Picture] = []
    for sensor, sample in {s.sensor: s for s in samples if s.is_live}.items():
        if (pixels := _allowed(sample.path, show_prints)) is not None:
            left, top, width, height = region_box(pixels)
            boxed = np.dstack([pixels] * 3)
            thickness = 1 + max(pixels.shape) // _THUMBNAIL
            cv2.rectangle(
                boxed, (left, top), (left + width, top + height), (230, 159, 0), thickness
            )
            cropped = np.dstack([region(pixels, _THUMBNAIL)] * 3)
            pair = [titled(_small(boxed), "print"), titled(cropped, "region of interest")]
            parts.append(Picture(sensor, to_png(np.hstack(pair))))
    return Section("Prints", "Real prints here are personal data.", [*parts, *made])


def any_simulated(samples: Sequence[Sample]) -> bool:
    return any(is_simulated(sample.path) for sample in spaced(samples, 50))


def _passes(trial: Trial, threshold: float) -> bool:
    return trial.score is not None and trial.score >= threshold


def _thumbnails(caption: str, trials: Sequence[Trial], show_prints: bool) -> Picture | None:
    tiles = [
        titled(_small(np.dstack([pixels] * 3)), f"{trial.score:.3f}")
        for trial in trials
        if (pixels := _allowed(Path(trial.label), show_prints)) is not None
    ]
    return Picture(caption, to_png(np.hstack(tiles))) if tiles else None


def _allowed(path: Path, show_prints: bool) -> Pixels | None:
    """The one place where a print is opened for a report, since reports get passed around."""
    try:
        return read(path)[0].pixels if show_prints or is_simulated(path) else None
    except ImageError:
        return None


def _small(picture: Pixels) -> Pixels:
    height, width = picture.shape[:2]
    return resize(picture, max(1, round(width * _THUMBNAIL / height)), _THUMBNAIL)
