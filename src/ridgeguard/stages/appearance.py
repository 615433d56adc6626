"""A few numbers that tell sensors and kinds of damage apart, but not whose finger it is."""

from dataclasses import dataclass

import numpy as np

from ridgeguard.stages.filters import convolved, filtered, histogram
from ridgeguard.stages.patches import corners, windows
from ridgeguard.stages.segmentation import Segmentation
from ridgeguard.stages.tensors import Tensor, concat, constant, largest, op, stack

FEATURES = 29
NOISE_FLOOR, NOISE_COLOUR = 26, slice(27, 29)
"""Where they are among them."""
WINDOWS, _WINDOWS_FOR_TRACES = 6, 3
_SIDE = 64
_BAND_EDGES = (0.02, 0.05, 0.09, 0.14, 0.19, 0.25, 0.31, 0.37, 0.44, 0.52, 0.72)  # cycles a pixel
_GREY_UNIT = 64  # levels that weigh as much as one unit of log power
_TEXTURE_LEVELS, _BACKGROUND_LEVELS = (0.02, 0.5, 0.98), (0.9, 0.99)
_BLOCK = 8  # JPEG's
_CALM_VARIANCE = 12  # of 3x3 pixels
_FINE, _FINEST, _MEDIUM = (0, 1, -2, 1, 0), (1, -4, 6, -4, 1), (1, 0, -2, 0, 1)
_NOISE_BANDS = (_FINE, _FINE), (_FINEST, _FINEST), (_FINEST, _MEDIUM), (_MEDIUM, _FINEST)
_FINE_OVER_MEDIUM = (2, 0, -1, -1), (0, 2, -1, -1)


@dataclass(frozen=True)
class Appearance:
    features: Tensor
    """Stored profiles describe the first so many, so a new one goes at the end."""
    contrast: Tensor
    """Grey levels from the ridges' darkest to the valleys' brightest."""


