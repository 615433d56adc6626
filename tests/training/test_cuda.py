import numpy as np
import pytest
import torch

from ridgeguard.networks.classifier import Classifier
from ridgeguard.settings import Settings
from ridgeguard.settings.paper import Gan
from ridgeguard.training.batches import Batch
from ridgeguard.training.gan_step import CycleGan
from ridgeguard.training.loop import Learner
from ridgeguard.training.machine import Machine

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
STEPS = 12


def classifier_losses(rng):
    settings = Settings()
    network = Classifier(settings.network, settings.preprocessing)
    learner = Learner(network, settings.training, Machine())
    for step in range(STEPS):
        liveness = (rng.random(16) < 0.5).astype(np.float32)
        images = rng.integers(0, 256, (16, 64, 64), np.uint8)
        images[liveness > 0, ::2] //= 4
        weights = np.full((16, 1), (1 + step % 3) / 16, np.float32)
        yield learner.learn(Batch(images, liveness, weights), 1e-3)


def gan_losses(rng):
    gan = CycleGan(Gan(filters=8, blocks=1, crop=64), Machine())
    for step in range(STEPS):
        images = rng.uniform(-1, 1, (2, 1, 1, 64, 64)).astype(np.float32) / (1 + step % 3)
        yield gan.learn(*gan.machine.send(images), rng)


@pytest.mark.parametrize("losses", [classifier_losses, gan_losses])
def test_replayed_steps_learn_as_launched_ones_do(losses, monkeypatch):
    def curve():
        torch.manual_seed(0)
        return torch.stack(list(losses(np.random.default_rng(0)))).cpu().numpy()

    replayed = curve()
    monkeypatch.setattr(Machine, "repeated", lambda _, step: step)
    assert replayed == pytest.approx(curve(), rel=0.03)
