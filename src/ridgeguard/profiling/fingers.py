"""Counting the different fingers among a few prints. It is no matcher, and errs towards more."""

from collections.abc import Iterable

import numpy as np
from PIL import Image

from ridgeguard.stages.probes import InspectedPrint
from ridgeguard.synthetic.operations import blurred, rescaled

_PPI = 250
_SIDE = 192  # of the square around the print's middle
_PIECE = 48
_PIECE_OFFSETS = ((0, 0), (-28, 0), (28, 0), (0, -24), (0, 24))
_TURNS = range(-24, 25, 6)  # degrees
_SAME_FINGER = 0.62


def count_fingers(prints: Iterable[InspectedPrint], enough: int) -> int:
    """Prints whose ridges can be laid on each other, directly or through others, are one finger."""
    fingers: list[list[np.ndarray]] = []
    for found in prints:
        ridges = _ridges(found)
        pieces = _pieces(ridges)
        same = [any(likeness(pieces, other) > _SAME_FINGER for other in each) for each in fingers]
        joined = [
            other for each, is_same in zip(fingers, same, strict=True) if is_same for other in each
        ]
        fingers = [each for each, is_same in zip(fingers, same, strict=True) if not is_same]
        fingers.append([*joined, np.fft.rfft2(ridges)])
        if len(fingers) >= 2 * enough:  # later prints won't join so many
            break
    return len(fingers)


def likeness(pieces: np.ndarray, spectrum: np.ndarray) -> float:
    """The best correlation of any piece, turned, with any place in the other print."""
    return float(np.fft.irfft2(pieces * spectrum).max())


def _ridges(found: InspectedPrint) -> np.ndarray:
    """At unit contrast, and 0 outside the mask."""
    zoom = _PPI / found.ppi
    grey = rescaled(found.pixels, tuple(round(length * zoom) for length in found.pixels.shape))
    ridges = blurred(grey, 0.6) - blurred(grey, 2)
    ridges *= rescaled(found.mask, grey.shape).clip(0, 1) / (np.sqrt(blurred(ridges**2, 2.5)) + 0.1)
    y, x = (found.candidates.mean(axis=1) * zoom).astype(int)
    return np.pad(ridges, _SIDE // 2)[y : y + _SIDE, x : x + _SIDE]


def _pieces(ridges: np.ndarray) -> np.ndarray:
    start = (_SIDE - _PIECE) // 2
    turned = [
        np.asarray(Image.fromarray(ridges).rotate(turn, Image.Resampling.BICUBIC))
        for turn in _TURNS
    ]
    pieces = [
        each[start + y :, start + x :][:_PIECE, :_PIECE]
        for each in turned
        for y, x in _PIECE_OFFSETS
    ]
    return np.conj(np.fft.rfft2(np.array(pieces) / _PIECE**2, (_SIDE, _SIDE)))
