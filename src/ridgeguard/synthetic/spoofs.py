"""Made spoofs: live prints given the faults that casts have. Ridges are dark, at 500 ppi.

Each family has a head of the network to itself. Casts with less detail than skin and casts with
more lie on opposite sides of it, and one logit would serve neither.
"""

import numpy as np
from numpy.random import Generator

from ridgeguard import plugins
from ridgeguard.fingerprint import Floats, Pixels
from ridgeguard.plugins import ImageChange
from ridgeguard.stages.patches import WORKING_PPI
from ridgeguard.stages.probes import InspectedPrint
from ridgeguard.synthetic.operations import (
    Field,
    blurred,
    brightest,
    darkest,
    envelopes,
    moved,
    rescaled,
    smooth_noise,
    thinned,
    to_pixels,
    with_levels_of,
)

_USUAL_GRAININESS = 0.045  # of an optical sensor, as a share of its contrast
_AROUND_CENTRES = 40  # pixels; a little more than half a patch


def clean(image: Floats, rng: Generator) -> Floats:
    """A good cast, as of wood glue: even ridges without pores."""
    fault = (_remoulded, _remoulded, _smoothed, _without_pores)[rng.integers(4)]
    return fault(image, rng).astype(np.float32)


def rough(image: Floats, rng: Generator) -> Floats:
    """A poor cast, as of gelatine: smeared, blotchy, grainy or torn."""
    fault = (_smeared, _blotchy, _ragged, _grainy, _flipped)[rng.integers(5)]
    return fault(image, rng).astype(np.float32)


def dotted(image: Floats, rng: Generator) -> Floats:
    """A cast that touches the glass between its ridges, as latex does."""
    grey = thinned(image, rng) if rng.random() < 0.5 else image
    low, high = envelopes(grey)
    in_valley = ((grey - low) / (high - low + 1)).clip(0, 1) ** 4 + 1e-6
    # More and darker on a grainy sensor, where faint dots would be lost and teach nothing.
    graininess = _noise_level(image) / (np.mean(high - low) + 1)
    boldness = np.clip(graininess / _USUAL_GRAININESS, 1, 2.5)
    chances = in_valley / in_valley.mean() * rng.uniform(0.003, 0.017) * boldness
    dots = (rng.random(grey.shape) < chances) * rng.uniform(0.4, 1, grey.shape) * boldness
    sigma = rng.uniform(0.55, 0.95) / float(np.sqrt(boldness))
    cover = (blurred(dots, sigma) * 2 * np.pi * sigma**2).clip(0, 1)
    return np.asarray(grey - np.maximum(grey - low, 0) * cover, np.float32)


def family(name: str) -> ImageChange:
    return plugins.load(name, {"clean": clean, "rough": rough, "dotted": dotted})


def made_spoof(found: InspectedPrint, bright_ridges: bool, name: str, rng: Generator) -> Pixels:
    """A whole print as its sensor would give it, changed wherever patches may be cut."""
    zoom = WORKING_PPI / found.ppi
    box = tuple(
        slice(
            max(0, int(axis.min() - _AROUND_CENTRES / zoom)),
            int(axis.max() + _AROUND_CENTRES / zoom),
        )
        for axis in found.candidates
    )
    pixels = 255 - found.pixels if bright_ridges else found.pixels.copy()
    part = pixels[box]
    working = rescaled(part, tuple(round(length * zoom) for length in part.shape))
    pixels[box] = to_pixels(part + rescaled(family(name)(working, rng) - working, part.shape))
    return 255 - pixels if bright_ridges else pixels


def _remoulded(image: Field, rng: Generator) -> Field:
    relief = blurred(
        _along_ridges(image - blurred(image, 6), int(rng.integers(1, 3))), rng.uniform(0.4, 1.2)
    )
    relief = relief / (np.sqrt(blurred(relief * relief, 6)) + 1) + rng.uniform(-0.6, 0.5)
    relief += smooth_noise(image, rng, rng.uniform(1, 2.5)) * rng.uniform(0, 0.25)
    return _pressed(image, (1 + np.tanh(rng.uniform(1, 4) * relief)) / 2, rng)


def _smoothed(image: Field, rng: Generator) -> Field:
    elsewhere = np.roll(image - blurred(image, 0.6), rng.integers(8, 40, 2).tolist(), (0, 1))
    return np.asarray(with_levels_of(_along_ridges(image, 1), image) + elsewhere * rng.random())


def _without_pores(image: Field, rng: Generator) -> Field:
    return with_levels_of(blurred(brightest(darkest(image, 1), 1), rng.uniform(0.4, 1)), image)


def _smeared(image: Field, rng: Generator) -> Field:
    grain = smooth_noise(image, rng, rng.uniform(0.4, 1)) * image.std() * rng.uniform(0.05, 0.4)
    return with_levels_of(blurred(image, rng.uniform(0.8, 1.6)) + grain, image)


def _blotchy(image: Field, rng: Generator) -> Field:
    cast = blurred(brightest(darkest(image, 1), 1), rng.uniform(0.5, 1))
    contact = smooth_noise(image, rng, rng.uniform(1.2, 2.5)) * cast.std() * rng.uniform(0.3, 0.9)
    return with_levels_of(cast + contact, image)


def _ragged(image: Field, rng: Generator) -> Field:
    sigma, reach = rng.uniform(0.8, 2), rng.uniform(0.5, 1.3)
    return moved(image, *(smooth_noise(image, rng, sigma) * reach for _ in range(2)))


def _grainy(image: Field, rng: Generator) -> Field:
    low, high = envelopes(image)
    relief = blurred((image - low) / (high - low + 1), rng.uniform(0.6, 1.2)) + rng.uniform(
        -0.6, -0.35
    )
    relief += smooth_noise(image, rng, rng.uniform(0.6, 1.2)) * rng.uniform(0.08, 0.22)
    return _pressed(image, (0.5 + relief * rng.uniform(1.2, 3)).clip(0, 1), rng)


def _flipped(image: Field, _: Generator) -> Field:
    """Pores become dark specks in valleys."""
    return with_levels_of(-image, image)


def _pressed(image: Field, gap: Field, rng: Generator) -> Field:
    """A surface that touches where `gap` is 0, with the tone and noise of the image's sensor."""
    low, high = envelopes(image)
    noise = _noise_level(image) * rng.uniform(0.6, 1.2)
    grain = rng.standard_normal(image.shape, np.float32) * noise
    return np.asarray(low + (high - low) * blurred(gap, rng.uniform(0.4, 0.9)) + grain)


def _noise_level(image: Field) -> float:
    return float(np.median(np.abs(np.diff(np.diff(image, 2, 0), 2, 1)))) / 4


def _along_ridges(image: Field, times: int) -> Field:
    dy, dx = np.asarray(np.gradient(blurred(image, 1)))
    across = np.arctan2(blurred(2 * dx * dy, 5), blurred(dx * dx - dy * dy, 5)) / 2
    down, right = np.cos(across), -np.sin(across)
    for step in (1.2, 2.8, 3.4)[: 1 + times]:
        ahead, behind = (moved(image, way * down, way * right) for way in (step, -step))
        image = (image + ahead + behind) / 3
    return image
