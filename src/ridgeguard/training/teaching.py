"""From sensors' prints to a stored network: a new one, or a model's own tuned further."""

import hashlib
import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import torch

from ridgeguard import plugins
from ridgeguard.card import REAL_SPOOFS, Curve, GanLoss, NetworkCard
from ridgeguard.datasets import Sample
from ridgeguard.errors import DataError
from ridgeguard.fingerprint import Pixels
from ridgeguard.formats import read
from ridgeguard.model import StoredNetwork
from ridgeguard.networks.classifier import Classifier
from ridgeguard.profiling.prints import for_each_print
from ridgeguard.profiling.survey import Sensor
from ridgeguard.progress import duration
from ridgeguard.settings import Settings
from ridgeguard.stages.probes import inspected
from ridgeguard.training.batches import Batches, Domain
from ridgeguard.training.export import load_weights, store_network
from ridgeguard.training.gan import translate_source
from ridgeguard.training.loop import fit, step_count
from ridgeguard.training.machine import joined
from ridgeguard.training.quantisation import quantised
from ridgeguard.training.run import Run
from ridgeguard.training.store import PrintStore, Stored, prepare
from ridgeguard.training.timing import expected_seconds, tuning_settings

_log = logging.getLogger(__name__)
_TRANSLATIONS_A_CLASS = 40
_RANGE_BATCHES = 8

Start = tuple[NetworkCard, StoredNetwork]


@dataclass(frozen=True)
class Translation:
    """The network's input for one source print, and for it as a target would have taken it."""

    before: Pixels
    after: Pixels
    is_live: bool


@dataclass(frozen=True)
class Taught:
    card: NetworkCard
    network: StoredNetwork
    curve: Curve
    run: Run
    translations: list[Translation] = field(default_factory=list)
    gan_losses: list[GanLoss] = field(default_factory=list)


def teach(
    sensors: Sequence[Sensor],
    held_out: Collection[Sample],
    settings: Settings,
    out: Path,
    identity: Sequence[str],
    start: Start | None = None,
    sources: Sequence[Sensor] = (),
) -> Taught | None:
    """Checkpoints are kept beside `out`. None in all but the first of torchrun's processes.

    The prints of `sources` are first carried over to `sensors` by the adaptation method.
    """
    identity = [*identity, settings.model_dump_json(), *(str(each.ppi) for each, _ in sensors)]
    identity += [hashlib.sha256(start[1].weights).hexdigest()] if start else []
    with joined() as machine, PrintStore(settings.preprocessing) as store:
        run = Run(out, identity, machine)
        if sources:
            seconds = expected_seconds(settings, sum(len(samples) for _, samples in sources))
            _log.info(
                "Adapting by %s: expect about %s", settings.adaptation.method, duration(seconds)
            )
        own = [_stored(store, sensor) for sensor in sensors]
        domains = [Domain.of([s for s in prints if s.sample not in held_out]) for prints in own]
        unseen = [Domain.of([s for s in prints if s.sample in held_out]) for prints in own]
        translations: list[Translation] = []
        gan_losses: list[GanLoss] = []
        if sources:
            originals = [each for sensor in sources for each in _stored(store, sensor)]
            if settings.adaptation.method == "cyclegan":
                live = [each for domain in domains for each in domain.live]
                made, gan_losses = translate_source(store, originals, live, settings, run)
                translations = _translations(store, originals, made)
            else:
                made = _from_plugin(store, sources, sensors, held_out, settings)
            if not settings.training.spoof_families:  # else a sensor's look would mean "live"
                domains, unseen = [each for each in domains if each.spoof], []
            domains += [Domain.of(originals), Domain.of(made)]

        heads = [*settings.training.spoof_families, *[REAL_SPOOFS] * any(d.spoof for d in domains)]
        if not heads:
            raise DataError(
                "there are no spoofs to learn from, and these settings make none: "
                "add real spoofs, or use the default preset"
            )
        torch.manual_seed(settings.seed)
        shape = settings.network.but(pretrained=False) if start else settings.network
        network = Classifier(shape, settings.preprocessing, len(heads))
        if start:
            load_weights(network, heads, *start)
            settings = tuning_settings(settings)
        batches = Batches(store, domains, heads, settings)
        can_validate = any(d.live for d in unseen) and (
            REAL_SPOOFS not in heads or any(d.spoof for d in unseen)
        )
        validation = Batches(store, unseen, heads, settings) if can_validate else None
        sets = sum(1 + bool(domain.spoof) for domain in domains)
        steps = step_count(settings.training, batches.prints, sets)
        points = fit(network, batches, validation, steps, settings.training, run)
        if not machine.leads:
            return None
        stored = store_network(network, batches.at(0).images)
        if network.is_dense:
            images = np.concatenate([batches.at(step).images for step in range(_RANGE_BATCHES)])
            stored = replace(stored, graph=quantised(stored.graph, images))
    curve = Curve(name=", ".join(profile.name for profile, _ in sensors), points=points)
    card = NetworkCard(heads=heads, settings=settings.network.model_dump())
    return Taught(card, stored, curve, run, translations, gan_losses)


def _stored(store: PrintStore, sensor: Sensor) -> list[Stored]:
    profile, samples = sensor
    prints = store.add_all(samples, profile)
    if left_out := len(samples) - len({each.sample for each in prints}):
        _log.warning("%s: %d files left out, as they show no single finger", profile.name, left_out)
    return prints


def _translations(
    store: PrintStore, before: list[Stored], after: list[Stored]
) -> list[Translation]:
    examples = []
    for is_live in (False, True):
        pairs = [
            pair for pair in zip(before, after, strict=True) if pair[0].sample.is_live is is_live
        ]
        for pair in pairs[:: max(1, len(pairs) // _TRANSLATIONS_A_CLASS)][:_TRANSLATIONS_A_CLASS]:
            examples.append(
                Translation(store.get(pair[0]).image, store.get(pair[1]).image, is_live)
            )
    return examples


def _from_plugin(
    store: PrintStore,
    sources: Sequence[Sensor],
    targets: Sequence[Sensor],
    held_out: Collection[Sample],
    settings: Settings,
) -> list[Stored]:
    """The method is called for each target, and gives prints as that sensor would."""
    method: plugins.AdaptationMethod = plugins.load(settings.adaptation.method)

    def labelled(sensor: Sensor) -> list[plugins.Labelled]:
        samples = [each for each in sensor[1] if each not in held_out]
        return for_each_print(lambda s, found, _: (found.pixels, s.is_live), samples, sensor[0].ppi)

    source, made = [each for sensor in sources for each in labelled(sensor)], []
    for profile, samples in targets:
        live = [pixels for pixels, is_live in labelled((profile, samples)) if is_live]
        for pixels, is_live in method(source, live, np.random.default_rng(settings.seed)):
            if not (found := inspected(read(pixels)[0].pixels, profile.ppi)).refusal:
                sample = replace(samples[0], is_live=bool(is_live))
                made.append(store.add(sample, prepare(found, profile, store.how)))
    if not made:
        raise DataError(f"{settings.adaptation.method} gave no print with ridges")
    return made
