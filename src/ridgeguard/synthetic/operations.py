"""The image operations that changes are made of. Images are float grey levels."""

from functools import lru_cache

import numpy as np
from numpy.random import Generator
from PIL import Image

from ridgeguard.fingerprint import Floats, Pixels

Field = np.ndarray

_STRIP = 128  # rows
_REACH = 5  # of a Gaussian, in sigmas


def to_pixels(image: Field) -> Pixels:
    return np.asarray(np.rint(image).clip(0, 255), np.uint8)


def rescaled(image: Field, shape: tuple[int, ...]) -> Floats:
    picture = Image.fromarray(image.astype(np.float32))
    return np.array(picture.resize((shape[1], shape[0]), Image.Resampling.BICUBIC))


def blurred(image: Field, sigma: float) -> Floats:
    sigma = round(float(sigma), 2)
    return _blurred_down(_blurred_down(image.astype(np.float32, copy=False).T, sigma).T, sigma)


def _blurred_down(image: Floats, sigma: float) -> Floats:
    """A strip at a time, since most of a large image's matrix is zero."""
    matrix, reach = _gaussian(len(image), sigma), int(_REACH * sigma)
    if len(image) <= 2 * _STRIP:
        return np.asarray(matrix @ image)
    strips = []
    for top in range(0, len(image), _STRIP):
        near = slice(max(0, top - reach), top + _STRIP + reach)
        strips.append(matrix[top : top + _STRIP, near] @ image[near])
    return np.concatenate(strips)


def smooth_noise(like: Field, rng: Generator, sigma: float) -> Floats:
    noise = blurred(rng.standard_normal(like.shape, np.float32), sigma)
    return np.asarray(noise / noise.std())


def darkest(image: Field, reach: int) -> Field:
    """The least grey within `reach` pixels each way."""
    for _ in range(2):
        image = image.T.copy()
        for _step in range(reach):
            image[1:] = np.minimum(image[1:], image[:-1])
            image[:-1] = np.minimum(image[:-1], image[1:])
    return image


def brightest(image: Field, reach: int) -> Field:
    return -darkest(-image, reach)


def envelopes(image: Field) -> tuple[Floats, Floats]:
    """The local grey of ridges and of valleys."""
    calm = blurred(image, 0.6)
    return blurred(darkest(calm, 5), 3), blurred(brightest(calm, 5), 3)


def thinned(image: Field, rng: Generator) -> Field:
    """With narrower dark ridges."""
    return np.asarray(image + (brightest(image, 1) - image) * rng.uniform(0.15, 0.6))


def moved(image: Field, down: Field | float, across: Field | float) -> Field:
    """Each pixel taken from this far away."""
    height, width = image.shape
    rows, columns = grid(image.shape)
    y, x = (rows + down).clip(0, height - 1.001), (columns + across).clip(0, width - 1.001)
    top, left = np.floor(y), np.floor(x)
    at, flat = (top * width + left).astype(np.intp), image.ravel()
    upper, lower = (
        flat[start:].take(at) * (1 - (x - left)) + flat[start + 1 :].take(at) * (x - left)
        for start in (0, width)
    )
    return np.asarray(upper + (lower - upper) * (y - top))


def grid(shape: tuple[int, ...]) -> tuple[Floats, Floats]:
    """A column of y and a row of x."""
    return np.arange(shape[0], dtype=np.float32)[:, None], np.arange(shape[1], dtype=np.float32)


def with_levels_of(image: Field, original: Field) -> Floats:
    """Give back the original's histogram, so that tone is no cue."""
    matched = np.empty(image.size, np.float32)
    # Ties, as in saturated valleys, go by their surroundings: by place they would make stripes.
    order = np.argsort(image + 0.01 * blurred(image, 1.5), axis=None)
    matched[order] = np.sort(original, axis=None)
    return matched.reshape(image.shape)


@lru_cache(maxsize=32)
def _gaussian(length: int, sigma: float) -> Floats:
    places = np.arange(length)
    kernel = np.exp(-0.5 * np.minimum(places / sigma, 6) ** 2) * (places < _REACH * sigma)
    weights = kernel.astype(np.float32)[np.abs(places[:, None] - places)]
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
