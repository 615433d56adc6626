"""A few numbers that tell sensors apart and say nothing about whose finger it is."""

from functools import cache
from statistics import median

import cv2
import numpy as np

from ridgeguard.fingerprint import Floats, Pixels
from ridgeguard.preprocess.patches import windows
from ridgeguard.preprocess.segment import Segmentation

WINDOWS = 6
_SIDE = 64
_BAND_EDGES = (0.02, 0.05, 0.09, 0.14, 0.19, 0.25, 0.31, 0.37, 0.44, 0.52, 0.72)  # cycles a pixel
_GREY_UNIT = 64  # levels that weigh as much as one unit of log power
_TEXTURE_LEVELS = np.array([0.02, 0.5, 0.98])
_BACKGROUND_LEVELS = np.array([0.9, 0.99])


def appearance(pixels: Pixels, found: Segmentation, centres: Floats) -> Floats:
    """The spectrum and grey levels of the print, at the sensor's own resolution.

    Only the print and its surroundings count, so cropping and padding change little.
    """
    tiles = np.array(windows(pixels, centres[:WINDOWS], _SIDE))
    taper, bands, frequencies, ridge_band = _filters()
    centred = tiles.astype(np.float32)
    centred -= centred.mean(axis=(1, 2), keepdims=True)
    centred *= taper
    spectra = np.array([cv2.dft(tile, flags=cv2.DFT_COMPLEX_OUTPUT) for tile in centred])
    half = np.abs(spectra.view(np.complex64)[:, : _SIDE // 2 + 1]).reshape(len(tiles), -1)
    power = np.square(half) @ bands
    # Not np.median, whose first call imports more than a print takes to check.
    ridge_frequency = median(frequencies[(half * ridge_band).argmax(axis=1)].tolist())
    left, top, width, height = (np.array(cv2.boundingRect(found.mask)) * (found.cell * 2)).tolist()
    step = max(1, round(found.cell[0] / 2))
    box = pixels[int(top) : int(top + height) : step, int(left) : int(left + width) : step]
    return np.concatenate(
        [
            0.5 * np.log(power + 0.01).mean(axis=0),
            [np.log(ridge_frequency + 0.01)],
            _levels(tiles.reshape(-1, _SIDE), _TEXTURE_LEVELS),
            _levels(box, _BACKGROUND_LEVELS),
        ],
        dtype=np.float32,
    )


def _levels(pixels: Pixels, shares: np.ndarray) -> np.ndarray:
    counts = cv2.calcHist([pixels], [0], None, [256], [0, 256]).ravel().cumsum()
    return np.asarray(np.searchsorted(counts, shares * counts[-1]) / _GREY_UNIT)


@cache
def _filters() -> tuple[Floats, ...]:
    """The taper; then for a half spectrum its bands, frequencies and likeness to ridges."""
    taper = np.outer(np.hanning(_SIDE), np.hanning(_SIDE))
    down, across = np.meshgrid(np.fft.rfftfreq(_SIDE), abs(np.fft.fftfreq(_SIDE)), indexing="ij")
    frequencies = np.hypot(down, across)
    ring = np.digitize(frequencies, _BAND_EDGES)
    masks = [ring == index for index in range(1, len(_BAND_EDGES))]
    # Row and column noise, which is typical of a sensor.
    masks += [(down > 0.3) & (across < 0.04), (across > 0.3) & (down < 0.04)]
    bands = np.array([mask.ravel() / mask.sum() for mask in masks]).T
    ridge_band = np.sqrt(frequencies) * (frequencies > 0.035)
    filters = taper / np.linalg.norm(taper), bands, frequencies.ravel(), ridge_band.ravel()
    return tuple(each.astype(np.float32) for each in filters)
