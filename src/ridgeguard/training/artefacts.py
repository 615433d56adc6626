"""Turning a patch of a live print into one with the faults that casts have."""

import cv2
import numpy as np
from numpy.random import Generator

from ridgeguard.fingerprint import Floats
from ridgeguard.training.augment import blurred


def with_artefacts(image: Floats, rng: Generator) -> Floats:
    fault = (_smeared, _without_pores, _blotchy, _speckled)[rng.integers(4)]
    return fault(image, rng)


def _smeared(image: Floats, rng: Generator) -> Floats:
    """A soft, grainy surface."""
    grain = _noise(image, rng, rng.uniform(0.4, 1)) * image.std() * rng.uniform(0.05, 0.4)
    return _with_levels_of(blurred(image, rng.uniform(0.8, 1.6)) + grain, image)


def _without_pores(image: Floats, rng: Generator) -> Floats:
    """A mould that lost the finest detail."""
    return _with_levels_of(blurred(_pores_filled(image), rng.uniform(0.4, 1)), image)


def _blotchy(image: Floats, rng: Generator) -> Floats:
    """Uneven contact."""
    cast = blurred(_pores_filled(image), rng.uniform(0.5, 1))
    contact = _noise(image, rng, rng.uniform(1.2, 2.5)) * cast.std() * rng.uniform(0.3, 0.9)
    return _with_levels_of(cast + contact, image)


def _speckled(image: Floats, rng: Generator) -> Floats:
    """Debris that touches the glass between the ridges."""
    cast = _without_pores(image, rng)
    density, sigma = np.exp(rng.uniform(np.log(0.005), np.log(0.05))), rng.uniform(0.45, 1.1)
    specks = (rng.random(image.shape) < density) * rng.exponential(1, image.shape)
    cover = blurred(specks, sigma) * 2 * np.pi * sigma**2 * rng.uniform(0.1, 0.5)
    ridges = cv2.erode(cast, np.ones((9, 9), np.uint8))
    return np.asarray(ridges + (cast - ridges) * np.exp(-cover), np.float32)


def _pores_filled(image: Floats) -> np.ndarray:
    return cv2.morphologyEx(image, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))


def _noise(like: Floats, rng: Generator, sigma: float) -> Floats:
    noise = blurred(rng.standard_normal(like.shape, np.float32), sigma)
    return np.asarray(noise / noise.std(), np.float32)


def _with_levels_of(image: np.ndarray, original: Floats) -> Floats:
    """Give back the original's histogram, so that tone is no cue."""
    matched = np.empty(image.size, np.float32)
    matched[np.argsort(image, axis=None)] = np.sort(original, axis=None)
    return matched.reshape(image.shape)
