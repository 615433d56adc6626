"""CycleGAN's ResNet generator and PatchGAN discriminator, for grey images from -1 to 1."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class InstanceNorm(nn.Module):
    """Batch norm of each image alone: of the ways to do it, the one that is quick channels-last."""

    def forward(self, images: Tensor) -> Tensor:
        each = [functional.batch_norm(one, None, None, training=True) for one in images.split(1)]
        return each[0] if len(each) == 1 else torch.cat(each)


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.change = nn.Sequential(
            _mirrored(channels, channels, 3),
            InstanceNorm(),
            nn.ReLU(inplace=True),
            _mirrored(channels, channels, 3),
            InstanceNorm(),
        )

    def forward(self, images: Tensor) -> Tensor:
        changed: Tensor = images + self.change(images)
        return changed


class Generator(nn.Module):
    """With `keeps_input` it learns a change to the image, so that it starts by keeping ridges."""

    def __init__(self, filters: int, blocks: int, *, keeps_input: bool) -> None:
        super().__init__()
        self.keeps_input = keeps_input
        self.layers = nn.Sequential(
            *_activated(_mirrored(1, filters, 7)),
            *_activated(nn.Conv2d(filters, 2 * filters, 3, 2, 1)),
            *_activated(nn.Conv2d(2 * filters, 4 * filters, 3, 2, 1)),
            *(Residual(4 * filters) for _ in range(blocks)),
            *_activated(nn.ConvTranspose2d(4 * filters, 2 * filters, 3, 2, 1, 1)),
            *_activated(nn.ConvTranspose2d(2 * filters, filters, 3, 2, 1, 1)),
            _mirrored(filters, 1, 7),
        )
        self.apply(_initialise)

    def forward(self, images: Tensor) -> Tensor:
        made: Tensor = self.layers(images).float()
        return (made + 1.5 * images if self.keeps_input else made).tanh()


class Discriminator(nn.Sequential):
    """One logit for each 70x70 window."""

    def __init__(self, filters: int) -> None:
        layers: list[nn.Module] = [nn.Conv2d(1, filters, 4, 2, 1), nn.LeakyReLU(0.2, inplace=True)]
        for factor, stride in ((1, 2), (2, 2), (4, 1)):
            widen = nn.Conv2d(factor * filters, 2 * factor * filters, 4, stride, 1)
            layers += [widen, InstanceNorm(), nn.LeakyReLU(0.2, inplace=True)]
        super().__init__(*layers, nn.Conv2d(8 * filters, 1, 4, 1, 1))
        self.apply(_initialise)


def _mirrored(inputs: int, outputs: int, kernel: int) -> nn.Module:
    return nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, padding_mode="reflect")


def _activated(layer: nn.Module) -> tuple[nn.Module, ...]:
    return layer, InstanceNorm(), nn.ReLU(inplace=True)


def _initialise(module: nn.Module) -> None:
    if isinstance(module, nn.Conv2d | nn.ConvTranspose2d):
        nn.init.normal_(module.weight, 0, 0.02)
        assert module.bias is not None
        nn.init.zeros_(module.bias)
