"""The skin of one finger at 500 ppi: ridge flow, minutiae and pores."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.random import Generator

from ridgeguard.fingerprint import Floats
from ridgeguard.simulate.fields import blur, centred_grid, noise

SKIN_PPI = 500
_SHAPE = (304, 272)
_RIDGE_PERIOD = 9.0
_MINUTIAE = 18


@dataclass(frozen=True, eq=False)
class Skin:
    relief: Floats
    """From -1 in a valley to 1 on a ridge."""
    pores: Floats
    """About 1 at a pore, 0 away from them."""
    moisture: float
    """Below 0 for dry skin, which leaves thin ridges, and above for wet."""
    size: float


@lru_cache(maxsize=16)
def grow_skin(seed: int, subject: int, finger: int) -> Skin:
    person = np.random.default_rng([seed, subject])
    period = _RIDGE_PERIOD * person.uniform(0.95, 1.05)
    rng = np.random.default_rng([seed, subject, finger + 1])
    phase = _ridge_distance(rng) * (2 * np.pi / period) + _minutiae(rng)
    relief = np.cos(phase).astype(np.float32)
    sites = (relief > 0.9) & (rng.random(_SHAPE, np.float32) < person.uniform(0.04, 0.06))
    pores = np.minimum(blur(sites.astype(np.float32), 1.0) * 7, 1)
    moisture = person.uniform(-0.15, 0.15) + rng.uniform(-0.07, 0.07)
    return Skin(relief, pores, moisture, size=person.uniform(0.92, 1.08) * rng.uniform(0.96, 1.04))


def _ridge_distance(rng: Generator) -> Floats:
    """A field whose level lines are the ridges of a loop, a whorl or an arch."""
    x, y = centred_grid(_SHAPE)
    x = x + rng.uniform(-15, 15) + 3 * noise(rng, _SHAPE, 70)
    y = y + rng.uniform(0, 30) + 3 * noise(rng, _SHAPE, 70)
    pattern = rng.choice(["loop", "whorl", "arch"], p=[0.55, 0.35, 0.1])
    if pattern == "arch":
        return np.asarray(0.9 * (y + rng.uniform(35, 55) * np.exp(-((x / 65) ** 2))))
    if pattern == "whorl":
        around_core = np.hypot(x * 1.05, y * rng.uniform(0.8, 0.95))
    else:
        slant = float(rng.choice([-1, 1])) * rng.uniform(0.002, 0.005)
        around_core = np.hypot(x + slant * np.maximum(y, 0) ** 2, np.minimum(y, 0))
    # Deltas form where the ridges around the core meet the level ones above the joint.
    above_joint = rng.uniform(110, 150) - y
    gap = around_core - above_joint
    return np.asarray((around_core + above_joint - np.sqrt(gap * gap + 60)) / 2)


def _minutiae(rng: Generator) -> Floats:
    """A phase that winds once around each of some points, where a ridge must end or fork."""
    x, y = centred_grid(_SHAPE)
    plane = (x + 1j * y) / 100
    winding = np.ones(_SHAPE, np.complex64)
    for index in range(_MINUTIAE):
        offset = plane - complex(*rng.uniform(-1.15, 1.15, 2))
        winding *= offset if index % 2 else offset.conj()
    return np.asarray(np.angle(winding))