def appearance(pixels: Tensor, segmentation: Segmentation, centres: Tensor) -> Appearance:
    """At the sensor's own resolution. Only the print and its surroundings count."""
    on_blocks = corners(pixels, centres + _BLOCK / 2, _SIDE) / _BLOCK * _BLOCK
    tiles = windows(pixels, on_blocks, _SIDE)
    grey = tiles.float()
    bands, ridge_frequency, streakiness = _spectrum(grey)
    texture = _levels(tiles[:, ::3], _TEXTURE_LEVELS)
    top, bottom, left, right = (
        (each.float() * segmentation.cell[index // 2]).long()
        for index, each in enumerate(segmentation.bounds)
    )
    step = segmentation.cell[1].round().long().at_least(1)
    background = _levels(pixels[top:bottom:step, left:right:step], _BACKGROUND_LEVELS)
    grain, noise_floor, noise_colour = _noise(grey)
    emptied, flatness = _traces(grey[:_WINDOWS_FOR_TRACES])
    features = [
        bands,
        (ridge_frequency + 0.01).log().unsqueeze(0),
        texture / _GREY_UNIT,
        background / _GREY_UNIT,
        streakiness.unsqueeze(0),
        emptied,
        grain.unsqueeze(0),
        flatness,
        (segmentation.surround / _GREY_UNIT).unsqueeze(0),
        noise_floor.unsqueeze(0),
        noise_colour,
    ]
    return Appearance(concat(features), texture[-1] - texture[0])


def _levels(pixels: Tensor, shares: tuple[float, ...]) -> Tensor:
    counts = op("CumSum", histogram(pixels), 0)
    return (counts < counts[-1] * np.array(shares)[:, None]).float().sum(1)


def _spectrum(grey: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Log power by band, the ridges' frequency, and how far fine detail lies one way."""
    half, taper = _SIDE // 2 + 1, np.hanning(_SIDE) / np.linalg.norm(np.hanning(_SIDE))
    waves = np.fft.fft(np.eye(_SIDE))[:half] * taper
    parts = filtered(grey - grey.mean(1, 2, keep=True), np.vstack([waves.real, waves.imag]))
    cc, cs, sc, ss = (
        parts[:, down : down + half, across : across + half]
        for down in (0, half)
        for across in (0, half)
    )
    # The quadrants of positive and of negative frequencies across.
    power = concat(
        [(cc - ss).square() + (cs + sc).square(), (cc + ss).square() + (sc - cs).square()], 1
    )
    power = power.reshape(0, -1)
    sign, down, across = np.meshgrid([1, -1], *[np.arange(half) / _SIDE] * 2, indexing="ij")
    once = (sign > 0) | (across % 0.5 > 0)
    frequency, angle = np.hypot(down, across), 2 * np.arctan2(down, sign * across)
    ring = np.digitize(frequency, _BAND_EDGES)
    masks = [ring == index for index in range(1, len(_BAND_EDGES))]
    # Row and column noise, which is typical of a sensor.
    masks += [(down > 0.3) & (across < 0.04), (across > 0.3) & (down < 0.04)]
    bands = np.array([(mask & once).ravel() / (mask & once).sum() for mask in masks]).T
    ridges = (frequency * (frequency > 0.035)).ravel()
    peaks = constant(frequency.ravel())[(power * ridges).argmax(1)]
    median = largest(peaks, WINDOWS // 2 + 1)[0][-2:].mean()
    fine = (frequency > 0.15) & (frequency < 0.4) & once
    turns = np.array([(wave(angle) * fine).ravel() / fine.sum() for wave in (np.cos, np.sin)]).T
    logs = (power.mean(0) + 0.01).log()
    streakiness = ((logs - logs @ (fine.ravel() / fine.sum())) @ turns).square().sum().sqrt()
    return 0.5 * (power @ bands + 0.01).log().mean(0), median, streakiness


def _traces(grey: Tensor) -> tuple[Tensor, Tensor]:
    """What processing leaves, whatever the print: emptied blocks and merged levels."""
    order = np.arange(_BLOCK)
    cosines = np.cos(np.pi * np.outer(order, order + 0.5) / _BLOCK) / 2
    waves = np.kron(cosines, cosines).reshape(-1, 1, _BLOCK, _BLOCK)
    fineness = np.add.outer(order, order).ravel()
    zones = [(low <= fineness) & (fineness < high) for low, high in ((3, 6), (6, 9), (9, 15))]
    inner = _SIDE - _BLOCK
    aligned_and_not = concat([grey[:, at : at + inner, at : at + inner] for at in (0, _BLOCK // 2)])
    power = convolved(aligned_and_not, inner, waves, _BLOCK).square()
    logs = op("GlobalAveragePool", (power + 0.3).log()).reshape(0, -1)
    difference = np.repeat([1, -1], _WINDOWS_FOR_TRACES) / _WINDOWS_FOR_TRACES @ logs
    emptied = difference @ np.array([zone / zone.sum() for zone in zones]).T
    steps = (grey[:, 1::2] - grey[:, :-1:2]).abs()
    flat, gentle = ((steps < level).float().mean() for level in (0.5, 3.5))
    return emptied, 0.5 * stack([flat + 0.02, gentle - flat + 0.02]).log()


def _noise(grey: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Its log strength everywhere, and its log strength and colour in calm places.

    Codecs and denoisers flatten calm places first, and that is where a cast's specks lie. Noise
    that is added afterwards restores the strength, but not the sensor's own colour.
    """
    kernels = np.array([np.outer(down, across) for down, across in _NOISE_BANDS])
    kernels = kernels / np.linalg.norm(kernels, axis=(1, 2), keepdims=True)
    mirrored = op("Pad", grey, [0, 1, 1, 0, 0, 0], mode="reflect")
    power = convolved(mirrored, _SIDE + 1, kernels[:, None], 2).square()
    grain = (power + 0.1).log().reshape(0, len(kernels), -1)
    level, square = (
        op("AveragePool", each.unsqueeze(1), kernel_shape=[3, 3], strides=[2, 2])
        for each in (grey, grey.square())
    )
    calm = (1 / (1 + ((square - level.square()) / _CALM_VARIANCE).square())).reshape(0, -1)
    in_calm, weights = 0.5 * (grain @ calm.unsqueeze(2)).squeeze(2), calm.sum(1, keep=True)
    colour = np.array(_FINE_OVER_MEDIUM) @ in_calm.sum(0) / weights.sum()
    grain, in_calm, weights = (each[:_WINDOWS_FOR_TRACES, :1] for each in (grain, in_calm, weights))
    return 0.5 * grain.mean(), in_calm.sum() / weights.sum(), colour
