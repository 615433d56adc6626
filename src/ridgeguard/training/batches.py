"""Class-balanced batches. Each image depends only on the seed, the step and its place."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ridgeguard.fingerprint import Floats, Pixels
from ridgeguard.settings import Settings
from ridgeguard.training import augment
from ridgeguard.training.artefacts import with_artefacts
from ridgeguard.training.store import PrintStore, Stored


@dataclass(frozen=True)
class Domain:
    """The prints of one sensor, real or translated. Every domain gets an equal share."""

    live: Sequence[Stored]
    spoof: Sequence[Stored]
    artefact_share: float
    """Of its spoofs, those made from live prints."""
    other_optics_share: float = 1

    @classmethod
    def of(cls, prints: Sequence[Stored], artefact_share: float, optics: float = 1) -> "Domain":
        live = [each for each in prints if each.sample.is_live]
        spoof = [each for each in prints if not each.sample.is_live]
        return cls(live, spoof, artefact_share if spoof else 1, optics)


class Batches:
    def __init__(self, store: PrintStore, domains: Sequence[Domain], settings: Settings) -> None:
        self._store, self._domains, self._settings = store, domains, settings
        self.prints = sum(len(domain.live) + len(domain.spoof) for domain in domains)

    def at(self, step: int, rank: int = 0, processes: int = 1) -> tuple[Pixels, Floats]:
        """One process's share of a step's images, and how live each is."""
        size = self._settings.training.batch_size
        # Consecutive images, since the classes alternate and batch norm must see both.
        share = range(size * rank // processes, size * (rank + 1) // processes)
        drawn = [self._example(step * size + index) for index in share]
        images = np.rint([image for image, _ in drawn]).clip(0, 255).astype(np.uint8)
        return images, np.array([label for _, label in drawn], np.float32)

    def _example(self, number: int) -> tuple[Floats, float]:
        rng = np.random.default_rng([self._settings.seed, number])
        domain, is_live = self._domains[number // 2 % len(self._domains)], bool(number % 2)
        image = self._image(domain, is_live, rng)
        if self._settings.training.augmentation != "cutmix" or rng.random() < 0.5:
            return image, is_live
        other_is_live = rng.random() < 0.5
        mixed, share = augment.cut_mix(image, self._image(domain, other_is_live, rng), rng)
        return mixed, (1 - share) * is_live + share * other_is_live

    def _image(self, domain: Domain, is_live: bool, rng: Generator) -> Floats:
        kind = self._settings.training.augmentation
        is_made = not is_live and rng.random() < domain.artefact_share
        prints = domain.live if is_live or is_made else domain.spoof
        prepared = self._store.get(prints[int(rng.integers(len(prints)))])
        image = augment.draw_window(prepared, self._store.how.side, rng, zoom=kind == "texture")
        if is_made:
            image = with_artefacts(image, rng)
        if kind == "simple":
            return augment.rotated_and_zoomed(image, rng)
        if kind == "texture":
            if rng.random() < domain.other_optics_share:
                image = augment.through_other_optics(image, rng)
            return augment.maybe_compressed(augment.turned(image, rng), rng)
        return image
