"""Making a sensor's profile from its prints: scale, appearance and threshold. Needs no torch."""

import logging
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ridgeguard.card import Look, Profile, Validation
from ridgeguard.datasets import Sample
from ridgeguard.detector.scoring import read_print
from ridgeguard.detector.sensors import Gauge
from ridgeguard.errors import DataError, SettingsError
from ridgeguard.evaluation.metrics import Trial, compute_metrics
from ridgeguard.fingerprint import Fingerprint, Pixels
from ridgeguard.formats import compress, read, wsq_available
from ridgeguard.parallel import map_in_threads
from ridgeguard.preprocess.patches import cut
from ridgeguard.preprocess.scale import estimate_ppi
from ridgeguard.preprocess.valleys import valley_cleanness
from ridgeguard.preprocess.view import View
from ridgeguard.runtime import Session
from ridgeguard.settings import Preprocessing

_log = logging.getLogger(__name__)

FEWEST_PRINTS = 5
_PRINTS_FOR_SCALE = 24
_PRINTS_FOR_LOOK = 160
_PRINTS_COMPRESSED = 8
_VARIANTS = 8
_MOST_FRAMES = 8
_FEATURE_NOISE = 0.05
_LEAST_LIMIT, _LIMIT_OVER_TYPICAL, _MOST_LIMIT = 6.4, 1.9, 9.0
_LIVE_SPREADS = 1.9  # about 3% of a normal distribution lies further below its mean
_FEWEST_SPOOFS_FOR_THRESHOLD = 5
_TRAINED_THRESHOLDS = (0.0, 0.5)


@dataclass(frozen=True)
class _Measured:
    is_live: bool
    frame: tuple[int, int]
    features: np.ndarray
    """Of the print as it is, then of its variants."""
    shifts: list[np.ndarray]
    """What each kind of compression does to the features."""
    cleanness: float


def views_of(sample: Sample, ppi: int) -> list[View]:
    """The prints in a file that could bear a verdict."""
    views = (View(each.pixels, ppi) for each in read(sample.path) if each.is_single_finger)
    return [view for view in views if not view.flaw]


def survey(samples: Sequence[Sample], ppi: int | None = None) -> Profile:
    """Profile the one sensor that took `samples`, leaving its network and threshold unset."""
    name = samples[0].sensor
    if ppi is not None and not 150 <= ppi <= 4000:
        raise SettingsError(f"the resolution must be from 150 to 4000 ppi, not {ppi}")
    chosen = _both_classes(samples, _PRINTS_FOR_LOOK)
    scale, origin = (ppi, "option") if ppi else _find_scale(chosen)

    def measure(numbered: tuple[int, Sample]) -> list[_Measured]:
        number, sample = numbered
        return [_measure(view, sample.is_live, number) for view in views_of(sample, scale)]

    found = [each for some in map_in_threads(measure, enumerate(chosen)) for each in some]
    if (usable := sum(each.is_live for each in found)) < FEWEST_PRINTS:
        raise DataError(
            f"{name} has {usable} usable live prints, and needs at least {FEWEST_PRINTS} "
            "(about 20 is better); unreadable, repeated and ridgeless images don't count"
        )
    frames = Counter(each.frame for each in found)
    largest = max(frames, key=lambda frame: frame[0] * frame[1])
    live = sum(sample.is_live for sample in samples)
    _log.info("%s: %d live, %d spoof, %d ppi (%s)", name, live, len(samples) - live, scale, origin)
    return Profile.model_validate(
        {
            "name": name,
            "origin": "trained",
            "ppi": scale,
            "ppi_from": origin,
            "frames": sorted({largest, *dict(frames.most_common(_MOST_FRAMES))}),
            "look": _fit_look(found),
            "valley_evidence": _separation(found),
            "live_prints": live,
            "spoof_prints": len(samples) - live,
        }
    )


def logits_of(
    samples: Sequence[Sample], session: Session, profile: Profile, how: Preprocessing
) -> list[Trial]:
    """Trials whose score is the logit of all patches, before any threshold."""
    unset = profile.model_copy(update={"threshold": 0.0})

    def trials(sample: Sample) -> list[Trial]:
        views = views_of(sample, profile.ppi)
        logits = (read_print(session, view, unset, how, in_full=True).margin for view in views)
        return [Trial("", sample.is_live, sample.material, logit) for logit in logits]

    return [trial for some in map_in_threads(trials, samples) for trial in some]


def trained_threshold(validation: Sequence[Trial]) -> float:
    """Midway between the classes, within narrow bounds: a few subjects say little."""
    live, spoof = _by_class(validation)
    if not len(live) or not len(spoof):
        return 0.0
    return float(np.clip((np.median(live) + np.median(spoof)) / 2, *_TRAINED_THRESHOLDS))


def calibrated_threshold(trials: Sequence[Trial]) -> float:
    """Just under the live prints or, given enough spoofs, as many spreads from each class."""
    live, spoof = _by_class(trials)
    if len(spoof) < _FEWEST_SPOOFS_FOR_THRESHOLD or len(live) < 2:
        return float(live.mean() - _LIVE_SPREADS * live.std())
    share = (live.std() + 1e-3) / (live.std() + spoof.std() + 2e-3)
    return float(live.mean() - share * max(live.mean() - spoof.mean(), 0))


