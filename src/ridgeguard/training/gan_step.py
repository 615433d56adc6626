"""A CycleGAN's four networks, and one step of their training."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ridgeguard.networks.cyclegan import Discriminator, PaintingGenerator, RetouchingGenerator
from ridgeguard.settings.paper import Gan
from ridgeguard.training.machine import Machine

_GENERATORS = {"painting": PaintingGenerator, "retouching": RetouchingGenerator}
_POOL = 50


class CycleGan:
    def __init__(self, how: Gan, machine: Machine) -> None:
        self.how, self.machine = how, machine
        self.to_target, self.to_source = (
            _GENERATORS[how.generator](how.filters, how.blocks) for _ in range(2)
        )
        self.generators = nn.ModuleList([self.to_target, self.to_source])
        self.critics = nn.ModuleList([Discriminator(how.filters) for _ in range(2)])
        for module in (self.generators, self.critics):
            machine.place(module)
        self.optimisers = [
            torch.optim.Adam(module.parameters(), how.learning_rate, (0.5, 0.999), fused=True)
            for module in (self.generators, self.critics)
        ]
        self._pools: list[list[Tensor]] = [[], []]
        self._generator_gradients = machine.repeated(self._fool_critics)
        self._critic_gradients = machine.repeated(self._catch_fakes)

    def learn(self, source: Tensor, target: Tensor, rng: np.random.Generator) -> Tensor:
        """One step on images from -1 to 1. Returns the generator, critic and cycle losses."""
        fooling, cycle, *fakes = self._generator_gradients(source, target)
        self.optimisers[0].step()
        shown = [
            torch.cat([real, _through(pool, fake, rng)])
            for real, fake, pool in zip((target, source), fakes, self._pools, strict=True)
        ]
        (catching,) = self._critic_gradients(*shown)
        self.optimisers[1].step()
        return torch.stack([fooling, catching, cycle])

    def _fool_critics(self, source: Tensor, target: Tensor) -> list[Tensor]:
        """The two losses, and the two fakes."""
        how = self.how
        self.critics.requires_grad_(False)
        with self.machine.mixed_precision(on_cpu=True):
            as_target, as_source = self.to_target(source, target), self.to_source(target, source)
            cycle = functional.l1_loss(self.to_source(as_target, source), source)
            cycle = cycle + functional.l1_loss(self.to_target(as_source, target), target)
            fakes = self.to_target.with_grain(as_target), self.to_source.with_grain(as_source)
            first, second = (
                self._loss(critic(fake), 1)
                for critic, fake in zip(self.critics, fakes, strict=True)
            )
            total = (fooling := first + second) + how.cycle_weight * cycle
            if how.identity_weight:
                for generator, own in ((self.to_target, target), (self.to_source, source)):
                    total += how.identity_weight * functional.l1_loss(generator(own, own), own)
        self.generators.zero_grad()
        total.backward()
        return [each.detach() for each in (fooling, cycle, *fakes)]

    def _catch_fakes(self, *shown: Tensor) -> list[Tensor]:
        """Each critic is shown real images, and then as many fakes."""
        self.critics.requires_grad_(True)
        losses = []
        with self.machine.mixed_precision(on_cpu=True):
            for critic, images in zip(self.critics, shown, strict=True):
                on_real, on_fake = critic(images).chunk(2)
                losses.append((self._loss(on_real, 1) + self._loss(on_fake, 0)) / 2)
        self.critics.zero_grad()
        (catching := losses[0] + losses[1]).backward()
        return [catching.detach()]

    def _loss(self, logits: Tensor, label: int) -> Tensor:
        logits = logits.float()
        if self.how.loss == "log":
            return functional.softplus(-logits if label else logits).mean()
        return (logits - label).square().mean()


def _through(pool: list[Tensor], fakes: Tensor, rng: np.random.Generator) -> Tensor:
    """Show the critic an old fake half of the time, so that it doesn't forget."""
    shown = []
    for fake in fakes:
        if len(pool) < _POOL:
            pool.append(fake)
        elif rng.random() < 0.5:
            index = rng.integers(_POOL)
            pool[index], fake = fake, pool[index]
        shown.append(fake)
    return torch.stack(shown)
