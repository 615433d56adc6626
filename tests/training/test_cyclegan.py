import numpy as np
import pytest
import torch

from ridgeguard.networks.cyclegan import Discriminator, Generator
from ridgeguard.settings import Gan
from ridgeguard.training.gan import CycleGan
from ridgeguard.training.machine import Machine
from ridgeguard.training.store import Prepared


def millions(module):
    return sum(each.numel() for each in module.parameters()) / 1e6


def test_the_full_size_networks_are_the_usual_ones():
    assert millions(Generator(64, 9, keeps_input=False)) == pytest.approx(11.37, abs=0.01)
    assert millions(Discriminator(64)) == pytest.approx(2.76, abs=0.01)
    assert Discriminator(4)(torch.zeros(1, 1, 256, 256)).shape == (1, 1, 30, 30)


@pytest.mark.parametrize("loss", ["log", "least-squares"])
def test_it_learns_to_translate_and_back(loss):
    torch.manual_seed(0)
    how = Gan(filters=8, blocks=1, crop=32, loss=loss, label_weight=0, learning_rate=2e-3)
    gan, rng = CycleGan(how, Machine(torch.device("cpu"))), np.random.default_rng(0)
    ridges = torch.sin(torch.arange(32) * 0.7).expand(2, 1, 32, 32)
    losses = [gan.learn(0.3 * ridges - 0.5, 0.3 * ridges + 0.5, rng) for _ in range(60)]
    assert losses[-1][2] < losses[0][2] / 3
    dark = (127.5 * (0.3 * ridges[0, 0, :30] + 0.5)).byte().numpy()
    made = gan.translate(Prepared(dark, np.zeros((1, 2), np.float32))).image
    assert made.shape == dark.shape
    assert made.mean() > dark.mean() + 60
