"""Training a CycleGAN between the source sensor and the pooled target sensors."""

import copy
import itertools
import timeit
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ridgeguard.card import GanLoss
from ridgeguard.detector.pictures import resized as resize
from ridgeguard.fingerprint import Pixels
from ridgeguard.networks.classifier import Classifier
from ridgeguard.networks.cyclegan import Discriminator, Generator
from ridgeguard.progress import track
from ridgeguard.settings import Settings
from ridgeguard.settings.paper import Gan
from ridgeguard.training.machine import Machine
from ridgeguard.training.run import Run
from ridgeguard.training.store import Prepared, PrintStore, Stored

_POOL = 50
_LOAD_OVER_CROP = 286 / 256
_LOSS_POINTS = 100
_PASSES_IN_A_STEP = 13  # what a step costs, in forward passes of one generator


class CycleGan:
    """`judge` is the source's classifier, whose opinion of a print the translation should keep."""

    def __init__(self, how: Gan, machine: Machine, judge: Classifier | None = None) -> None:
        self.how, self.machine = how, machine
        keeps_input = how.label_weight > 0
        self.to_target, self.to_source = (
            Generator(how.filters, how.blocks, keeps_input=keeps_input) for _ in range(2)
        )
        self.generators = nn.ModuleList([self.to_target, self.to_source])
        self.critics = nn.ModuleList([Discriminator(how.filters) for _ in range(2)])
        self._judge = copy.deepcopy(judge) if keeps_input else None
        for module in (self.generators, self.critics):
            machine.place(module)
        if self._judge:
            machine.place(self._judge.eval().requires_grad_(False))
        self.optimisers = [
            torch.optim.Adam(module.parameters(), how.learning_rate, (0.5, 0.999), fused=True)
            for module in (self.generators, self.critics)
        ]
        self._pools: list[list[Tensor]] = [[], []]

    def learn(self, source: Tensor, target: Tensor, rng: np.random.Generator) -> Tensor:
        """One step on images from -1 to 1. Returns the generator, critic and cycle losses."""
        how = self.how
        self.critics.requires_grad_(False)
        with self.machine.mixed_precision(on_cpu=True):
            # Instance norm treats each image alone, so images may share a pass.
            own = (target, source) if how.identity_weight else (target[:0], source[:0])
            sizes = [len(source), len(own[0])]
            as_target, same_target = self.to_target(torch.cat([source, own[0]])).split(sizes)
            made = self.to_source(torch.cat([target, as_target, own[1]]))
            as_source, back_source, same_source = made.split([len(target), *sizes])
            fakes = as_target, as_source
            cycle = functional.l1_loss(back_source, source)
            cycle = cycle + functional.l1_loss(self.to_target(as_source), target)
            fooling = sum(
                self._loss(critic(fake), 1)
                for critic, fake in zip(self.critics, fakes, strict=True)
            )
        total = fooling + how.cycle_weight * cycle
        if how.identity_weight:
            kept = functional.l1_loss(same_target, target) + functional.l1_loss(same_source, source)
            total = total + how.identity_weight * kept
        if self._judge:
            before, after = (self._judge(_grey(images))[0] for images in (source, as_target))
            total = total + how.label_weight * functional.mse_loss(after, before)
        _descend(self.optimisers[0], total)

        self.critics.requires_grad_(True)
        losses = []
        with self.machine.mixed_precision(on_cpu=True):
            for critic, real, fake, pool in zip(
                self.critics, (target, source), fakes, self._pools, strict=True
            ):
                on_real, on_fake = critic(torch.cat([real, _through(pool, fake, rng)])).chunk(2)
                losses.append((self._loss(on_real, 1) + self._loss(on_fake, 0)) / 2)
        _descend(self.optimisers[1], catching := losses[0] + losses[1])
        return torch.stack([torch.as_tensor(fooling), catching, cycle]).detach()

    def translate(self, prepared: Prepared) -> Prepared:
        """A source print as a target sensor would have taken it."""
        height, width = prepared.image.shape
        image = prepared.image
        if self._takes_whole(prepared):
            image = resize(image, self.how.crop, self.how.crop)
        padded = np.pad(image, [(0, -length % 4) for length in image.shape], "reflect")
        with torch.no_grad(), self.machine.mixed_precision(on_cpu=True):
            made = _grey(self.to_target(self._signed(padded[None])))[0]
        pixels = made.round().byte().cpu().numpy()[: image.shape[0], : image.shape[1]]
        return Prepared(resize(pixels, width, height), prepared.centres)

    def crops(
        self, store: PrintStore, prints: Sequence[Stored], rng: np.random.Generator
    ) -> Tensor:
        images = []
        for index in rng.integers(len(prints), size=self.how.batch_size):
            prepared = store.get(prints[index])
            if self._takes_whole(prepared):
                loaded = round(self.how.crop * _LOAD_OVER_CROP)
                prepared = Prepared(resize(prepared.image, loaded, loaded), prepared.centres)
            y, x = rng.integers(len(prepared.image) - self.how.crop + 1, size=2)
            image = prepared.image[y : y + self.how.crop, x : x + self.how.crop]
            images.append(image[:, ::-1] if rng.random() < 0.5 else image)
        return self._signed(np.array(images))

    def _takes_whole(self, prepared: Prepared) -> bool:
        return not len(prepared.centres) and self.how.crop >= len(prepared.image)

    def _signed(self, images: Pixels) -> Tensor:
        return self.machine.send(images)[:, None].float() / 127.5 - 1

    def _loss(self, logits: Tensor, label: int) -> Tensor:
        logits = logits.float()
        if self.how.loss == "log":
            return functional.softplus(-logits if label else logits).mean()
        return (logits - label).square().mean()


