import numpy as np
import pytest
import torch
from torch.nn import functional

from ridgeguard.datasets import Sample
from ridgeguard.networks.cyclegan import (
    Discriminator,
    EvenDoubling,
    PaintingGenerator,
    RetouchingGenerator,
)
from ridgeguard.settings import make_settings
from ridgeguard.settings.paper import PAPER_ON_CPU
from ridgeguard.simulate import render
from ridgeguard.training.gan import translate_source
from ridgeguard.training.machine import Machine
from ridgeguard.training.run import Run
from ridgeguard.training.store import Prepared, PrintStore

SIDE = 64


def millions(module):
    return sum(each.numel() for each in module.parameters()) / 1e6


def test_the_full_size_networks_are_the_usual_ones():
    how = make_settings("paper").gan
    assert millions(PaintingGenerator(how.filters, how.blocks)) == pytest.approx(11.37, abs=0.01)
    assert millions(Discriminator(how.filters)) == pytest.approx(2.76, abs=0.01)
    assert Discriminator(4)(torch.zeros(1, 1, how.crop, how.crop)).shape == (1, 1, 30, 30)


def test_even_doubling_is_repeating_each_pixel_and_convolving():
    layer, images = EvenDoubling(3, 2), torch.rand(1, 3, 8, 8)
    repeated = functional.interpolate(images, scale_factor=2)
    expected = functional.conv2d(repeated, layer.weight.flip(2, 3), layer.bias, padding=1)
    assert torch.allclose(layer(images), expected, atol=1e-5)


def test_the_retouching_generator_starts_from_its_input_in_each_examples_tone():
    images = (torch.rand(1, 1, SIDE, SIDE) - 0.5).expand(2, -1, -1, -1)
    wanted = torch.stack([0.4 * images[0] - 0.5, 0.8 * images[0] + 0.3])
    assert torch.allclose(RetouchingGenerator(4, 1)(images, wanted.flip(2)), wanted, atol=0.02)


def middle(sensor, material, subject):
    """SimB is also lit from below."""
    pixels = render(sensor, material, subject)[96 : 96 + SIDE, 80 : 80 + SIDE]
    return (pixels * np.linspace(0.5 if sensor == "SimB" else 1, 1, SIDE)[:, None]).astype(np.uint8)


def translated(folder, **gan):
    """SimA's prints before and after, the target's, and the losses."""
    settings = make_settings("paper", PAPER_ON_CPU, gan={"crop": SIDE, "blocks": 1, **gan})
    with PrintStore(settings.preprocessing) as store:

        def add(sensor, material, subject):
            sample = Sample(folder, sensor, None, material is None, material, str(subject))
            image = middle(sensor, material, subject)
            return store.add(sample, Prepared(image, np.empty((0, 2), np.float32)))

        source = [add("SimA", kind, subject) for kind in (None, "Latex") for subject in range(8)]
        target = [add("SimB", None, subject) for subject in range(8, 28)]
        run = Run(folder / "out", [], Machine(torch.device("cpu")))
        made, losses = translate_source(store, source, target, settings, run)
        assert [each.sample for each in made] == [each.sample for each in source]
        sets = source, made, target
        return *(np.array([store.get(each).image for each in own], float) for own in sets), losses


def shading(images):
    return images[:, -SIDE // 4 :].mean() - images[:, : SIDE // 4].mean()


@pytest.mark.parametrize("loss", ["log", "least-squares"])
def test_translations_take_the_targets_look_and_keep_their_ridges(loss, tmp_path):
    before, after, target, _ = translated(tmp_path, loss=loss, steps=120)
    for measure in (np.std, shading):
        wanted = measure(target)
        assert abs(measure(after) - wanted) < abs(measure(before) - wanted) / 2
    pairs = zip(before, after, strict=True)
    assert np.median([np.corrcoef(a.ravel(), b.ravel())[0, 1] for a, b in pairs]) > 0.6


def test_the_painting_generator_learns_on_enlarged_crops(tmp_path):
    gan = {"generator": "painting", "crop": 72, "margin": 8, "identity_weight": 5, "steps": 60}
    before, after, _, losses = translated(tmp_path, **gan)
    assert after.shape == before.shape
    assert losses[-1].cycle < losses[0].cycle / 2
