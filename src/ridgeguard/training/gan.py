"""Training a CycleGAN from the source sensor to the pooled targets, and translating with it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ridgeguard.card import GanLoss
from ridgeguard.fingerprint import Pixels
from ridgeguard.progress import track
from ridgeguard.settings import Settings
from ridgeguard.settings.paper import Gan
from ridgeguard.training.gan_step import CycleGan
from ridgeguard.training.machine import Machine
from ridgeguard.training.run import Run
from ridgeguard.training.store import PrintStore, Stored

_LOSS_POINTS = 100
_PASSES_IN_A_STEP = 13  # what a step costs, in forward passes of one generator


def translate_source(
    store: PrintStore, source: list[Stored], target: list[Stored], settings: Settings, run: Run
) -> tuple[list[Stored], list[GanLoss]]:
    """A copy of each source print as a target sensor would have taken it, and the losses."""
    torch.manual_seed(settings.seed)
    gan = CycleGan(settings.gan, run.machine)
    teaching = _of_each_class(source, settings.gan.source_prints, settings.seed)
    sources, targets = ([store.get(each).image for each in own] for own in (teaching, target))
    losses = _train(gan, sources, targets, settings.seed, run)
    torch.manual_seed(settings.seed)  # the same grain, whether or not training was resumed
    rng, translated = np.random.default_rng(settings.seed), []
    for each in track(source, len(source), "Translating"):
        prepared = store.get(each)
        image = _translate(gan, prepared.image, targets[rng.integers(len(targets))])
        translated.append(store.add(each.sample, replace(prepared, image=image)))
    return translated, losses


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
    return gan.machine.seconds_of(lambda: gan.learn(images, images, rng))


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


def _of_each_class(prints: Sequence[Stored], count: int, seed: int) -> list[Stored]:
    order = np.random.default_rng(seed).permutation(len(prints))
    shuffled = [prints[index] for index in order.tolist()]
    live = [each for each in shuffled if each.sample.is_live]
    spoofs = [each for each in shuffled if not each.sample.is_live]
    return live[:count] + spoofs[:count]


def _train(
    gan: CycleGan, sources: Sequence[Pixels], targets: Sequence[Pixels], seed: int, run: Run
) -> list[GanLoss]:
    how, history = gan.how, _History()
    # The pools of past fakes are prints, so they stay out of checkpoints.
    parts = {"generators": gan.generators, "critics": gan.critics, "history": history}
    parts |= {f"optimiser-{index}": each for index, each in enumerate(gan.optimisers)}
    for step in run.steps("CycleGAN", how.steps, parts):
        rng = np.random.default_rng([seed, step])
        for optimiser in gan.optimisers:  # flat for half of the steps, then down to zero
            optimiser.param_groups[0]["lr"] = how.learning_rate * min(1, 2 - 2 * step / how.steps)
        source, target = (
            torch.cat([_random_crop(gan, regions, rng) for _ in range(how.batch_size)])
            for regions in (sources, targets)
        )
        history.recent.append(gan.learn(source, target, rng))
        if (step + 1) % max(1, how.steps // _LOSS_POINTS) == 0:
            history.close(step + 1)
    return history.points


def _random_crop(gan: CycleGan, regions: Sequence[Pixels], rng: np.random.Generator) -> Tensor:
    crop, region = gan.how.crop, regions[int(rng.integers(len(regions)))]
    side = max(crop + gan.how.margin, len(region))
    top, left = rng.integers(side - crop + 1, size=2)
    image = _signed(gan, region, side)[..., top : top + crop, left : left + crop]
    return image.flip(-1) if rng.random() < 0.5 else image


def _translate(gan: CycleGan, region: Pixels, example: Pixels) -> Pixels:
    """All regions have one size, so cuDNN benchmarks its kernels only once."""
    images = (_signed(gan, each, max(gan.how.crop, len(region))) for each in (region, example))
    with torch.no_grad(), gan.machine.mixed_precision(on_cpu=True):
        made = gan.to_target.with_grain(gan.to_target(*images))
    grey = (_resized(made, len(region))[0, 0] + 1) * 127.5
    return np.asarray(grey.round().clamp(0, 255).byte().cpu())


def _signed(gan: CycleGan, region: Pixels, side: int) -> Tensor:
    return _resized(gan.machine.send(region.copy())[None, None].float() / 127.5 - 1, side)


def _resized(images: Tensor, side: int) -> Tensor:
    if images.shape[-2:] == (side, side):
        return images
    resized: Tensor = functional.interpolate(images, (side, side), mode="bicubic", antialias=True)
    return resized
