"""EfficientNet features, a transformer over patches of them, and a pooled head."""

import math

import timm
import torch
from timm.models.efficientnet import EfficientNet
from timm.models.vision_transformer import Block
from torch import Tensor, nn
from torch.nn import functional

from ridgeguard.errors import SettingsError
from ridgeguard.settings import Network, Preprocessing

EMBEDDING_SIZE = 128
_CONTRAST_FLOOR = 2.0  # grey levels; keeps a flat patch's noise from being blown up
_IMAGENET_MEAN, _IMAGENET_STD = 114.5, 57.6


class Classifier(nn.Module):
    """From grey levels (batch, side, side) to a logit, higher for live, and an embedding."""

    def __init__(self, shape: Network, inputs: Preprocessing) -> None:
        super().__init__()
        self.standardises_each = inputs.kind == "patches"
        self.backbone = _backbone(shape)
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
        blocks = [Block(shape.width, shape.heads, qkv_bias=True) for _ in range(shape.blocks)]
        self.encoder = nn.Sequential(*blocks)
        self.norm = nn.LayerNorm(shape.width)
        self.embed = nn.Linear(shape.width, EMBEDDING_SIZE)
        self.judge = nn.Linear(EMBEDDING_SIZE, 1)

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
        return self.judge(embedding)[:, 0], embedding

    def _standardised(self, grey: Tensor) -> Tensor:
        if not self.standardises_each:
            return (grey - _IMAGENET_MEAN) / _IMAGENET_STD
        centred = grey - grey.mean(dim=(2, 3), keepdim=True)
        variance = (centred * centred).mean(dim=(2, 3), keepdim=True)
        return centred / ((variance + 1e-6).sqrt() + _CONTRAST_FLOOR)


def _backbone(shape: Network) -> nn.Sequential:
    if not timm.is_model(shape.backbone):
        raise SettingsError(f"timm has no model {shape.backbone!r}")
    try:
        model = timm.create_model(shape.backbone, pretrained=shape.pretrained, in_chans=1)
    except Exception as error:  # the hub's client raises many unrelated types
        raise SettingsError(
            f"can't get the pretrained weights of {shape.backbone}, which are downloaded once "
            f"from Hugging Face and then cached: {error}"
        ) from error
    if not isinstance(model, EfficientNet):
        raise SettingsError(f"the backbone must be an EfficientNet, and {shape.backbone} is not")
    top = [model.conv_head, model.bn2] if shape.stages >= len(model.blocks) else []
    return nn.Sequential(model.conv_stem, model.bn1, *model.blocks[: shape.stages], *top)
