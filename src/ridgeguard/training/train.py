"""From labelled prints to a model."""

import logging
from collections.abc import Sequence
from pathlib import Path

import torch

from ridgeguard import profiling
from ridgeguard.card import Card, Profile
from ridgeguard.datasets import Audit, Sample, split_by_subject
from ridgeguard.errors import DataError
from ridgeguard.model import Model
from ridgeguard.networks.classifier import Classifier
from ridgeguard.runtime import Session
from ridgeguard.settings import Settings
from ridgeguard.simulate import is_simulated
from ridgeguard.training.batches import Domain
from ridgeguard.training.loop import fit
from ridgeguard.training.machine import joined
from ridgeguard.training.run import Run
from ridgeguard.training.store import PrintStore
from ridgeguard.version import __version__

_log = logging.getLogger(__name__)


def train_model(
    samples: Sequence[Sample], found: Audit, settings: Settings, out: Path, ppi: int | None = None
) -> Model | None:
    """Train one network for every sensor in `samples`, and write the model to `out`.

    Under torchrun only the first process writes and returns it.
    """
    sensors: dict[str, list[Sample]] = {}
    for sample in (samples := found.distinct(samples)):
        sensors.setdefault(sample.sensor, []).append(sample)
    if not sensors:
        raise DataError("none of the training files can be read")
    _, validation = split_by_subject(samples, settings.training.validation_fraction, settings.seed)
    held_out = set(validation)
    with joined() as machine, PrintStore(settings.preprocessing) as store:
        torch.manual_seed(settings.seed)
        network = Classifier(settings.network, settings.preprocessing)
        profiles = [profiling.survey(own, ppi) for own in sensors.values()]
        domains = [_domain(store, sensors[each.name], each, settings) for each in profiles]
        identity = [settings.model_dump_json(), *(str(each.ppi) for each in profiles)]
        run = Run(out, [*identity, *found.identify(samples)], machine)
        fitted = fit(network, store, domains, settings, run, lambda each: each.sample in held_out)
    if not machine.leads:
        return None
    stored, early = fitted.stored()
    if early:
        sessions = Session(early.graph), Session(stored.graph)
        profiles = [
            profiling.fitted(each, sensors[each.name], held_out, *sessions, settings.preprocessing)
            for each in profiles
        ]
    card = Card(
        made_with=__version__,
        simulated=all(is_simulated(sample.path) for sample in samples if not sample.is_live),
        settings=settings,
        profiles=profiles,
    )
    model = Model(card, [stored], found.digests_of(samples))
    model.save(out)
    run.finish()
    return model


def _domain(
    store: PrintStore, samples: list[Sample], profile: Profile, settings: Settings
) -> Domain:
    prints = store.add_all(samples, profile.ppi)
    if left_out := len(samples) - len({each.sample for each in prints}):
        _log.warning("%s: %d files left out, as they show no single finger", profile.name, left_out)
    domain = Domain.of(prints, settings.training.artefact_share)
    if not domain.spoof:
        raise DataError(
            f"{profile.name} has no usable spoofs to train on: train on a sensor that has, "
            "then add this one with `ridgeguard adapt`"
        )
    return domain
