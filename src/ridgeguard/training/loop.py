"""The classifier's training loop."""

import copy
import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import torch
from torch import nn
from torch.nn import functional

from ridgeguard.errors import SettingsError
from ridgeguard.fingerprint import Floats, Pixels
from ridgeguard.model import StoredNetwork
from ridgeguard.networks.classifier import Classifier
from ridgeguard.parallel import map_in_threads
from ridgeguard.settings import Settings, Training
from ridgeguard.training.batches import Batches, Domain
from ridgeguard.training.export import store_network
from ridgeguard.training.machine import Machine
from ridgeguard.training.run import Run
from ridgeguard.training.store import PrintStore, Stored

_WARM_UP = 0.15
_BATCHES_A_TURN = 32
_SHARE_ON_ALL, _RATE_ON_ALL = 0.5, 0.6


@dataclass(frozen=True)
class Fitted:
    final: Classifier
    early: Classifier | None
    """From before the held-out prints joined the training; None if there were none."""
    probes: Pixels

    def stored(self) -> tuple[StoredNetwork, StoredNetwork | None]:
        early = store_network(self.early, self.probes) if self.early else None
        return store_network(self.final, self.probes), early


def step_count(how: Training, prints: int) -> int:
    return math.ceil(how.epochs * max(prints, how.least_epoch_size) / how.batch_size)


def fit(
    network: Classifier,
    store: PrintStore,
    domains: Sequence[Domain],
    settings: Settings,
    run: Run,
    is_held_out: Callable[[Stored], bool],
) -> Fitted:
    """Train `network` in place, first without the held-out prints and then on all."""
    everything = Batches(store, domains, settings)
    steps = step_count(settings.training, everything.prints)
    rate = settings.training.learning_rate
    kept = [_without(domain, is_held_out) for domain in domains]
    early = Batches(store, kept, settings)
    if early.prints == everything.prints:
        _stage("Training", network, everything, range(steps), rate, settings.training, run)
        return Fitted(network, None, everything.at(0)[0])
    split = steps - int(_SHARE_ON_ALL * steps)
    _stage("Training", network, early, range(split), rate, settings.training, run)
    validated = copy.deepcopy(network)
    rest, rate = range(split, steps), _RATE_ON_ALL * rate
    _stage("Training on all prints", network, everything, rest, rate, settings.training, run)
    return Fitted(network, validated, everything.at(0)[0])


class Learner:
    """One optimiser step at a time."""

    def __init__(self, network: Classifier, how: Training, machine: Machine) -> None:
        if how.batch_size < 2 * machine.processes:
            raise SettingsError("training.batch_size must be at least twice the processes")
        machine.place(network.train())
        self._how, self._machine = how, machine
        self._network: nn.Module = network
        if machine.processes > 1:
            self._network = nn.parallel.DistributedDataParallel(network)
        self.optimiser = torch.optim.AdamW(
            network.parameters(), weight_decay=how.weight_decay, fused=True
        )

    def learn(self, images: Pixels, labels: Floats, rate: float) -> None:
        machine, smoothing = self._machine, self._how.label_smoothing
        with machine.mixed_precision():
            logits, _ = self._network(machine.send(images))
        targets = machine.send(labels) * (1 - smoothing) + smoothing / 2
        loss = functional.binary_cross_entropy_with_logits(logits.float(), targets, reduction="sum")
        self.optimiser.zero_grad()
        (loss * machine.processes / self._how.batch_size).backward()
        self.optimiser.param_groups[0]["lr"] = rate
        self.optimiser.step()


def _stage(
    name: str,
    network: Classifier,
    batches: Batches,
    span: range,
    rate: float,
    how: Training,
    run: Run,
) -> None:
    machine = run.machine
    learner = Learner(network, how, machine)
    upcoming: Iterator[tuple[Pixels, Floats]] | None = None
    for step in run.steps(name, len(span), {"network": network, "optimiser": learner.optimiser}):
        upcoming = upcoming or _ahead(batches, span[step:], machine)
        factor = _one_cycle((step + 0.5) / len(span)) if how.schedule == "one-cycle" else 1
        learner.learn(*next(upcoming), rate * factor)
    if not all(values.isfinite().all() for values in network.state_dict().values()):
        raise SettingsError("training diverged: lower the learning rate")


def _ahead(batches: Batches, steps: range, machine: Machine) -> Iterator[tuple[Pixels, Floats]]:
    """Threads feed a GPU all the time. On a CPU they take turns with torch for the cores."""
    draw = partial(batches.at, rank=machine.rank, processes=machine.processes)
    if machine.is_gpu:
        yield from map_in_threads(draw, steps)
        return
    for start in range(0, len(steps), _BATCHES_A_TURN):
        yield from list(map_in_threads(draw, steps[start : start + _BATCHES_A_TURN]))


def _one_cycle(done: float) -> float:
    if done < _WARM_UP:
        return done / _WARM_UP
    return (1 + math.cos(math.pi * (done - _WARM_UP) / (1 - _WARM_UP))) / 2


def _without(domain: Domain, is_held_out: Callable[[Stored], bool]) -> Domain:
    live, spoof = (
        list(itertools.filterfalse(is_held_out, prints)) or prints
        for prints in (domain.live, domain.spoof)
    )
    return replace(domain, live=live, spoof=spoof)
