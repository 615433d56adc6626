"""How long training will take on this machine, from a few steps on blank images."""

from functools import cache

import numpy as np

from ridgeguard.networks.classifier import Classifier
from ridgeguard.settings import Network, Preprocessing, Settings, Training
from ridgeguard.training.batches import Batch
from ridgeguard.training.gan import gan_seconds
from ridgeguard.training.loop import Learner, step_count
from ridgeguard.training.machine import Machine, isolated

_SECONDS_BESIDE_STEPS = 20  # to survey, export, set thresholds and check
_SECONDS_A_PRINT = 0.006
_SECONDS_AN_IMAGE = 0.0012


def tuning_settings(settings: Settings) -> Settings:
    """For going on from a model's network."""
    return settings.changed(
        {"training": settings.adaptation.model_dump(include={"epochs", "learning_rate"})}
    )


def training_seconds(settings: Settings, prints: int) -> float:
    how = settings.training
    step = _step_seconds(
        settings.network.but(pretrained=False), settings.preprocessing, how.batch_size
    )
    step += _SECONDS_AN_IMAGE * how.batch_size / how.reuse
    return (
        step_count(how, prints, 1 + bool(prints)) * step
        + prints * _SECONDS_A_PRINT
        + _SECONDS_BESIDE_STEPS
    )


def expected_seconds(settings: Settings, source_prints: int) -> float:
    """For adapting."""
    if settings.adaptation.method != "cyclegan":
        return training_seconds(tuning_settings(settings), 0)
    retraining = training_seconds(tuning_settings(settings), 2 * source_prints)
    return gan_seconds(settings, source_prints) + retraining


@cache
def _step_seconds(shape: Network, inputs: Preprocessing, size: int) -> float:
    images = np.zeros((size, inputs.side, inputs.side), np.uint8)
    batch = Batch(images, np.zeros(size, np.float32), np.ones((size, 1), np.float32))
    with isolated():
        machine = Machine()
        learner = Learner(Classifier(shape, inputs), Training(batch_size=size), machine)
        return machine.seconds_of(lambda: learner.learn(batch, 0))
