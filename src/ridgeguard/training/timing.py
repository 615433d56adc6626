"""How long training will take on this machine, from a few steps on blank images."""

import time
from collections.abc import Callable
from functools import cache

import numpy as np
import torch

from ridgeguard.networks.classifier import Classifier
from ridgeguard.settings import Network, Preprocessing, Settings, Training
from ridgeguard.settings.paper import Gan
from ridgeguard.training.gan import CycleGan
from ridgeguard.training.loop import Learner, step_count
from ridgeguard.training.machine import Machine

_EXPORT_SECONDS = 6
_SECONDS_A_PRINT = 0.006
_PASSES_IN_A_STEP = 13  # what a CycleGAN step costs, in forward passes of one generator
_PIXELS_A_PRINT = 250 * 300


def training_seconds(settings: Settings, prints: int) -> float:
    shape = settings.network.model_copy(update={"pretrained": False})
    step = _classifier_step(shape, settings.preprocessing, settings.training.batch_size)
    steps = step_count(settings.training, prints)
    return steps * step + prints * _SECONDS_A_PRINT + _EXPORT_SECONDS


def gan_seconds(settings: Settings, prints: int) -> float:
    """For training the CycleGAN and translating `prints` prints."""
    how = settings.gan
    step = _gan_step(how.model_copy(update={"steps": 1, "loss": "log"}))
    is_region = settings.preprocessing.kind == "region"
    pixels = max(how.crop, settings.preprocessing.side) ** 2 if is_region else _PIXELS_A_PRINT
    translation = step / _PASSES_IN_A_STEP * pixels / (how.batch_size * how.crop**2)
    return how.steps * step + prints * translation


@cache
def _classifier_step(shape: Network, inputs: Preprocessing, size: int) -> float:
    learner = Learner(Classifier(shape, inputs), Training(batch_size=size), Machine())
    images = np.zeros((size, inputs.side, inputs.side), np.uint8)
    return _seconds(lambda: learner.learn(images, np.zeros(size, np.float32), 0))


@cache
def _gan_step(how: Gan) -> float:
    gan = CycleGan(how, Machine())
    images = gan.machine.send(torch.rand(how.batch_size, 1, how.crop, how.crop))
    return _seconds(lambda: gan.learn(images, images, np.random.default_rng(0)))


def _seconds(step: Callable[[], object]) -> float:
    """The quickest step within about a second; the first is always slow."""
    times: list[float] = []
    while len(times) < 2 or (len(times) < 5 and sum(times) < 1):
        start = time.perf_counter()
        step()
        if torch.cuda.is_available():
            torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return min(times)
