"""Estimating a sensor's resolution from the spacing of ridges. A profile keeps the answer."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ridgeguard.fingerprint import Pixels
from ridgeguard.settings import Preprocessing
from ridgeguard.stages.patches import WORKING_PPI
from ridgeguard.stages.probes import inspected

_PERIOD_AT_WORKING_PPI = 8.2  # pixels; the middle of five optical sensors
_USUAL_PPI = (500, 1000)
_SNAP = 1.25  # people's ridges differ by about this much
_WINDOW = 128
_PERIODS = (3.5, 32.0)
_SEGMENTING_PPI = 700  # between the usual two, so ridges of either show


def ridge_ppi(pixels: Pixels) -> float | None:
    """The resolution at which this print's ridges have the usual spacing; None if it has none."""
    found = inspected(pixels, _SEGMENTING_PPI)
    if not found.area_mm2:
        return None
    unscaled = replace(found, ppi=WORKING_PPI)
    tiles = unscaled.images(Preprocessing(side=_WINDOW), False, 5).astype(np.float32)
    tiles -= tiles.mean(axis=(1, 2), keepdims=True)
    taper = np.outer(np.hanning(_WINDOW), np.hanning(_WINDOW))
    power = np.abs(np.fft.rfft2(tiles * taper)) ** 2
    frequency = np.hypot(np.fft.fftfreq(_WINDOW)[:, None], np.fft.rfftfreq(_WINDOW))
    band = (frequency > 1 / _PERIODS[1]) & (frequency < 1 / _PERIODS[0])
    # Squared, so that the ridge peak outweighs shading and noise.
    weights = (power * frequency)[:, band] ** 2 + 1e-9
    periods = weights.sum(axis=1) / (weights @ frequency[band])
    return float(np.median(periods)) * WORKING_PPI / _PERIOD_AT_WORKING_PPI


def estimate_ppi(images: Iterable[Pixels]) -> int | None:
    """One resolution for all of `images`: a usual one where that is near."""
    estimates = [ppi for ppi in map(ridge_ppi, images) if ppi]
    if not estimates:
        return None
    ppi = float(np.median(estimates))
    near = [usual for usual in _USUAL_PPI if 1 / _SNAP < ppi / usual < _SNAP]
    return near[0] if near else round(ppi / 50) * 50


def usual_ppi(pixels: Pixels) -> int:
    """The nearer usual resolution. One print says too little for a finer estimate."""
    ppi = ridge_ppi(pixels) or WORKING_PPI
    return min(_USUAL_PPI, key=lambda usual: abs(np.log(ppi / usual)))
