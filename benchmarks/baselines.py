"""The paper's pipeline as an ordinary user would write it, in eager PyTorch and ONNX Runtime.

Run as a script, it checks files or a folder from a cold start: baselines.py WEIGHTS PATH
"""

import sys
import warnings
from pathlib import Path

import cv2
import numpy as np
import torch
from PIL import Image
from torch import nn
from torch.nn import functional

from ridgeguard.networks.classifier import Classifier
from ridgeguard.networks.cyclegan import Discriminator, InstanceNorm, PaintingGenerator
from ridgeguard.settings import make_settings

PAPER = make_settings("paper", {"network": {"pretrained": False}})  # weights don't change speed
BATCH = 25
warnings.filterwarnings("ignore", "input's size at dim=1")  # unused without affine weights


def paper_network():
    return Classifier(PAPER.network, PAPER.preprocessing).eval()


def decode(path):
    return np.asarray(Image.open(path).convert("L"))


def region(pixels, side):
    blurred = cv2.GaussianBlur(pixels, (5, 5), 0)
    _, dark = cv2.threshold(blurred, 0, 255, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)
    x, y, width, height = cv2.boundingRect(cv2.morphologyEx(dark, cv2.MORPH_OPEN, np.ones((3, 3))))
    part = pixels[y : y + height, x : x + width] if width else pixels
    return cv2.resize(part, (side, side), interpolation=cv2.INTER_AREA)


def regions(images):
    return np.stack([region(pixels, PAPER.preprocessing.side) for pixels in images])


def eager_scores(network, images):
    with torch.inference_mode():
        return network(torch.from_numpy(regions(images)))[0].sigmoid().tolist()


def plain_training_step(device="cpu"):
    """A function that takes one step of the paper's training on a batch of regions."""
    network = paper_network().train().to(device)
    optimiser = torch.optim.Adam(network.parameters(), PAPER.training.learning_rate)

    def step(images):
        logits, _ = network(torch.from_numpy(images).to(device))
        optimiser.zero_grad()
        functional.binary_cross_entropy_with_logits(logits, torch.ones_like(logits)).backward()
        optimiser.step()

    return step


def plain_gan_step(how, device="cpu"):
    """A function that takes one CycleGAN step, one pass for each image, in float32."""
    forth, back = (
        nn.Sequential(PaintingGenerator(how.filters, how.blocks).layers, nn.Tanh())
        for _ in range(2)
    )
    critics = nn.ModuleList([Discriminator(how.filters) for _ in range(2)])
    for network in (forth, back, critics):
        for parent in list(network.to(device).modules()):
            for name, child in parent.named_children():
                if isinstance(child, InstanceNorm):
                    setattr(parent, name, nn.InstanceNorm2d(0))
    first, second = (
        torch.optim.Adam(module.parameters(), how.learning_rate, (0.5, 0.999))
        for module in (nn.ModuleList([forth, back]), critics)
    )

    def loss(logits, label):
        return functional.binary_cross_entropy_with_logits(logits, torch.full_like(logits, label))

    def step(source, target):
        fakes = forth(source), back(target)
        cycle = functional.l1_loss(back(fakes[0]), source)
        cycle = cycle + functional.l1_loss(forth(fakes[1]), target)
        critics.requires_grad_(False)
        first.zero_grad()
        (loss(critics[0](fakes[0]), 1) + loss(critics[1](fakes[1]), 1) + 10 * cycle).backward()
        first.step()
        critics.requires_grad_(True)
        second.zero_grad()
        for critic, real, fake in zip(critics, (target, source), fakes, strict=True):
            ((loss(critic(real), 1) + loss(critic(fake.detach()), 0)) / 2).backward()
        second.step()

    return step


if __name__ == "__main__":
    network, path = paper_network(), Path(sys.argv[2])
    network.load_state_dict(torch.load(sys.argv[1]))
    files = sorted(path.rglob("*.png")) if path.is_dir() else [path]
    size = int(sys.argv[3]) if len(sys.argv) > 3 else BATCH
    for start in range(0, len(files), size):
        batch = files[start : start + size]
        for file, score in zip(batch, eager_scores(network, map(decode, batch)), strict=True):
            print(file, score)
