"""CycleGAN's ResNet generators and PatchGAN discriminator, for grey images from -1 to 1."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

_FOCUS_SIDE = 5
_FIRST_GRAIN, _MOST_GRAIN = 0.02, 0.05  # unbounded, noise becomes a way to blind the critic
_LEAST_CONTRAST = 0.01


class InstanceNorm(nn.Module):
    """Batch norm of each image alone: of the ways to do it, the one that is quick channels-last."""

    def forward(self, images: Tensor) -> Tensor:
        each = [functional.batch_norm(one, None, None, training=True) for one in images.split(1)]
        return each[0] if len(each) == 1 else torch.cat(each)


class Residual(nn.Module):
    def __init__(self, channels: int, mirrors: bool) -> None:
        super().__init__()
        self.change = nn.Sequential(
            *_activated(_convolution(channels, channels, 3, mirrors)),
            _convolution(channels, channels, 3, mirrors),
            InstanceNorm(),
        )

    def forward(self, images: Tensor) -> Tensor:
        changed: Tensor = images + self.change(images)
        return changed


class EvenDoubling(nn.Conv2d):
    """Repeats each pixel and then convolves, which can leave no checkerboard.

    That equals one fractionally-strided convolution with summed taps, at under half the cost.
    """

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, 3)

    def forward(self, images: Tensor) -> Tensor:
        taps = functional.avg_pool2d(self.weight, 2, 1, 1, divisor_override=1)
        return functional.conv_transpose2d(images, taps.transpose(0, 1), self.bias, 2, 1)


class Generator(nn.Module):
    """Translates each image to the sensor of its partner in `examples`."""

    def with_grain(self, made: Tensor) -> Tensor:
        """The sensor's noise is added last: no cycle could restore it, so none should forbid it."""
        return made


class PaintingGenerator(Generator):
    """The reference implementation's, which paints a new image and has no use for examples."""

    def __init__(self, filters: int, blocks: int) -> None:
        super().__init__()
        trunk = _trunk(filters, blocks, _strided_doubling, mirrors=True)
        self.layers = nn.Sequential(*trunk, _convolution(filters, 1, 7, mirrors=True))
        self.apply(_initialise)

    def forward(self, images: Tensor, examples: Tensor) -> Tensor:
        return torch.tanh(self.layers(images).float())


class RetouchingGenerator(Generator):
    """Learns a change of focus, and a gain and an offset for each pixel.

    It starts from its input at the example's brightness and contrast. So no steps go into learning
    to draw ridges, and one generator serves several sensors.
    """

    def __init__(self, filters: int, blocks: int) -> None:
        super().__init__()
        # Zero padding shows where the frame ends, which a vignette depends on.
        self.trunk = nn.Sequential(*_trunk(filters, blocks, EvenDoubling, mirrors=False))
        self.tone = _convolution(filters, 2, 3, mirrors=False)
        self.apply(_initialise)
        nn.init.zeros_(self.tone.weight)
        self.focus = nn.Parameter(torch.zeros(1, 1, _FOCUS_SIDE, _FOCUS_SIDE))
        self.grain = nn.Parameter(torch.tensor(_FIRST_GRAIN))

    def forward(self, images: Tensor, examples: Tensor) -> Tensor:
        gain, offset = self.tone(self.trunk(images)).float().split(1, dim=1)
        with torch.autocast(images.device.type, enabled=False):  # bfloat16 would round greys
            padded = functional.pad(images, [_FOCUS_SIDE // 2] * 4, "replicate")
            focused = images + functional.conv2d(padded, self.focus - self.focus.mean())
        contrast, brightness = torch.std_mean(images, (2, 3), keepdim=True)
        retouched = (focused - brightness) / (contrast + _LEAST_CONTRAST) * (1 + gain) + offset
        contrast, brightness = torch.std_mean(examples, (2, 3), keepdim=True)
        return torch.clamp(brightness + contrast * retouched, -1, 1)

    def with_grain(self, made: Tensor) -> Tensor:
        noise = self.grain.clamp(-_MOST_GRAIN, _MOST_GRAIN) * torch.randn_like(made)
        return torch.clamp(made + noise * (made.abs() < 1), -1, 1)  # pure white has no noise


class Discriminator(nn.Sequential):
    """One logit for each 70x70 window."""

    def __init__(self, filters: int) -> None:
        layers: list[nn.Module] = [nn.Conv2d(1, filters, 4, 2, 1), nn.LeakyReLU(0.2, inplace=True)]
        for factor, stride in ((1, 2), (2, 2), (4, 1)):
            widen = nn.Conv2d(factor * filters, 2 * factor * filters, 4, stride, 1)
            layers += [widen, InstanceNorm(), nn.LeakyReLU(0.2, inplace=True)]
        super().__init__(*layers, nn.Conv2d(8 * filters, 1, 4, 1, 1))
        self.apply(_initialise)


def _trunk(
    filters: int, blocks: int, doubling: Callable[[int, int], nn.Module], *, mirrors: bool
) -> list[nn.Module]:
    """Three convolutions, the residual blocks, and two convolutions back to the full size."""
    return [
        *_activated(_convolution(1, filters, 7, mirrors)),
        *_activated(nn.Conv2d(filters, 2 * filters, 3, 2, 1)),
        *_activated(nn.Conv2d(2 * filters, 4 * filters, 3, 2, 1)),
        *(Residual(4 * filters, mirrors) for _ in range(blocks)),
        *_activated(doubling(4 * filters, 2 * filters)),
        *_activated(doubling(2 * filters, filters)),
    ]


def _strided_doubling(inputs: int, outputs: int) -> nn.Module:
    return nn.ConvTranspose2d(inputs, outputs, 3, 2, 1, 1)


def _convolution(inputs: int, outputs: int, kernel: int, mirrors: bool) -> nn.Conv2d:
    if mirrors:
        return nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, padding_mode="reflect")
    return nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2)


def _activated(layer: nn.Module) -> tuple[nn.Module, ...]:
    return layer, InstanceNorm(), nn.ReLU(inplace=True)


def _initialise(module: nn.Module) -> None:
    if isinstance(module, nn.Conv2d | nn.ConvTranspose2d):
        nn.init.normal_(module.weight, 0, 0.02)
        assert module.bias is not None
        nn.init.zeros_(module.bias)
