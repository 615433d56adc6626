"""Learning what a sensor's prints look like, as captured and after lossy compression."""

from collections.abc import Sequence

import cv2
import numpy as np

from ridgeguard.card import Condition, Look
from ridgeguard.detector.sensors import Gauge
from ridgeguard.fingerprint import Pixels
from ridgeguard.formats import compress, wsq_available
from ridgeguard.preprocess.view import View

_VARIANTS = 8
_DEPTHS = (0.5, 1.35)
_FEATURE_NOISE = 0.05
_LEAST_LIMIT, _LIMIT_OVER_TYPICAL, _MOST_LIMIT = 6.3, 1.8, 8.0
_PRINTS_LEFT_OUT = 40


def conditions() -> list[Condition]:
    return ["captured", "jpeg", "wsq"] if wsq_available() else ["captured", "jpeg"]


def under(view: View, condition: Condition) -> View:
    if condition == "captured":
        return view
    return View(compress(view.pixels, condition, 75 if condition == "jpeg" else 15), view.ppi)


def appearances(view: View, seed: int) -> np.ndarray:
    """The features of the print, then of its variants."""
    rng = np.random.default_rng(seed)
    variants = [View(_variant(view, rng, index), view.ppi) for index in range(_VARIANTS)]
    return np.array([each.appearance for each in (view, *variants) if not each.flaw], float)


def fit_look(condition: Condition, prints: Sequence[np.ndarray]) -> Look:
    """The limit comes from how far each print lies from a look fitted without it."""

    def fit(some: Sequence[np.ndarray], limit: float = 1) -> Look:
        rows = np.concatenate(some)
        covariance = np.cov(rows.T) + _FEATURE_NOISE**2 * np.eye(rows.shape[1])
        return Look(
            condition=condition,
            mean=rows.mean(axis=0).round(5).tolist(),
            whitening=np.linalg.cholesky(np.linalg.inv(covariance)).round(5).tolist(),
            limit=limit,
        )

    unseen = [
        Gauge([fit([*prints[:index], *prints[index + 1 :]])]).distance(prints[index][0])
        for index in range(0, len(prints), max(1, len(prints) // _PRINTS_LEFT_OUT))
    ]
    limit = np.clip(_LIMIT_OVER_TYPICAL * np.median(unseen), _LEAST_LIMIT, _MOST_LIMIT)
    return fit(prints, round(float(limit), 3))


def _variant(view: View, rng: np.random.Generator, index: int) -> Pixels:
    """The print as it might be if partial, wetter or drier: differences that aren't a sensor's."""
    pixels = view.pixels
    if index % 2:
        x, y = np.maximum(view.centres(1)[0].astype(int), 1)
        pixels = (pixels[:y], pixels[y - 1 :], pixels[:, :x], pixels[:, x - 1 :])[index // 2 % 4]
    background = max(float(np.percentile(view.pixels[::8, ::8], 98)), 1)
    levels = np.arange(256) / background
    depth = 1 - np.minimum(levels, 1) ** np.exp(rng.uniform(-0.5, 0.5))
    table = (np.maximum(levels, 1) - depth * rng.uniform(*_DEPTHS)) * background
    changed = cv2.LUT(np.ascontiguousarray(pixels), table.round().clip(0, 255).astype(np.uint8))
    return np.asarray(changed, np.uint8)
