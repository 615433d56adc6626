"""What can happen to a print between the finger and the detector."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.random import Generator

from ridgeguard.codes import Code
from ridgeguard.fingerprint import Pixels
from ridgeguard.formats import compress, wsq_available
from ridgeguard.formats.lossy import saved_as
from ridgeguard.stages.patches import WORKING_PPI
from ridgeguard.synthetic.operations import blurred, brightest, darkest, to_pixels

Change = Callable[[Pixels, float, Generator, float], Pixels]
"""It gets a level, and last the resolution over the working one."""


@dataclass(frozen=True)
class Damage:
    name: str
    change: Change
    mildest: float
    worst: float
    refusal: Code | None = None
    """Without one the print still gets a verdict, against thresholds that make up for it."""
    refusal_if_hopeless: Code | None = None
    """For a sensor whose live prints would mostly fail those thresholds."""
    resembles_mild: bool = False
    """Such a refusal would never be given, if it took as much evidence as the others."""

    def at_random(self, pixels: Pixels, rng: Generator, ppi: float) -> Pixels:
        level = self.mildest * (self.worst / self.mildest) ** rng.random()
        return self.change(pixels, level, rng, ppi / WORKING_PPI)

    def at_worst(self, pixels: Pixels, rng: Generator, ppi: float) -> Pixels:
        return self.change(pixels, self.worst, rng, ppi / WORKING_PPI)


def damages() -> list[Damage]:
    """Each has one shift of the thresholds, so a mild one spans only a few levels."""
    wsq = Damage("WSQ", lambda pixels, ratio, *_: compress(pixels, "wsq", ratio), 15, 15)
    twice, under_noise = _under(_jpeg_elsewhere, 88, 96, _jpeg), partial(_under, _noisy, 2, 5)
    covered = partial(Damage, refusal_if_hopeless=Code.NOISY)
    return [
        Damage("JPEG 92 to 98", _jpeg, 98, 92),
        Damage("JPEG 82 to 90", _jpeg, 90, 82),
        Damage("JPEG 70 to 80", _jpeg, 80, 70),
        Damage("JPEG 54 to 66", _jpeg, 66, 54, Code.COMPRESSED, resembles_mild=True),
        *[wsq] * wsq_available(),
        Damage("JPEG 2000", _jpeg_2000, 10, 24, refusal_if_hopeless=Code.COMPRESSED),
        Damage("faint noise", _noisy, 1.5, 2.7),
        Damage("slight noise", _noisy, 3, 5.5),
        Damage("JPEG twice", twice, 88, 70, refusal_if_hopeless=Code.COMPRESSED),
        covered("JPEG under noise", under_noise(_jpeg), 85, 50),
        covered("JPEG 2000 under noise", under_noise(_jpeg_2000), 10, 24),
        covered("blur under noise", under_noise(_defocused), 0.4, 0.7),
        covered("denoised under noise", under_noise(_denoised), 0.6, 1.2),
        Damage("JPEG 10 to 50", _jpeg, 50, 10, Code.COMPRESSED),
        Damage("few grey levels", _coarsened, 32, 7, Code.COMPRESSED),
        Damage("noise", _noisy, 5, 25, Code.NOISY),
        Damage("stripes", _striped, 3, 15, Code.NOISY),
        Damage("dust", _dusty, 0.001, 0.006, Code.NOISY),
        Damage("denoised", _denoised, 0.8, 1.5, Code.COMPRESSED),
        Damage("slight blur", _defocused, 0.55, 1, Code.BLURRED),
        Damage("blur", _defocused, 1, 2.5, Code.BLURRED),
        Damage("motion", _shaken, 2, 7, Code.BLURRED),
        Damage("negative", lambda pixels, *_: 255 - pixels, 1, 1, Code.INVERTED),
    ]


def _jpeg(pixels: Pixels, quality: float, *_: object) -> Pixels:
    return compress(pixels, "jpeg", quality)


def _under(cover: Change, mildest: float, worst: float, first: Change) -> Change:
    """`first`, and then `cover` at any of its levels, which hides the traces that `first` left."""

    def both(pixels: Pixels, level: float, rng: Generator, scale: float) -> Pixels:
        return cover(first(pixels, level, rng, scale), rng.uniform(mildest, worst), rng, scale)

    return both


def _jpeg_elsewhere(pixels: Pixels, quality: float, rng: Generator, _: float) -> Pixels:
    """As after a crop, with its blocks in other places."""
    return _jpeg(np.roll(pixels, rng.integers(1, 8, size=2).tolist(), (0, 1)), quality)


def _jpeg_2000(pixels: Pixels, ratio: float, *_: object) -> Pixels:
    return saved_as(pixels, "JPEG2000", quality_layers=[ratio], irreversible=True)


def _coarsened(pixels: Pixels, levels: float, *_: object) -> Pixels:
    step = 255 / int(levels)
    return to_pixels(np.rint(np.arange(256) / step) * step)[pixels]


def _denoised(pixels: Pixels, sigma: float, *_: object) -> Pixels:
    """Small specks go and edges stay."""
    grey = pixels.astype(np.int16)
    opened, closed = brightest(darkest(grey, 1), 1), darkest(brightest(grey, 1), 1)
    return to_pixels(blurred(grey, sigma).clip(opened, closed))


def _noisy(pixels: Pixels, sigma: float, rng: Generator, _: float) -> Pixels:
    return to_pixels(pixels + rng.standard_normal(pixels.shape, np.float32) * sigma)


def _striped(pixels: Pixels, sigma: float, rng: Generator, _: float) -> Pixels:
    shape = (len(pixels), 1) if rng.random() < 0.5 else pixels.shape[1]
    return to_pixels(pixels + rng.standard_normal(shape, np.float32) * sigma)


def _dusty(pixels: Pixels, density: float, rng: Generator, scale: float) -> Pixels:
    dusty, dark_share = pixels.copy(), rng.uniform(0.7, 1.2)
    for _ in range(int(pixels.size / scale**2 * density)):
        y, x = rng.integers(pixels.shape, size=2).tolist()
        size = int(rng.uniform(1, 4.5) * scale)
        dusty[y : y + size, x : x + size] = rng.integers(60) if rng.random() < dark_share else 255
    return dusty


def _defocused(pixels: Pixels, sigma: float, _: Generator, scale: float) -> Pixels:
    return to_pixels(blurred(pixels, sigma * scale))


def _shaken(pixels: Pixels, length: float, rng: Generator, scale: float) -> Pixels:
    reach, angle = int(length * scale) + 1, rng.uniform(0, np.pi)
    padded, total = np.pad(pixels, reach, "edge"), np.zeros(pixels.shape, np.uint16)
    for step in range(-reach, reach + 1):
        y, x = (reach + round(step * wave(angle)) for wave in (np.sin, np.cos))
        total += padded[y : y + pixels.shape[0], x : x + pixels.shape[1]]
    return to_pixels(total / np.float32(2 * reach + 1))