def validated(profile: Profile, trials: Sequence[Trial]) -> Profile:
    """`profile` with the figures of held-out prints at its threshold."""
    if not trials:
        return profile
    metrics = compute_metrics(trials, profile.threshold)
    figures = metrics.model_dump(include={"ace", "apcer", "bpcer", "eer"})
    validation = Validation(live=metrics.counts.live, spoof=metrics.counts.spoof, **figures)
    apcer = "unmeasured" if metrics.apcer is None else "measured"
    return profile.model_copy(update={"validation": validation, "apcer": apcer})


def _by_class(trials: Sequence[Trial]) -> tuple[np.ndarray, np.ndarray]:
    live, spoof = ([t.score for t in trials if t.is_live is is_live] for is_live in (True, False))
    return np.array(live), np.array(spoof)


def _both_classes(samples: Sequence[Sample], most: int) -> list[Sample]:
    """The same choice every time, live prints first."""
    shuffled = random.Random(0).sample(list(samples), len(samples))
    spoof = [sample for sample in shuffled if not sample.is_live][: most // 2]
    return [sample for sample in shuffled if sample.is_live][: most - len(spoof)] + spoof


def _find_scale(samples: Sequence[Sample]) -> tuple[int, str]:
    prints: list[Fingerprint] = [
        each
        for sample in samples[:_PRINTS_FOR_SCALE]
        for each in read(sample.path)
        if each.is_single_finger
    ]
    if stated := Counter(each.ppi for each in prints if each.ppi and 150 <= each.ppi <= 4000):
        return stated.most_common(1)[0][0], "container"
    return estimate_ppi(each.pixels for each in prints) or 500, "ridges"


def _measure(view: View, is_live: bool, number: int) -> _Measured:
    rng = np.random.default_rng(number)
    variants = [View(_variant(view, rng, index), view.ppi) for index in range(_VARIANTS)]
    features = [view.appearance, *(each.appearance for each in variants if not each.flaw)]
    shifts = []
    if number < _PRINTS_COMPRESSED:
        lossy = [compress(view.pixels, "jpeg", 75)]
        lossy += [compress(view.pixels, "wsq", 15)] if wsq_available() else []
        compressed = [View(pixels, view.ppi) for pixels in lossy]
        if not any(each.flaw for each in compressed):
            shifts = [each.appearance - view.appearance for each in compressed]
    cleanness = valley_cleanness(cut(view.pixels, view.centres(8), 64, view.ppi)).mean()
    height, width = view.pixels.shape
    return _Measured(is_live, (width, height), np.array(features, float), shifts, float(cleanness))


def _variant(view: View, rng: np.random.Generator, index: int) -> Pixels:
    """The print as it might be if partial, wetter or drier: differences that aren't a sensor's."""
    pixels = view.pixels
    if index % 2:
        x, y = view.centres(1)[0].astype(int)
        pixels = (pixels[:y], pixels[y:], pixels[:, :x], pixels[:, x:])[index // 2 % 4]
    if index % 4 == 1 or not pixels.size:
        return np.ascontiguousarray(pixels) if pixels.size else view.pixels
    background = max(float(np.percentile(view.pixels[::8, ::8], 98)), 1)
    levels = np.arange(256) / background
    depth = (1 - np.minimum(levels, 1) ** np.exp(rng.uniform(-0.5, 0.5))) * rng.uniform(0.6, 1.3)
    table = np.clip(np.rint((np.maximum(levels, 1) - depth) * background), 0, 255)
    return np.asarray(cv2.LUT(np.ascontiguousarray(pixels), table.astype(np.uint8)), np.uint8)


def _fit_look(found: Sequence[_Measured]) -> Look:
    def fit(some: Sequence[_Measured], limit: float = 1) -> Look:
        rows = np.concatenate([each.features for each in some])
        covariance = np.cov(rows.T) + _FEATURE_NOISE**2 * np.eye(rows.shape[1])
        shifts = [each.shifts for each in some if each.shifts]
        means = [
            rows.mean(axis=0) + shift for shift in (0, *(np.mean(shifts, 0) if shifts else ()))
        ]
        whitening = np.linalg.cholesky(np.linalg.inv(covariance))
        return Look(
            means=np.round(means, 5).tolist(), whitening=whitening.round(5).tolist(), limit=limit
        )

    unseen = [
        Gauge(fit([*found[:index], *found[index + 1 :]]))(found[index].features[0])
        for index in range(0, len(found), max(1, len(found) // 40))
    ]
    limit = np.clip(_LIMIT_OVER_TYPICAL * np.median(unseen), _LEAST_LIMIT, _MOST_LIMIT)
    return fit(found, round(float(limit), 3))


def _separation(found: Sequence[_Measured]) -> float | None:
    live = np.array([each.cleanness for each in found if each.is_live])
    spoof = np.array([each.cleanness for each in found if not each.is_live])
    if len(spoof) < _FEWEST_SPOOFS_FOR_THRESHOLD:
        return None
    spread = np.sqrt((live.var() + spoof.var()) / 2) + 1e-3
    return round(float((live.mean() - spoof.mean()) / spread), 3)
