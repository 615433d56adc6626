"""A backbone's features, a transformer over patches of them, and a pooled head."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from ridgeguard.errors import SettingsError
from ridgeguard.networks.backbones import make_backbone
from ridgeguard.settings import OWN_BACKBONE, Network, Preprocessing
from ridgeguard.stages.cues import EMBEDDING_SIZE

_CONTRAST_FLOOR = 2.0  # grey levels; keeps a flat patch's noise from being blown up
_IMAGENET_MEAN, _IMAGENET_STD = 114.5, 57.6


class Classifier(nn.Module):
    """From grey levels (batch, side, side) to logits, higher for live, and an embedding."""

    def __init__(self, shape: Network, inputs: Preprocessing, outputs: int = 1) -> None:
        super().__init__()
        self.standardises_each = inputs.kind == "patches"
        self.is_dense = shape.backbone == OWN_BACKBONE
        self.backbone = make_backbone(shape, inputs.side)
        with torch.no_grad():
            blank = torch.zeros(1, 1, inputs.side, inputs.side)
            _, channels, cells, _ = self.backbone.eval()(blank).shape
        if shape.patch_size > cells:
            raise SettingsError(
                f"network.patch_size is {shape.patch_size}, but the feature map is {cells} wide"
            )
        across = math.ceil(cells / shape.patch_size)
        self.padding = across * shape.patch_size - cells
        self.project = nn.Conv2d(channels, shape.width, shape.patch_size, shape.patch_size)
        # Without attention nothing compares tokens, and a texture has no places to learn.
        self.positions = (
            nn.Parameter(0.02 * torch.randn(across**2, shape.width)) if shape.blocks else None
        )
        self.encoder = nn.Sequential(*(_block(shape) for _ in range(shape.blocks)))
        self.norm = nn.LayerNorm(shape.width)
        self.embed = nn.Linear(shape.width, EMBEDDING_SIZE)
        self.judge = nn.Linear(EMBEDDING_SIZE, outputs)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        features = self.backbone(self._standardised(images.float()[:, None]))
        if self.padding:
            features = functional.pad(features, (0, self.padding, 0, self.padding))
        tokens = self.project(features).flatten(2).transpose(1, 2)
        if self.positions is None:
            tokens = self.norm(tokens).relu()
        else:
            tokens = self.norm(self.encoder(tokens + self.positions))
        embedding = self.embed(tokens.mean(dim=1)).relu()
        return self.judge(embedding), embedding

    def _standardised(self, grey: Tensor) -> Tensor:
        if not self.standardises_each:
            return (grey - _IMAGENET_MEAN) / _IMAGENET_STD
        centred = grey - grey.mean(dim=(2, 3), keepdim=True)
        variance = (centred * centred).mean(dim=(2, 3), keepdim=True)
        return centred / ((variance + 1e-6).sqrt() + _CONTRAST_FLOOR)


def _block(shape: Network) -> nn.Module:
    from timm.models.vision_transformer import Block  # timm takes seconds to import

    block: nn.Module = Block(shape.width, shape.heads, qkv_bias=True)
    return block
