"""The classifier's training loop."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ridgeguard.card import LossPoint
from ridgeguard.errors import SettingsError
from ridgeguard.networks.classifier import Classifier
from ridgeguard.parallel import map_in_threads
from ridgeguard.settings import Training
from ridgeguard.training.batches import Batch, Batches
from ridgeguard.training.machine import Machine
from ridgeguard.training.run import Run

_WARM_UP = 0.15
_LOSS_POINTS = 25
_VALIDATION_BATCHES = 4


def step_count(how: Training, prints: int, sets: int = 1) -> int:
    """`sets` counts each sensor's live prints and its spoofs, since few need as many steps."""
    return math.ceil(how.epochs * max(prints, sets * how.least_epoch_size) / how.batch_size)


class Learner:
    """One optimiser step at a time."""

    def __init__(self, network: Classifier, how: Training, machine: Machine) -> None:
        if how.batch_size < 2 * machine.processes:
            raise SettingsError("training.batch_size must be at least twice the processes")
        machine.place(network.train())
        self._how, self._machine, self._alone = how, machine, network
        self._network: nn.Module = network
        if machine.processes > 1:
            self._network = nn.parallel.DistributedDataParallel(
                network, find_unused_parameters=True
            )
        self.optimiser = torch.optim.AdamW(
            network.parameters(), weight_decay=how.weight_decay, fused=True
        )
        self._gradients = machine.repeated(self._backpropagate)

    def learn(self, batch: Batch, rate: float) -> Tensor:
        (loss,) = self._gradients(*map(self._machine.send, batch))
        self.optimiser.param_groups[0]["lr"] = rate
        self.optimiser.step()
        return loss

    def validate(self, batches: Sequence[Batch]) -> float:
        network, send = self._alone.eval(), self._machine.send
        with torch.no_grad():
            total = sum(float(self._loss(network, *map(send, batch))) for batch in batches)
        network.train()
        return total / len(batches)

    def _backpropagate(self, *batch: Tensor) -> list[Tensor]:
        loss = self._loss(self._network, *batch) * self._machine.processes
        self.optimiser.zero_grad()
        loss.backward()
        return [loss.detach()]

    def _loss(
        self, network: nn.Module, images: Tensor, liveness: Tensor, weights: Tensor
    ) -> Tensor:
        smoothing = self._how.label_smoothing
        with self._machine.mixed_precision(on_cpu=self._alone.is_dense):
            logits, _ = network(images)
        targets = liveness[:, None] * (1 - smoothing) + smoothing / 2
        return functional.binary_cross_entropy_with_logits(
            logits.float(), targets.expand_as(logits), weights, reduction="sum"
        )


class _History(list[LossPoint]):
    def state_dict(self) -> list[dict[str, Any]]:
        return [point.model_dump() for point in self]

    def load_state_dict(self, state: list[dict[str, Any]]) -> None:
        self[:] = [LossPoint(**point) for point in state]


def fit(
    network: Classifier,
    batches: Batches,
    held_out: Batches | None,
    steps: int,
    how: Training,
    run: Run,
) -> list[LossPoint]:
    """Train `network` in place. The held-out prints only give the validation loss."""
    learner, history = Learner(network, how, run.machine), _History()
    validation = [held_out.at(step) for step in range(_VALIDATION_BATCHES)] if held_out else []
    parts = {"network": network, "optimiser": learner.optimiser, "history": history}
    upcoming: Iterator[Batch] | None = None

    def latest() -> str:
        return f"loss {history[-1].loss:.3f}" if history else ""

    recent: list[Tensor] = []
    for step in run.steps("Training", steps, parts, latest, is_whole=lambda: not recent):
        upcoming = upcoming or _ahead(batches, range(step, steps), run.machine)
        factor = _one_cycle((step + 0.5) / steps) if how.schedule == "one-cycle" else 1
        recent.append(learner.learn(next(upcoming), how.learning_rate * factor))
        if (steps - 1 - step) % min(max(1, steps // _LOSS_POINTS), 100) == 0:
            loss = float(torch.stack(recent).mean())
            unseen = learner.validate(validation) if validation else None
            if not math.isfinite(loss + (unseen or 0)):
                raise SettingsError("training diverged: lower the learning rate")
            history.append(LossPoint(step=step + 1, loss=loss, validation_loss=unseen))
            recent.clear()
    return list(history)


def _ahead(batches: Batches, steps: range, machine: Machine) -> Iterator[Batch]:
    """Threads feed a GPU all the time. On a CPU torch has the cores."""
    draw = partial(batches.at, rank=machine.rank, processes=machine.processes)
    return map_in_threads(draw, steps) if machine.is_gpu else map(draw, steps)


def _one_cycle(done: float) -> float:
    if done < _WARM_UP:
        return done / _WARM_UP
    return (1 + math.cos(math.pi * (done - _WARM_UP) / (1 - _WARM_UP))) / 2
