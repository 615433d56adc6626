"""What can happen to a print between the finger and the detector."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.random import Generator

from ridgeguard.codes import Code
from ridgeguard.fingerprint import Pixels
from ridgeguard.formats import compress, wsq_available
from ridgeguard.synthetic.operations import blurred, brightest, darkest, to_pixels


@dataclass(frozen=True)
class Damage:
    name: str
    apply: Callable[[Pixels, Generator, float], Pixels]
    """The last argument is the resolution over 500 ppi."""
    refusal: Code | None = None
    """Without one the print still gets a verdict, against thresholds that make up for it."""


def damages() -> list[Damage]:
    return [
        Damage("JPEG 85 to 98", partial(_jpeg, 85, 98)),
        Damage("JPEG 70 to 80", partial(_jpeg, 70, 80)),
        *(
            [Damage("WSQ", lambda pixels, *_: compress(pixels, "wsq", 15))]
            if wsq_available()
            else []
        ),
        Damage("slight noise", partial(_noisy, 2, 5)),
        Damage("JPEG 10 to 55", partial(_jpeg, 10, 55), Code.COMPRESSED),
        Damage("few grey levels", _coarsened, Code.COMPRESSED),
        Damage("noise", partial(_noisy, 4.5, 25), Code.NOISY),
        Damage("dust", _dusty, Code.NOISY),
        Damage("denoised", _denoised, Code.COMPRESSED),
        Damage("slight blur", partial(_defocused, 0.55, 1), Code.BLURRED),
        Damage("blur", partial(_defocused, 1, 2.5), Code.BLURRED),
        Damage("motion", _shaken, Code.BLURRED),
        Damage("negative", lambda pixels, *_: 255 - pixels, Code.INVERTED),
    ]


def _jpeg(least: int, most: int, pixels: Pixels, rng: Generator, _: float) -> Pixels:
    return compress(pixels, "jpeg", rng.uniform(least, most))


def _coarsened(pixels: Pixels, rng: Generator, _: float) -> Pixels:
    step = 255 / rng.integers(7, 32)
    return to_pixels(np.rint(np.arange(256) / step) * step)[pixels]


def _denoised(pixels: Pixels, rng: Generator, _: float) -> Pixels:
    """Small specks go and edges stay."""
    grey = pixels.astype(np.int16)
    opened, closed = brightest(darkest(grey, 1), 1), darkest(brightest(grey, 1), 1)
    return to_pixels(blurred(grey, rng.uniform(0.8, 1.5)).clip(opened, closed))


def _noisy(least: float, most: float, pixels: Pixels, rng: Generator, _: float) -> Pixels:
    sigma = least * (most / least) ** rng.random()
    return to_pixels(pixels + rng.standard_normal(pixels.shape, np.float32) * sigma)


def _dusty(pixels: Pixels, rng: Generator, scale: float) -> Pixels:
    dusty, dark_share = pixels.copy(), rng.uniform(0.7, 1.2)
    for _ in range(int(pixels.size / scale**2 * rng.uniform(0.001, 0.006))):
        y, x, size = *rng.integers(pixels.shape), int(rng.uniform(1, 4.5) * scale)
        dusty[y : y + size, x : x + size] = rng.integers(60) if rng.random() < dark_share else 255
    return dusty


def _defocused(least: float, most: float, pixels: Pixels, rng: Generator, scale: float) -> Pixels:
    return to_pixels(blurred(pixels, rng.uniform(least, most) * scale))


def _shaken(pixels: Pixels, rng: Generator, scale: float) -> Pixels:
    reach, angle = int(rng.uniform(2, 7) * scale) + 1, rng.uniform(0, np.pi)
    padded, total = np.pad(pixels, reach, "edge"), np.zeros(pixels.shape, np.uint16)
    for step in range(-reach, reach + 1):
        y, x = (reach + round(step * wave(angle)) for wave in (np.sin, np.cos))
        total += padded[y : y + pixels.shape[0], x : x + pixels.shape[1]]
    return to_pixels(total / np.float32(2 * reach + 1))
