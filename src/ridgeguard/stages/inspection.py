"""All that is measured of a print before its sensor is known, at one resolution."""

from typing import NamedTuple

import numpy as np

from ridgeguard.stages.appearance import WINDOWS, appearance
from ridgeguard.stages.patches import candidate_centres, spread
from ridgeguard.stages.quality import unusable
from ridgeguard.stages.segmentation import segment
from ridgeguard.stages.tensors import Tensor, stack


class Inspection(NamedTuple):
    refusal: Tensor
    ppi: Tensor
    mask: Tensor
    extent: Tensor
    """Height and width of the ridges, in pixels."""
    area_mm2: Tensor
    surround: Tensor
    coherence: Tensor
    candidates: Tensor
    centres: Tensor
    """The first few of the spread-out places."""
    features: Tensor
    contrast: Tensor


BLANK = [0, *[np.float32(0)] * (len(Inspection._fields) - 1)]
"""Values of the fields' types, for a loop to start from."""


def inspect(pixels: Tensor, ppi: Tensor) -> Inspection:
    segmentation = segment(pixels, ppi)
    candidates = candidate_centres(segmentation)
    centres = spread(candidates, WINDOWS)
    looks = appearance(pixels, segmentation, centres)
    top, bottom, left, right = segmentation.bounds
    return Inspection(
        refusal=unusable(segmentation),
        ppi=ppi,
        mask=segmentation.mask,
        extent=stack([bottom - top, right - left]).float() * segmentation.cell,
        area_mm2=segmentation.area_mm2,
        surround=segmentation.surround,
        coherence=segmentation.coherence,
        candidates=candidates,
        centres=centres,
        features=looks.features,
        contrast=looks.contrast,
    )
