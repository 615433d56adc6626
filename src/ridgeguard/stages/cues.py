"""From a print's patches to its margin: how far its weakest cue lies above its threshold."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ridgeguard.card import Card
from ridgeguard.settings import Preprocessing
from ridgeguard.stages import skin
from ridgeguard.stages.appearance import WINDOWS
from ridgeguard.stages.filters import with_dark_ridges
from ridgeguard.stages.inspection import Inspection
from ridgeguard.stages.patches import corners, cut, native_side, spread
from ridgeguard.stages.recognition import Recognition
from ridgeguard.stages.region import region, region_box
from ridgeguard.stages.tables import table
from ridgeguard.stages.tensors import Tensor, branch, call, concat, loop, op

EMBEDDING_SIZE = 128
_MOST_ROUNDS = 8


class Scores(NamedTuple):
    margin: Tensor
    embedding: Tensor
    boxes: Tensor
    """Top, left, bottom and right of each patch."""
    patch_margins: Tensor
    """As (patches, cues)."""


UNSCORED = [np.nan, np.zeros(EMBEDDING_SIZE), np.zeros((0, 4), int), np.zeros((0, 1))]


def network_inputs(
    pixels: Tensor, centres: Tensor, ppi: Tensor, bright_ridges: Tensor, how: Preprocessing
) -> tuple[Tensor, Tensor]:
    """What the network is shown, with dark ridges, and the box that each image comes from."""
    if how.kind == "region":
        pixels = with_dark_ridges(pixels, bright_ridges)
        box = region_box(pixels)
        return region(pixels, box, how.side), box[[[0, 2, 1, 3]]]
    side = native_side(how.side, ppi)
    starts = corners(pixels, centres, side)
    patches = with_dark_ridges(cut(pixels, centres, how.side, ppi), bright_ridges)
    return patches, concat([starts, starts + side], 1)


def measure(images: Tensor, network: bytes, side: int, *, with_skin: bool) -> tuple[Tensor, Tensor]:
    """Each image's logits and then its measures of skin; and its embedding."""
    images = images.reshape(-1, side, side)  # the runtime picks quicker kernels for a known shape
    logits, embeddings = call(network, images)
    return concat(
        [logits, skin.skin_measures(images, side)], 1
    ) if with_skin else logits, embeddings


def score(
    pixels: Tensor,
    inspection: Inspection,
    recognition: Recognition,
    chances: Tensor,
    card: Card,
    networks: Sequence[bytes],
    least_patches: Tensor,
) -> Scores:
    """Look at a few patches, and double them for as long as the print is unclear."""
    how, profiles, sensor = card.preprocessing, card.profiles, recognition.sensor
    bright_ridges = table([each.bright_ridges for each in profiles], dtype=bool)[sensor]
    unclear = table([each.unclear_margins for each in profiles])[sensor]
    further = table([each.unclear_if_damaged for each in profiles])[sensor] * chances[1:].sum()
    lowest, highest = unclear[0], unclear[1] + further
    softened = op("Pow", chances, table([1 / each.temperature for each in profiles])[sensor])
    softened = softened / softened.sum().at_least(1)
    shifts = [
        [[each.shifts.get(cue.name, 0) / cue.scale for cue in p.cues] for each in p.conditions]
        for p in profiles
    ]
    bars = [[cue.threshold / cue.scale + p.offset for cue in p.cues] for p in profiles]
    bar = table(bars, -1e3)[sensor] + softened @ table(shifts)[sensor]
    first, most = (1, 1) if how.kind == "region" else (how.first_patches, how.most_patches)

    def one_round(
        _: Tensor, total: Tensor, boxes: Tensor, margins: Tensor
    ) -> tuple[Tensor, list[Tensor]]:
        seen = boxes.shape[0]
        stop = (2 * seen).at_least(first).at_most(most).at_least(least_patches)
        (centres,) = branch(
            stop <= WINDOWS,
            lambda: [inspection.centres],
            lambda: [spread(inspection.candidates, stop)],
        )
        images, more = network_inputs(
            pixels, centres[seen:stop], inspection.ppi, bright_ridges, how
        )
        values, embeddings = _cue_values(images, sensor, card, networks, len(networks) - 1)
        margins = concat([margins, values - bar])
        evidence = margins.mean(0).min() * stop.float().sqrt()
        is_unclear = (evidence >= lowest) & (evidence <= highest)
        return is_unclear & (stop < most), [
            total + embeddings.sum(0),
            concat([boxes, more]),
            margins,
        ]

    start = [*UNSCORED[1:3], np.zeros((0, max(map(len, bars))))]
    total, boxes, margins = loop(_MOST_ROUNDS, one_round, start)
    return Scores(margins.mean(0).min(), total / boxes.shape[0].float(), boxes, margins)


def _cue_values(
    images: Tensor, sensor: Tensor, card: Card, networks: Sequence[bytes], index: int
) -> list[Tensor]:
    """From the sensor's network, if that is number `index` or lower. Only that one runs."""
    own = [cue for each in card.profiles if each.network == index for cue in each.cues]
    with_skin = any(name in cue.weights for cue in own for name in skin.MEASURES)
    names = [*card.networks[index].heads, *(skin.MEASURES if with_skin else ())]

    def from_this() -> list[Tensor]:
        weights = [
            [[cue.weights.get(name, 0) / cue.scale for cue in each.cues] for name in names]
            for each in card.profiles
        ]
        measures, embeddings = measure(
            images, networks[index], card.preprocessing.side, with_skin=with_skin
        )
        return [measures @ table(weights)[sensor], embeddings]

    if not index:
        return from_this()
    is_this = table([each.network == index for each in card.profiles], dtype=bool)[sensor]
    return branch(
        is_this, from_this, lambda: _cue_values(images, sensor, card, networks, index - 1)
    )