class _History:
    """Mean losses over stretches of steps."""

    def __init__(self) -> None:
        self.points: list[GanLoss] = []
        self.recent: list[Tensor] = []

    def close(self, step: int) -> None:
        generator, discriminator, cycle = torch.stack(self.recent).mean(dim=0).tolist()
        self.points.append(
            GanLoss(step=step, generator=generator, discriminator=discriminator, cycle=cycle)
        )
        self.recent = []

    def state_dict(self) -> dict[str, Any]:
        return {"points": [point.model_dump() for point in self.points]}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.points = [GanLoss(**point) for point in state["points"]]


def translate_source(
    store: PrintStore, source: list[Stored], target: list[Stored], settings: Settings, run: Run
) -> tuple[list[Stored], list[GanLoss]]:
    """A copy of each source print as a target sensor would have taken it, and the losses."""
    torch.manual_seed(settings.seed)
    gan = CycleGan(settings.gan, run.machine)
    losses = train_gan(gan, store, source, target, settings.seed, run)
    prints = track(source, len(source), "Translating")
    return [store.add(each.sample, gan.translate(store.get(each))) for each in prints], losses


def gan_seconds(settings: Settings, prints: int) -> float:
    """For training the CycleGAN on this machine and translating `prints` prints."""
    how = settings.gan
    step = _step_seconds(how.model_copy(update={"steps": 1, "loss": "log"}))
    pixels = max(how.crop, settings.preprocessing.side) ** 2
    translation = step / _PASSES_IN_A_STEP * pixels / (how.batch_size * how.crop**2)
    return how.steps * step + prints * translation


@cache
def _step_seconds(how: Gan) -> float:
    gan, rng = CycleGan(how, Machine()), np.random.default_rng(0)
    images = gan.machine.send(torch.rand(how.batch_size, 1, how.crop, how.crop))
    # Reading the losses waits for a GPU. The first step is always slow.
    return min(timeit.repeat(lambda: gan.learn(images, images, rng).tolist(), number=1, repeat=3))


def train_gan(
    gan: CycleGan,
    store: PrintStore,
    source: Sequence[Stored],
    target: Sequence[Stored],
    seed: int,
    run: Run,
) -> list[GanLoss]:
    how, history = gan.how, _History()
    rng = np.random.default_rng(seed)
    shuffled = [source[index] for index in rng.permutation(len(source))]
    chosen = [
        each
        for is_live in (True, False)
        for each in itertools.islice(
            (each for each in shuffled if each.sample.is_live is is_live), how.source_prints
        )
    ]
    # The pools of past fakes are prints, so they stay out of checkpoints.
    parts = {"generators": gan.generators, "critics": gan.critics, "history": history}
    parts |= {f"optimiser-{index}": each for index, each in enumerate(gan.optimisers)}
    for step in run.steps("CycleGAN", how.steps, parts):
        rng = np.random.default_rng([seed, step])
        for optimiser in gan.optimisers:  # flat for half of the steps, then down to zero
            optimiser.param_groups[0]["lr"] = how.learning_rate * min(1, 2 - 2 * step / how.steps)
        images = gan.crops(store, chosen, rng), gan.crops(store, target, rng)
        history.recent.append(gan.learn(*images, rng))
        if (step + 1) % max(1, how.steps // _LOSS_POINTS) == 0:
            history.close(step + 1)
    return history.points


def _grey(signed: Tensor) -> Tensor:
    return (signed[:, 0] + 1) * 127.5


def _descend(optimiser: torch.optim.Optimizer, loss: Tensor) -> None:
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()


def _through(pool: list[Tensor], fakes: Tensor, rng: np.random.Generator) -> Tensor:
    """Show the critic an old fake half of the time, so that it doesn't forget."""
    shown = []
    for fake in fakes.detach():
        if len(pool) < _POOL:
            pool.append(fake)
        elif rng.random() < 0.5:
            index = rng.integers(_POOL)
            pool[index], fake = fake, pool[index]
        shown.append(fake)
    return torch.stack(shown)
