"""A network for new sensors, from the source's network."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from ridgeguard.card import GanLoss
from ridgeguard.datasets import Sample
from ridgeguard.errors import SettingsError
from ridgeguard.fingerprint import Pixels
from ridgeguard.model import StoredNetwork
from ridgeguard.networks.classifier import Classifier
from ridgeguard.preprocess.patches import cut, spread
from ridgeguard.profiling import Sensor
from ridgeguard.progress import duration, track
from ridgeguard.settings import Settings
from ridgeguard.training.artefacts import with_artefacts
from ridgeguard.training.batches import Domain
from ridgeguard.training.export import restore_network
from ridgeguard.training.gan import CycleGan, train_gan
from ridgeguard.training.loop import fit
from ridgeguard.training.machine import Machine
from ridgeguard.training.run import Run
from ridgeguard.training.store import PrintStore, Stored
from ridgeguard.training.timing import gan_seconds, training_seconds

_log = logging.getLogger(__name__)
_TARGET_OPTICS_SHARE = 0.3  # the target's own optics are known
_EXAMPLES_A_CLASS = 40
_PATCHES_AN_EXAMPLE = 6


@dataclass(frozen=True)
class Example:
    """The network's inputs for one print, before and after the method changed it."""

    before: Pixels
    after: Pixels
    is_live: bool
    """What `after` is meant to be."""


@dataclass(frozen=True)
class Retrained:
    network: StoredNetwork
    early: StoredNetwork | None
    """The network before the held-out prints joined its training."""
    examples: list[Example]
    gan_losses: list[GanLoss]
    run: Run

    @property
    def changed(self) -> list[Example]:
        return [each for each in self.examples if each.after is not each.before]


def retraining_settings(settings: Settings) -> Settings:
    return settings.changed(
        {"training": settings.adaptation.model_dump(include={"epochs", "learning_rate"})}
    )


def expected_seconds(settings: Settings, source_prints: int) -> float:
    if settings.adaptation.method != "cyclegan":
        return training_seconds(retraining_settings(settings), 0)
    retraining = training_seconds(retraining_settings(settings), 2 * source_prints)
    return gan_seconds(settings, source_prints) + retraining


def retrain(
    source_network: StoredNetwork,
    sources: Sequence[Sensor],
    targets: Sequence[Sensor],
    held_out: set[Sample],
    settings: Settings,
    out: Path,
    prints_identity: Sequence[str],
) -> Retrained:
    """Checkpoints are kept beside `out`."""
    uses_gan = settings.adaptation.method == "cyclegan"
    if uses_gan and settings.gan.label_weight and settings.gan.crop != settings.preprocessing.side:
        raise SettingsError("gan.label_weight needs gan.crop to equal preprocessing.side")
    seconds = expected_seconds(settings, sum(len(samples) for _, samples in sources))
    _log.info("Adapting by %s: expect about %s", settings.adaptation.method, duration(seconds))
    identity = [settings.model_dump_json(), hashlib.sha256(source_network.weights).hexdigest()]
    run = Run(out, [*identity, *prints_identity, *(str(p.ppi) for p, _ in targets)], Machine())
    torch.manual_seed(settings.seed)
    network = restore_network(source_network, settings)
    share = settings.training.artefact_share
    with PrintStore(settings.preprocessing) as store:
        prints = [store.add_all(samples, profile.ppi) for profile, samples in targets]
        domains = [Domain.of(own, share, _TARGET_OPTICS_SHARE) for own in prints]
        live = [each for domain in domains for each in domain.live]
        losses: list[GanLoss] = []
        if uses_gan:
            originals = [each for p, samples in sources for each in store.add_all(samples, p.ppi)]
            translated, losses = _translate(network, store, originals, live, settings, run)
            examples = _translations(store, originals, translated)
            domains = [domain for domain in domains if domain.spoof]
            domains += [Domain.of(originals, share), Domain.of(translated, share)]
        else:
            examples = _casts(store, live)
        tuning = retraining_settings(settings)
        fitted = fit(network, store, domains, tuning, run, lambda each: each.sample in held_out)
    return Retrained(*fitted.stored(), examples, losses, run)


def _translate(
    judge: Classifier,
    store: PrintStore,
    source: list[Stored],
    target: list[Stored],
    settings: Settings,
    run: Run,
) -> tuple[list[Stored], list[GanLoss]]:
    gan = CycleGan(settings.gan, run.machine, judge)
    losses = train_gan(gan, store, source, target, settings.seed, run)
    prints = track(source, len(source), "Translating")
    return [store.add(each.sample, gan.translate(store.get(each))) for each in prints], losses


def _translations(store: PrintStore, before: list[Stored], after: list[Stored]) -> list[Example]:
    examples = []
    for is_live in (False, True):
        own = [index for index, each in enumerate(before) if each.sample.is_live is is_live]
        for index in _some(own):
            pair = _inputs(store, before[index]), _inputs(store, after[index])
            examples.append(Example(*pair, is_live))
    return examples


def _casts(store: PrintStore, live: list[Stored]) -> list[Example]:
    rng = np.random.default_rng(0)
    originals = [_inputs(store, live[index]) for index in _some(range(len(live)))]
    casts = [
        np.rint([with_artefacts(image.astype(np.float32), rng) for image in images])
        for images in originals
    ]
    made = [Example(a, b.astype(np.uint8), False) for a, b in zip(originals, casts, strict=True)]
    return made + [Example(images, images, True) for images in originals]


def _some(indices: Sequence[int]) -> Sequence[int]:
    return indices[:: max(1, len(indices) // _EXAMPLES_A_CLASS)][:_EXAMPLES_A_CLASS]


def _inputs(store: PrintStore, stored: Stored) -> Pixels:
    prepared = store.get(stored)
    if not len(prepared.centres):
        return prepared.image[None]
    return cut(prepared.image, spread(prepared.centres, _PATCHES_AN_EXAMPLE), store.how.side)
