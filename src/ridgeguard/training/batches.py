"""Batches with a fixed share for live prints and for each head's spoofs.

Each image depends only on the seed, the step and its place, so a run can be resumed or shared.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ridgeguard.card import REAL_SPOOFS
from ridgeguard.errors import SettingsError
from ridgeguard.fingerprint import Floats, Pixels
from ridgeguard.settings import Settings
from ridgeguard.stages import probes
from ridgeguard.synthetic import augment
from ridgeguard.synthetic.operations import to_pixels
from ridgeguard.synthetic.spoofs import family
from ridgeguard.training.store import Prepared, PrintStore, Stored

_LIVE = -1
_LIVE_SHARE_OF_MANY_HEADS = 3 / 8
_JITTER = 4  # half a mask cell
_MOST_ZOOM = 0.3  # as a natural logarithm
_OTHER_SKIN_SHARE = 0.8
_WINDOW = 256  # images of a class that are in use at a time, if each is used again


@dataclass(frozen=True)
class Domain:
    """The prints of one sensor, real or translated. Every domain gets an equal share."""

    live: Sequence[Stored]
    spoof: Sequence[Stored]

    @classmethod
    def of(cls, prints: Sequence[Stored]) -> Domain:
        return cls(
            *(
                [each for each in prints if each.sample.is_live is is_live]
                for is_live in (True, False)
            )
        )


class Batch(NamedTuple):
    images: Pixels
    liveness: Floats
    weights: Floats
    """Of each image for each head. They add up to 1 over all processes."""


class Batches:
    def __init__(
        self, store: PrintStore, domains: Sequence[Domain], heads: Sequence[str], settings: Settings
    ) -> None:
        self._store, self._settings, self._heads = store, settings, heads
        self._live = [each.live for each in domains if each.live]
        self._spoofs = [each.spoof for each in domains if each.spoof]
        self._augment = augment.augmentation(settings.training.augmentation)
        self._families = {head: family(head) for head in heads if head != REAL_SPOOFS}
        self._made = lru_cache(4 * _WINDOW * (1 + len(heads)))(self._make)
        self._classes = _classes(settings.training.batch_size, len(heads))
        self.prints = sum(len(domain.live) + len(domain.spoof) for domain in domains)

        own = self._classes[:, None] == np.arange(len(heads))
        live = (self._classes == _LIVE)[:, None]
        self._weights = ((own / own.sum(axis=0) + live / live.sum()) / (2 * len(heads))).astype(
            np.float32
        )

    def at(self, step: int, rank: int = 0, processes: int = 1) -> Batch:
        """One process's share of a step."""
        size = len(self._classes)
        share = range(size * rank // processes, size * (rank + 1) // processes)
        rng = np.random.default_rng([self._settings.seed, step, rank])
        images, liveness = zip(*(self._example(step, place, rng) for place in share), strict=True)
        return Batch(np.array(images), np.array(liveness, np.float32), self._weights[share])

    def _example(self, step: int, place: int, rng: Generator) -> tuple[np.ndarray, float]:
        how, kind = self._settings.training, int(self._classes[place])
        same = self._classes == kind
        number = (step * int(same.sum()) + int(same[:place].sum())) // how.reuse
        image = self._made(kind, number + int(rng.integers(_WINDOW if how.reuse > 1 else 1)))
        if how.augmentation == "texture":
            return augment.turned(image, rng), kind == _LIVE
        if how.augmentation != "cutmix" or rng.random() < 0.5:
            return image, kind == _LIVE
        other = int(rng.choice(self._classes))
        mixed, share = augment.cut_mix(image, self._make(other, int(rng.integers(2**31))), rng)
        return mixed, (1 - share) * (kind == _LIVE) + share * (other == _LIVE)

    def _make(self, kind: int, number: int) -> Pixels:
        rng = np.random.default_rng([self._settings.seed, kind + 1, number, 0])
        head = None if kind == _LIVE else self._heads[kind]
        domains = self._spoofs if head == REAL_SPOOFS else self._live
        prints = domains[number % len(domains)]
        is_texture = self._settings.training.augmentation == "texture"
        image = self._window(
            self._store.get(prints[int(rng.integers(len(prints)))]), rng, is_texture
        )
        changes = [augment.other_skin] if is_texture and rng.random() < _OTHER_SKIN_SHARE else []
        for change in (*changes, *filter(None, [self._families.get(head or "")]), self._augment):
            shape, image = image.shape, np.asarray(change(image, rng), np.float32)
            if image.shape != shape:
                raise SettingsError(f"{change} gave an image of {image.shape} for one of {shape}")
        return to_pixels(image)

    def _window(self, prepared: Prepared, rng: Generator, may_zoom: bool) -> Floats:
        """A patch from a random place on the ridges, or else the whole region."""
        if not len(prepared.centres):
            return prepared.image.astype(np.float32)
        centre = rng.choice(prepared.centres) + rng.uniform(-_JITTER, _JITTER, 2)
        zoom = (
            np.exp(rng.uniform(-_MOST_ZOOM, _MOST_ZOOM)) if may_zoom and rng.random() < 0.5 else 1
        )
        patches = probes.cut(
            prepared.image, centre[None], self._store.how.side, prepared.ppi * zoom
        )
        return np.asarray(patches[0], np.float32)


def _classes(size: int, heads: int) -> np.ndarray:
    """Live prints are spread evenly, since each process's batch norm must see both kinds."""
    share = 0.5 if heads == 1 else _LIVE_SHARE_OF_MANY_HEADS
    is_live = np.diff(np.floor(share * np.arange(size + 1))) > 0
    if not is_live.any() or (~is_live).sum() < heads:
        raise SettingsError(f"training.batch_size is too small for {heads} kinds of spoof")
    return np.where(is_live, _LIVE, np.cumsum(~is_live) % heads)
